"""Cuts a long recording and its transcript into pieces, where a rough recognition agrees with the text."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Indel

from hsearch.blob import Array

LONGEST_SECONDS = 30
_MOST_WORDS_PER_SECOND = 8
_USUAL_SECONDS, _SHORTEST_SECONDS, _PAUSE_SECONDS = 10, 2, 0.2
_SECONDS_PER_WORD = 0.35
_SHORTEST_RUN = 4  # fewer words in a row agree by chance
_SPARE_WORDS = 8


@dataclass(frozen=True)
class Piece:
    """Some frames, and the indices of the words that may be said in them."""

    start: int
    end: int
    words: Array


def find_pieces(words: Array, heard: Array, frame_count: int, frame_rate: float) -> Iterator[Piece]:
    """`heard` has a row for each word that was recognized: the word, its first frame and its end."""
    spans = np.full((len(words), 2), -1)
    borders: list[int] = []  # the words that have two sure ones before them, and begin two more
    for run in Indel.opcodes(words.tolist(), heard[:, 0].tolist()):
        if run.tag == "equal" and run.src_end - run.src_start >= _SHORTEST_RUN:
            spans[run.src_start : run.src_end] = heard[run.dest_start : run.dest_end, 1:]
            borders += range(run.src_start + 2, run.src_end - 1)
    after = np.array(borders, int)
    ends, starts = spans[after - 1, 1], spans[after, 0]
    times = _likely_times(spans, frame_count, frame_rate)
    cuts = sorted([0, *_cuts((ends + starts) // 2, starts - ends, frame_count, frame_rate), frame_count])
    possible = np.flatnonzero(times >= 0)
    shares = np.split(possible, np.searchsorted(times[possible], cuts[1:-1]))
    return (Piece(start, end, own) for (start, end), own in zip(pairwise(cuts), shares, strict=True))


def _likely_times(spans: Array, frame_count: int, frame_rate: float) -> Array:
    """A frame for each word, in order; -1 for those in the middle of far more text than there is time for.

    Words between two sure ones keep close to those, so that other speech in between gets none of them.
    """
    times = spans.mean(axis=1)
    for before, after in pairwise([-1, *np.flatnonzero(times >= 0).tolist(), len(spans)]):
        if not (count := after - before - 1):
            continue
        start = spans[before, 1] if before >= 0 else 0
        end = spans[after, 0] if after < len(spans) else frame_count
        unsure = np.arange(before + 1, after)
        room = _SPARE_WORDS + int((end - start) / frame_rate * _MOST_WORDS_PER_SECOND / 2)
        if count > 2 * room:
            unsure, count = np.concatenate([unsure[:room], unsure[-room:]]), 2 * room
        offsets = (np.arange(count) + 0.5) * min(_SECONDS_PER_WORD * frame_rate, (end - start) / count)
        leading = count // 2 if 0 <= before < after < len(spans) else 0 if after < len(spans) else count
        times[unsure] = np.concatenate([start + offsets[:leading], end - offsets[: count - leading][::-1]])
    return np.asarray(times)


def _cuts(frames: Array, pauses: Array, frame_count: int, frame_rate: float) -> Iterator[int]:
    """The longest pauses go first, since speakers change there. `frames` are where cuts are safe."""
    margin = _SHORTEST_SECONDS * frame_rate
    waiting = [(0, frame_count)]
    while waiting:
        start, end = waiting.pop()
        first, last = np.searchsorted(frames, [start + margin, end - margin])
        best = first + pauses[first:last].argmax() if first < last else None
        has_pause = best is not None and pauses[best] >= _PAUSE_SECONDS * frame_rate
        if end - start > (_USUAL_SECONDS if has_pause else LONGEST_SECONDS) * frame_rate:
            cut = (start + end) // 2 if best is None else int(frames[best])
            waiting += [(start, cut), (cut, end)]
            yield cut
