"""Find when each word of a transcript is said, and where the transcript and the recording differ."""

import argparse
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hsearch.cli import console, formats, options, results
from hsearch.cli.console import Exit
from hsearch.cli.sources import Sources
from hsearch.errors import HsearchError, InputError

if TYPE_CHECKING:
    from hsearch import Aligner, Alignment
    from hsearch.inputs import Inputs

_LIKE_A_PATH = re.compile(
    r"(\.{0,2}/|~/)\S*|\S*/text|\S*/\S*\.[a-z]+|[\w-]+\.[a-z]{3,}|.*\S\.(?i:txt|lab|text|trn|md|docx?|srt)"
)
_FLAG_COUNTS = {
    "missing": "words not heard",
    "extra": "stretches of other speech",
    "unknown": "unknown words",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input",
        metavar="INPUT",
        help="an audio file, a .npy or .npz of scores, a folder with a wav.scp, or - for standard input",
    )
    parser.add_argument(
        "transcript",
        metavar="TRANSCRIPT",
        nargs="?",
        help="a file, or the text itself; for many inputs a file of 'ID words', by default the folder's text",
    )
    options.add_model_arguments(parser)
    parser.add_argument("--grammar", metavar="FILE", help="take its pronunciations and its lower levels")
    parser.add_argument("--rate", metavar="HZ", type=options.positive_integer, help="of headerless audio")
    formats.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from hsearch import Aligner
    from hsearch.inputs import Inputs

    inputs = Inputs([arguments.input])
    audio = formats.pictured_audio(arguments, [arguments.input])
    sources = Sources(arguments)
    formats.check(arguments, sources, len(inputs))
    text_of = _transcripts(inputs, arguments.transcript)
    aligner = Aligner(options.chosen_model(arguments) or "en-us", arguments.grammar)
    pairs = console.with_progress(_alignments(aligner, inputs, text_of, arguments.rate), len(inputs))

    kind = formats.chosen(arguments)
    if kind == "text":
        pairs = ((name, replace(own, text=own.marked_text)) for name, own in pairs)
    elif kind != "json":
        pairs = _warning_of_flags(pairs)
    status = results.write(arguments, sources, pairs, aligner.model, audio=audio)
    if kind == "text" and status == Exit.OK and sys.stdout and sys.stdout.isatty() and not arguments.picture:
        console.tell("hsearch: for the times, add --json or --format ctm, textgrid, srt or vtt")
    return status


def _transcripts(inputs: Inputs, given: str | None) -> Callable[[str], str | None]:
    """From an input's id to its text."""
    from hsearch.evaluation import read_transcripts
    from hsearch.files import read_text

    folder = next(iter(inputs.data_folders), None)
    if given is None:
        if folder is None:
            raise HsearchError("give a TRANSCRIPT: a file, or the text itself in quotes")
        return read_transcripts(folder).get
    path = Path(given)
    if not (given and os.path.exists(given)):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        if _LIKE_A_PATH.fullmatch(given) or len(inputs) > 1:
            raise InputError(f"there is no file of transcripts named '{given:.200}'")
        return lambda _: given
    is_of_data_folder = path.is_dir() or (path.name == "text" and path.with_name("wav.scp").exists())
    if folder or len(inputs) > 1 or is_of_data_folder:
        return read_transcripts(path).get
    text = read_text(path, InputError)
    if any(line.split()[:1] == inputs.listed_ids for line in text.split("\n") if line.strip()):
        return read_transcripts(path).get
    return lambda _: text


def _alignments(
    aligner: Aligner, inputs: Inputs, text_of: Callable[[str], str | None], rate: float | None
) -> Iterator[tuple[str, Alignment]]:
    import numpy as np

    from hsearch import Alignment

    for name, content in inputs:
        try:
            if isinstance(content, InputError):
                raise content
            if (text := text_of(name)) is None:
                raise InputError("no line of the transcripts starts with this id")
            if isinstance(content, np.ndarray):
                yield name, aligner.align_scores(content, text)
            else:
                yield name, aligner.align(content, text, rate)
        except InputError as error:
            yield name, Alignment("error", error=str(error))


def _warning_of_flags(pairs: Iterable[tuple[str, Alignment]]) -> Iterator[tuple[str, Alignment]]:
    """For the formats that have no place for them."""
    for name, alignment in pairs:
        counts: Counter[str] = Counter()
        for flag in alignment.flags:
            counts[flag.kind] += len(flag.text.split()) or 1
        if counts:
            summary = ", ".join(f"{_FLAG_COUNTS[kind]}: {count}" for kind, count in counts.items())
            console.warn(f"{name}: {summary}; plain output and --json show where")
        yield name, alignment
