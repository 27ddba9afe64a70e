"""Writes a lattice as HTK SLF, as OpenFst text or as a picture."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from hsearch.errors import HsearchError
from hsearch.files import write_atomically
from hsearch.lattice.lattice import Lattice, Symbol
from hsearch.lattice.slf_words import escape, spell

_PICTURES = (".dot", ".svg", ".png", ".pdf")


def save(lattice: Lattice, path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix in (".slf", ".lat"):
        _write(path, _slf(lattice))
    elif suffix == ".txt":
        _write(path.with_suffix(".syms"), _openfst_symbols(lattice))
        _write(path, _openfst(lattice))
    elif suffix in _PICTURES:
        from hsearch.lattice.drawing import draw_lattice

        draw_lattice(lattice, path)
    else:
        raise HsearchError(f"{path}: a lattice's file must end in .slf, .lat, .txt, {', '.join(_PICTURES)}")


def _write(path: Path, lines: Iterable[str]) -> None:
    write_atomically(path, "\n".join([*lines, ""]).encode(errors="backslashreplace"))


def _slf(lattice: Lattice) -> Iterator[str]:
    yield "VERSION=1.0"
    if lattice.name:
        yield f"UTTERANCE={escape(lattice.name)}"
    if lattice.level != "word":
        yield f"level={escape(lattice.level)}"
    yield f"lmscale={lattice.scale:.7g} wdpenalty={lattice.penalty:.7g}"
    yield f"start=0 end={len(lattice.times) - 1}"
    yield f"N={len(lattice.times)} L={len(lattice.table)}"
    yield from (f"I={node} t={time:.10g}" for node, time in enumerate(lattice.times.tolist()))
    words = [spell(symbol) for symbol in lattice.symbols]
    rows = zip(lattice.table.tolist(), lattice.posteriors().tolist(), strict=True)
    for index, ((acoustic, language, source, target, symbol), posterior) in enumerate(rows):
        yield (
            f"J={index} S={source} E={target} {words[symbol]} "
            f"a={acoustic:.5f} l={language:.6f} p={posterior:.4g}"
        )


def _openfst_labels(lattice: Lattice) -> dict[Symbol, int]:
    words = sorted(symbol for symbol in lattice.symbols if not symbol.filler)
    return {word: label for label, word in enumerate(words, 1)}


def _openfst_symbols(lattice: Lattice) -> Iterator[str]:
    yield "<eps> 0"
    for word, label in _openfst_labels(lattice).items():
        name = "\\<eps>" if word.text == "<eps>" else "_".join(word.text.split())
        yield f"{name} {label}"


def _openfst(lattice: Lattice) -> Iterator[str]:
    by_word = _openfst_labels(lattice)
    labels = [by_word.get(symbol, 0) for symbol in lattice.symbols]
    for (_, _, source, target, symbol), score in zip(
        lattice.table.tolist(), lattice.scores.tolist(), strict=True
    ):
        yield f"{source} {target} {labels[symbol]} {labels[symbol]} {-score:.5f}"
    yield str(len(lattice.times) - 1)
