"""An acyclic graph of timed symbols, in flat arrays."""

from __future__ import annotations  # or inspect.signature would look up names that load late

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hsearch.blob import Array
from hsearch.native import call, ffi, lib

if TYPE_CHECKING:
    from hsearch.lattice.rescoring import NGramSource

ARC = np.dtype(
    [("acoustic", "f8"), ("language", "f8"), ("source", "i4"), ("target", "i4"), ("symbol", "i4")], align=True
)
"""An `hs_lattice_arc`."""


class Symbol(NamedTuple):
    text: str
    filler: bool = False


NO_SYMBOL = Symbol("", filler=True)


class Arc(NamedTuple):
    """`symbol` is empty on an arc that only carries scores, which counts as a filler. Times are seconds."""

    source: int
    target: int
    symbol: str
    filler: bool
    start: float
    end: float
    acoustic_score: float
    language_score: float
    score: float
    posterior: float


@dataclass(frozen=True, eq=False)
class Lattice:
    """Node 0 is the start and the last node is the end. Arcs are sorted by source, and lead to later nodes.

    An arc scores `acoustic_score + scale * language_score`, plus `penalty` unless it is a filler.
    """

    table: Array = field(repr=False)
    symbols: list[Symbol] = field(repr=False)
    times: Array = field(repr=False)
    """Of each node, in seconds."""
    scale: float = 1.0
    penalty: float = 0.0
    level: str = "word"
    name: str | None = None

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Lattice:
        """Read an HTK SLF file, which may be gzipped."""
        from hsearch.lattice.slf_reader import read_slf

        return read_slf(Path(path))

    def save(self, path: str | os.PathLike[str]) -> None:
        """By the suffix: SLF (.slf, .lat), OpenFst text (.txt) or a picture (.dot, .svg, .png, .pdf)."""
        from hsearch.lattice.writers import save

        save(self, Path(path))

    def rescored(self, ngram: NGramSource, weight: float = 1.0) -> Lattice:
        """With language scores that are `weight` times the n-gram's, plus `1 - weight` times these."""
        from hsearch.lattice.rescoring import rescore_lattice

        return rescore_lattice(self, ngram, weight)

    def weighted(self, scale: float | None = None, penalty: float | None = None) -> Lattice:
        """With another language weight or another penalty."""
        return replace(
            self,
            scale=self.scale if scale is None else scale,
            penalty=self.penalty if penalty is None else penalty,
        )

    def pruned(self, keep: Array) -> Lattice:
        """With only the arcs that are true in `keep`, and of those only the ones still on a whole path."""
        table = self.table[keep]
        ends = list(zip(table["source"].tolist(), table["target"].tolist(), strict=True))
        backward = ((target, source) for source, target in reversed(ends))
        last = len(self.times) - 1
        nodes = np.array(sorted(_reached(0, ends) & _reached(last, backward)), np.int32)
        if not len(nodes):
            raise ValueError("no path leads from the start of the lattice to its end")
        table = table[np.isin(table["source"], nodes) & np.isin(table["target"], nodes)]
        for end in ("source", "target"):
            table[end] = np.searchsorted(nodes, table[end])
        return replace(self, table=table, times=self.times[nodes])

    @cached_property
    def scores(self) -> Array:
        """Of each arc."""
        penalties = np.array([0.0 if symbol.filler else self.penalty for symbol in self.symbols])
        table = self.table
        return np.asarray(table["acoustic"] + self.scale * table["language"] + penalties[table["symbol"]])

    def posteriors(self, sharpness: float | None = None) -> Array:
        """For each arc, the share of all paths that take it. A path counts as exp(sharpness * score).

        The default, 1 / scale, leaves the language's probabilities as they are and flattens the acoustics.
        """
        if sharpness is None:
            sharpness = 1 / self.scale if self.scale > 1e-100 else 1.0
        arcs = ffi.from_buffer("hs_lattice_arc[]", self.table)
        graph = ffi.new("hs_lattice *", {"arcs": arcs, "arc_count": len(arcs), "node_count": len(self.times)})
        scores, posteriors = sharpness * self.scores, np.empty(len(arcs))
        buffers = (ffi.from_buffer("double[]", array) for array in (scores, posteriors))
        call(lib.hs_lattice_posteriors, graph, *buffers)
        return posteriors

    @cached_property
    def arcs(self) -> list[Arc]:
        """In the order of `table`. They are built on first use."""
        times = self.times.tolist()
        rows = zip(self.table.tolist(), self.scores.tolist(), self.posteriors().tolist(), strict=True)
        arcs = []
        for (acoustic, language, source, target, symbol), score, posterior in rows:
            text, filler = self.symbols[symbol]
            start, end = times[source], times[target]
            arcs.append(Arc(source, target, text, filler, start, end, acoustic, language, score, posterior))
        return arcs

    def best_path(self) -> list[Arc]:
        best, way_in = [0.0] + [-math.inf] * (len(self.times) - 1), {}
        for arc in self.arcs:
            if best[arc.source] + arc.score > best[arc.target]:
                best[arc.target], way_in[arc.target] = best[arc.source] + arc.score, arc
        path, node = [], len(self.times) - 1
        while node:
            path.append(way_in[node])
            node = path[-1].source
        return path[::-1]

    @property
    def text(self) -> str:
        """Of the best path, without fillers."""
        return " ".join(arc.symbol for arc in self.best_path() if not arc.filler)


def _reached(first: int, steps: Iterable[tuple[int, int]]) -> set[int]:
    reached = {first}
    for source, target in steps:
        if source in reached:
            reached.add(target)
    return reached
