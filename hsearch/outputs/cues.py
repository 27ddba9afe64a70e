"""From timed words to the cues of subtitles: where to break, and how long to show each."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from hsearch.errors import HsearchError
from hsearch.outputs.tiers import Results, Span, end_of, spans_of, utterances

_CLOSERS = "\"'”’»)]」』"
_SENTENCE_ENDS = tuple(".?!…。？！؟।")
_CLAUSE_ENDS = tuple(",;:—–，、；：،")
_ABBREVIATION = re.compile(r"\W*(Mrs?|Ms|Dr|Prof|St|vs|[A-HJ-Z]|(\w\.)+\w)\.")
_LEANS_ON_NEXT = re.compile(r"an?|the|of|to|in|on|at|for|with|and|or|but|my|his|their|our|your", re.I)
_CHARACTERS_READ_A_SECOND = 17
_SHORTEST_SECONDS = 1.0

# What a division into cues costs, beside the seams at which it breaks.
_COST_OF_CUE = 0.5
_COST_OF_INNER_SENTENCE_END = 2.0
_COST_OF_FLASH = 4.0  # a cue that has no time at all on the screen


@dataclass(frozen=True)
class CueLimits:
    """Only a single word may exceed them."""

    line_length: int = 42
    """In characters. A cue has one or two lines."""
    duration: float = 7.0
    pause: float = 1.0
    """No cue spans a pause of this many seconds."""

    def __post_init__(self) -> None:
        for name, limit in vars(self).items():
            if not limit > 0:
                raise HsearchError(f"a cue's {name} must be above 0, not {limit!r}")


class Cue(NamedTuple):
    start: float
    end: float
    lines: list[str]


def to_cues(results: Results, limits: CueLimits | None = None) -> Iterator[Cue]:
    """Cues in order, which never overlap. An utterance's cues come before the next one is asked for."""
    limits, reached = limits or CueLimits(), 0.0
    for result in utterances(results):
        words = _beside_their_sentences([word for word in spans_of(result) if word.label])
        if not words:
            continue
        last_moment = max(end_of([result]), words[-1].end)
        next_starts = [word.start for word in words[1:]] + [last_moment]
        seams = [_seam(word, following) for word, following in pairwise(words)] + [0.0]
        for first, stop in _divide(words, seams, next_starts, limits):
            lines = _wrap(words[first:stop], seams[first:stop], limits.line_length)
            start, spoken_until = max(words[first].start, reached), words[stop - 1].end
            reading = max(_SHORTEST_SECONDS, sum(map(len, lines)) / _CHARACTERS_READ_A_SECOND)
            end = max(spoken_until, min(start + min(reading, limits.duration), next_starts[stop - 1]))
            if (end := round(end, 3)) > (start := round(start, 3)):
                yield Cue(start, reached := end, lines)


def _beside_their_sentences(words: list[Span]) -> list[Span]:
    """A word of no duration may lie anywhere in a pause. Move it to the side where its sentence is."""
    placed: list[Span] = []
    waiting: list[Span] = []
    for word in words:
        if word.end > word.start:
            placed += [early._replace(start=word.start, end=word.start) for early in waiting] + [word]
            waiting = []
        elif waiting or not placed or _ends_sentence(placed[-1], word):
            waiting.append(word)
        else:
            placed.append(word._replace(start=placed[-1].end, end=placed[-1].end))
    return placed + waiting


def _ends_sentence(word: Span, following: Span) -> bool:
    return (
        word.label.rstrip(_CLOSERS).endswith(_SENTENCE_ENDS)
        and not _ABBREVIATION.fullmatch(word.label)
        and not (following.label[0].islower() and word.label[-1] in _CLOSERS)  # "Why?" he asked
    )


def _seam(word: Span, following: Span) -> float:
    """How much a break between two words jars. It is 0 only after a sentence."""
    if _ends_sentence(word, following):
        return 0.0
    if word.label.rstrip(_CLOSERS).endswith(_CLAUSE_ENDS):
        cost = 0.4
    else:
        cost = 2.0 if _LEANS_ON_NEXT.fullmatch(word.label) or _ABBREVIATION.fullmatch(word.label) else 1.2
    return cost / (1 + 8 * max(following.start - word.end, 0))


def _divide(
    words: list[Span], seams: list[float], next_starts: list[float], limits: CueLimits
) -> list[tuple[int, int]]:
    """The cheapest division, as ranges of words. Filling each cue in turn would strand the last few words."""
    costs, firsts = [0.0] + [math.inf] * len(words), [0] * (len(words) + 1)
    for first in range(len(words)):
        start, inner_cost, full_lines, line_length = words[first].start, 0.0, 0, -1
        for last in range(first, len(words)):
            word = words[last]
            line_length += 1 + len(word.label)
            if last > first:
                if line_length > limits.line_length:
                    full_lines, line_length = full_lines + 1, len(word.label)
                pause = word.start - words[last - 1].end
                if full_lines > 1 or pause >= limits.pause or word.end - start > limits.duration:
                    break
                inner_cost += 2 * pause**2 + (0 if seams[last - 1] else _COST_OF_INNER_SENTENCE_END)
            fullness = (full_lines + line_length / limits.line_length) / 2
            haste = max(0, 1 - (next_starts[last] - start) / _SHORTEST_SECONDS)
            own_cost = _COST_OF_CUE + inner_cost + seams[last] + fullness**2 / 2 + _COST_OF_FLASH * haste
            if costs[first] + own_cost < costs[last + 1]:
                costs[last + 1], firsts[last + 1] = costs[first] + own_cost, first
    borders = [len(words)]
    while borders[-1]:
        borders.append(firsts[borders[-1]])
    return list(pairwise(reversed(borders)))


def _wrap(words: list[Span], seams: list[float], line_length: int) -> list[str]:
    labels = [word.label for word in words]
    if len(whole := " ".join(labels)) <= line_length or len(labels) == 1:
        return [whole]

    def halves(cut: int) -> list[str]:
        return [" ".join(labels[:cut]), " ".join(labels[cut:])]

    def cost(cut: int) -> tuple[int, float]:
        shorter, longer = sorted(map(len, halves(cut)))
        return max(longer, line_length), seams[cut - 1] + 2 * (longer - shorter) / line_length

    return halves(min(range(1, len(labels)), key=cost))
