"""How the commands give results: in which format, and to standard output, a file or a folder of files.

A command calls `add_arguments`, then `check` before its work, and hands its results to `write`.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from hsearch.cli import console, ids, options
from hsearch.cli.console import Exit
from hsearch.errors import HsearchError

if TYPE_CHECKING:
    from hsearch import Result
    from hsearch.frontend.audio import AudioSource

Item = TypeVar("Item")

_SUFFIXES = {
    "text": ".txt", "json": ".jsonl", "ctm": ".ctm", "textgrid": ".TextGrid", "srt": ".srt", "vtt": ".vtt"
}  # fmt: skip
_FORMAT_OF_SUFFIX = {suffix.lower(): name for name, suffix in _SUFFIXES.items()} | {".json": "json"}
_OF_ONE_INPUT = ("textgrid", "srt", "vtt")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("output")
    choice = group.add_mutually_exclusive_group()
    choice.add_argument("--json", action="store_true", help="print JSON Lines, with slots and the timed tree")
    choice.add_argument(
        "--format", type=str.lower, choices=list(_SUFFIXES), help="by default that of -o's suffix, or text"
    )
    group.add_argument(
        "-o",
        "--output",
        metavar="PATH",
        type=Path,
        help="a file, if it has a format's suffix; or else a folder, which gets a file for each input",
    )
    group.add_argument("--ctm-level", metavar="NAME", help="the level that CTM lists; by default the text's")
    group.add_argument(
        "--line-length", metavar="N", type=options.positive_integer, help="of subtitles (default: 42)"
    )
    group.add_argument(
        "--picture", metavar="FILE", type=Path, help="draw the tiers over the spectrogram: .png, .svg or .pdf"
    )
    group.add_argument(
        "--span",
        metavar=("START", "END"),
        nargs=2,
        type=float,
        help="the seconds to draw, at most 30; by default the first",
    )


def chosen(arguments: argparse.Namespace) -> str:
    return "json" if arguments.json else arguments.format or _format_of_file(arguments.output) or "text"


def is_line_an_utterance(arguments: argparse.Namespace) -> bool:
    return chosen(arguments) in ("text", "json")


def check(arguments: argparse.Namespace, input_count: int = 1) -> None:
    """Refuse what could not be written, and make the folders, before any time is spent."""
    kind, output = chosen(arguments), arguments.output
    if _format_of_file(output) not in (None, kind):
        raise HsearchError(f"the format is {kind}, so {output} should end in {_SUFFIXES[kind]}")
    if kind in _OF_ONE_INPUT and input_count > 1 and not _has_folder(arguments):
        raise HsearchError(f"a {kind} file is of one input, and there are {input_count}: add -o FOLDER")
    if arguments.ctm_level and kind != "ctm":
        raise HsearchError("--ctm-level needs --format ctm")
    if arguments.line_length and kind not in ("srt", "vtt"):
        raise HsearchError("--line-length needs --format srt or vtt")
    if arguments.span and not arguments.picture:
        raise HsearchError("--span needs --picture")
    if arguments.picture:
        from hsearch.outputs.spectrogram import check_span
        from hsearch.pictures import plot_format

        if input_count != 1:
            raise HsearchError(f"--picture draws one input, and there are {input_count}")
        plot_format(arguments.picture)
        check_span(arguments.span)
        _make_folder(arguments.picture.parent)
    if output and not _has_folder(arguments):
        _refuse_if_read(arguments, output)
    if output:
        _make_folder(output if _has_folder(arguments) else output.parent)


def pictured_audio(arguments: argparse.Namespace, names: list[str], is_live: bool = False) -> Path | None:
    """The file that --picture shows, or None for scores, which have no spectrogram."""
    from hsearch.inputs import Inputs

    if not arguments.picture:
        return None
    if is_live or "-" in names or Path(names[0]).is_fifo():
        raise HsearchError("--picture reads the audio again, so it needs a file")
    return next((content for _, content in Inputs(names[:1]) if isinstance(content, Path)), None)


def told_apart(
    arguments: argparse.Namespace, pairs: Iterable[tuple[str, Item]]
) -> Iterable[tuple[str, Item]]:
    """Renames an id that would share a file, or a recording of a CTM, with an earlier one."""
    if _has_folder(arguments):
        return ids.distinct(pairs, ids.file_key)
    if chosen(arguments) == "ctm":
        from hsearch.outputs.tables import ctm_field

        return ids.distinct(pairs, ctm_field)
    return pairs


def write(
    arguments: argparse.Namespace,
    results: Iterable[tuple[str, "Result"]],
    *,
    is_split: bool = False,
    is_live: bool = False,
    audio: "AudioSource | None" = None,
    rate: float | None = None,
) -> Exit:
    """Write pairs of an id and a result as they come, and report those that failed.

    If `is_split`, a run of one id is the utterances of an input, and the inputs have been `told_apart`.
    `audio` and `rate` are for --picture.
    """
    writer = _Writer(arguments, is_split)
    if is_live:
        results = writer.until_interrupted(results)
    if is_split:
        for name, pairs in groupby(results, lambda pair: pair[0]):
            writer.add(name, (result for _, result in pairs))
    else:
        for name, result in told_apart(arguments, results):
            writer.add(name, [result])
    if writer.file_parts and writer.has_success:
        _save(arguments.output, "".join(writer.file_parts))
    if writer.pictured and not writer.failures:
        from hsearch.outputs import draw_result

        draw_result(writer.pictured, audio, arguments.picture, rate=rate, span=arguments.span)
    return Exit.INTERRUPTED if writer.is_interrupted else Exit.BAD_INPUT if writer.failures else Exit.OK


class _Writer:
    def __init__(self, arguments: argparse.Namespace, is_split: bool) -> None:
        self._arguments, self._is_split, self._kind = arguments, is_split, chosen(arguments)
        self._utterance_counts: Counter[str] = Counter()
        self.file_parts: list[str] = []
        self.pictured: list[Result] = []
        self.failures = 0
        self.has_success = self.is_interrupted = False

    def until_interrupted(self, items: Iterable[Item]) -> Iterator[Item]:
        """Live audio cannot be heard again, so what came before Ctrl-C is still written."""
        try:
            yield from items
        except KeyboardInterrupt:
            self.is_interrupted = True

    def add(self, name: str, results: Iterable["Result"]) -> None:
        """The results of one input. If it fails, an older file of its name is left alone."""
        earlier_failures, output = self.failures, self._arguments.output
        blocks = self._blocks(name, self._noted(name, results))
        if not output:
            for block in filter(None, blocks):
                console.emit(block.removesuffix("\n"))
            return
        text = "".join(blocks)
        self.has_success |= (succeeded := self.failures == earlier_failures)
        if not _has_folder(self._arguments):
            self.file_parts.append(text)
        elif succeeded:
            path = output / (ids.file_stem(name) + _SUFFIXES[self._kind])
            _refuse_if_read(self._arguments, path)
            _save(path, text)

    def _noted(self, name: str, results: Iterable["Result"]) -> Iterator["Result"]:
        for result in results:
            if result.status == "error":
                console.complain(f"{name}: {result.error}")
                self.failures += 1
            elif self._arguments.picture:
                self.pictured.append(result)
            yield result

    def _blocks(self, name: str, results: Iterator["Result"]) -> Iterator[str]:
        """Whole lines, each piece as soon as it is known."""
        if is_line_an_utterance(self._arguments):
            lines = _json_line if self._kind == "json" else _plain_lines
            yield from (lines(self._utterance_id(name, result), result) for result in results)
        elif (first := next(results)).status != "error":
            yield from self._timed_blocks(name, chain([first], results))

    def _timed_blocks(self, name: str, results: Iterator["Result"]) -> Iterable[str]:
        from hsearch.outputs import CueLimits, subtitles, to_ctm, to_textgrid

        if self._kind == "ctm":
            return (to_ctm(result, name, self._arguments.ctm_level) for result in results)
        if self._kind == "textgrid":
            return [to_textgrid(results)]
        limits = CueLimits(self._arguments.line_length or CueLimits.line_length)
        return (subtitles.srt_blocks if self._kind == "srt" else subtitles.vtt_blocks)(results, limits)

    def _utterance_id(self, name: str, result: "Result") -> str:
        if not self._is_split or result.status == "error":
            return name
        self._utterance_counts[name] += 1
        return f"{name}-{self._utterance_counts[name]}"


def _json_line(name: str, result: "Result") -> str:
    return json.dumps({"id": name, **result.to_dict()}, ensure_ascii=False, allow_nan=False) + "\n"


def _plain_lines(name: str, result: "Result") -> str:
    if result.status == "error":
        return ""
    ranked = [(f"{name}-{rank}", other.text) for rank, other in enumerate(result.alternatives, 1)]
    return "".join(f"{own} {text}\n" if text else f"{own}\n" for own, text in ranked or [(name, result.text)])


def _format_of_file(output: Path | None) -> str | None:
    return _FORMAT_OF_SUFFIX.get(output.suffix.lower()) if output and not output.is_dir() else None


def _has_folder(arguments: argparse.Namespace) -> bool:
    return bool(arguments.output) and not _format_of_file(arguments.output)


def _refuse_if_read(arguments: argparse.Namespace, target: Path) -> None:
    """A transcript, a list or a file of tokens may well have the name that a result would get."""
    if not target.exists():
        return
    for key, value in vars(arguments).items():
        if key == "output":
            continue
        for item in value if isinstance(value, list) else [value]:
            name = str(item[-1] if isinstance(item, tuple) else item)
            for path in {name, name.partition(":")[2]}:  # as in ctc:TOKENS
                with suppress(OSError, ValueError):  # most arguments are not files
                    if target.samefile(path):
                        raise HsearchError(f"{target} is an input of this command; choose another output")


def _make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise HsearchError(f"cannot make the folder {path}: {error.strerror}") from None


def _save(path: Path, text: str) -> None:
    from hsearch.files import write_atomically

    write_atomically(path, text.encode(errors="backslashreplace"))
