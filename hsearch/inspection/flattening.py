"""The whole grammar as one automaton over the symbols of one level."""

from hsearch.inspection.subject import Subject
from hsearch.network.automaton import Action, Automaton, Call, Part, Tag

_MOST_NODES = 150_000


class TooLargeError(Exception):
    pass


def flatten(subject: Subject, level: int, *, for_contexts: bool = False) -> tuple[Automaton, bool]:
    """The automaton, and whether it is exact. If not, it takes more strings than the grammar does.

    `for_contexts` adds the fillers of the levels above, and marks the end of each of their symbols with a
    Tag whose value is the distance to that level.
    """
    copier = _Copier(subject, level, for_contexts)
    copier.automaton.finals[1] = 0.0
    copier.copy(subject.start, 0, (-1, ""), 0, 1, 0.0)
    copier.add_fillers(0, 0)
    return copier.automaton, copier.is_exact


class _Copier:
    def __init__(self, subject: Subject, level: int, for_contexts: bool) -> None:
        self._subject, self._goal, self._for_contexts = subject, level, for_contexts
        self._open: dict[Automaton, tuple[int, int]] = {}
        self.automaton = Automaton(arcs=[[], []])
        self.is_exact = True

    def copy(
        self, graph: Automaton, level: int, parent: tuple[int, str], source: int, target: int, weight: float
    ) -> None:
        """`parent` is the symbol that the graph expands, and its tier's prefix."""
        flat = self.automaton
        if graph in self._open:  # centre embedding becomes a loop, which forgets its depth
            self.is_exact = False
            flat.add_arc(source, self._open[graph][0], None, weight)
            flat.add_arc(self._open[graph][1], target)
            return
        if len(flat.arcs) + len(graph.arcs) > _MOST_NODES:
            raise TooLargeError
        nodes, end = [flat.add_node() for _ in graph.arcs], flat.add_node()
        flat.add_arc(source, nodes[0], None, weight)
        flat.add_arc(end, target)
        for node, final_weight in graph.finals.items():
            flat.add_arc(nodes[node], end, None, final_weight)
        self._open[graph] = nodes[0], end
        for node, arcs in zip(nodes, graph.arcs, strict=True):
            for label, arc_weight, to in arcs:
                if isinstance(label, str):
                    name = self._subject.spelling(label, level, *parent)
                    symbol = self._subject.vocabularies[level].find(name)
                    self._add_symbol(symbol, level, node, nodes[to], arc_weight)
                elif isinstance(label, Call | Part):
                    self.is_exact &= label not in self._subject.ngrams
                    self.copy(self._subject.content(label), level, parent, node, nodes[to], arc_weight)
                else:
                    flat.add_arc(node, nodes[to], None, arc_weight)
        del self._open[graph]

    def add_fillers(self, node: int, level: int) -> None:
        """Those of `level` and below, down to the goal, whose own fillers its contexts do not see."""
        for lower in range(level, self._goal if self._for_contexts else 0):
            for filler in self._subject.fillers(lower):
                self._expand(filler, lower, node, node, 0.0, is_filler=True)

    def _add_symbol(self, symbol: int, level: int, source: int, target: int, weight: float) -> None:
        if symbol < 0:
            return
        if level == self._goal:
            self.is_exact &= self._subject.levels[level].has_default(symbol)
            self.automaton.add_arc(source, target, self._subject.vocabularies[level].names[symbol], weight)
        else:
            self._expand(symbol, level, source, target, weight, is_filler=False)

    def _expand(
        self, symbol: int, level: int, source: int, target: int, weight: float, is_filler: bool
    ) -> None:
        end = self.automaton.add_node()
        border = Tag(Action.END, value=self._goal - level) if self._for_contexts else None
        after = self.automaton.add_node()
        self.automaton.add_arc(end, after, border)
        self.automaton.add_arc(after, target)
        if self._for_contexts and not is_filler:
            for filler in self._subject.fillers(level):
                self._expand(filler, level, after, after, 0.0, is_filler=True)
        expansions = self._subject.levels[level].of(symbol)
        for expansion in expansions[-1:] if is_filler else expansions:
            self.is_exact &= not expansion.tests
            outer, self._open = self._open, {}
            self.copy(expansion.automaton, level + 1, (symbol, expansion.tier.prefix), source, end, weight)
            self._open = outer
