"""Arguments that several commands take, and the types of their values."""

import argparse
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hsearch import Model

SEARCHES = ["viterbi", "segmental", "stack"]
_INPUT_SUFFIXES = ".wav", ".flac", ".mp3", ".ogg", ".opus", ".m4a", ".raw", ".npy", ".npz"
_LARGEST = 10**9  # sums of such weights still fit a float


def add_grammar_arguments(parser: argparse.ArgumentParser) -> None:
    """GRAMMAR, `--model` and `--list`: all that makes up a search space."""
    parser.add_argument(
        "grammar",
        metavar="GRAMMAR",
        type=_grammar,
        help="a .hsg, JSGF, SRGS, FSG, n-gram or compiled file; dictation; or en-us, the English trigram",
    )
    add_model_arguments(parser)
    add_list_argument(parser)


def add_list_argument(group: argparse._ActionsContainer) -> None:
    group.add_argument(
        "--list",
        metavar="NAME=FILE",
        type=_named_file,
        action=_EachListOnce,
        default={},
        help="fill a list from a file: an entry a line, and after a tab its value; repeat it for other lists",
    )


class _EachListOnce(argparse.Action):
    """Gathers the files by their lists' names."""

    def __call__(self, _: object, arguments: argparse.Namespace, pair: Any, __: object = None) -> None:
        name, file = pair
        if name in arguments.list:
            raise argparse.ArgumentError(self, f"'{name}' is given twice; put its entries in one file")
        arguments.list = arguments.list | {name: file}


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        type=filled,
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
        "--unlisted-penalty", metavar="P", type=finite_number, help="added to each word that is spelled out"
    )
    neural.add_argument(
        "--priors",
        metavar="FILE",
        type=path,
        help="the matrices are a hybrid network's; divide them by these counts",
    )


def add_weight_arguments(words: argparse._ActionsContainer) -> None:
    words.add_argument("--scale", metavar="S", type=finite_number, help="the language weight")
    words.add_argument("--penalty", metavar="P", type=finite_number, help="added to the score for each word")
    words.add_argument(
        "--closed-vocabulary",
        dest="open_vocabulary",
        action="store_false",
        default=None,
        help="with a CTC model, do not spell out words that the n-gram lacks",
    )


def chosen_model(arguments: argparse.Namespace) -> Model | None:
    import hsearch

    names = "blank", "border", "frame_rate", "unlisted_penalty"
    given = {name: getattr(arguments, name) for name in names if getattr(arguments, name) is not None}
    if arguments.model is None and not (given or arguments.priors):
        return None
    model = hsearch.load_model(arguments.model or "en-us", **given)
    return hsearch.with_priors(model, arguments.priors) if arguments.priors else model


def filled(text: str) -> str:
    if not text:
        raise argparse.ArgumentTypeError("it is empty; is a variable of the shell unset?")
    return text


def _grammar(text: str) -> str:
    if text.lower().endswith(_INPUT_SUFFIXES):
        raise argparse.ArgumentTypeError(f"give a grammar before '{text}', or the word dictation")
    return filled(text)


def path(text: str) -> Path:
    """`Path` alone would take an empty name for the working directory."""
    if text == "-":
        raise argparse.ArgumentTypeError("expected a name, not '-'; a pipe is /dev/stdin or /dev/stdout")
    return Path(filled(text))


def output(text: str) -> Path | None:
    """For results, which go to standard output by default."""
    return None if text == "-" else path(text)


def _named_file(text: str) -> tuple[str, Path]:
    name, _, file = text.partition("=")
    if not name or not file:
        raise argparse.ArgumentTypeError(f"expected NAME=FILE, such as contacts=names.txt, not '{text}'")
    return name, Path(file).expanduser()  # shells leave a ~ after = alone


def positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, not '{text}'")
    return int(text)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected a number, not '{text}'") from None


def positive_number(text: str) -> float:
    value = _number(text)
    if math.isnan(value) or value <= 0:
        raise argparse.ArgumentTypeError(f"expected a number above 0, not '{text}'")
    return value


def finite_number(text: str) -> float:
    if not abs(value := _number(text)) <= _LARGEST:
        raise argparse.ArgumentTypeError(f"expected a finite number, within {_LARGEST:,} of 0, not '{text}'")
    return value


def whole_number(text: str) -> int:
    return 0 if text == "0" else positive_integer(text)


def number_from_zero(text: str) -> float:
    return 0.0 if _number(text) == 0 else positive_number(text)
