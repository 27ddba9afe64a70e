"""Draws sentences by a grammar's probabilities, one level after the other."""

import math
import random
from dataclasses import dataclass, field
from itertools import accumulate

from hsearch.inspection.expansions import Surroundings
from hsearch.inspection.masses import Masses
from hsearch.inspection.subject import Subject
from hsearch.network.automaton import Arc, Automaton, Call, Label, Part
from hsearch.network.contexts import plan_windows

_MOST_STEPS = 20_000
_MOST_DEPTH = 64


@dataclass
class Draw:
    """`log_chance` is that of the choices made; the weight is what context adds, and 0 at a dead end."""

    words: list[str] = field(default_factory=list)
    log_chance: float = 0.0
    weight: float = 1.0


class _DeadEndError(Exception):
    pass


class Sampler:
    def __init__(self, subject: Subject, seed: int) -> None:
        self._subject = subject
        self._random = random.Random(seed)
        self._windows = plan_windows(subject.stack, len(subject.levels))
        self._choices: dict[Automaton, list[tuple[list[Arc | None], list[float]]]] = {}

    def sentences(self, count: int) -> list[str]:
        """None is empty. Fewer than asked for if the grammar gives none in many tries."""
        weighted = self._subject.levels[: self._subject.stack.text_level + 1]
        # Weights in context have no common bound, so such sentences are picked from a pool by weight.
        pool_size = max(2_000, 5 * count) if any(level.weight_rules for level in weighted) else count
        pool: list[Draw] = []
        failures = 0
        while count and len(pool) < pool_size and failures < 2_000 * (len(pool) + 1):
            if (draw := self.draw()).weight and draw.words:
                pool.append(draw)
            else:
                failures += 1
        if pool and pool_size > count:
            pool = self._random.choices(pool, [draw.weight for draw in pool], k=count)
        return [" ".join(draw.words) for draw in pool]

    def draw(self) -> Draw:
        draw = Draw()
        try:
            words = [(word, 0) for word in self._walk(self._subject.start, draw, 0)]
            for level in range(self._subject.stack.text_level):
                words = self._expand(words, level, draw)
            self._place(words, self._subject.stack.text_level, draw)
        except _DeadEndError:
            return Draw(weight=0.0)
        draw.words = [word for word, _ in words]
        return draw

    def _place(self, words: list[tuple[str, int]], level: int, draw: Draw) -> list[Surroundings]:
        """Each word comes with the border after it. Applies the weights of their contexts."""
        expansions, window = self._subject.levels[level], self._windows[level]
        symbols = [self._subject.vocabularies[level].find(word) for word, _ in words]
        borders = [level, *(border for _, border in words[:-1]), level]
        placed = []
        for index, symbol in enumerate(symbols):
            left = tuple(symbols[max(0, index - window.left) : index])
            right = tuple(symbols[index + 1 : index + 1 + window.right])
            around = Surroundings(left, symbol, right, borders[index], borders[index + 1])
            if symbol < 0 or not (expansions.has_default(symbol) or expansions.choose(around)):
                raise _DeadEndError
            draw.weight *= expansions.weight(around)
            placed.append(around)
        return placed

    def _expand(self, words: list[tuple[str, int]], level: int, draw: Draw) -> list[tuple[str, int]]:
        below: list[tuple[str, int]] = []
        for around in self._place(words, level, draw):
            expansion = self._subject.levels[level].choose(around)
            assert expansion
            for label in self._walk(expansion.automaton, draw, 0):
                name = self._subject.spelling(label, level + 1, around.symbol, expansion.tier.prefix)
                below.append((name, 0))
            if below:
                below[-1] = below[-1][0], max(below[-1][1], around.border_after + 1)
        return below

    def _walk(self, automaton: Automaton, draw: Draw, depth: int) -> list[str]:
        words: list[str] = []
        node = 0
        for _ in range(_MOST_STEPS):
            ways, sums = self._choices_of(automaton)[node]
            if not ways or depth >= _MOST_DEPTH or len(words) > _MOST_STEPS:
                break
            (index,) = self._random.choices(range(len(ways)), cum_weights=sums)
            draw.log_chance += math.log((sums[index] - (sums[index - 1] if index else 0)) / sums[-1])
            if (arc := ways[index]) is None:
                return words
            label, _, node = arc
            if isinstance(label, str):
                words.append(label)
            elif isinstance(label, Part) and label in self._subject.ngrams:
                spoken, log_chance = self._subject.ngrams[label].draw(self._random, _MOST_STEPS)
                if not spoken:
                    break
                for word in spoken:
                    words += [word] if isinstance(word, str) else self._walk(word, draw, depth + 1)
                draw.log_chance += log_chance
            elif isinstance(label, Call | Part):
                is_deeper = isinstance(label, Call) and label.recursive
                words += self._walk(self._subject.content(label), draw, depth + is_deeper)
        raise _DeadEndError

    def _choices_of(self, automaton: Automaton) -> list[tuple[list[Arc | None], list[float]]]:
        """Each node's ways on, with None to stop, and the running sum of their chances.

        The compiler does not push weights toward the start, so an arc counts with all that lies beyond it.
        """
        if automaton not in self._choices:
            masses = Masses(automaton, self._is_open).ahead
            ahead = [1.0] * len(automaton.arcs) if masses is None or not masses[0] else masses.tolist()
            self._choices[automaton] = []
            for node, arcs in enumerate(automaton.arcs):
                ways: list[tuple[Arc | None, float]] = [
                    (arc, math.exp(arc.weight) * ahead[arc.target] * self._is_open(arc.label)) for arc in arcs
                ]
                ways.append((None, math.exp(automaton.finals.get(node, -math.inf))))
                ways = [way for way in ways if way[1] > 0]
                sums = list(accumulate(chance for _, chance in ways))
                self._choices[automaton].append(([arc for arc, _ in ways], sums))
        return self._choices[automaton]

    def _is_open(self, label: Label) -> bool:
        return not isinstance(label, Part) or bool(self._subject.content(label).finals)
