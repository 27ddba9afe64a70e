"""Arguments that several commands take, and the types of their values."""

import argparse
import math
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hsearch import Model

SEARCHES = ["viterbi", "segmental", "stack"]


def add_grammar_arguments(parser: argparse.ArgumentParser) -> None:
    """GRAMMAR, `--model` and `--list`: all that makes up a search space."""
    parser.add_argument(
        "grammar",
        metavar="GRAMMAR",
        help="a .hsg, JSGF, SRGS, FSG, n-gram or compiled file; dictation; or en-us, the English trigram",
    )
    add_model_arguments(parser)
    parser.add_argument(
        "--list",
        dest="lists",
        metavar="NAME=FILE",
        type=named_file,
        action="append",
        default=[],
        help="fill a list from a file: an entry a line, and after a tab its value; may be repeated",
    )


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        help="en-us (the default), a model folder, hf:NAME, or for matrices ctc:TOKENS or scores:LABELS",
    )
    neural = parser.add_argument_group("neural models")
    neural.add_argument(
        "--blank",
        metavar="TOKEN",
        help="CTC's blank; or first or last, for a column that the tokens leave out",
    )
    neural.add_argument("--border", metavar="TOKEN", help="the token between words; '' for none")
    neural.add_argument(
        "--frame-rate", metavar="R", type=positive_number, help="of CTC matrices (default: 50 a second)"
    )
    neural.add_argument(
        "--unlisted-penalty", metavar="P", type=float, help="added to each word that is spelled out"
    )
    neural.add_argument(
        "--priors",
        metavar="FILE",
        type=Path,
        help="the matrices are a hybrid network's; divide them by these counts",
    )


def add_weight_arguments(words: argparse._ActionsContainer) -> None:
    words.add_argument("--scale", metavar="S", type=float, help="the language weight")
    words.add_argument("--penalty", metavar="P", type=float, help="added to the score for each word")
    words.add_argument(
        "--closed-vocabulary",
        dest="open_vocabulary",
        action="store_false",
        default=None,
        help="with a CTC model, do not spell out words that the n-gram lacks",
    )


def chosen_model(arguments: argparse.Namespace) -> "Model | None":
    import hsearch

    names = "blank", "border", "frame_rate", "unlisted_penalty"
    given = {name: getattr(arguments, name) for name in names if getattr(arguments, name) is not None}
    if arguments.model is None and not (given or arguments.priors):
        return None
    model = hsearch.load_model(arguments.model or "en-us", **given)
    return hsearch.with_priors(model, arguments.priors) if arguments.priors else model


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


def finite_number(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise argparse.ArgumentTypeError(f"expected a finite number, not '{text}'")
    return value


def whole_number(text: str) -> int:
    return 0 if text == "0" else positive_integer(text)


def number_from_zero(text: str) -> float:
    return 0.0 if float(text) == 0 else positive_number(text)
