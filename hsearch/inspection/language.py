"""How many sentences a grammar has, and how hard their words are to guess."""

import graphlib
import math
from collections.abc import Callable
from dataclasses import dataclass

from hsearch.inspection.flattening import TooLargeError, flatten
from hsearch.inspection.masses import Masses
from hsearch.inspection.sampling import Sampler
from hsearch.inspection.subject import Subject
from hsearch.network.automaton import Automaton, Label
from hsearch.network.optimize import optimize

_DRAWS = 2_000


@dataclass
class Language:
    """`sentences` is an upper bound unless exact, and None where the grammar is too large to count."""

    sentences: float | None
    sentences_exact: bool
    perplexity: float | None
    perplexity_exact: bool


def measure_language(subject: Subject, seed: int) -> Language:
    """The perplexity is e to the entropy of a sentence over its mean number of words."""
    text_level = subject.stack.text_level
    try:
        flat, is_exact = flatten(subject, text_level)
    except TooLargeError:
        return Language(math.inf if subject.ngrams else None, False, _estimate(subject, seed), False)
    flat = optimize(flat)
    count = count_paths(flat)
    if not count:
        return Language(0, True, None, True)
    # Only in a deterministic automaton is each path a sentence of its own.
    is_exact &= flat.is_plain() and all(len({arc.label for arc in arcs}) == len(arcs) for arcs in flat.arcs)
    weights = [weight for level in subject.levels[: text_level + 1] for _, _, weight in level.weight_rules]
    count_is_exact = (is_exact and all(weights)) or (count == math.inf and not _is_restricted(subject))
    if is_exact and not weights and (moments := Masses(flat).entropy_and_length()):
        entropy, length = moments
        return Language(count, count_is_exact, math.exp(entropy / length) if length else None, True)
    return Language(count, count_is_exact, _estimate(subject, seed), False)


def count_paths(automaton: Automaton, ways: Callable[[Label], float] = lambda _: 1) -> float:
    """From the start to an end. Every node must be on such a path, as after `optimize`.

    `ways` tells how many paths an arc stands for.
    """
    targets = {node: [arc.target for arc in arcs] for node, arcs in enumerate(automaton.arcs)}
    try:
        last_first = list(graphlib.TopologicalSorter(targets).static_order())
    except graphlib.CycleError:
        return math.inf
    counts: dict[int, float] = {}
    for node in last_first:
        factors = [(ways(arc.label), counts[arc.target]) for arc in automaton.arcs[node]]
        counts[node] = (node in automaton.finals) + sum(math.prod(pair) for pair in factors if all(pair))
    return counts[0]


def _is_restricted(subject: Subject) -> bool:
    """Whether context can rule a sentence out."""
    return any(
        not all(weight for _, _, weight in level.weight_rules) or not all(map(level.has_default, symbols))
        for level, symbols in zip(
            subject.levels[: subject.stack.text_level + 1], subject.in_use, strict=False
        )
    )


def _estimate(subject: Subject, seed: int) -> float | None:
    """By importance sampling: a draw's probability is its chance times its weight, over the mean weight."""
    sampler = Sampler(subject, seed)
    draws = [draw for _ in range(_DRAWS) if (draw := sampler.draw()).weight]
    words = sum(draw.weight * len(draw.words) for draw in draws)
    if not words:
        return None
    mean_weight = sum(draw.weight for draw in draws) / _DRAWS
    log_sum = sum(draw.weight * (draw.log_chance + math.log(draw.weight / mean_weight)) for draw in draws)
    return math.exp(-log_sum / words)
