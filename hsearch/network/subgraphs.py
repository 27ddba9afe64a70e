"""The subgraphs over one level's symbols. Those of a few strings are spelled, to share lexical trees."""

from functools import partial

import numpy as np

from hsearch.blob import Array, starts_of
from hsearch.network.automaton import Automaton
from hsearch.network.bulk import Lexicon
from hsearch.network.graphs import GraphTable
from hsearch.network.records import GRAPH_NODE, SPELLED, VARIANT, Column, records
from hsearch.network.vocabulary import Vocabulary

_LONGEST_SPELLING = 64


class Subgraphs:
    def __init__(self, vocabulary: Vocabulary, graphs: GraphTable) -> None:
        self.vocabulary = vocabulary
        self._graphs = graphs
        self._variant_counts = Column()
        self._variants = Column(VARIANT)
        self._spellings = Column()
        self._spellings.extend([SPELLED])

    @property
    def variant_count(self) -> int:
        return self._variants.count

    @property
    def graph_count(self) -> int:
        """Of those that are not spelled."""
        return int(np.count_nonzero(self._variants.array()["first"] <= GRAPH_NODE))

    def spell(self, name: str) -> tuple[int, str]:
        return self.vocabulary.find(name), name

    def add(self, automaton: Automaton, blanks: dict[str, Array], count: int) -> int:
        """Add `count` subgraphs, which differ in what fills the `blanks`. Returns the first one's id."""
        paths = _paths(automaton)
        if paths is None:
            return self._add_graphs(automaton, blanks, count)
        known = {name: self.vocabulary.find(name) for name in automaton.symbols() if name not in blanks}
        # A spelling holds only symbols, so words that the grammar writes its own way need a graph.
        if any(self.vocabulary.names[symbol] != name for name, symbol in known.items()):
            return self._add_graphs(automaton, blanks, count)

        symbols = blanks | known
        items = [item for path, _ in paths for item in [*(symbols[name] for name in path), SPELLED]]
        text = np.empty((count, len(items)), np.int32)
        for column, item in enumerate(items):
            text[:, column] = item
        lengths = np.tile(np.array([len(path) + 1 for path, _ in paths], int), count)
        weights = np.tile([weight for _, weight in paths], count)
        return self._add_spelled(text, lengths, weights, np.full(count, len(paths)))

    def unit_symbols(self, lexicon: Lexicon, prefix: str) -> Array:
        return self.vocabulary.find_all([self.vocabulary.unit_name(prefix + unit) for unit in lexicon.units])

    def add_lexicon(self, lexicon: Lexicon, prefix: str, border: str | None) -> Array:
        """Each word's subgraph, with the `border` after it; or -1 if each variant has an unknown unit."""
        symbol_of_unit = self.unit_symbols(lexicon, prefix)
        lengths = np.diff(lexicon.first_unit)
        units, weights, counts = (
            symbol_of_unit.take(lexicon.spelling),
            lexicon.log_probability,
            np.diff(lexicon.first_variant),
        )
        if symbol_of_unit.min() < 0:
            usable = np.minimum.reduceat(units, lexicon.first_unit[:-1]) >= 0
            units, lengths, weights = units[np.repeat(usable, lengths)], lengths[usable], weights[usable]
            counts = np.add.reduceat(usable, lexicon.first_variant[:-1], dtype=np.int32)
        if border is not None and len(units):
            ends = np.cumsum(lengths)
            lacks_border = units[ends - 1] != self.vocabulary.find(border)
            units = np.insert(units, ends[lacks_border], self.vocabulary.find(border))
            lengths = lengths + lacks_border
        first = self._add_spelled(np.insert(units, np.cumsum(lengths), SPELLED), lengths + 1, weights, counts)
        return np.where(counts > 0, np.arange(first, first + len(counts), dtype=np.int32), -1)

    def arrays(self) -> dict[str, Array]:
        return {
            "first_variant": starts_of(self._variant_counts.array()),
            "variants": self._variants.array(),
            "spellings": self._spellings.array(),
        }

    def _fill(self, filled: dict[str, int], name: str) -> tuple[int, str]:
        return (filled[name], self.vocabulary.names[filled[name]]) if name in filled else self.spell(name)

    def _add_graphs(self, automaton: Automaton, blanks: dict[str, Array], count: int) -> int:
        for member in range(count):
            filled = {name: int(column[member]) for name, column in blanks.items()}
            node = GRAPH_NODE - self._graphs.add(
                automaton, partial(self._fill, filled) if filled else self.spell
            )
            self._variants.extend([(self._spellings.extend([node]), 0.0, node)])
        return self._variant_counts.extend([1] * count)

    def _add_spelled(self, text: Array, lengths: Array, weights: Array | float, variant_counts: Array) -> int:
        starts = starts_of(lengths)[:-1]
        places = self._spellings.extend(text) + starts
        self._variants.extend(
            records(VARIANT, len(starts), spelling=places, weight=weights, first=text.ravel()[starts])
        )
        return self._variant_counts.extend(variant_counts)


def _paths(automaton: Automaton) -> list[tuple[list[str], float]] | None:
    """Its strings with their weights, unless writing them all out would take far more room than it does."""
    room = 2 * automaton.size() + 8
    paths = []
    waiting: list[tuple[int, list[str], float]] = [(0, [], 0.0)]
    for node, path, weight in waiting:
        if len(waiting) > room or len(path) > _LONGEST_SPELLING:
            return None
        if node in automaton.finals:
            paths.append((path, weight + automaton.finals[node]))
        for label, arc_weight, target in automaton.arcs[node]:
            if not isinstance(label, str):
                return None
            waiting.append((target, [*path, label], weight + arc_weight))
    return paths
