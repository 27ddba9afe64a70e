"""Makes automata small and deterministic, so that paths with one future share their markers.

Only the best derivation of a symbol string is kept. The search can do without any of this, so a pass that
would blow an automaton up gives up instead. Weights are not pushed toward the start: that would put the whole
cost of a long sentence before its first frame, where a beam loses it to a short one.
"""

import math
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from hsearch.network.automaton import Arc, Automaton, Label

State = TypeVar("State", bound=Hashable)
_DIGITS = 9


class _TooLargeError(Exception):
    pass


class _Budget:
    def __init__(self, automaton: Automaton) -> None:
        self._left = 12 * automaton.size() + 500

    def spend(self, work: int) -> None:
        self._left -= work
        if self._left < 0:
            raise _TooLargeError


def optimize(automaton: Automaton) -> Automaton:
    best = _trim(automaton)
    try:
        best = _merge_endings(_remove_empty_arcs(best))
        best = _merge_endings(_determinize(best))
    except _TooLargeError:
        pass
    return best


def _explore(
    start: State, leave: Callable[[State], tuple[Iterable[tuple[Label, float, State]], float | None]]
) -> Automaton:
    """The automaton of the states reachable from `start`. `leave` gives a state's arcs and final weight."""
    automaton = Automaton(arcs=[])
    states, node_of = [start], {start: 0}
    for node, state in enumerate(states):
        ways, final = leave(state)
        arcs = []
        for label, weight, target in ways:
            if target not in node_of:
                node_of[target] = len(states)
                states.append(target)
            arcs.append(Arc(label, weight, node_of[target]))
        automaton.arcs.append(arcs)
        if final is not None:
            automaton.finals[node] = final
    return automaton


def _trim(automaton: Automaton) -> Automaton:
    sources: list[list[int]] = [[] for _ in automaton.arcs]
    for node, arcs in enumerate(automaton.arcs):
        for arc in arcs:
            sources[arc.target].append(node)
    useful, waiting = set(automaton.finals), list(automaton.finals)
    while waiting:
        new = set(sources[waiting.pop()]) - useful
        useful |= new
        waiting += new
    return _explore(
        0,
        lambda node: (
            [arc for arc in automaton.arcs[node] if arc.target in useful],
            automaton.finals.get(node),
        ),
    )


def _best_final(automaton: Automaton, weights: Iterable[tuple[int, float]]) -> float | None:
    finals = automaton.finals
    return max((weight + finals[node] for node, weight in weights if node in finals), default=None)


def _remove_empty_arcs(automaton: Automaton) -> Automaton:
    budget = _Budget(automaton)

    def leave(start: int) -> tuple[list[Arc], float | None]:
        closure, waiting = {start: 0.0}, [start]
        best: dict[tuple[Label, int], float] = {}
        for node in waiting:
            budget.spend(len(automaton.arcs[node]))
            for label, arc_weight, target in automaton.arcs[node]:
                weight = closure[node] + arc_weight
                if label is not None:
                    best[label, target] = max(weight, best.get((label, target), -math.inf))
                elif weight > closure.get(target, -math.inf) + 10**-_DIGITS:
                    closure[target] = weight
                    waiting.append(target)
        arcs = [Arc(label, weight, target) for (label, target), weight in best.items()]
        return arcs, _best_final(automaton, closure.items())

    return _explore(0, leave)


_Subset = tuple[tuple[int, float], ...]


def _determinize(automaton: Automaton) -> Automaton:
    """A state is a set of nodes, each with what its best path has yet to pay."""
    budget = _Budget(automaton)

    def leave(subset: _Subset) -> tuple[list[tuple[Label, float, _Subset]], float | None]:
        reached: dict[Label, dict[int, float]] = {}
        for node, owed in subset:
            budget.spend(len(automaton.arcs[node]))
            for label, weight, target in automaton.arcs[node]:
                targets = reached.setdefault(label, {})
                targets[target] = max(owed + weight, targets.get(target, -math.inf))
        arcs = []
        for label, targets in reached.items():
            best = max(targets.values())
            debts = ((node, round(weight - best, _DIGITS)) for node, weight in targets.items())
            arcs.append((label, best, tuple(sorted(debts))))
        return arcs, _best_final(automaton, subset)

    start: _Subset = ((0, 0.0),)
    return _explore(start, leave)


def _merge_endings(automaton: Automaton) -> Automaton:
    """Merge nodes whose arcs are alike, last ones first. That is minimal where there is no cycle."""
    same_as = list(range(len(automaton.arcs)))
    first_with: dict[object, int] = {}
    for node in _post_order(automaton):
        arcs = frozenset(
            (label, round(weight, _DIGITS), -1 if target == node else same_as[target])
            for label, weight, target in automaton.arcs[node]
        )
        final = automaton.finals.get(node)
        same_as[node] = first_with.setdefault((arcs, final if final is None else round(final, _DIGITS)), node)

    def leave(node: int) -> tuple[Iterable[Arc], float | None]:
        arcs = (Arc(label, weight, same_as[target]) for label, weight, target in automaton.arcs[node])
        return dict.fromkeys(arcs), automaton.finals.get(node)

    return _explore(same_as[0], leave)


def _post_order(automaton: Automaton) -> list[int]:
    order, seen, path = [], {0}, [(0, iter(automaton.arcs[0]))]
    while path:
        node, arcs = path[-1]
        target = next((arc.target for arc in arcs if arc.target not in seen), None)
        if target is None:
            order.append(node)
            path.pop()
        else:
            seen.add(target)
            path.append((target, iter(automaton.arcs[target])))
    return order
