"""Writes results as they come: to standard output, a file or a folder of files."""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING

from hsearch.cli import console, ids
from hsearch.cli.console import Exit
from hsearch.cli.formats import SUFFIXES, chosen, has_folder, is_line_an_utterance
from hsearch.cli.sources import Sources
from hsearch.files import write_atomically

if TYPE_CHECKING:
    from hsearch import Model, Result


def told_apart[Item](
    arguments: argparse.Namespace, pairs: Iterable[tuple[str, Item]]
) -> Iterable[tuple[str, Item]]:
    """Renames an id that would share a file, or a recording of a CTM, with an earlier one."""
    if has_folder(arguments):
        return ids.distinct(pairs, ids.file_key)
    if chosen(arguments) == "ctm":
        from hsearch.outputs.tables import ctm_field

        return ids.distinct(pairs, ctm_field)
    return pairs


def write(
    arguments: argparse.Namespace,
    sources: Sources,
    results: Iterable[tuple[str, Result]],
    model: Model,
    *,
    is_split: bool = False,
    is_live: bool = False,
    audio: Path | None = None,
) -> Exit:
    """Write pairs of an id and a result as they come, and report those that failed.

    If `is_split`, a run of one id is the utterances of an input, and the inputs have been `told_apart`.
    `audio` is for --picture.
    """
    writer = _Writer(arguments, sources, is_split)
    if is_live:
        results = writer.until_interrupted(results)
    if is_split:
        for name, pairs in groupby(results, lambda pair: pair[0]):
            writer.add(name, (result for _, result in pairs))
    else:
        for name, result in told_apart(arguments, results):
            writer.add(name, [result])
    if writer.file_parts and writer.has_success:
        writer.save(arguments.output, "".join(writer.file_parts))
    if writer.pictured and not writer.failures:
        from hsearch.outputs import draw_result

        rate = arguments.rate or (model.listener.rate if model.listener else None)
        draw_result(writer.pictured, audio, arguments.picture, rate=rate, span=arguments.span)
    return Exit.INTERRUPTED if writer.is_interrupted else Exit.BAD_INPUT if writer.failures else Exit.OK


class _Writer:
    def __init__(self, arguments: argparse.Namespace, sources: Sources, is_split: bool) -> None:
        self._sources = sources
        self._arguments, self._is_split, self._kind = arguments, is_split, chosen(arguments)
        self._utterance_counts: Counter[str] = Counter()
        self.file_parts: list[str] = []
        self.pictured: list[Result] = []
        self.failures = 0
        self.has_success = self.is_interrupted = False

    def until_interrupted[Item](self, items: Iterable[Item]) -> Iterator[Item]:
        """Live audio cannot be heard again, so what came before Ctrl-C is still written."""
        try:
            yield from items
        except KeyboardInterrupt:
            self.is_interrupted = True

    def add(self, name: str, results: Iterable[Result]) -> None:
        """The results of one input. If it fails, an older file of its name is left alone."""
        earlier_failures, output = self.failures, self._arguments.output
        blocks = self._blocks(name, self._noted(name, results))
        if not output:
            for block in filter(None, blocks):
                console.emit(block, end="")
            return
        text = "".join(blocks)
        self.has_success |= (succeeded := self.failures == earlier_failures)
        if not has_folder(self._arguments):
            self.file_parts.append(text)
        elif succeeded:
            self.save(output / (ids.file_stem(name) + SUFFIXES[self._kind]), text)

    def save(self, path: Path, text: str) -> None:
        self._sources.protect_from(path)
        write_atomically(path, text.encode(errors="backslashreplace"))

    def _noted(self, name: str, results: Iterable[Result]) -> Iterator[Result]:
        for result in results:
            if result.status == "error":
                console.complain(f"{name}: {result.error}")
                self.failures += 1
            elif self._arguments.picture:
                self.pictured.append(result)
            yield result

    def _blocks(self, name: str, results: Iterator[Result]) -> Iterator[str]:
        """The text, each piece as soon as it is known."""
        if is_line_an_utterance(self._arguments):
            lines = _json_line if self._kind == "json" else _plain_lines
            for result in results:
                yield from lines(self._utterance_id(name, result), result)
        elif (first := next(results)).status != "error":
            yield from self._timed_blocks(name, chain([first], results))

    def _timed_blocks(self, name: str, results: Iterator[Result]) -> Iterable[str]:
        from hsearch.outputs import CueLimits, subtitles, to_ctm, to_textgrid

        if self._kind == "ctm":
            return (to_ctm(result, name, self._arguments.ctm_level) for result in results)
        if self._kind == "textgrid":
            return [to_textgrid(results)]
        limits = CueLimits(self._arguments.line_length or CueLimits.line_length)
        return (subtitles.srt_blocks if self._kind == "srt" else subtitles.vtt_blocks)(results, limits)

    def _utterance_id(self, name: str, result: Result) -> str:
        if not self._is_split or result.status == "error":
            return name
        self._utterance_counts[name] += 1
        return f"{name}-{self._utterance_counts[name]}"


def _json_line(name: str, result: Result) -> Iterator[str]:
    """In pieces if it is long, so that the whole tree is never in memory."""
    import orjson  # json would take several times as long to write a tree as it took to build

    piece = console.as_json({"id": name, **result.summary()}).removesuffix("}") + ', "tree": ['
    for number, part in enumerate(filter(None, result.tree_in_parts())):
        if number:
            yield piece + ","
            piece = ""
        piece += orjson.dumps(part)[1:-1].decode()
    yield piece + "]}\n"


def _plain_lines(name: str, result: Result) -> Iterator[str]:
    if result.status != "error":
        ranked = [(f"{name}-{rank}", other.text) for rank, other in enumerate(result.alternatives, 1)]
        yield "".join(console.plain_line(own, text) + "\n" for own, text in ranked or [(name, result.text)])
