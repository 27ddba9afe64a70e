"""Count the word errors of hypotheses against reference transcripts."""

import argparse
from dataclasses import asdict

from hsearch.cli import console, options
from hsearch.cli.console import Exit
from hsearch.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    forms = "lines of `ID words`, the JSON Lines of decode, or a data folder with a `text` file"
    parser.add_argument("reference", metavar="REFERENCE", type=options.path, help=f"what was said: {forms}")
    parser.add_argument(
        "hypotheses", metavar="HYPOTHESES", type=options.path, help="what was decoded, in any of those"
    )
    parser.add_argument("--json", action="store_true", help="print the counts as one JSON object")


def run(arguments: argparse.Namespace) -> int:
    from hsearch.evaluation import count_errors, read_transcripts

    errors = count_errors(read_transcripts(arguments.reference), read_transcripts(arguments.hypotheses))
    if not errors.words:
        raise InputError(f"{arguments.reference} has no words; each line must be an id and then its words")
    _warn_of(errors.missing, "no hypothesis, so counted as deleted")
    _warn_of(errors.unexpected, "no reference, so left out")
    if arguments.json:
        console.emit_json({"wer": errors.wer, "ser": errors.ser, "errors": errors.total, **asdict(errors)})
    else:
        console.emit(
            f"WER {errors.wer:.2%} ({errors.total} / {errors.words} words; substitutions "
            f"{errors.substitutions}, deletions {errors.deletions}, insertions {errors.insertions})\n"
            f"SER {errors.ser:.2%} ({errors.wrong_sentences} / {errors.sentences} sentences)"
        )
    return Exit.OK


def _warn_of(ids: list[str], problem: str, shown: int = 5) -> None:
    if ids:
        others = f" and {len(ids) - shown} more" if len(ids) > shown else ""
        console.warn(f"{problem}: {', '.join(ids[:shown])}{others}")
