"""A model: a front end, a scorer, and the lower levels that go with them."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from hsearch.blob import Array
from hsearch.errors import InputError, ModelError
from hsearch.frontend.mfcc import FrontEnd
from hsearch.grammar.syntax import Level, NGram, Syntax
from hsearch.network.calibration import UNCALIBRATED, CalibratedLevel, Calibration
from hsearch.network.stack import Speller
from hsearch.network.tokens import Tokens
from hsearch.result.result import Result
from hsearch.scorers.callbacks import ScoreFunction
from hsearch.scorers.estimators import Classifier, as_scorer, class_labels
from hsearch.scorers.scorer import Scorer


class Rescorer(Protocol):
    """A second pass, which puts the `nbest` alternatives of an utterance in a new order, with new scores."""

    nbest: int

    def __call__(self, alternatives: list[Result], features: Array) -> list[Result]: ...


class Listener(Protocol):
    """Turns an utterance's blocks of mono samples at `rate` into the scorer's features."""

    @property
    def rate(self) -> int: ...

    @property
    def frame_rate(self) -> float: ...

    def listen(self, blocks: Iterable[Array]) -> Array: ...


class Model:
    """`labels` name the scorer's outputs, which are the symbols of the lowest level.

    `scorer` is a Scorer, any callable from frames × features to frames × outputs of log scores, or a fitted
    scikit-learn classifier, whose classes are the default labels; with none, the model decodes only score
    matrices. Without a `front_end`, or another `listener`, it takes no audio.
    Without `levels`, the grammar spells out all of them.
    `ngram` is the file that the grammar `dictation` stands for.
    """

    is_speaker_adaptive = False
    """Whether it decodes best in two passes, speaker by speaker."""

    calibration: Calibration = UNCALIBRATED
    rescorer: Rescorer | None = None
    speller: Speller | None = None
    tokens: Tokens | None = None

    def __init__(
        self,
        scorer: Scorer | ScoreFunction | Classifier | None = None,
        labels: Iterable[str] = (),
        *,
        front_end: FrontEnd | None = None,
        listener: Listener | None = None,
        frame_rate: float = 100,
        levels: Iterable[Level] = (),
        ngram: Path | None = None,
    ) -> None:
        self.labels = _checked(list(labels) or class_labels(scorer))
        if scorer is not None:
            scorer = as_scorer(scorer, len(self.labels))
        if scorer is not None and scorer.output_count != len(self.labels):
            raise ModelError(
                f"the scorer has {scorer.output_count} outputs, but there are {len(self.labels)} labels"
            )
        if not frame_rate > 0:
            raise ModelError(f"frame_rate must be above 0, not {frame_rate}")
        self.scorer = scorer
        self.front_end, self._listener = front_end, listener
        self.frame_rate = self.listener.frame_rate if self.listener else frame_rate
        self.levels = list(levels)
        self.ngram = ngram

    @property
    def listener(self) -> Listener | None:
        return self._listener or self.front_end

    def require_listener(self) -> Listener:
        if self.listener is None:
            raise InputError("this model has no front end, so it takes matrices (.npy, .npz) and no audio")
        return self.listener

    def for_rate(self, rate: float) -> Model:
        """The same levels and labels, with the front end and scorer that best suit audio of this rate."""
        return self

    def dictation(self) -> Syntax:
        """The grammar that the word `dictation` stands for."""
        if self.ngram is None:
            raise ModelError(
                "this model has no language model of its own: give an n-gram file as the grammar"
            )
        return Syntax(NGram(self.ngram, from_model=True))

    def levels_for(self, syntax: Syntax, open_vocabulary: bool | None) -> list[Level]:
        """The levels to put below this grammar."""
        return self._calibrated(self.levels)

    def _calibrated(self, levels: list[Level]) -> list[Level]:
        return [*levels[:-1], *(CalibratedLevel.of(lowest, self.calibration) for lowest in levels[-1:])]


def _checked(labels: Iterable[str]) -> list[str]:
    listed = list(labels)
    if not listed or not all(isinstance(label, str) and label and "\0" not in label for label in listed):
        raise ModelError("a model needs labels: a name for each column of its scores")
    if len(set(listed)) < len(listed):
        twice = [label for label, count in Counter(listed).items() if count > 1]
        raise ModelError(f"more than one column has the label '{twice[0]}'")
    return listed
