"""Finds the contexts that can occur, but in which a symbol has no rule."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from hsearch.grammar.syntax import Rule
from hsearch.inspection.expansions import EDGE, Surroundings
from hsearch.inspection.flattening import TooLargeError, flatten
from hsearch.inspection.subject import Subject
from hsearch.network.automaton import Action, Automaton, Label, Tag
from hsearch.network.records import Ask

_Links = dict[int, list[tuple[Label, int]]]
_Side = tuple[int, tuple[int, ...]]  # the border next to a symbol, and its neighbours from the nearest on


def find_gaps(subject: Subject, level: int) -> Iterator[tuple[Rule, str]]:
    """For each such symbol, one of its rules, and one context that they miss as a grammar would write it."""
    expansions = subject.levels[level]
    exposed = [s for s in subject.in_use[level] if expansions.of(s) and not expansions.has_default(s)]
    if not exposed:
        return
    flat = _whole_level(subject, level)
    forward: _Links = defaultdict(list)
    backward: _Links = defaultdict(list)
    places: dict[Label, list[tuple[int, int]]] = defaultdict(list)
    for node, arcs in enumerate(flat.arcs):
        for label, _, target in arcs:
            forward[node].append((label, target))
            backward[target].append((label, node))
            places[label].append((node, target))

    for symbol in exposed:
        sides = _Sides(subject, level, symbol)
        for source, target in places[subject.vocabularies[level].names[symbol]]:
            pairs = product(sides.walk(backward, source, 0, -1), sides.walk(forward, target, 1, 1))
            contexts = (
                Surroundings(left[::-1], symbol, right, before, after)
                for (before, left), (after, right) in pairs
            )
            if gap := next((around for around in contexts if not expansions.choose(around)), None):
                yield sides.rules[0], _describe(subject, level, gap, sides.rules)
                break


def _whole_level(subject: Subject, level: int) -> Automaton:
    """From node 0 to node 1. Where the grammar is too large, any symbol may follow any."""
    try:
        return flatten(subject, level, for_contexts=True)[0]
    except TooLargeError:
        loop = Automaton(arcs=[[], []])
        loop.add_arc(0, 1)
        for symbol in subject.in_use[level]:
            loop.add_arc(0, 0, subject.vocabularies[level].names[symbol])
        for distance in range(1, level + 1):
            loop.add_arc(0, 0, Tag(Action.END, value=distance))
        return loop


class _Sides:
    """What can stand beside one symbol, as far as its rules can tell the difference."""

    def __init__(self, subject: Subject, level: int, symbol: int) -> None:
        expansions = subject.levels[level].of(symbol)
        self.rules = [found.source for found in expansions if isinstance(found.source, Rule)]
        self._tests = [test for found in expansions for test in found.tests if test.ask != Ask.CLOSES]
        self._level, self._symbol, self._find = level, symbol, subject.vocabularies[level].find

    def walk(self, links: _Links, start: int, end: int, direction: int) -> list[_Side]:
        width = max([0, *(test.offset * direction for test in self._tests)])
        found: dict[object, _Side] = {}
        waiting: list[tuple[int, _Side]] = [(start, (0, ()))]
        seen = set()
        for node, (border, neighbours) in waiting:
            look = border, self._answers(neighbours, direction)
            if (node, look) in seen:
                continue
            seen.add((node, look))
            if len(neighbours) >= max(width, 1):
                found.setdefault(look, (border, neighbours[:width]))
                continue
            if node == end:
                side = (border if neighbours else self._level), (*neighbours, EDGE)[:width]
                found.setdefault((look, EDGE), side)
            for label, target in links[node]:
                if isinstance(label, str):
                    waiting.append((target, (border, (*neighbours, self._find(label)))))
                elif isinstance(label, Tag) and not neighbours:
                    waiting.append((target, (max(border, int(label.value)), ())))
                else:
                    waiting.append((target, (border, neighbours)))
        return list(found.values())

    def _answers(self, neighbours: tuple[int, ...], direction: int) -> object:
        return len(neighbours), tuple(
            neighbour == self._symbol if ask == Ask.SAME else neighbour + 1 in keys
            for distance, neighbour in enumerate(neighbours, 1)
            for ask, offset, keys in self._tests
            if offset == distance * direction
        )


def _describe(subject: Subject, level: int, gap: Surroundings, rules: list[Rule]) -> str:
    left, right = (
        ["^" if s == EDGE else subject.name(level, s) for s in side] for side in (gap.left, gap.right)
    )
    words = [subject.name(level, gap.symbol), "when", *left, "_", *right]
    if name := next((rule.context.position_level for rule in rules if rule.context.position), None):
        distance = level - [layer.name for layer in subject.stack.layers].index(name)
        is_first, is_last = gap.border_before >= distance, gap.border_after >= distance
        words += ["at", ("inside", "last", "first", "only")[2 * is_first + is_last], "of", name]
    return " ".join(words)
