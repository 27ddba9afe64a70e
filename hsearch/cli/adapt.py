"""Adapt a model to a speaker's recordings."""

import argparse

from hsearch.cli import console, options
from hsearch.cli.console import Exit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data", metavar="DATA", type=options.path, help="a folder with wav.scp, and text if it is known"
    )
    parser.add_argument(
        "--model", type=options.filled, default="en-us", help="en-us (the default), or a model folder"
    )
    parser.add_argument(
        "-o", "--output", metavar="FOLDER", type=options.path, required=True, help="for the new model"
    )
    parser.add_argument(
        "--method",
        metavar="LIST",
        help="some of vtln, cmllr, mllr and map, with commas between; by default all but vtln",
    )
    parser.add_argument(
        "--grammar",
        metavar="GRAMMAR",
        type=options.filled,
        help="decode with this, and take the confident words in place of transcripts",
    )


def run(arguments: argparse.Namespace) -> int:
    from hsearch.train.adaptation.enrolment import DEFAULT_METHODS, adapt

    methods = arguments.method or DEFAULT_METHODS
    seconds = adapt(arguments.data, arguments.model, arguments.output, methods, arguments.grammar)
    console.tell(f"wrote {arguments.output} from {seconds:.0f} seconds of audio")
    return Exit.OK
