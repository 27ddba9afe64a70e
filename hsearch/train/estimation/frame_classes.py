"""Which state each frame is in, and in what context: the classes for tying and for LDA."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from hsearch.blob import Array
from hsearch.network.contexts import word_distance
from hsearch.network.stack import Stack
from hsearch.network.trees import EDGE
from hsearch.result.result import Node, Result


class Context(NamedTuple):
    """A state as its topology names it, and its unit between the neighbours."""

    state: str
    window: tuple[str, ...]
    first: bool
    last: bool


@dataclass(eq=False)
class StateAlignment:
    """`rows` has, for each shard and frame, an index into `contexts`, or -1 in a skipped utterance."""

    width: int  # neighbours on each side
    contexts: dict[Context, int] = field(default_factory=dict)
    rows: list[Array] = field(default_factory=list)
    silences: set[str] = field(default_factory=set)  # the units that fillers are made of

    def add(self, result: Result, stack: Stack, state_of: dict[str, str], rows: Array) -> None:
        """Fill in the `rows` of an utterance. `state_of` leads from tied states back to their trees."""
        level = len(stack.layers) - 2
        name, word_level = stack.layers[level].name, level - word_distance(stack, level)
        everything = result.segments(name)
        spoken = {id(unit) for unit in result.segments(name, fillers=False)}
        self.silences.update(unit.symbol for unit in everything if id(unit) not in spoken)
        words = result.segments(stack.layers[word_level].name) if word_level >= 0 else []
        spellings = list(filter(None, (list(_units(word, name)) for word in words)))
        firsts, lasts = ({id(units[end]) for units in spellings} for end in (0, -1))

        edges = [EDGE] * self.width
        symbols = [*edges, *(unit.symbol for unit in everything if not unit.filler), *edges]
        place = 0
        for unit in everything:
            window = (
                (*edges, unit.symbol, *edges) if unit.filler else symbols[place : place + 2 * self.width + 1]
            )
            place += not unit.filler
            surroundings = tuple(window), id(unit) in firsts, id(unit) in lasts
            for label, group in groupby(unit.children, attrgetter("symbol")):
                frames = list(group)
                row = self.contexts.setdefault(Context(state_of[label], *surroundings), len(self.contexts))
                rows[frames[0].start_frame : frames[-1].end_frame] = row


def _units(node: Node, level: str) -> Iterator[Node]:
    for child in node.children:
        if child.level != level:
            yield from _units(child, level)
        elif not child.filler:
            yield child


def sum_by_class(classes: Array, class_count: int, features: Array) -> tuple[Array, Array]:
    """The counts, and the moments as [class][2][feature]. Frames of the class -1 are left out."""
    counts = np.bincount(classes + 1, minlength=class_count + 1)[1:].astype(float)
    moments = [
        [np.bincount(classes + 1, column**power, class_count + 1)[1:] for column in features.T.astype(float)]
        for power in (1, 2)
    ]
    return counts, np.transpose(moments, (2, 0, 1))


def class_products(shards: Iterable[tuple[Array, Array]], class_count: int, width: int) -> Array:
    """From each shard's classes and features: a sum of x xᵀ for each class, where x is a frame and a 1."""
    sums = np.zeros((class_count, width + 1, width + 1))
    for classes, features in shards:
        extended = np.column_stack([features, np.ones(len(features))])
        for number in np.unique(classes[classes >= 0]):
            members = extended[classes == number]
            sums[number] += members.T @ members
    return sums
