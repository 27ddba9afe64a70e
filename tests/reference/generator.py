"""Seeded random cases.

A grammar grows from the top together with one derivation. Contexts are copied from that derivation and the
matrix favours its frames, so that most cases have a path and their context rules matter.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from random import Random

import numpy as np

from .automaton import FINAL, START, Automaton
from .derivation import Occurrence, body_rule, children_of, neighbours, place_in, with_filler
from .model import (
    ANY,
    EDGE,
    SELF,
    Grammar,
    Level,
    Loop,
    Option,
    Position,
    Rule,
    Sequence,
    SymbolClass,
    filler_rule,
)
from .printing import MAIN_FILE, grammar_files, grammar_text
from .random_bodies import BodyMaker
from .search import TooMuchWork, best_score

ONLY_A_FILLER = "z"


@dataclass
class Case:
    seed: int
    grammar: Grammar
    labels: list
    matrix: np.ndarray
    sampled_layers: list
    best_score: float | None = None

    @property
    def text(self):
        return grammar_text(self.grammar)

    @property
    def frames(self):
        return [dict(zip(self.labels, row, strict=True)) for row in self.matrix.tolist()]

    @property
    def delay(self):
        """The levels' widest right contexts, summed. An exact search's cost is exponential in it."""
        return sum(
            max((len(rule.right) for rule in level.rules + level.weight_rules), default=0)
            for level in self.grammar.levels
        )

    def write(self, folder):
        """Writes the grammar with its n-grams, and returns its path."""
        for name, text in grammar_files(self.grammar).items():
            (folder / name).write_text(text)
        return folder / MAIN_FILE

    def describe(self):
        return f"seed {self.seed}, {len(self.matrix)} frames, labels {self.labels}\n{self.text}"


@lru_cache(maxsize=1_000)  # drawing costs more than decoding, and many tests take the first few hundred
def random_case(seed, max_levels=6, max_frames=14, empty_symbols=True, max_work=25_000, ngram_share=0):
    """Draws again, at the same depth, whenever the reference search would take more than max_work steps."""
    random = Random(seed)
    level_count = random.randint(1, max_levels)
    while True:
        try:
            case = _CaseMaker(random, level_count, max_frames, empty_symbols, ngram_share).case(seed)
            case.best_score = best_score(case.grammar, case.frames, max_work)
        except _DeadEnd, TooMuchWork:
            continue
        return case


class _DeadEnd(Exception):
    """The derivation grew too long, came out empty or met a symbol with no rule."""


class _CaseMaker:
    def __init__(self, random, level_count, max_frames, empty_symbols, ngram_share):
        self.ngram_share = ngram_share
        self.random = random
        self.level_count = level_count
        self.max_frames = max_frames
        # The search space is a product over levels, so each level of a deep grammar is plainer.
        self.richness = min(1, 2.5 / level_count)
        self.serials = count()
        # All levels share one alphabet, so SELF is legal in any body.
        self.symbols = list("abcd"[: random.randint(2, 4)])
        self.alphabet = [*self.symbols, ONLY_A_FILLER]
        self.may_be_empty = [
            random.sample(self.symbols, 1) if empty_symbols and self.chance(0.45 * self.richness) else []
            for _ in range(level_count - 1)
        ] + [[]]

    def case(self, seed):
        maker = self.body_maker(0)
        start = maker.expression(self.random.choice([1, 2, 2, 3]))
        if self.chance(0.6 * self.richness):
            start = self.random.choice([Loop(start, 1), Sequence([start, maker.expression(2)])])
        walks = [self.walk(start, None) for _ in range(6)]
        symbols = max((walk for walk in walks if len(walk) <= self.room(0)), key=len, default=[])
        layer = [Occurrence(symbol, ()) for symbol in symbols]
        levels, layers = [], []
        for depth in range(self.level_count):
            if not layer:
                raise _DeadEnd
            level = self.level(depth, layer)
            for symbol in level.fillers:
                if self.chance(0.6) and len(layer) < self.max_frames:
                    layer = with_filler(layer, self.random.randint(0, len(layer)), symbol, depth)
            levels.append(level)
            layers.append(layer)
            if depth < self.level_count - 1:
                layer = self.expand(level, layer, self.room(depth + 1))
        labels = self.random.sample(self.alphabet, len(self.alphabet))
        return Case(seed, Grammar(start, levels), labels, self.matrix(labels, layer), layers)

    def chance(self, p):
        return self.random.random() < p

    def new_name(self, stem):
        return f"{stem}{next(self.serials)}"

    def room(self, depth):
        """The most symbols that the derivation may have at a level, leaving the lower levels room to grow."""
        return max(2, round(self.max_frames * ((depth + 1) / self.level_count) ** 0.8))

    def solid(self, depth):
        return [symbol for symbol in self.symbols if symbol not in self.may_be_empty[depth]]

    def body_maker(self, depth):
        return BodyMaker(self.random, self.symbols, self.solid(depth), self.new_name, self.ngram_share)

    def level(self, depth, layer):
        level = Level(f"level{depth}")
        if self.chance(0.4):
            level.scale = self.random.choice([0, 0.5, 1.5, 2])
        if self.chance(0.4):
            # Rewarding a symbol that can be empty would let a cycle gain score without end.
            level.penalty = round(self.random.uniform(-1.5, 0 if self.may_be_empty[depth] else 0.5), 2) or 0
        if self.level_count == 1 or self.chance(0.5 * self.richness):
            level.weight_rules = self.context_rules(depth, layer)
            for rule in level.weight_rules:
                rule.p = round(self.random.uniform(0.05, 1), 2)
        is_lowest = depth == self.level_count - 1
        if not is_lowest:
            level.rules = self.body_rules(depth, layer)
        if self.chance(0.4 * self.richness):
            for symbol in self.random.choices([ONLY_A_FILLER, self.random.choice(self.solid(depth))], k=2):
                if is_lowest or filler_rule(level, symbol):
                    level.fillers[symbol] = round(self.random.uniform(0.05, 0.6), 2)
        return level

    def body_rules(self, depth, layer):
        rules = self.context_rules(depth, layer) if self.chance(0.3 + 0.6 * self.richness) else []
        if self.chance(0.35):
            heads = [ANY, *(symbol for symbol in self.alphabet if self.chance(0.4))]
        else:
            # A symbol that has a rule for some context may lack one for the others.
            with_context = {rule.head for rule in rules}
            heads = [symbol for symbol in self.alphabet if symbol not in with_context or self.chance(0.85)]
        rules += [Rule(head) for head in heads]
        self.random.shuffle(rules)
        maker = self.body_maker(depth + 1)
        for rule in rules:
            maker.may_use_self = rule.head == ANY
            while rule.body is None or not self.keeps_solid(rule, depth):
                over_frames = depth == self.level_count - 2
                rule.body = maker.body(over_frames) if self.chance(self.richness) else maker.string()
            if rule.head in self.may_be_empty[depth] and self.chance(0.6):
                rule.body = self.random.choice([Sequence([]), Option(rule.body), Option(rule.body, 0.3)])
        return rules

    def keeps_solid(self, rule, depth):
        empty_below = self.may_be_empty[depth + 1]
        worst_self = empty_below[0] if empty_below else ONLY_A_FILLER
        can_vanish = Automaton(rule.body, worst_self, max_nesting=1).has_sentence_over(empty_below)
        return rule.head in self.may_be_empty[depth] or not can_vanish

    def context_rules(self, depth, layer):
        """Rules with no body yet. They cluster on a few symbols, so that they compete."""
        indices = self.random.choices(range(len(layer)), k=2)
        rules = {}
        for _ in range(self.random.randint(1, 4)):
            rule = self.context_rule(depth, layer, self.random.choice(indices))
            named = frozenset(
                (offset, getattr(item, "members", item))
                for offset, item in enumerate((*rule.left, ANY, *rule.right), -len(rule.left))
                if item != ANY
            )
            if named or rule.position:
                rules[rule.head, named, rule.position] = rule
        return list(rules.values())

    def context_rule(self, depth, layer, index):
        centre = layer[index].symbol
        widths = self.random.choices([0, 1, 2, 3], [5, 5, 2, 1.5], k=2)
        left, right = (
            tuple(self.context_item(neighbour, centre) for neighbour in side)
            for side in neighbours(layer, index, *widths)
        )
        rule = Rule(ANY if self.chance(0.25) else centre, left=left, right=right)
        if depth and self.chance(0.3 if left or right else 1):
            above = self.random.randrange(depth)
            any_place = self.random.choice(["first", "last", "only", "inside"])
            rule.position = Position(place_in(layer, index, above) if self.chance(0.8) else any_place, above)
        return rule

    def context_item(self, neighbour, centre):
        if self.chance(0.15):
            return ANY
        if self.chance(0.15):
            neighbour = self.random.choice([*self.symbols, EDGE, centre])
        if neighbour == centre and self.chance(0.4):
            return SELF
        if neighbour != EDGE and self.chance(0.3):
            members = tuple(sorted({neighbour, self.random.choice(self.symbols)}))
            return SymbolClass(f"set{len(members)}{''.join(members)}", members)
        return neighbour

    def walk(self, body, self_symbol):
        automaton = Automaton(body, self_symbol, max_nesting=3)
        for _ in range(20):
            node, symbols = START, []
            while automaton.arcs[node] and len(symbols) <= self.max_frames:
                symbol, _, node = self.random.choice(automaton.arcs[node])
                symbols += [symbol] if symbol else []
            if node == FINAL:
                return symbols
        raise _DeadEnd

    def expand(self, level, layer, room):
        rules = [body_rule(level, layer, index) for index in range(len(layer))]
        for _ in range(4 if all(rules) else 0):
            below = []
            for index, rule in enumerate(rules):
                below += children_of(layer, index, self.walk(rule.body, layer[index].symbol))
            if len(below) <= room:
                return below
        raise _DeadEnd

    def matrix(self, labels, layer):
        spoken = [occurrence.symbol for occurrence in layer]
        if self.chance(0.15):
            spoken = self.random.choices(labels, k=self.random.randint(1, len(spoken)))
        lead = self.random.choice([0, 2, 4, 6])
        impossible_share = self.random.choice([0, 0, 0, 0.3])

        def score(label, symbol):
            if label == symbol:
                return self.random.uniform(-5, 0) + lead
            return -np.inf if self.chance(impossible_share) else self.random.uniform(-5, 0)

        return np.array([[score(label, symbol) for label in labels] for symbol in spoken], dtype=np.float32)
