"""Rank hypotheses anew: HTK SLF lattices under another n-gram, or speech by a hybrid model's classifier."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hsearch.cli import console, hybrid, ids, lattices, options
from hsearch.cli.console import Exit
from hsearch.cli.sources import Sources
from hsearch.errors import HsearchError, InputError

if TYPE_CHECKING:
    from hsearch.lattice.lattice import Lattice

_SUFFIXES = (".slf", ".lat", ".slf.gz", ".lat.gz")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s LATTICE... [options]\n       %(prog)s GRAMMAR INPUT... --model HYBRID [options]"
    parser.add_argument(
        "inputs",
        metavar="FILE",
        nargs="+",
        help="SLF files or folders of them; with --model, a grammar and then audio files or data folders",
    )
    parser.add_argument(
        "--weight",
        metavar="W",
        type=options.finite_number,
        help="the n-gram's share of the log language score, from 0 to 1 (the default); with --model, the "
        "weight of the classifier's score, in place of the tuned one",
    )
    parser.add_argument("--json", action="store_true", help="print JSON Lines, with scores and timed words")
    group = parser.add_argument_group("lattices")
    group.add_argument(
        "--ngram",
        metavar="FILE",
        type=options.path,
        help="an ARPA or Sphinx .lm.bin file, or a sentence a line",
    )
    group.add_argument(
        "--scale", metavar="S", type=options.finite_number, help="the language weight, in place of lmscale"
    )
    group.add_argument(
        "--penalty", metavar="P", type=options.finite_number, help="added per word, in place of wdpenalty"
    )
    lattices.add_arguments(group)
    hybrid.add_arguments(parser.add_argument_group("speech, with a hybrid model"))


def run(arguments: argparse.Namespace) -> int:
    if arguments.model is None:
        _refuse(arguments, hybrid.OPTIONS, "needs a hybrid model: give --model")
        return _rescore_lattices(arguments)
    _refuse(
        arguments, ("ngram", "scale", "penalty", "lattice"), "is for lattices, and does not go with --model"
    )
    return hybrid.run(arguments)


def _refuse(arguments: argparse.Namespace, names: tuple[str, ...], reason: str) -> None:
    for name in names:
        if getattr(arguments, name) not in (None, {}):
            raise HsearchError(f"--{name} {reason}")


def _rescore_lattices(arguments: argparse.Namespace) -> int:
    from hsearch.lattice.lattice import Lattice
    from hsearch.network.ngrams import load_ngram

    weight = 1.0 if arguments.weight is None else arguments.weight
    if not 0 <= weight <= 1:
        raise HsearchError(f"--weight: expected a number from 0 to 1, not '{weight:g}'")
    ngram = load_ngram(arguments.ngram) if arguments.ngram else None
    paths = [path for given in arguments.inputs for path in _files(Path(given))]
    sources = Sources(arguments)
    sources.add(paths)
    lattices.prepare(arguments)
    status = Exit.OK

    def rescored() -> Iterator[tuple[str, Lattice]]:
        nonlocal status
        for path in console.with_progress(paths, len(paths)):
            name = Path(path.name.removesuffix(".gz")).stem
            try:
                lattice = Lattice.load(path).weighted(arguments.scale, arguments.penalty)
                name = lattice.name or name
                lattice = lattice.rescored(ngram, weight) if ngram else lattice
            except InputError as error:
                console.complain(f"{name}: {error}")
                status = Exit.BAD_INPUT
                if arguments.json:
                    console.emit_json({"id": name, "status": "error", "text": "", "error": str(error)})
                continue
            yield name, lattice

    for name, lattice in ids.distinct(rescored(), ids.file_key) if arguments.lattice else rescored():
        lattices.write(arguments, sources, name, lattice)
        if arguments.json:
            console.emit_json({"id": name, **_summary(lattice)})
        else:
            console.emit(console.plain_line(name, lattice.text))
    return status


def _files(given: Path) -> list[Path]:
    if not given.is_dir():
        return [given]
    if files := sorted(path for path in given.iterdir() if path.name.lower().endswith(_SUFFIXES)):
        return files
    raise InputError(f"{given} has no file that ends in {', '.join(_SUFFIXES)}")


def _summary(lattice: Lattice) -> dict[str, Any]:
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
