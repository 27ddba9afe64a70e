"""The helpers and lists that a set of expressions can reach, in an order fit for compiling them."""

import graphlib
from collections.abc import Iterable, Mapping

from hsearch.grammar.syntax import Expression, HelperCall, ListCall, Rule, Self, walk


def name_of(call: HelperCall | ListCall) -> str:
    return f"${call.name}" if isinstance(call, ListCall) else f"<{call.name}>"


class Scope:
    """`definitions` are keyed by `name_of`; a list that is only declared has none."""

    def __init__(self, roots: Iterable[Expression], definitions: Mapping[str, Expression | None]) -> None:
        self.definitions = definitions
        self.expressions: list[Expression] = []
        self._callees: dict[str, list[str]] = {}
        waiting = [name for root in roots for name in self._visit(root)]
        for name in waiting:
            if name not in self._callees:
                body = definitions[name]
                self._callees[name] = self._visit(body) if body else []
                waiting += self._callees[name]
        self.groups = self._order()

    def _visit(self, root: Expression) -> list[str]:
        inside = walk(root)
        self.expressions += inside
        return list(
            dict.fromkeys(name_of(call) for call in inside if isinstance(call, HelperCall | ListCall))
        )

    def _order(self) -> list[list[str]]:
        """Groups of names that call each other, callees first."""
        try:
            return [[name] for name in graphlib.TopologicalSorter(self._callees).static_order()]
        except graphlib.CycleError:
            import networkx  # it takes as long to import as a short clip takes to decode

            groups = networkx.condensation(networkx.from_dict_of_lists(self._callees, networkx.DiGraph))
            order = reversed(list(networkx.topological_sort(groups)))
            return [sorted(groups.nodes[group]["members"]) for group in order]

    def is_recursive(self, group: list[str]) -> bool:
        return len(group) > 1 or group[0] in self._callees[group[0]]

    def has_self(self, rule: Rule) -> bool:
        return any(isinstance(node, Self) for node in Scope([rule.body], self.definitions).expressions)
