"""Find the best path through each HTK SLF lattice, under another n-gram or other weights."""

import argparse
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hsearch.cli import console, lattices
from hsearch.cli.console import Exit
from hsearch.errors import InputError

if TYPE_CHECKING:
    from hsearch.lattice.lattice import Lattice

_SUFFIXES = (".slf", ".lat", ".slf.gz", ".lat.gz")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", metavar="LATTICE", nargs="+", type=Path, help="an SLF file, or a folder of them"
    )
    parser.add_argument(
        "--ngram", metavar="FILE", type=Path, help="an ARPA or Sphinx .lm.bin file, or a sentence a line"
    )
    parser.add_argument(
        "--weight",
        metavar="W",
        type=_fraction,
        default=1.0,
        help="the n-gram's share of the log language score, from 0 to 1 (the default)",
    )
    parser.add_argument("--scale", metavar="S", type=_finite, help="the language weight, in place of lmscale")
    parser.add_argument("--penalty", metavar="P", type=_finite, help="added per word, in place of wdpenalty")
    parser.add_argument("--json", action="store_true", help="print JSON Lines, with scores and timed words")
    lattices.add_arguments(parser.add_argument_group("new lattices"))


def run(arguments: argparse.Namespace) -> int:
    from hsearch.lattice.lattice import Lattice
    from hsearch.network.ngrams import load_ngram

    ngram = load_ngram(arguments.ngram) if arguments.ngram else None
    paths = [path for given in arguments.inputs for path in _files(given)]
    lattices.prepare(arguments)
    status = Exit.OK
    for path in console.with_progress(paths, len(paths)):
        name = Path(path.name.removesuffix(".gz")).stem
        try:
            lattice = Lattice.load(path).weighted(arguments.scale, arguments.penalty)
            name = lattice.name or name
            lattice = lattice.rescored(ngram, arguments.weight) if ngram else lattice
        except InputError as error:
            console.complain(f"{name}: {error}")
            status = Exit.BAD_INPUT
            if arguments.json:
                console.emit_json({"id": name, "status": "error", "text": "", "error": str(error)})
            continue
        lattices.write(arguments, name, lattice)
        if arguments.json:
            console.emit_json({"id": name, **_summary(lattice)})
        else:
            console.emit(f"{name} {lattice.text}".rstrip())
    return status


def _files(given: Path) -> list[Path]:
    if not given.is_dir():
        return [given]
    if files := sorted(path for path in given.iterdir() if path.name.lower().endswith(_SUFFIXES)):
        return files
    raise InputError(f"{given} has no file that ends in {', '.join(_SUFFIXES)}")


def _summary(lattice: "Lattice") -> dict[str, Any]:
    path = lattice.best_path()
    totals = {
        name: sum(getattr(arc, name) for arc in path)
        for name in ("score", "acoustic_score", "language_score")
    }
    words = [
        {"symbol": arc.symbol, "start": arc.start, "end": arc.end, "posterior": arc.posterior}
        for arc in path
        if not arc.filler
    ]
    return {"status": "match", "text": lattice.text, **totals, "words": words}


def _finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise argparse.ArgumentTypeError(f"expected a finite number, not '{text}'")
    return value


def _fraction(text: str) -> float:
    if not 0 <= (value := float(text)) <= 1:
        raise argparse.ArgumentTypeError(f"expected a number from 0 to 1, not '{text}'")
    return value
