"""Makes automata small and deterministic, so that paths with one future share their markers.

Only the best derivation of a symbol string is kept. The search can do without any of this, so a pass that
would blow an automaton up gives up instead. Weights are not pushed toward the start: that would put the whole
cost of a long sentence before its first frame, where a beam loses it to a short one.
"""

import functools
import math
from collections.abc import Callable, Hashable, Iterable, Sequence

from hsearch.network.automaton import Arc, Automaton, Label

_DIGITS = 9
_EMPTY = 0
_MOST_ARCS_REMEMBERED = 100

_Node = tuple[Sequence[tuple[int, float, int]], float | None]
"""Its arcs, and its weight if it is final."""
_Shape = Sequence[_Node]
"""An automaton with numbers for labels. Rules that differ only in their words have the same one."""


class _TooLargeError(Exception):
    pass


def optimize(automaton: Automaton) -> Automaton:
    number_of: dict[Label, int] = {None: _EMPTY}
    shape = tuple(
        (
            tuple([(number_of.setdefault(label, len(number_of)), weight, to) for label, weight, to in arcs]),
            automaton.finals.get(node),
        )
        for node, arcs in enumerate(automaton.arcs)
    )
    best = _remembered(shape) if automaton.size() <= _MOST_ARCS_REMEMBERED else _optimized(shape)
    labels = list(number_of)
    return Automaton(
        [[Arc(labels[number], weight, target) for number, weight, target in arcs] for arcs, _ in best],
        {node: final for node, (_, final) in enumerate(best) if final is not None},
    )


def _optimized(shape: _Shape) -> _Shape:
    shape = _without_dead_ends(shape)
    try:
        shape = _merge_endings(_remove_empty_arcs(shape))
        return _merge_endings(shape if _is_deterministic(shape) else _determinize(shape))
    except _TooLargeError:
        return _explore(0, shape.__getitem__)


_remembered = functools.lru_cache(256)(_optimized)


def _budget(shape: _Shape) -> int:
    """How many arcs a pass may look at."""
    return 12 * sum(len(arcs) for arcs, _ in shape) + 500


def _explore[State: Hashable](
    start: State, leave: Callable[[State], tuple[Iterable[tuple[int, float, State]], float | None]]
) -> _Shape:
    """The shape of the states reachable from `start`. `leave` gives a state's arcs and final weight."""
    shape: list[_Node] = []
    states, node_of = [start], {start: 0}
    for state in states:
        ways, final = leave(state)
        arcs = []
        for label, weight, target in ways:
            if target not in node_of:
                node_of[target] = len(states)
                states.append(target)
            arcs.append((label, weight, node_of[target]))
        shape.append((arcs, final))
    return shape


def _without_dead_ends(shape: _Shape) -> _Shape:
    sources: list[list[int]] = [[] for _ in shape]
    for node, (arcs, _) in enumerate(shape):
        for _, _, target in arcs:
            sources[target].append(node)
    waiting = [node for node, (_, final) in enumerate(shape) if final is not None]
    useful = set()
    for node in waiting:
        if node not in useful:
            useful.add(node)
            waiting += sources[node]
    if len(useful) == len(shape):
        return shape
    return [([arc for arc in arcs if arc[2] in useful], final) for arcs, final in shape]


def _best_final(shape: _Shape, weights: Iterable[tuple[int, float]]) -> float | None:
    endings = [weight + final for node, weight in weights if (final := shape[node][1]) is not None]
    return max(endings) if endings else None


def _remove_empty_arcs(shape: _Shape) -> _Shape:
    budget = _budget(shape)

    def leave(start: int) -> _Node:
        nonlocal budget
        closure, waiting = {start: 0.0}, [start]
        best: dict[tuple[int, int], tuple[int, float, int]] = {}
        for node in waiting:
            arcs, _ = shape[node]
            if (budget := budget - len(arcs)) < 0:
                raise _TooLargeError
            for label, arc_weight, target in arcs:
                weight = closure[node] + arc_weight
                if label != _EMPTY:
                    if (label, target) not in best or weight > best[label, target][1]:
                        best[label, target] = label, weight, target
                elif weight > closure.get(target, -math.inf) + 10**-_DIGITS:
                    closure[target] = weight
                    waiting.append(target)
        return list(best.values()), _best_final(shape, closure.items())

    return _explore(0, leave)


def _is_deterministic(shape: _Shape) -> bool:
    return all(len({label for label, _, _ in arcs}) == len(arcs) for arcs, _ in shape if len(arcs) > 1)


_Subset = tuple[tuple[int, float], ...]


def _determinize(shape: _Shape) -> _Shape:
    """A state is a set of nodes, each with what its best path has yet to pay."""
    budget = _budget(shape)

    def leave(subset: _Subset) -> tuple[list[tuple[int, float, _Subset]], float | None]:
        nonlocal budget
        reached: dict[int, dict[int, float]] = {}
        for node, owed in subset:
            arcs, _ = shape[node]
            if (budget := budget - len(arcs)) < 0:
                raise _TooLargeError
            for label, weight, target in arcs:
                targets = reached.setdefault(label, {})
                targets[target] = max(owed + weight, targets.get(target, -math.inf))
        ways = []
        for label, targets in reached.items():
            best = max(targets.values())
            debts = [(node, _rounded(weight - best)) for node, weight in targets.items()]
            ways.append((label, best, tuple(sorted(debts))))
        return ways, _best_final(shape, subset)

    start: _Subset = ((0, 0.0),)
    return _explore(start, leave)


def _merge_endings(shape: _Shape) -> _Shape:
    """Merge nodes whose arcs are alike, last ones first. That is minimal where there is no cycle."""
    same_as = list(range(len(shape)))
    first_with: dict[object, int] = {}
    for node in _post_order(shape):
        arcs, final = shape[node]
        ways = [(label, _rounded(weight), -1 if to == node else same_as[to]) for label, weight, to in arcs]
        same_as[node] = first_with.setdefault((frozenset(ways), final and _rounded(final)), node)
    if len(first_with) == len(shape):
        return shape

    def leave(node: int) -> tuple[Iterable[tuple[int, float, int]], float | None]:
        arcs, final = shape[node]
        return dict.fromkeys([(label, weight, same_as[target]) for label, weight, target in arcs]), final

    return _explore(same_as[0], leave)


@functools.lru_cache(1024)
def _rounded(weight: float) -> float:
    """Rounding to decimals is slow, and a grammar has few distinct weights."""
    return round(weight, _DIGITS)


def _post_order(shape: _Shape) -> list[int]:
    order, seen, path = [], {0}, [(0, iter(shape[0][0]))]
    while path:
        for _, _, target in path[-1][1]:
            if target not in seen:
                seen.add(target)
                path.append((target, iter(shape[target][0])))
                break
        else:
            order.append(path.pop()[0])
    return order
