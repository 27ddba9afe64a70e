"""What a symbol can stand for, by a rule, a lexicon or a table, in the order that the search tries."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from hsearch.grammar.syntax import Rule
from hsearch.network.automaton import Arc, Automaton
from hsearch.network.bulk import ContextTable, Lexicon
from hsearch.network.contexts import AnyRule, rank, tests_of
from hsearch.network.decisions import Test
from hsearch.network.network import Network
from hsearch.network.records import Ask
from hsearch.network.rules import hmm_automaton
from hsearch.network.stack import HIDDEN, Tier

EDGE = -1


class Surroundings(NamedTuple):
    """A symbol among its neighbours. A border is the number of levels above whose symbols end there."""

    left: tuple[int, ...]
    symbol: int
    right: tuple[int, ...]
    border_before: int
    border_after: int

    def passes(self, tests: tuple[Test, ...]) -> bool:
        return all(self._answer(ask, offset) in keys for ask, offset, keys in tests)

    def _answer(self, ask: Ask, offset: int) -> int:
        if ask == Ask.CLOSES:
            return self.border_before if offset else self.border_after
        side = self.left[::-1] if offset < 0 else self.right
        neighbour = side[abs(offset) - 1] if abs(offset) <= len(side) else EDGE
        return neighbour == self.symbol if ask == Ask.SAME else neighbour + 1


@dataclass(eq=False)
class Expansion:
    """For a table of tied contexts, the automaton is the one for no context."""

    automaton: Automaton
    tests: tuple[Test, ...]
    source: Rule | Lexicon | ContextTable
    tier: Tier


class LevelExpansions:
    def __init__(self, network: Network, level: int) -> None:
        self._network, self._level = network, level
        self._vocabulary = network.vocabularies[level]
        self._tiers = network.stack.layers[level].tiers[::-1]
        self._found: dict[int, list[Expansion]] = {}
        self._rules: dict[tuple[Tier, int | None], list[tuple[int, Rule]]] = defaultdict(list)
        self._rows: dict[Lexicon | ContextTable, dict[int, int]] = {}
        self.weight_rules = [
            (self.head_of(rule), self.tests_of(rule, tier), rule.probability)
            for tier in self._tiers
            for rule in sorted(tier.source.weight_rules, key=rank)
        ]
        for tier in self._tiers:
            for order, rule in enumerate(sorted(tier.source.rules, key=rank)):
                if rule in network.automata:
                    self._rules[tier, self.head_of(rule)].append((order, rule))
            sources: list[Lexicon | ContextTable] = [*tier.lexicons, *tier.tables]
            for source, names in zip(sources, tier.bulk_symbols(), strict=True):
                heads = self._vocabulary.find_all(names).tolist()
                self._rows[source] = dict(zip(heads, range(len(heads)), strict=True))

    def head_of(self, rule: AnyRule) -> int | None:
        return None if rule.head is None else self._vocabulary.find(rule.head)

    def tests_of(self, rule: AnyRule, tier: Tier) -> tuple[Test, ...]:
        return tests_of(rule, tier, self._network.stack, self._level, self._vocabulary)

    def of(self, symbol: int) -> list[Expansion]:
        """Ends with the first that fits every context, if there is one."""
        if symbol not in self._found:
            self._found[symbol] = []
            for expansion in self._candidates(symbol):
                self._found[symbol].append(expansion)
                if not expansion.tests:
                    break
        return self._found[symbol]

    def has_default(self, symbol: int) -> bool:
        """Whether it can occur in any context, as all symbols of the lowest level can."""
        is_lowest = self._level == len(self._network.stack.layers) - 1
        return is_lowest or any(not expansion.tests for expansion in self.of(symbol))

    def choose(self, around: Surroundings) -> Expansion | None:
        return next((found for found in self.of(around.symbol) if around.passes(found.tests)), None)

    def weight(self, around: Surroundings) -> float:
        for head, tests, probability in self.weight_rules:
            if head in (None, around.symbol) and around.passes(tests):
                return probability
        return 1.0

    def tied_hmms(self, table: ContextTable, symbol: int, neighbours: list[int]) -> list[int]:
        """The table's HMMs for a symbol between any two of these."""
        rows = self._rows[table]
        sides = [table.edge, *(rows[neighbour] for neighbour in neighbours if neighbour in rows)]
        return sorted(set(table.in_context[rows[symbol]][:, sides][:, :, sides].ravel().tolist()))

    def _candidates(self, symbol: int) -> Iterator[Expansion]:
        is_hidden = self._vocabulary.names[symbol].startswith(HIDDEN)
        for tier in self._tiers:
            ranked = sorted(self._rules[tier, symbol] + ([] if is_hidden else self._rules[tier, None]))
            written = [
                Expansion(self._network.automata[rule], self.tests_of(rule, tier), rule, tier)
                for _, rule in ranked
            ]
            catch_all = [rank(rule) == (0, 0, True) for _, rule in ranked]
            yield from (found for found, is_last in zip(written, catch_all, strict=True) if not is_last)
            yield from self._in_bulk(symbol, tier)
            yield from (found for found, is_last in zip(written, catch_all, strict=True) if is_last)

    def _in_bulk(self, symbol: int, tier: Tier) -> Iterator[Expansion]:
        for lexicon in tier.lexicons:
            if symbol in self._rows[lexicon]:
                automaton = self._pronunciations(lexicon, self._rows[lexicon][symbol], tier.prefix)
                if automaton.arcs[0]:
                    yield Expansion(automaton, (), lexicon, tier)
        for table in tier.tables:
            if symbol in self._rows[table]:
                hmm = table.context_free[self._rows[table][symbol]]
                automaton = hmm_automaton(table.matrices[table.matrix_of[hmm]])
                names = {str(state): f"{tier.prefix}{name}" for state, name in enumerate(table.outputs[hmm])}
                automaton.arcs = [
                    [Arc(names[str(state)], weight, target) for state, weight, target in arcs]
                    for arcs in automaton.arcs
                ]
                yield Expansion(automaton, (), table, tier)

    def _pronunciations(self, lexicon: Lexicon, word: int, prefix: str) -> Automaton:
        below = self._network.vocabularies[self._level + 1]
        automaton = Automaton(arcs=[[], []], finals={1: 0.0})
        for variant in range(*lexicon.first_variant[word : word + 2]):
            spelling = lexicon.spelling[slice(*lexicon.first_unit[variant : variant + 2])]
            units = [below.unit_name(prefix + lexicon.units[unit]) for unit in spelling.tolist()]
            if min(map(below.find, units)) >= 0:
                add_string(automaton, units, float(lexicon.log_probability[variant]))
        return automaton


def add_string(automaton: Automaton, symbols: list[str], weight: float) -> None:
    """One more path from node 0 to node 1."""
    node = 0
    for symbol in symbols[:-1]:
        previous, node = node, automaton.add_node()
        automaton.add_arc(previous, node, symbol, weight)
        weight = 0.0
    automaton.add_arc(node, 1, symbols[-1], weight)
