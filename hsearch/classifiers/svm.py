"""One SVM for each class against the rest, trained by scikit-learn and turned into log odds."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from hsearch.blob import Array
from hsearch.classifiers.base import POSITIVE, Expansion, KernelClassifier, decisions, joined
from hsearch.classifiers.calibration import fit_sigmoids
from hsearch.classifiers.sampling import Sampler
from hsearch.scorers.kernel_machine import Kernel, KernelMachine, Kind

_FOLDS = 5
_ENOUGH_HELD_OUT = 50  # rows a class, on average
_MOST_HELD_OUT = 50_000
_MOST_PRECOMPUTED = 8000  # rows, whose kernels take 12 bytes a pair
_LEAST_SLOPE = 1e-3  # held-out rows may be too few to show that distance means anything


class SupportVectorClassifier(KernelClassifier):
    """Trains on a balanced sample, and fits the sigmoids on held-out rows in their true proportions.

    All vectors are among the `max_per_class` rows that each class keeps. A class meets about `max_negatives`
    of the other classes' rows, mostly those that resemble it.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **KernelClassifier._parameter_constraints,
        "C": [POSITIVE],
    }

    def __init__(
        self,
        *,
        C: float = 3.0,
        kernel: Kind = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 1.0,
        standardize: bool | str = True,
        max_per_class: int | None = 1000,
        max_negatives: int | None = 2000,
        random_state: Any = 0,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.standardize = standardize
        self.max_per_class = max_per_class
        self.max_negatives = max_negatives
        self.random_state = random_state

    def _train(
        self, kernel: Kernel, inputs: Array, labels: Array, trained: range, groups: Array | None
    ) -> KernelMachine:
        distances, positive, known = [], [], []
        for held_out in _held_out(labels, groups):
            machine = self._distances(kernel, inputs[~held_out], labels[~held_out], trained)
            rows = np.flatnonzero(held_out)[:_MOST_HELD_OUT]
            distances.append(decisions(machine, inputs[rows]))
            positive.append(labels[rows, None] == trained)
            known.append(np.tile(machine.weights.any(axis=0), (len(rows), 1)))
        slopes, intercepts = fit_sigmoids(np.vstack(distances), np.vstack(positive), np.vstack(known)).T
        slopes = slopes.clip(_LEAST_SLOPE)
        machine = self._distances(kernel, inputs, labels, trained)
        return KernelMachine(
            kernel, machine.vectors, machine.weights * slopes, machine.biases * slopes + intercepts
        )

    def _distances(self, kernel: Kernel, inputs: Array, labels: Array, trained: range) -> KernelMachine:
        sampler = Sampler(inputs, labels, self.max_per_class, self.max_negatives)
        return joined(kernel, inputs, [self._separate(kernel, sampler, label) for label in trained])

    def _separate(self, kernel: Kernel, sampler: Sampler, label: int) -> Expansion:
        if (
            not 0 < np.count_nonzero(sampler.labels == label) < len(sampler.labels)
        ):  # a fold may hold a whole class
            return Expansion(np.zeros(0, int), np.zeros(0), 0)
        sample = sampler.draw(label, balanced=True)
        points = sampler.inputs[sample.rows]
        with config_context(assume_finite=True, skip_parameter_validation=True):
            if len(points) <= _MOST_PRECOMPUTED:
                svc = SVC(C=self.C, kernel="precomputed").fit(kernel.matrix(points, points), sample.positive)
            else:
                svc = SVC(
                    C=self.C, kernel=kernel.kind, gamma=kernel.gamma, degree=kernel.degree, coef0=kernel.coef0
                )
                svc.fit(points, sample.positive)
        return Expansion(sample.rows[svc.support_], svc.dual_coef_[0], svc.intercept_[0])


def _held_out(labels: Array, groups: Array | None) -> Iterator[Array]:
    """Masks of folds, until they have held enough rows to fit the sigmoids. A group is never split."""
    if groups is None or (groups == groups[0]).all():
        folds = np.argsort(np.argsort(labels, kind="stable")) % _FOLDS
    else:
        folds = np.unique(groups, return_inverse=True)[1] % _FOLDS
    for fold in range(folds.max() + 1):
        yield folds == fold
        if np.count_nonzero(folds <= fold) >= _ENOUGH_HELD_OUT * (labels.max() + 1):
            return
