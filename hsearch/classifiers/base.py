"""What the two classifiers share: checks, scaling, and one machine made of each class's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data
from threadpoolctl import threadpool_limits

from hsearch.blob import Array
from hsearch.classifiers.scaling import shift_and_scale
from hsearch.scorers.kernel import KernelScorer
from hsearch.scorers.kernel_machine import KINDS, Kernel, KernelMachine, Kind

POSITIVE = Interval(Real, 0, None, closed="neither")
COUNT = Interval(Integral, 1, None, closed="left")

_GREATEST_KERNEL = 1e15


@dataclass(frozen=True)
class Expansion:
    """One class against the rest: a weighted sum of kernels centred on training rows."""

    rows: Array
    weights: Array
    bias: float


def joined(kernel: Kernel, inputs: Array, expansions: Sequence[Expansion]) -> KernelMachine:
    """One machine that holds each vector once."""
    rows = np.unique(np.concatenate([expansion.rows for expansion in expansions]))
    weights = np.zeros((len(rows), len(expansions)), np.float32)
    for column, expansion in enumerate(expansions):
        weights[np.searchsorted(rows, expansion.rows), column] = expansion.weights
    return KernelMachine(kernel, inputs[rows], weights, np.array([each.bias for each in expansions]))


def decisions(machine: KernelMachine, inputs: Array) -> Array:
    return KernelScorer(machine, "none")(inputs, exact=True)


def _check_range(kernel: Kernel, inputs: Array) -> None:
    """Training squares kernel values in single precision. The longest row with itself gives the largest."""
    with np.errstate(over="ignore", invalid="ignore"):
        longest = inputs[[np.einsum("ij,ij->i", inputs, inputs).argmax()]]
        if not abs(kernel.matrix(longest, longest)) < _GREATEST_KERNEL:
            raise ValueError(
                "the kernel overflows on this data: standardize it, or lower gamma or the degree"
            )


class KernelClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """After `fit`, `machine_` gives the log odds of each of `classes_` against the rest."""

    kernel: Kind
    gamma: float | str
    degree: int
    coef0: float
    standardize: bool | str
    max_per_class: int | None
    max_negatives: int | None
    random_state: Any

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "kernel": [StrOptions(set(KINDS))],
        "gamma": [StrOptions({"scale"}), POSITIVE],
        "degree": [COUNT],
        "coef0": [Interval(Real, None, None, closed="neither")],
        "standardize": ["boolean", StrOptions({"fisher"})],
        "max_per_class": [COUNT, None],
        "max_negatives": [COUNT, None],
        "random_state": ["random_state"],
    }

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """`groups` names each row's speaker, or whatever else makes rows alike."""
        self._validate_params()
        inputs, targets = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(targets)
        check_consistent_length(inputs, groups)
        self.classes_, labels = np.unique(targets, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("training needs at least two classes, but the data has one class")

        order = check_random_state(self.random_state).permutation(len(inputs))
        inputs, labels = inputs[order], labels[order]
        shift = scale = None
        if self.standardize:
            shift, scale = shift_and_scale(inputs, labels, self.standardize == "fisher")
            inputs = (inputs - shift) * scale
        spread = float(inputs.var(dtype=np.float64)) * inputs.shape[1] or 1
        gamma = 1 / spread if isinstance(self.gamma, str) else self.gamma
        kernel = Kernel(self.kernel, gamma, self.degree, self.coef0)
        _check_range(kernel, inputs)

        # With two classes, the first is the second with its sign turned.
        binary = len(self.classes_) == 2
        trained = range(binary, len(self.classes_))
        # NumPy and SciPy each bring a BLAS, and the threads of one spin while those of the other work.
        with threadpool_limits(1, "blas"):
            machine = self._train(
                kernel, inputs, labels, trained, None if groups is None else column_or_1d(groups)[order]
            )
        signs = np.array([-1, 1] if binary else 1)
        self.machine_ = KernelMachine(
            kernel, machine.vectors, machine.weights * signs, machine.biases * signs, shift, scale
        )
        self.vector_counts_ = np.count_nonzero(self.machine_.weights, axis=0)
        return self

    def _train(
        self, kernel: Kernel, inputs: Array, labels: Array, trained: range, groups: Array | None
    ) -> KernelMachine:
        """The log odds of the `trained` labels. The rows are standardized and shuffled."""
        raise NotImplementedError

    def _log_odds(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        inputs = validate_data(self, X, dtype=np.float32, reset=False)
        return decisions(self.machine_, inputs).astype(np.float64)

    def decision_function(self, X: ArrayLike) -> Array:
        """Each class's log odds against the rest. With two classes, those of the second."""
        log_odds = self._log_odds(X)
        return log_odds[:, 1] if len(self.classes_) == 2 else log_odds

    def predict_proba(self, X: ArrayLike) -> Array:
        return np.asarray(softmax(log_expit(self._log_odds(X)), axis=1))

    def predict(self, X: ArrayLike) -> Array:
        best = self._log_odds(X).argmax(axis=1)
        return np.asarray(self.classes_[best])
