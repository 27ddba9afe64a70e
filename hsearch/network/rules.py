"""One level's rules, of all tiers, to its decision diagram and the subgraphs that it leads to."""

import math
import warnings
from collections.abc import Iterator

import numpy as np

from hsearch.blob import Array
from hsearch.errors import GrammarError, HsearchWarning
from hsearch.grammar.syntax import Rule
from hsearch.network.automaton import SELF, Automaton
from hsearch.network.bulk import ContextTable, Lexicon
from hsearch.network.contexts import AnyRule, rank, tests_of, warn_of_unknown_members, word_distance
from hsearch.network.decisions import Case, Diagram, Test
from hsearch.network.forests import Forest
from hsearch.network.hmms import Hmms
from hsearch.network.records import FILLER, LEAF, NO_RULE
from hsearch.network.stack import Stack, Tier
from hsearch.network.subgraphs import Subgraphs
from hsearch.network.trees import Tree, leaves
from hsearch.network.vocabulary import Vocabulary, heads_of


class LevelRules:
    """`below` takes the subgraphs. With none, each symbol stands for the HMM of its own number."""

    def __init__(
        self,
        stack: Stack,
        level: int,
        vocabulary: Vocabulary,
        automata: dict[Rule, Automaton],
        below: Subgraphs | Hmms | None,
    ) -> None:
        self._stack, self._level, self._vocabulary = stack, level, vocabulary
        self._layer = stack.layers[level]
        self._automata = automata
        self._border = stack.border if level == stack.text_level else None
        self.diagram = Diagram()
        self._tied: dict[object, int] = {}
        self._weights: list[float] = []
        self.context_free = np.full(len(vocabulary.names), -1)
        vocabulary.has_rule = np.zeros(len(vocabulary.names) + 1, bool)
        self.rules = self.weight_rules = NO_RULE

        if below is None:
            symbols = np.arange(len(vocabulary.names))
            self._add_by_head(symbols, symbols)
        for tier in self._layer.tiers:
            warn_of_unknown_members(tier, vocabulary)
            self._add_weight_rules(tier)
            if below is not None:
                self._add_tier(tier, below)
        if self._layer.tokens:  # a letter that is no token is said as part of one
            vocabulary.has_rule[vocabulary.find_all(self._layer.tokens.symbols)] = True

    def arrays(self) -> dict[str, Array]:
        fillers = []
        for name, filler in self._layer.fillers.items():
            symbol = self._vocabulary.find(name)
            if self.context_free[symbol] < 0:
                fix = f"a filler has no context; add: {name} = …;"
                raise GrammarError(f"the filler '{name}' has no rule without a context", filler.place, fix)
            fillers.append(
                (symbol, self.context_free[symbol], self._layer.scale * math.log(filler.probability))
            )
        weights = np.array(self._weights, np.float32)
        return {**self.diagram.arrays(), "rule_weights": weights, "fillers": np.array(fillers, FILLER)}

    def _tests(self, rule: AnyRule, tier: Tier) -> tuple[Test, ...]:
        return tests_of(rule, tier, self._stack, self._level, self._vocabulary)

    def _head(self, rule: AnyRule) -> int | None:
        return None if rule.head is None else self._vocabulary.find(rule.head)

    def _add_weight_rules(self, tier: Tier) -> None:
        cases = []
        for rule in sorted(tier.source.weight_rules, key=rank):
            cases.append((self._head(rule), Case(self._tests(rule, tier), len(self._weights))))
            self._weights.append(math.log(rule.probability) if rule.probability else -math.inf)
        self.weight_rules = self.diagram.first_match(cases, self.weight_rules)

    def _add_tier(self, tier: Tier, below: Subgraphs | Hmms) -> None:
        """Bulk rules have named heads and no context, and rank as such."""
        rules = sorted((rule for rule in tier.source.rules if rule in self._automata), key=rank)
        catch_all = (0, 0, True)
        self._add_rules([rule for rule in rules if rank(rule) == catch_all], tier, below)
        for table in reversed(tier.tables):
            self._add_table(table, tier, below)
        for lexicon in reversed(tier.lexicons):
            assert isinstance(below, Subgraphs)
            self._add_lexicon(lexicon, tier, below)
        tied = [rule for rule in rules if self._has_trees(rule, tier)]
        if tied:
            self._add_trees(tied, tier, below)
        self._add_rules([rule for rule in rules if rank(rule) != catch_all and rule not in tied], tier, below)

    def _has_trees(self, rule: Rule, tier: Tier) -> bool:
        if not tier.trees or rank(rule) != (0, 0, False) or rule.context.position:
            return False
        return not tier.scope.has_self(rule) and any(self._tree_states(rule, tier))

    def _tree_states(self, rule: Rule, tier: Tier) -> dict[str, Tree]:
        symbols = self._automata[rule].symbols()
        return {
            tier.prefix + name: tree for name, tree in tier.trees.items() if tier.prefix + name in symbols
        }

    def _add_trees(self, rules: list[Rule], tier: Tier, below: Subgraphs | Hmms) -> None:
        """Each rule becomes a subgraph for each combination of leaves that some context leads to."""
        known = {leaf for tree in tier.trees.values() for leaf in leaves(tree)}
        if unknown := sorted(leaf for leaf in known if below.vocabulary.find(tier.prefix + leaf) < 0):
            message = f"a tree leads to '{unknown[0]}', which is no symbol of the level below"
            raise GrammarError(message, tier.source.contexts[0].place)
        distance = word_distance(self._stack, self._level)
        heads, decisions = self._vocabulary.find_all([str(rule.head) for rule in rules]), []
        for head, rule in zip(heads, rules, strict=True):
            trees = self._tree_states(rule, tier)
            untied = tuple(state.removeprefix(tier.prefix) for state in trees)
            forest = Forest(tuple(trees.values()), untied, self._vocabulary.find, distance)
            blanks = {
                state: below.vocabulary.find_all([tier.prefix + leaf for leaf in column])
                for state, column in zip(trees, zip(*forest.combinations, strict=True), strict=True)
            }
            self.context_free[head] = below.add(self._automata[rule], blanks, len(forest.combinations))
            decisions.append(self.diagram.tied_states(forest, self.context_free[head]))
        self.rules = self.diagram.by_head(heads, np.array(decisions), self.rules)
        self._vocabulary.has_rule[heads] = True

    def _add_rules(self, rules: list[Rule], tier: Tier, below: Subgraphs | Hmms) -> None:
        cases = []
        for rule in rules:
            tests = self._tests(rule, tier)
            cases += [(head, Case(tests, subgraph)) for head, subgraph in self._subgraphs(rule, tier, below)]
        for head, case in reversed(cases):
            heads = slice(len(self.context_free)) if head is None else head
            self._vocabulary.has_rule[heads] = True
            if not case.tests:
                self.context_free[heads] = case.answer
        self.rules = self.diagram.first_match(cases, self.rules)

    def _subgraphs(self, rule: Rule, tier: Tier, below: Subgraphs | Hmms) -> Iterator[tuple[int | None, int]]:
        """The rule's heads, each with its subgraph. Rules with equal bodies share one."""
        automaton = self._automata[rule].ending_with(self._border) if self._border else self._automata[rule]
        if tier.scope.has_self(rule):
            names = self._vocabulary.names
            fillings = {
                head: below.vocabulary.find(tier.prefix + names[head])
                for head in heads_of(rule, self._vocabulary)
            }
            fillings = {head: symbol for head, symbol in fillings.items() if symbol >= 0}
            first = below.add(automaton, {SELF: np.array(list(fillings.values()), int)}, len(fillings))
            yield from zip(fillings, range(first, first + len(fillings)), strict=True)
        else:
            key = automaton.key()
            if key not in self._tied:
                self._tied[key] = below.add(automaton, {}, 1)
            yield self._head(rule), self._tied[key]

    def _add_by_head(self, heads: Array, subgraphs: Array) -> None:
        self.rules = self.diagram.by_head(heads, LEAF - subgraphs, self.rules)
        self.context_free[heads] = subgraphs
        self._vocabulary.has_rule[heads] = True

    def _add_lexicon(self, lexicon: Lexicon, tier: Tier, below: Subgraphs) -> None:
        symbols = below.unit_symbols(lexicon, tier.prefix)
        if symbols.min() < 0 and not tier.from_model:
            lacking = ", ".join(
                unit for unit, symbol in zip(lexicon.units, symbols, strict=True) if symbol < 0
            )
            message = f"the model lacks {lacking:.200}, so a lexicon's pronunciations with them are skipped"
            warnings.warn(message, HsearchWarning, stacklevel=2)
        subgraphs = below.add_lexicon(lexicon, tier.prefix, self._border)
        self._add_by_head(self._vocabulary.find_all(lexicon.words)[subgraphs >= 0], subgraphs[subgraphs >= 0])

    def _add_table(self, table: ContextTable, tier: Tier, below: Subgraphs | Hmms) -> None:
        names = [f"{tier.prefix}{output}" for output in range(table.outputs.max() + 1)]
        symbols = below.vocabulary.find_all(names)
        if symbols.min() < 0:
            raise GrammarError(
                f"a table of contexts needs the labels 0 to {len(names) - 1}", tier.source.contexts[0].place
            )
        subgraphs = np.zeros(len(table.outputs), np.int32)
        for index, matrix in enumerate(table.matrices):
            members = np.flatnonzero(table.matrix_of == index)
            blanks = {str(state): column for state, column in enumerate(symbols[table.outputs[members]].T)}
            subgraphs[members] = below.add(hmm_automaton(matrix), blanks, len(members)) + np.arange(
                len(members)
            )
        heads = self._vocabulary.find_all(table.symbols)
        distance = word_distance(self._stack, self._level)
        self.rules = self.diagram.tied_contexts(table, heads, subgraphs, distance, self.rules)
        self.context_free[heads] = subgraphs[table.context_free]
        self._vocabulary.has_rule[heads] = True


def hmm_automaton(matrix: Array) -> Automaton:
    """The automaton of a transition matrix, over its states' numbers."""
    state_count = len(matrix)
    automaton = Automaton(arcs=[[] for _ in range(state_count + 1)])
    automaton.add_arc(0, 1, "0")
    for source, row in enumerate(matrix.tolist(), 1):
        for state, probability in enumerate(row):
            if probability and state == state_count:
                automaton.finals[source] = math.log(probability)
            elif probability:
                automaton.add_arc(source, state + 1, str(state), math.log(probability))
    return automaton
