"""The hybrid: the HMM proposes N hypotheses, and a kernel classifier of whole phones ranks them anew."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from hsearch.blob import Array
from hsearch.errors import ModelError
from hsearch.models.model import Model, Rescorer
from hsearch.result.phones import Phones, phones_of
from hsearch.result.result import Result
from hsearch.scorers.composite import composite_vectors, part_count
from hsearch.scorers.kernel import KernelScorer
from hsearch.scorers.kernel_machine import KernelMachine, checked_array

SEGMENTATIONS = "each", "best"
ORACLE = "reference"

# Far from its boundary a classifier's odds are guesswork, so no one phone may decide a sentence.
_LOG_ODDS_RANGE = -8.0, 3.0
_GREATEST_WEIGHT = 1e6


class PhoneClassifier:
    """The machine takes composite vectors of this `context` times `projection`. `labels` are its classes."""

    def __init__(
        self, machine: KernelMachine, labels: Sequence[str], context: int, projection: Array
    ) -> None:
        if len(labels) != machine.class_count:
            raise ModelError(f"the classifier has {machine.class_count} classes, but {len(labels)} labels")
        self.machine, self.labels, self.context = machine, list(labels), context
        self.projection = checked_array("projection", projection, None, machine.dimension_count)
        self._columns = {label: column for column, label in enumerate(labels)}
        self._scorer = KernelScorer(machine, "none")

    def scores(self, hypotheses: Sequence[Phones], features: Array, fixed: Phones | None = None) -> Array:
        """For each hypothesis, the sum of its phones' log odds.

        With `fixed`, those segments are classified in place of each one's own. The phones that a hypothesis
        has within a segment then share it by their frames.
        """
        owners = np.repeat(np.arange(len(hypotheses)), [len(own.labels) for own in hypotheses])
        columns = np.array([self._columns.get(label, -1) for own in hypotheses for label in own.labels], int)
        starts = np.concatenate([own.starts for own in hypotheses])
        ends = np.concatenate([own.ends for own in hypotheses])
        if fixed is None:
            spans, rows = distinct_spans(starts, ends)
            scores = self._log_odds(features, *spans)[rows, columns]
        else:
            durations = fixed.ends - fixed.starts
            shares = self._log_odds(features, fixed.starts, fixed.ends) / durations[:, None]
            before = np.pad(shares.repeat(durations, axis=0).cumsum(axis=0), ((1, 0), (0, 0)))
            scores = before[ends, columns] - before[starts, columns]
        return np.bincount(owners, scores, len(hypotheses))

    def _log_odds(self, features: Array, starts: Array, ends: Array) -> Array:
        """A last column of even odds serves the phones that training never heard."""
        log_odds = np.zeros((len(starts), len(self.labels) + 1))
        log_odds[:, :-1] = self._scorer(
            composite_vectors(features, starts, ends, self.context) @ self.projection
        )
        return np.asarray(log_odds.clip(*_LOG_ODDS_RANGE))


def distinct_spans(starts: Array, ends: Array) -> tuple[tuple[Array, Array], Array]:
    """Hypotheses share most of their segments. These are the distinct ones, and the place of each given."""
    _, firsts, places = np.unique(
        starts.astype(np.int64) << 32 | ends, return_index=True, return_inverse=True
    )
    return (starts[firsts], ends[firsts]), places


@dataclass(eq=False)
class HybridRescorer:
    """A hypothesis scores the HMM's score plus a weight times the classifier's.

    `segmentation` is "each" to classify each hypothesis's own segments, or "best" for those of the first.
    `weights` has a weight for each of the two, and for the oracle's "reference".
    """

    classifier: PhoneClassifier
    weights: Mapping[str, float]
    nbest: int = 20
    segmentation: str = "each"

    def __post_init__(self) -> None:
        if self.segmentation not in SEGMENTATIONS:
            raise ModelError(f"the segmentation must be each or best, not {self.segmentation!r}")
        if not isinstance(self.nbest, int) or self.nbest < 1:
            raise ModelError(f"the number of hypotheses must be a whole number above 0, not {self.nbest!r}")
        for name in *SEGMENTATIONS, ORACLE:
            if not 0 <= (weight := self.weights[name]) <= _GREATEST_WEIGHT:
                raise ModelError(f"the classifier's weight must be from 0 to a million, not {weight:g}")

    def changed(
        self, nbest: int | None = None, segmentation: str | None = None, weight: float | None = None
    ) -> Self:
        """None keeps a setting."""
        return replace(
            self,
            nbest=self.nbest if nbest is None else nbest,
            segmentation=segmentation or self.segmentation,
            weights=self.weights if weight is None else dict.fromkeys(self.weights, weight),
        )

    def __call__(self, alternatives: list[Result], features: Array) -> list[Result]:
        fixed = phones_of(alternatives[0]) if self.segmentation == "best" else None
        return self._ranked(alternatives, features, fixed, self.weights[self.segmentation])

    def oracle(self, alternatives: list[Result], features: Array, reference: Result) -> list[Result]:
        """An experiment, and no way to recognize: the segments come from aligning the true transcript."""
        return self._ranked(alternatives, features, phones_of(reference), self.weights[ORACLE])

    def _ranked(
        self, alternatives: list[Result], features: Array, fixed: Phones | None, weight: float
    ) -> list[Result]:
        gains = weight * self.classifier.scores(list(map(phones_of, alternatives)), features, fixed)
        rescored = [
            replace(old, score=(old.score or 0) + gain, acoustic_score=(old.acoustic_score or 0) + gain)
            for old, gain in zip(alternatives, gains.tolist(), strict=True)
        ]
        return sorted(rescored, key=lambda result: -(result.score or 0))


def with_rescorer(base: Model, rescorer: Rescorer | None) -> Model:
    """The same HMM with another second pass, or with none."""
    model = Model(base.scorer, base.labels, front_end=base.front_end, levels=base.levels)
    model.rescorer, model.calibration = rescorer, base.calibration
    return model


def with_classifier(base: Model, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> Model:
    machine, context = KernelMachine.from_arrays(arrays), settings["context"]
    classifier = PhoneClassifier(machine, settings["labels"], context, arrays["projection"])
    assert base.front_end
    if len(classifier.projection) != part_count(context) * base.front_end.feature_count + 1:
        raise ModelError("the classifier does not fit the features and the context")
    return with_rescorer(
        base, HybridRescorer(classifier, settings["weights"], settings["nbest"], settings["segmentation"])
    )
