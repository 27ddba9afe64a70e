"""How the commands give results: in which format, and to standard output, a file or a folder of files.

A command calls `add_arguments`, then `check` before its work, and hands its results to `write`.
"""

import argparse
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from hsearch.cli import console, options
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
_LONGEST_STEM_BYTES = 200  # file systems take 255, with the suffix and that of a partial file
_UNSAFE_IN_NAME = re.compile(r'[%/\\:*?"<>|\x00-\x1f]|^\.|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).', re.I)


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
) -> Iterator[tuple[str, Item]]:
    """Adds ~2, ~3... to an id that would share a file, or a recording of a CTM, with an earlier one."""
    if is_line_an_utterance(arguments) and not _has_folder(arguments):
        yield from pairs
        return
    from hsearch.outputs.tables import ctm_field

    def key(name: str) -> str:
        if _has_folder(arguments):  # some file systems ignore case and composition
            return unicodedata.normalize("NFD", _stem(name).casefold())
        return ctm_field(name)

    uses: Counter[str] = Counter()
    for name, item in pairs:
        own, first_key = name, key(name)
        while uses[key(own)]:
            uses[first_key] += 1
            own = f"{name}~{uses[first_key]}"
        uses[key(own)] = 1
        if own != name:
            console.warn(f"the id '{name}' is taken, so this input is written as '{own}'")
        yield own, item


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
    failures: list[str] = []
    pictured: list[Result] = []
    kind, output = chosen(arguments), arguments.output
    interrupted = False

    def watched() -> Iterator[tuple[str, "Result"]]:
        nonlocal interrupted
        try:
            for name, result in results if is_split else told_apart(arguments, results):
                if result.status == "error":
                    console.complain(f"{name}: {result.error}")
                    failures.append(name)
                elif arguments.picture:
                    pictured.append(result)
                yield name, result
        except KeyboardInterrupt:
            if not is_live:
                raise
            interrupted = True  # what was heard cannot be had again, so it is still written

    whole: list[str] = []
    has_success = False
    for name, pairs in groupby(watched(), lambda pair: pair[0]):
        earlier_failures = len(failures)
        blocks = _blocks(arguments, name, (result for _, result in pairs), is_split)
        if not output:
            for block in filter(None, blocks):
                console.emit(block.removesuffix("\n"))
            continue
        text = "".join(blocks)
        has_success |= (succeeded := len(failures) == earlier_failures)
        if not _has_folder(arguments):
            whole.append(text)
        elif succeeded:
            _save(output / (_stem(name) + _SUFFIXES[kind]), text)
    if has_success and whole:
        _save(output, "".join(whole))
    if pictured and not failures:
        from hsearch.outputs import draw_result

        draw_result(pictured, audio, arguments.picture, rate=rate, span=arguments.span)
    return Exit.INTERRUPTED if interrupted else Exit.BAD_INPUT if failures else Exit.OK


def _blocks(
    arguments: argparse.Namespace, name: str, results: Iterator["Result"], is_split: bool
) -> Iterator[str]:
    """The text for one input, in whole lines, each piece as soon as it is known."""
    kind = chosen(arguments)
    if is_line_an_utterance(arguments):
        for number, result in enumerate(results, 1):
            own = f"{name}-{number}" if is_split and result.status != "error" else name
            yield _json_line(own, result) if kind == "json" else _plain_lines(own, result)
        return
    from hsearch.outputs import CueLimits, subtitles, to_ctm, to_textgrid

    if (first := next(results)).status == "error":
        return
    results = chain([first], results)
    if kind == "ctm":
        yield from (to_ctm(result, name, arguments.ctm_level) for result in results)
    elif kind == "textgrid":
        yield to_textgrid(results)
    else:
        limits = CueLimits(arguments.line_length or CueLimits.line_length)
        yield from (subtitles.srt_blocks if kind == "srt" else subtitles.vtt_blocks)(results, limits)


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


def _stem(name: str) -> str:
    """An id may hold anything, so what a file's name cannot is spelled as in a URL."""
    import hashlib

    stem = _UNSAFE_IN_NAME.sub(lambda mark: f"%{ord(mark[0]):02X}", name) or "%"
    if len(encoded := stem.encode(errors="backslashreplace")) <= _LONGEST_STEM_BYTES:
        return stem
    digest = hashlib.blake2b(encoded, digest_size=6).hexdigest()
    return f"{encoded[: _LONGEST_STEM_BYTES - len(digest) - 1].decode(errors='ignore')}-{digest}"


def _make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise HsearchError(f"cannot make the folder {path}: {error.strerror}") from None


def _save(path: Path, text: str) -> None:
    from hsearch.files import write_atomically

    try:
        write_atomically(path, text.encode(errors="backslashreplace"))
    except OSError as error:
        raise HsearchError(f"cannot write {path}: {error.strerror}") from None
