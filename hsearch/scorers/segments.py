"""Scorers of whole segments, for which a symbol of the lowest level takes any number of frames at once."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hsearch.errors import ModelError
from hsearch.native import lib
from hsearch.scorers.callbacks import PythonAttachment, as_matrix, define_callback
from hsearch.scorers.scorer import Attachment, Scorer

SegmentFunction = Callable[[NDArray[np.float32], int, NDArray[np.int64]], ArrayLike]


class SegmentScorer(Scorer):
    """Calls `function(features, start, ends)` and expects ends × outputs of log scores.

    `features` is the whole utterance. The ends are exclusive, and at most `longest` frames after the start.
    A score of -inf rules a segment out.
    """

    def __init__(
        self, function: SegmentFunction, output_count: int, longest: int, feature_count: int = 0
    ) -> None:
        if not callable(function):
            raise ModelError(f"a scorer must be callable, and this {type(function).__name__} is not")
        if not 0 < longest < 2**31:
            raise ModelError(f"the longest segment must be above 0 frames, not {longest}")
        self.function = function
        self.feature_count, self.output_count, self.longest_segment = feature_count, output_count, longest

    def attach(self, exact: bool = False) -> Attachment:
        return _SegmentAttachment(self)


class _SegmentAttachment(PythonAttachment):
    def __init__(self, scorer: SegmentScorer) -> None:
        super().__init__(scorer, score_segments=lib.score_segments_in_python)
        self.function = scorer.function
        self.utterance = np.zeros((0, 0), np.float32)

    def score(self, features: Any, frame_count: int, start: int, count: int, scores: Any) -> None:
        if start == 0:
            # The function gets a copy, which it may keep.
            self.utterance = as_matrix(features, frame_count, self.pointer.feature_count).copy()
            self.utterance.flags.writeable = False
        returned = self.function(self.utterance, start, start + 1 + np.arange(count))
        self.deliver(returned, scores, count, "ends")


define_callback("score_segments_in_python")
