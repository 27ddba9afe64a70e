"""Writes automata into the table of graphs, which all levels share."""

from collections.abc import Callable, Iterable

import numpy as np

from hsearch.blob import Array
from hsearch.grammar.syntax import Value
from hsearch.network.automaton import Automaton, Call, Part, Tag
from hsearch.network.records import EDGE, NODE, STEP, TAG, Step, string_table

Speller = Callable[[str], tuple[int, str]]
"""Gives the symbol that an automaton's label stands for, and the spelling to show for it."""

_SLOT_TYPES = {str: 0, int: 1, float: 2, bool: 3}


def graph_arrays(
    nodes: Array, edges: Array, steps: Array, symbols: Array, spellings: list[str], tags: Iterable[Tag]
) -> dict[str, Array]:
    """The arrays of an `hs_graph`. `symbols` and `spellings` go by label."""
    tags = list(tags)
    rows = [
        (_number(tag.value), text, tag.action, tag.meaning, _SLOT_TYPES[tag.value_type], tag.repeats)
        for text, tag in enumerate(tags, len(spellings))
    ]
    strings = string_table([*spellings, *(_text(tag.value) for tag in tags)])
    return {
        "nodes": nodes,
        "edges": edges,
        "steps": steps,
        "symbol_of_label": symbols,
        "tags": np.array(rows, TAG),
        **strings,
    }


def _number(value: Value) -> float:
    return 0.0 if isinstance(value, str) else float(value)


def _text(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


class GraphTable:
    def __init__(self) -> None:
        self._waiting: list[tuple[Automaton, Speller, int]] = []
        self._starts: dict[tuple[Automaton, Speller], int] = {}
        self._node_count = 0

    def add(self, automaton: Automaton, spell: Speller) -> int:
        """The node where the automaton starts. What it calls is added with it."""
        if (automaton, spell) not in self._starts:
            self._starts[automaton, spell] = self._node_count
            self._waiting.append((automaton, spell, self._node_count))
            self._node_count += len(automaton.arcs)
        return self._starts[automaton, spell]

    def arrays(self) -> dict[str, Array]:
        nodes = []
        edges: list[tuple[int, float, int]] = []
        steps: list[tuple[Step, int, float, int]] = []
        labels: dict[tuple[int, str], int] = {}
        tags: dict[Tag, int] = {}
        for automaton, spell, start in self._waiting:
            for node, arcs in enumerate(automaton.arcs):
                nodes.append((len(edges), len(steps)))
                for label, weight, target in arcs:
                    match label:
                        case str():
                            edges.append(
                                (labels.setdefault(spell(label), len(labels)), weight, start + target)
                            )
                            continue
                        case None:
                            kind, value = Step.EMPTY, 0
                        case Tag():
                            kind, value = Step.TAG, tags.setdefault(label, len(tags))
                        case Call():
                            kind = Step.RECURSE if label.recursive else Step.CALL
                            value = self.add(label.automaton, spell)
                        case Part():
                            kind, value = Step.PART, label.index
                    steps.append((kind, value, weight, start + target))
                if node in automaton.finals:
                    steps.append((Step.RETURN, 0, automaton.finals[node], 0))
        nodes.append((len(edges), len(steps)))
        symbols = np.array([symbol for symbol, _ in labels], np.int32)
        spellings = [spelling for _, spelling in labels]
        return graph_arrays(
            np.array(nodes, NODE), np.array(edges, EDGE), np.array(steps, STEP), symbols, spellings, tags
        )
