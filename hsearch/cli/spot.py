"""Find keywords and phrases in recordings or in live audio."""

import argparse
from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING

from hsearch.cli import console, live, options
from hsearch.cli.console import Exit
from hsearch.errors import InputError

if TYPE_CHECKING:
    from hsearch.search.spotting import Detection


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("keywords", metavar="KEYWORDS", help="words or phrases, with commas between them")
    live.add_arguments(parser, "an audio file, a folder with a wav.scp, or - for standard input")
    parser.add_argument(
        "--model", type=options.filled, default="en-us", help="en-us (the default), a model folder or hf:NAME"
    )
    parser.add_argument(
        "--threshold",
        metavar="T",
        type=options.finite_number,
        help="the least confidence, from 0 to 1; higher finds fewer",
    )
    parser.add_argument("--json", action="store_true", help="print JSON Lines")


def run(arguments: argparse.Namespace) -> int:
    import numpy as np

    from hsearch.inputs import Inputs
    from hsearch.search.spotting import Spotter

    live.check(arguments)
    spotter = Spotter(arguments.keywords.split(","), arguments.model, threshold=arguments.threshold)
    if source := live.source(arguments):
        stream = spotter.stream(source.rate, channels=arguments.channels)
        _show(source.name, stream.results(source.chunks), arguments.json)
        return Exit.OK
    status = Exit.OK
    for name, content in Inputs(arguments.inputs):
        try:
            if isinstance(content, InputError | np.ndarray):
                raise content if isinstance(content, InputError) else InputError("spot takes only audio")
            _show(name, spotter.spot(content, arguments.rate), arguments.json)
        except InputError as error:
            console.complain(f"{name}: {error}")
            status = Exit.BAD_INPUT
    return status


def _show(name: str, detections: Iterable[Detection], as_json: bool) -> None:
    for found in detections:
        if as_json:
            console.emit_json({"id": name, **asdict(found)})
        else:
            figures = f"{found.start:.2f} {found.end:.2f} {found.confidence:.2f}"
            console.emit(console.plain_line(name, f"{figures} {found.keyword}"))
