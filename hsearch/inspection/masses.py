"""The total weight of all paths through an automaton, and from it their entropy."""

import math
from collections.abc import Callable

import numpy as np

from hsearch.blob import Array
from hsearch.network.automaton import Automaton, Label

_MOST_NODES_SOLVED_DIRECTLY = 1_500
_MOST_ROUNDS = 5_000


class Masses:
    """`ahead[n]` sums the paths from node n to the end; it is None if such a sum is infinite."""

    def __init__(self, automaton: Automaton, is_open: Callable[[Label], bool] = lambda _: True) -> None:
        arcs = [(node, arc) for node, arcs in enumerate(automaton.arcs) for arc in arcs if is_open(arc.label)]
        self._sources = np.array([node for node, _ in arcs], int)
        self._targets = np.array([arc.target for _, arc in arcs], int)
        self._weights = np.array([arc.weight for _, arc in arcs], float)
        self._finals = np.zeros(len(automaton.arcs))
        self._finals[list(automaton.finals)] = np.exp(list(automaton.finals.values()))
        self.ahead = self._solve(self._sources, self._targets, self._finals)

    def entropy_and_length(self) -> tuple[float, float] | None:
        """Of a path drawn in proportion to its weight, in nats and arcs."""
        behind = self._solve(self._targets, self._sources, np.eye(1, len(self._finals))[0])
        if behind is None or self.ahead is None or not self.ahead[0]:
            return None
        total = self.ahead[0]
        uses = behind[self._sources] * np.exp(self._weights) * self.ahead[self._targets] / total
        ends = self._finals > 0
        stops = (behind * self._finals / total)[ends]
        entropy = math.log(total) - uses @ self._weights - stops @ np.log(self._finals[ends])
        return float(entropy), float(uses.sum())

    def _solve(self, rows: Array, columns: Array, constant: Array) -> Array | None:
        """x = constant + A x, where A holds the arcs' probabilities."""
        size, probabilities = len(constant), np.exp(self._weights)
        if size <= _MOST_NODES_SOLVED_DIRECTLY:
            matrix = np.eye(size)
            np.subtract.at(matrix, (rows, columns), probabilities)
            try:
                solution = np.linalg.solve(matrix, constant)
            except np.linalg.LinAlgError:
                return None
            # The system also has a solution where the series diverges, but then a negative or huge one.
            is_sum = solution.min() > -1e-9 * abs(solution).max() and solution.max() < 1e12
            return solution.clip(0) if is_sum else None
        estimate = constant
        with np.errstate(over="ignore", invalid="ignore"):
            for _ in range(_MOST_ROUNDS):
                previous = estimate
                estimate = constant + np.bincount(rows, probabilities * previous[columns], size)
                if np.allclose(estimate, previous, rtol=1e-10, atol=0):
                    return estimate if np.isfinite(estimate).all() else None
        return None
