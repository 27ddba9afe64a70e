"""Expressions to automata."""

import math
from collections.abc import Callable

from hsearch.errors import GrammarError
from hsearch.grammar import syntax
from hsearch.grammar.syntax import Expression
from hsearch.network.automaton import SELF, Action, Automaton, Call, Label, Meaning, Part, Tag
from hsearch.network.optimize import optimize
from hsearch.network.recursion import resolve_recursion
from hsearch.network.scope import name_of, symbols_of
from hsearch.network.stack import Tier
from hsearch.network.vocabulary import Vocabulary

_MOST_ARCS_COPIED = 120
_MOST_ARCS_REPEATED = 20_000


class Translator:
    """Translates the expressions of one tier. Arcs with symbols that the vocabulary lacks are left out."""

    def __init__(
        self,
        tier: Tier,
        repeating: set[syntax.Slot],
        vocabulary: Vocabulary,
        make_part: Callable[[str | None, Expression | None], Part],
    ) -> None:
        self._prefix = tier.prefix
        self._scope = tier.scope
        self._repeating = repeating
        self._vocabulary = vocabulary
        self._make_part = make_part
        self._automaton = Automaton()
        self._called: dict[str, Call | Part] = {}
        self._in_recursion: set[Call] = set()
        for group in tier.scope.groups:
            bodies = {name: tier.scope.definitions[name] for name in group}
            self._define(bodies, tier.scope.is_recursive(group))

    def translate(self, expression: Expression) -> Automaton:
        outer, self._automaton = self._automaton, Automaton(arcs=[[], []], finals={1: 0.0})
        self._connect(expression, 0, 1, 0.0)
        automaton, self._automaton = self._automaton, outer
        return optimize(automaton)

    def lacks_symbols_of(self, rule: syntax.Rule) -> bool:
        return not all(map(self._is_known, symbols_of(self._scope.reach(rule))))

    def _is_known(self, name: str) -> bool:
        return self._vocabulary.find(self._prefix + name) >= 0

    def _define(self, bodies: dict[str, Expression | None], recursive: bool) -> None:
        for name in bodies:
            is_list = name.startswith("$")
            if is_list and recursive:
                raise GrammarError(f"the list {name} holds itself", fix="use a <helper> for recursion")
            self._called[name] = self._make_part(name[1:], None) if is_list else Call(Automaton(), recursive)
        calls = [self._called[name] for name in bodies]
        self._in_recursion = {call for call in calls if isinstance(call, Call)}
        group = {}
        for call, body in zip(calls, bodies.values(), strict=True):
            if isinstance(call, Part):
                call.declared = self.translate(body) if body else None
            elif body:
                call.automaton = group[call] = self.translate(body)
        self._in_recursion = set()
        if recursive:
            resolve_recursion(group)
            for name, call in zip(bodies, group, strict=True):  # a call from outside is no deeper
                self._called[name] = Call(call.automaton)

    def _connect(self, node: Expression, source: int, target: int, weight: float) -> None:
        """Add paths that match `node`. None of their arcs enters `source` or leaves `target`."""
        automaton = self._automaton
        match node:
            case syntax.Symbol():
                if self._is_known(node.name):
                    automaton.add_arc(source, target, self._prefix + node.name, weight)
            case syntax.Self():
                automaton.add_arc(source, target, SELF, weight)
            case syntax.Sequence():
                for item in node.items[:-1]:
                    middle = automaton.add_node()
                    self._connect(item, source, middle, weight)
                    source, weight = middle, 0.0
                if node.items:
                    self._connect(node.items[-1], source, target, weight)
                else:
                    automaton.add_arc(source, target, None, weight)
            case syntax.Choice():
                for probability, option in node.options:
                    self._maybe(option, source, target, weight, probability)
            case syntax.Phrases():
                automaton.add_arc(source, target, self._make_part(None, node), weight)
            case syntax.NGram():
                part = self._make_part(None, node)
                part.ngram, classes = self._scope.ngrams[node]
                part.classes = {label: self.translate(call) for label, call in classes.items()}
                automaton.add_arc(source, target, part, weight)
            case syntax.Loop():
                self._loop(node, source, target, weight)
            case syntax.Count():
                self._count(node, source, target, weight)
            case syntax.AnyOrder():
                self._any_order(node, source, target, weight)
            case syntax.Graph():
                self._graph(node, source, target, weight)
            case syntax.HelperCall() | syntax.ListCall():
                self._call(self._called[name_of(node)], source, target, weight, _MOST_ARCS_COPIED)
            case syntax.Slot() | syntax.Valued() | syntax.Combined():
                opened, closing = automaton.add_node(), automaton.add_node()
                automaton.add_arc(source, opened, Tag(Action.BEGIN), weight)
                self._connect(node.body, opened, closing, 0.0)
                automaton.add_arc(closing, target, self._closing_tag(node))

    def _closing_tag(self, node: syntax.Slot | syntax.Valued | syntax.Combined) -> Label:
        if isinstance(node, syntax.Slot):
            return Tag(Action.END, Meaning.SLOT, node.name, repeats=node in self._repeating)
        if isinstance(node, syntax.Valued):
            return Tag(Action.END, Meaning.VALUE, node.value, type(node.value))
        return Tag(Action.END, Meaning[node.operation.upper()])

    def _maybe(
        self, node: Expression | None, source: int, target: int, weight: float, probability: float
    ) -> None:
        if probability > 0:
            self._connect(node or syntax.Sequence([]), source, target, weight + math.log(probability))

    def _call(self, call: Call | Part, source: int, target: int, weight: float, most_copied: float) -> None:
        if isinstance(call, Call) and call not in self._in_recursion and call.automaton.size() <= most_copied:
            self._automaton.embed(call.automaton, source, target, weight)
        else:
            self._automaton.add_arc(source, target, call, weight)

    def _loop(self, loop: syntax.Loop, source: int, target: int, weight: float) -> None:
        before, after = self._automaton.add_node(), self._automaton.add_node()
        self._automaton.add_arc(source, after if loop.skippable else before, None, weight)
        self._connect(loop.body, before, after, 0.0)
        self._maybe(None, after, before, 0.0, loop.again)
        self._maybe(None, after, target, 0.0, 1 - loop.again)

    def _count(self, count: syntax.Count, source: int, target: int, weight: float) -> None:
        body = Call(self.translate(count.body))
        node = self._automaton.add_node()
        self._automaton.add_arc(source, node, None, weight - math.log(count.most - count.least + 1))
        for done in range(count.most + 1):
            if done >= count.least:
                self._automaton.add_arc(node, target)
            if done < count.most:
                node, previous = self._automaton.add_node(), node
                self._call(body, previous, node, 0.0, _MOST_ARCS_REPEATED / count.most)

    def _any_order(self, any_order: syntax.AnyOrder, source: int, target: int, weight: float) -> None:
        """A node for each set of items that are done."""
        items = [Call(self.translate(item)) for item in any_order.items]
        nodes = [self._automaton.add_node() for _ in range(1 << len(items))]
        self._automaton.add_arc(source, nodes[0], None, weight)
        self._automaton.add_arc(nodes[-1], target)
        for done, node in enumerate(nodes):
            for index, item in enumerate(items):
                if not done >> index & 1:
                    self._call(item, node, nodes[done | 1 << index], 0.0, _MOST_ARCS_REPEATED / len(nodes))

    def _graph(self, graph: syntax.Graph, source: int, target: int, weight: float) -> None:
        numbers = {0, *graph.finals, *(number for arc in graph.arcs for number in arc[:2])}
        nodes = {number: self._automaton.add_node() for number in sorted(numbers)}
        self._automaton.add_arc(source, nodes[0], None, weight)
        for start, end, label, probability in graph.arcs:
            if isinstance(label, syntax.HelperCall) and probability > 0:  # a round of a repeat
                call, most_copied = self._called[name_of(label)], _MOST_ARCS_REPEATED / len(graph.arcs)
                self._call(call, nodes[start], nodes[end], math.log(probability), most_copied)
            else:
                self._maybe(label, nodes[start], nodes[end], 0.0, probability)
        for number, probability in graph.finals.items():
            self._maybe(None, nodes[number], target, 0.0, probability)
