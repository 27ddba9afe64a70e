"""Draws words from an n-gram under true back-off."""

import random
from bisect import bisect_right
from functools import cached_property, lru_cache

import numpy as np

from hsearch.blob import Array, unpack
from hsearch.grammar.syntax import NGram
from hsearch.network.automaton import Automaton, Part
from hsearch.network.network import Network
from hsearch.network.records import EDGE, NODE, STEP, Step

_END = -1
_MOST_TRIES = 200


class NGramWalker:
    def __init__(self, part: Part, network: Network) -> None:
        assert isinstance(part.source, NGram) and part.ngram
        self.path = part.source.path
        self.tables = part.ngram
        self.classes = part.classes
        self._is_sayable = network.vocabularies[part.level].find_with_rules(self.tables.words) >= 0
        self._is_sayable[list(self.classes)] = False
        arrays = unpack(self.tables.blob)
        self._nodes, self._edges = arrays["nodes"].view(NODE), arrays["edges"].view(EDGE)
        self._steps = arrays["steps"].view(STEP)
        self.history_count, self.arc_count = len(self._nodes) - 1, len(self._edges) - 1
        self._listed = lru_cache(100_000)(self._read_node)

    @cached_property
    def words(self) -> list[str]:
        """Those that the model can say."""
        return [self.tables.words[label] for label in np.flatnonzero(self._is_sayable).tolist()]

    def draw(self, chance: random.Random, most_words: int) -> tuple[list[str | Automaton], float]:
        """Words and classes, and their log probability; none if the draw went where the decoder cannot."""
        words: list[str | Automaton] = []
        state, score = self.tables.start, 0.0
        while (label := self._next_label(state, chance)) != _END:
            if (
                label is None
                or not (self._is_sayable[label] or label in self.classes)
                or len(words) == most_words
            ):
                return [], 0.0
            words.append(self.classes.get(label, self.tables.words[label]))
            weight, state = self.tables.advance(state, self.tables.words[label])
            score += weight
        return words, score + self.tables.finish(state)

    def _next_label(self, state: int, chance: random.Random) -> int | None:
        """What the listed words leave over goes to the shorter history, but only to its other words."""
        labels, sums, shorter = self._listed(state)
        total = float(sums[-1]) if len(sums) else 0.0
        point = chance.random() * (total if shorter is None else max(total, 1.0))
        if point < total:
            return int(labels[bisect_right(sums, point)])
        if shorter is None:
            return None
        for _ in range(_MOST_TRIES):
            if (label := self._next_label(shorter, chance)) not in labels:
                return label
        return None

    def _read_node(self, state: int) -> tuple[Array, Array, int | None]:
        """Its labels, the running sum of their probabilities, and the history that it backs off to."""
        (first_edge, first_step), (end_edge, end_step) = self._nodes[state : state + 2].tolist()
        edges, steps = self._edges[first_edge:end_edge], self._steps[first_step:end_step]
        edges = edges[edges["label"] < len(self.tables.words)]
        endings, back_offs = (steps[steps["kind"] == kind] for kind in (Step.RETURN, Step.BACK_OFF))
        labels = np.concatenate([edges["label"], np.full(len(endings), _END, np.int32)])
        weights = np.concatenate([edges["weight"], endings["weight"]], dtype=np.float64)
        return labels, np.exp(weights).cumsum(), int(back_offs["target"][0]) if len(back_offs) else None
