"""The helpers and lists that a set of expressions can reach, in an order fit for compiling them."""

import bisect
import graphlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from hsearch.grammar.choices import uses_in
from hsearch.grammar.syntax import (
    GARBAGE,
    Expression,
    HelperCall,
    ListCall,
    NGram,
    Phrases,
    Rule,
    Self,
    Symbol,
    walk,
)

if TYPE_CHECKING:
    from hsearch.network.ngrams import NGramTables


_CALLS = frozenset([HelperCall, ListCall, NGram])


def name_of(call: HelperCall | ListCall) -> str:
    return f"${call.name}" if isinstance(call, ListCall) else f"<{call.name}>"


def symbols_of(nodes: list[Expression]) -> list[str]:
    in_bulk = [node.split.words for node in nodes if type(node) is Phrases]
    return list(dict.fromkeys(chain([node.name for node in nodes if type(node) is Symbol], *in_bulk)))


class NGramUse(NamedTuple):
    """A word of the n-gram that is written as one of the grammar's helpers or lists is a class."""

    tables: NGramTables
    classes: dict[int, HelperCall | ListCall]  # by label


class Scope:
    """`definitions` are keyed by `name_of`; a list that is only declared has none."""

    def __init__(self, roots: Iterable[Expression], definitions: Mapping[str, Expression | None]) -> None:
        self.definitions = definitions
        self._expressions: list[Expression] = []
        self.ngrams: dict[NGram, NGramUse] = {}
        self._callees: dict[str, list[str]] = {}
        waiting = [name for root in roots for name in self._visit(root)]
        for name in waiting:
            if name not in self._callees:
                if name == GARBAGE and name not in definitions:
                    definitions = self.definitions = {**definitions, GARBAGE: Symbol(GARBAGE)}
                body = definitions[name]
                self._callees[name] = self._visit(body) if body else []
                waiting += self._callees[name]
        self.groups = self._order()
        self.uses_self = Self in map(type, self._expressions)

    @cached_property
    def symbols(self) -> list[str]:
        """The distinct names."""
        return symbols_of(self._expressions)

    def uses_of(self, names: Collection[str]) -> Iterator[Symbol]:
        for node in self._expressions:
            if isinstance(node, Symbol) and node.name in names:
                yield node
            elif isinstance(node, Phrases):
                yield from uses_in(node, names)

    def _visit(self, root: Expression) -> list[str]:
        inside = walk(root)
        calls = [node for node in inside if type(node) in _CALLS]
        for ngram in [node for node in calls if isinstance(node, NGram)]:
            self.ngrams[ngram] = self._load(ngram)
            inside += self.ngrams[ngram].classes.values()
            calls += self.ngrams[ngram].classes.values()
        self._expressions += inside
        return list(dict.fromkeys(name_of(call) for call in calls if isinstance(call, HelperCall | ListCall)))

    def _load(self, ngram: NGram) -> NGramUse:
        from hsearch.network.ngrams import load_ngram

        tables = load_ngram(ngram.path)
        classes: dict[int, HelperCall | ListCall] = {}
        for name in self.definitions:
            label = bisect.bisect_left(tables.words, name)
            if tables.words[label : label + 1] == [name]:
                classes[label] = ListCall(name[1:]) if name.startswith("$") else HelperCall(name[1:-1])
        return NGramUse(tables, classes)

    def _order(self) -> list[list[str]]:
        """Groups of names that call each other, callees first."""
        try:
            return [[name] for name in graphlib.TopologicalSorter(self._callees).static_order()]
        except graphlib.CycleError:
            import networkx  # it takes as long to import as a short clip takes to decode

            calls: networkx.DiGraph[str] = networkx.DiGraph()
            calls.add_nodes_from(self._callees)
            calls.add_edges_from(
                (name, callee) for name, callees in self._callees.items() for callee in callees
            )
            groups = networkx.condensation(calls)
            order = reversed(list(networkx.topological_sort(groups)))
            return [sorted(groups.nodes[group]["members"]) for group in order]

    def is_recursive(self, group: list[str]) -> bool:
        return len(group) > 1 or group[0] in self._callees[group[0]]

    def reach(self, rule: Rule) -> list[Expression]:
        """The expressions in one of the roots' rules and in all that it calls."""
        found, called = walk(rule.body), set()
        for node in found:
            if isinstance(node, NGram):
                found += self.ngrams[node].classes.values()
            elif isinstance(node, HelperCall | ListCall) and name_of(node) not in called:
                called.add(name_of(node))
                found += walk(body) if (body := self.definitions[name_of(node)]) else []
        return found

    def has_self(self, rule: Rule) -> bool:
        return self.uses_self and any(isinstance(node, Self) for node in self.reach(rule))
