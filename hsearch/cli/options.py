"""Arguments that several commands take, and the types of their values."""

import argparse
import math
from pathlib import Path


def add_grammar_arguments(parser: argparse.ArgumentParser, needs_model: bool = True) -> None:
    """GRAMMAR, `--model` and `--list`: all that makes up a search space."""
    parser.add_argument("grammar", metavar="GRAMMAR", help="a grammar file (.hsg)")
    parser.add_argument(
        "--model",
        default="en-us" if needs_model else None,
        help="en-us (the default), a model folder, or scores:LABELS for matrices of log scores",
    )
    parser.add_argument(
        "--list",
        dest="lists",
        metavar="NAME=FILE",
        type=named_file,
        action="append",
        default=[],
        help="fill a list from a file: an entry a line, and after a tab its value; may be repeated",
    )


def named_file(text: str) -> tuple[str, Path]:
    name, _, file = text.partition("=")
    if not name or not file:
        raise argparse.ArgumentTypeError(f"expected NAME=FILE, such as contacts=names.txt, not '{text}'")
    return name, Path(file).expanduser()  # shells leave a ~ after = alone


def positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, not '{text}'")
    return int(text)


def positive_number(text: str) -> float:
    value = float(text)
    if math.isnan(value) or value <= 0:
        raise argparse.ArgumentTypeError(f"expected a number above 0, not '{text}'")
    return value


def whole_number(text: str) -> int:
    return 0 if text == "0" else positive_integer(text)


def number_from_zero(text: str) -> float:
    return 0.0 if float(text) == 0 else positive_number(text)
