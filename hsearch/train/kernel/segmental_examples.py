"""What a segment classifier learns from: the phones of an alignment, and stretches that are not a segment."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from hsearch.blob import Array
from hsearch.models.segmental import Allophone
from hsearch.result.result import Node, Result
from hsearch.train.corpus import Example

_RANDOM_PER_PHONE = 2
_SHARE_ON_A_BORDER = 0.3
_NEAR = 0.6  # a stretch that shares this much with a phone is too like it to be taught as wrong
_SPEECH_IN_SILENCE = 2  # frames


class Span(NamedTuple):
    allophone: Allophone
    start: int
    end: int
    silent: bool


def spans_of(result: Result) -> list[Span]:
    """The symbols just above the lowest level. Silences in a row are one; a skipped phone has no frames."""
    spans: list[Span] = []
    for span in _spans(result.tree, result.levels[-2], silent=False, in_word=False):
        if span.silent and spans and spans[-1].allophone == span.allophone:
            span = span._replace(start=spans.pop().start)
        spans.append(span)
    return spans


def _spans(nodes: list[Node], level: str, silent: bool, in_word: bool) -> Iterator[Span]:
    names = ["", *(node.symbol if in_word else "" for node in nodes if not node.filler), ""]
    place = 0
    for node in nodes:
        is_silent = silent or node.filler
        if node.level != level:
            yield from _spans(node.children, level, is_silent, in_word=True)
            continue
        left, right = ("", "") if is_silent else (names[place], names[place + 2])
        place += not node.filler
        yield Span(Allophone(left, node.symbol, right), node.start_frame or 0, node.end_frame or 0, is_silent)


@dataclass(eq=False)
class Lesson:
    """An utterance's true `spans`, and the [start, end] of each stretch that a decoder took for a phone."""

    example: Example
    spans: list[Span]
    decoded: set[tuple[int, int]] = field(default_factory=set)

    def positives(self, durations: Array, random: np.random.Generator) -> Iterator[Span]:
        """Silence is cut at random, since the search may cut it anywhere."""
        for span in self.spans:
            if not span.silent:
                yield from [span] if span.end > span.start else []
                continue
            start = span.start
            while span.end - start >= durations[0]:
                end = min(start + int(random.integers(durations[0], durations[-1] + 1)), span.end)
                yield span._replace(start=start, end=end)
                start = end

    def negatives(self, durations: Array, random: np.random.Generator) -> Iterator[Span]:
        """Random and decoded stretches that are not a segment, each named after the span nearest to it."""
        truth = np.array([(span.start, span.end) for span in self.spans])
        decoded = np.array(sorted(self.decoded), int).reshape(-1, 2)
        stretches = np.concatenate([_random_stretches(truth, durations, random), decoded])
        likeness = _likeness(stretches, truth, np.array([span.silent for span in self.spans]))
        for (start, end), row in zip(stretches.tolist(), likeness, strict=True):
            if row.max() < _NEAR:
                yield self.spans[row.argmax()]._replace(start=start, end=end)


def _random_stretches(truth: Array, durations: Array, random: np.random.Generator) -> Array:
    """Some begin or end where a phone does, as the search's mistakes do."""
    count, frame_count = _RANDOM_PER_PHONE * len(truth), truth[-1, 1]
    lengths = random.choice(durations, count)
    starts = random.integers(frame_count, size=count)
    for on_border in random.choice(truth[:, 0], count), random.choice(truth[:, 1], count) - lengths:
        starts = np.where(random.random(count) < _SHARE_ON_A_BORDER, on_border, starts)
    starts, ends = starts[starts >= 0], (starts + lengths)[starts >= 0]
    return np.column_stack([starts, ends]).compress(ends <= frame_count, axis=0)


def _likeness(stretches: Array, truth: Array, silent: Array) -> Array:
    """[stretch][span]: the frames in both over the frames in either. Any part of a silence is like it."""
    (starts, ends), (true_starts, true_ends) = stretches.T[:, :, None], truth.T
    shared = (np.minimum(ends, true_ends) - np.maximum(starts, true_starts)).clip(0)
    outside = ends - starts - shared
    missed = np.where(silent, 0, true_ends - true_starts - shared)
    likeness: Array = (shared + (shared > 0)) / (shared + outside + missed + 1)
    likeness[silent & (outside > _SPEECH_IN_SILENCE)] *= _NEAR
    return likeness
