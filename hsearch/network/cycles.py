"""Refuses a cycle that consumes no frame and gains score, since no path would then be the best."""

import math

from hsearch.errors import GrammarError, Place
from hsearch.grammar.limits import MAX_EMPTY_LEVELS
from hsearch.grammar.syntax import Rule
from hsearch.network.automaton import SELF, Automaton, Call, Label, Part
from hsearch.network.stack import Layer, Stack
from hsearch.network.vocabulary import Vocabulary

_TOLERANCE = 1e-6
_Gains = dict[int | None, float]
"""The best score of a symbol that expands to nothing; None is any symbol."""


def check_cycles(stack: Stack, vocabularies: list[Vocabulary], automata: dict[Rule, Automaton]) -> None:
    gains: _Gains = {}
    empty_levels = 0
    for level in reversed(range(len(stack.layers))):
        layer = stack.layers[level]
        scorer = _EmptyScorer(layer, vocabularies[level], gains)
        for name, filler in layer.fillers.items():
            if scorer.expansion(name) + layer.scale * math.log(filler.probability) > _TOLERANCE:
                raise _refusal(filler.place)
        gains = {}
        for rule in (
            rule for tier in stack.tiers_above(level) for rule in tier.source.rules if rule in automata
        ):
            gain = scorer.best(automata[rule], rule.place)
            if level and gain > -math.inf:
                head = None if rule.head is None else vocabularies[level - 1].find(rule.head)
                gains[head] = max(gain, gains.get(head, -math.inf))
        if (empty_levels := empty_levels + bool(gains)) > MAX_EMPTY_LEVELS:
            message = f"more than {MAX_EMPTY_LEVELS} levels have rules that can match nothing"
            raise GrammarError(message, fix="merge some, or make their rules take a symbol")


def _refusal(place: Place | None) -> GrammarError:
    fix = "make something in the cycle take a frame, or lower its weights and penalties"
    return GrammarError("a cycle here consumes no frame and gains score", place, fix)


class _EmptyScorer:
    """Scores paths that consume no frame. Every symbol is taken to stand in its best context."""

    def __init__(self, layer: Layer, vocabulary: Vocabulary, gains: _Gains) -> None:
        self._layer, self._vocabulary, self._gains = layer, vocabulary, gains
        self._known: dict[Automaton, float] = {}

    def expansion(self, name: str) -> float:
        heads = self._gains if name == SELF else [self._vocabulary.find(name), None]
        return max((self._gains[head] for head in heads if head in self._gains), default=-math.inf)

    def best(self, automaton: Automaton, place: Place | None) -> float:
        waiting = [automaton]
        for caller in waiting:
            if caller not in self._known:
                self._known[caller] = -math.inf  # for recursion, which the search itself bounds
                waiting += filter(
                    None, [_callee(label) for label in caller.labels() if type(label) is not str]
                )
        for callee in dict.fromkeys(reversed(waiting)):
            self._known[callee] = self._best_within(callee, place)
        return self._known[automaton]

    def _score(self, label: Label) -> float:
        if isinstance(label, Call | Part):
            callee = _callee(label)
            return self._known[callee] if callee else -math.inf
        if not isinstance(label, str):
            return 0.0
        if self.expansion(label) == -math.inf:
            return -math.inf
        rules = (rule for tier in self._layer.tiers for rule in tier.source.weight_rules)
        weight = max(
            [1.0, *(rule.probability for rule in rules if label == SELF or rule.head in (label, None))]
        )
        return self.expansion(label) + self._layer.penalty + self._layer.scale * math.log(weight)

    def _best_within(self, automaton: Automaton, place: Place | None) -> float:
        scale = self._layer.scale
        arcs = [
            [
                (scale * weight + score, target)
                for label, weight, target in leaving
                if (self._gains or type(label) is not str) and (score := self._score(label)) > -math.inf
            ]
            for leaving in automaton.arcs
        ]
        if any(gain > _TOLERANCE for leaving in arcs for gain, _ in leaving):
            _longest_paths(arcs, dict.fromkeys(range(len(arcs)), 0.0), place)
        reached = _longest_paths(arcs, {0: 0.0}, place)
        return max(
            (reached[node] + scale * weight for node, weight in automaton.finals.items() if node in reached),
            default=-math.inf,
        )


def _callee(label: Label) -> Automaton | None:
    return label.automaton if isinstance(label, Call) else label.declared if isinstance(label, Part) else None


def _longest_paths(
    arcs: list[list[tuple[float, int]]], reached: dict[int, float], place: Place | None
) -> dict[int, float]:
    """Bellman-Ford: a score that still rises after as many rounds as there are nodes lies on a cycle."""
    risen = set(reached)
    for _ in range(len(arcs) + 1):
        sources, risen = risen, set()
        for source in sources:
            for gain, target in arcs[source]:
                if reached[source] + gain > reached.get(target, -math.inf) + _TOLERANCE:
                    reached[target] = reached[source] + gain
                    risen.add(target)
        if not risen:
            return reached
    raise _refusal(place)
