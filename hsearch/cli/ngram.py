"""Convert an n-gram to ARPA, or estimate one from sentences."""

import argparse

from hsearch.cli import console, options
from hsearch.cli.console import Exit
from hsearch.cli.formats import make_folder
from hsearch.cli.sources import Sources
from hsearch.errors import HsearchError

_UNWRITTEN_SUFFIXES = ".bin", ".binary", ".dmp", ".bz2"  # other programs would go by the name


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="SOURCE",
        type=options.path,
        help="an ARPA or Sphinx .lm.bin file, or a sentence a line",
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        type=options.path,
        required=True,
        help="the ARPA file; .gz compresses it",
    )
    parser.add_argument(
        "--order", metavar="N", type=int, help="the longest n-grams (default: 3, or all that a model has)"
    )


def run(arguments: argparse.Namespace) -> int:
    from hsearch.lm import read_ngram, write_arpa

    if arguments.output.suffix.lower() in _UNWRITTEN_SUFFIXES:
        raise HsearchError(f"only ARPA is written, so {arguments.output} should end in .arpa or .arpa.gz")
    Sources(arguments).protect_from(arguments.output)
    model = read_ngram(arguments.source, arguments.order)
    make_folder(arguments.output.parent)
    write_arpa(model, arguments.output)
    counts = ", ".join(f"{count} {order}-grams" for order, count in enumerate(model.counts, 1))
    console.tell(f"wrote {arguments.output} with {counts}")
    return Exit.OK
