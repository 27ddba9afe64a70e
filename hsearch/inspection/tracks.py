"""Draws one rule as a railway diagram, in the shape in which it was written."""

import json
import math
from collections.abc import Iterator
from itertools import groupby

import graphviz

from hsearch.grammar import syntax
from hsearch.grammar.choices import all_options
from hsearch.grammar.syntax import Expression
from hsearch.network.automaton import Automaton
from hsearch.network.scope import name_of
from hsearch.network.stack import HIDDEN
from hsearch.pictures import label

_MOST_ROWS = 20
_MOST_BOXES = 150
_SYMBOL, _CALL, _SLOT = "#ffffff", "#dbeafe", "#fef3c7"

Ends = list[tuple[str, float]]
"""The nodes from which a track goes on, each with the probability that it does."""


def chance(probability: float) -> str:
    return "" if math.isclose(probability, 1, abs_tol=1e-6) else f"{probability:.3g}"


class Tracks:
    """`names` gives each node and cluster of the picture its own. Words in a row share one box."""

    def __init__(self, names: Iterator[str], of_words: bool) -> None:
        self._names, self._of_words = names, of_words
        self._edges: list[tuple[str, str, dict[str, str]]] = []
        self.box_count = 0

    def draw(self, graph: graphviz.Digraph, body: Expression | Automaton) -> None:
        start = [(self._node(graph, shape="point", width="0.11"), 1.0)]
        ends = (
            self._automaton(graph, body, start)
            if isinstance(body, Automaton)
            else self._lay(graph, body, start)
        )
        self._link(ends, self._node(graph, shape="point", width="0.09", peripheries="2"))
        # An edge would pull both its nodes into the cluster that it is written in.
        for tail, head, style in self._edges:
            # When it packs panels, Graphviz drops a label that has no rank of its own to stand in.
            graph.edge(tail, head, minlen="2" if style["label"] else "1", **style)

    def rows(self, graph: graphviz.Digraph, rows: list[str], color: str = _SYMBOL) -> str:
        self.box_count += 1
        if len(rows) > _MOST_ROWS:
            rows = [*rows[: _MOST_ROWS - 1], f"… and {len(rows) - _MOST_ROWS + 1:,} more"]
        return self._node(graph, label=label(*rows, left=len(rows) > 1), fillcolor=color)

    def _lay(self, graph: graphviz.Digraph, node: Expression, ends: Ends) -> Ends:
        if self.box_count > _MOST_BOXES:
            return ends
        if self.box_count == _MOST_BOXES:
            return self._box(graph, ["… the rest is too large to draw"], ends)
        match node:
            case syntax.Sequence():
                for is_run, items in groupby(
                    node.items, lambda i: self._of_words and isinstance(i, syntax.Symbol)
                ):
                    if is_run:
                        ends = self._box(graph, [" ".join(map(_phrase, items))], ends)
                    for item in () if is_run else items:
                        ends = self._lay(graph, item, ends)
                return ends
            case syntax.Choice():
                return self._choice(graph, node, ends)
            case syntax.Loop():
                return self._loop(graph, node, ends)
            case syntax.Graph():
                arcs = [(start, end, _phrase(item), p) for start, end, item, p in node.arcs]
                return self._states(graph, arcs, node.finals, ends)
            case syntax.HelperCall() | syntax.ListCall() | syntax.NGram():
                return self._box(graph, [_phrase(node)], ends, _CALL)
            case syntax.Slot():
                return self._framed(graph, f"{node.name}:", node.body, ends, _SLOT)
            case syntax.Valued() if not _is_phrase(node):
                return self._framed(graph, f"→ {_value(node)}", node.body, ends)
            case syntax.Combined():
                return self._framed(graph, node.operation, node.body, ends)
            case syntax.Count():
                times = f"{node.least}" if node.least == node.most else f"{node.least} to {node.most}"
                return self._framed(graph, f"{times} times", node.body, ends)
            case syntax.AnyOrder():
                apart: list[Expression] = [syntax.Sequence([item]) for item in node.items]
                return self._framed(graph, "in any order", syntax.Sequence(apart), ends)
        return self._box(graph, [_phrase(node)], ends)

    def _choice(self, graph: graphviz.Digraph, choice: syntax.Choice, ends: Ends) -> Ends:
        """Plain options share one box, a row each."""
        options = all_options(choice)
        plain = [(p, _phrase(option)) for p, option in options if _is_phrase(option)]
        plain = plain if len(plain) > 1 else []
        others = [(p, option) for p, option in options if not (plain and _is_phrase(option))]
        fork = self._join(graph, ends) if others else ""
        found: Ends = []
        if plain:
            share = sum(p for p, _ in plain)
            is_even = len({p for p, _ in plain}) == 1
            rows = [text if is_even else f"{text}   /{p / share:.3g}/" for p, text in plain]
            found += self._box(graph, rows, [(fork, share)] if others else ends)
        for probability, option in others:
            if self.box_count <= _MOST_BOXES:
                found += self._lay(graph, option, [(fork, probability)])
        return found

    def _loop(self, graph: graphviz.Digraph, loop: syntax.Loop, ends: Ends) -> Ends:
        again = {"label": chance(loop.again), "color": "#2563eb", "fontcolor": "#2563eb"}
        if isinstance(loop.body, syntax.Symbol | syntax.Self) and not loop.skippable:
            [(box, _)] = self._lay(graph, loop.body, ends)
            self._edges.append((box, box, again))
            return [(box, 1 - loop.again)]
        before = self._join(graph, ends)
        after = self._join(
            graph, self._lay(graph, loop.body, [(before, loop.again if loop.skippable else 1.0)])
        )
        self._edges.append(
            (before, after, again | {"dir": "back", "label": "" if loop.skippable else again["label"]})
        )
        return [(before if loop.skippable else after, 1 - loop.again)]

    def _framed(
        self, graph: graphviz.Digraph, title: str, body: Expression, ends: Ends, color: str = "#ecfdf5"
    ) -> Ends:
        ends = [(self._join(graph, ends), 1.0)] if len(ends) > 1 else ends
        with graph.subgraph(name=f"cluster_{next(self._names)}") as frame:
            frame.attr(label=label(title), fillcolor=color, fontsize="11", fontname="Helvetica", margin="6")
            return self._lay(frame, body, ends)

    def _automaton(self, graph: graphviz.Digraph, automaton: Automaton, ends: Ends) -> Ends:
        """For one whose arcs into a node all take the same symbol, as an HMM's do."""
        symbols = {arc.target: str(arc.label) for arcs in automaton.arcs for arc in arcs}
        boxes = {node: self.rows(graph, [name.removeprefix(HIDDEN)]) for node, name in symbols.items()}
        boxes[0] = ends[0][0]
        for node, arcs in enumerate(automaton.arcs):
            for _, weight, target in arcs:
                self._link([(boxes[node], math.exp(weight))], boxes[target])
        return [(boxes[node], math.exp(weight)) for node, weight in automaton.finals.items()]

    def _states(
        self,
        graph: graphviz.Digraph,
        arcs: list[tuple[int, int, str, float]],
        finals: dict[int, float],
        ends: Ends,
    ) -> Ends:
        shown = arcs[:_MOST_BOXES]
        numbers = sorted({0, *(number for arc in shown for number in arc[:2])})
        states = {n: self._node(graph, label=str(n), shape="circle", margin="0.02") for n in numbers}
        self._link(ends, states[0])
        for start, end, text, probability in shown:
            words = f"{text} {chance(probability)}".strip()
            self._edges.append((states[start], states[end], {"label": label(words), "fontcolor": "black"}))
        if len(shown) < len(arcs):
            self.rows(graph, [f"… and {len(arcs) - len(shown):,} more arcs"])
        return [(states[number], probability) for number, probability in finals.items() if number in states]

    def _box(self, graph: graphviz.Digraph, rows: list[str], ends: Ends, color: str = _SYMBOL) -> Ends:
        box = self.rows(graph, rows, color)
        self._link(ends, box)
        return [(box, 1.0)]

    def _join(self, graph: graphviz.Digraph, ends: Ends) -> str:
        point = self._node(graph, shape="point", width="0.04")
        self._link(ends, point, arrowhead="none")
        return point

    def _link(self, ends: Ends, head: str, **style: str) -> None:
        self._edges += [(tail, head, {"label": chance(probability), **style}) for tail, probability in ends]

    def _node(self, graph: graphviz.Digraph, **style: str) -> str:
        name = next(self._names)
        graph.node(name, **({"fillcolor": "#334155"} if style.get("shape") == "point" else {}), **style)
        return name


def _is_phrase(node: Expression) -> bool:
    """Whether it reads well as one line of text."""
    match node:
        case syntax.Valued():
            body = node.body
            if isinstance(body, syntax.Choice):
                options = body.options
                return len(options) <= 4 and all(
                    p == options[0][0] and _is_words(item) for p, item in options
                )
            return _is_words(body)
    return _is_words(node)


def _is_words(node: Expression) -> bool:
    items = node.items if isinstance(node, syntax.Sequence) else [node]
    return bool(items) and all(isinstance(item, syntax.Symbol | syntax.Self) for item in items)


def _phrase(node: Expression) -> str:
    match node:
        case syntax.Symbol():
            return node.name
        case syntax.Self():
            return "SELF"
        case syntax.HelperCall() | syntax.ListCall():
            return name_of(node)
        case syntax.NGram():
            return f'ngram("{node.path.name}")'
        case syntax.Valued():
            return f"{_phrase(node.body)} → {_value(node)}"
    return (" | " if isinstance(node, syntax.Choice) else " ").join(map(_phrase, syntax.parts(node)))


def _value(node: syntax.Valued) -> str:
    return json.dumps(node.value, ensure_ascii=False)
