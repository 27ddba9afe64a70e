"""A multi-class SVM on a reduced set of vectors that all classes share, for very many rows and classes.

An exact SVM keeps most rows of overlapping classes as vectors, so its cost in use grows with the data. Here
the vectors are a fixed sample, and only their weights learn from all rows, by gradient steps in the primal.
"""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.utils import check_random_state

from hsearch.blob import Array
from hsearch.classifiers.base import COUNT, POSITIVE, KernelClassifier, decisions
from hsearch.scorers.kernel_machine import Kernel, KernelMachine, Kind

_BATCH = 2048
_FEWEST_STEPS = 50
_STEP_A_CLASS, _LONGEST_STEP = 0.125, 4.0  # the more classes share the rows, the less each one's loss curves
_ROWS_FOR_COVARIANCE = 10_000
_DAMPING = 1e-4  # of the weights' norm, in the preconditioner
_STEPS_A_DECAY = 8  # the norm's gradient is dear, and changes slowly
_JITTER = 1e-7  # of the trace; with less, the inverse would magnify the rounding of floats
_MOST_HELD_OUT = 4000
_SLOPES = 0.1, 10.0


class ReducedSupportVectorClassifier(KernelClassifier):
    """Minimizes half the squared norm of the functions, plus `C` times each row's loss.

    A row's class should lead each other class by 1, and its loss is the Euclidean norm of the shortfalls,
    rounded off below 1 as Huber's loss is. `machine_` gives log posteriors up to a constant for each row,
    by one slope that is fitted on held-out rows.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **KernelClassifier._parameter_constraints,
        "C": [POSITIVE],
        "max_vectors": [COUNT],
        "epochs": [COUNT],
    }

    def __init__(
        self,
        *,
        C: float = 3.0,
        kernel: Kind = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 1.0,
        standardize: bool = True,
        max_vectors: int = 2000,
        epochs: int = 1,
        random_state: Any = 0,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.standardize = standardize
        self.max_vectors = max_vectors
        self.epochs = epochs
        self.random_state = random_state

    def predict_proba(self, X: ArrayLike) -> Array:
        return np.asarray(softmax(self._log_odds(X), axis=1))

    def _train(
        self, kernel: Kernel, inputs: Array, labels: Array, trained: range, groups: Array | None
    ) -> KernelMachine:
        kept = len(labels) - min(_MOST_HELD_OUT, len(labels) // 10)
        machine = self._descend(kernel, inputs[:kept], labels[:kept], trained.stop)
        slope = _slope(decisions(machine, inputs[kept:]), labels[kept:]) if kept < len(labels) else 1
        return KernelMachine(
            kernel, machine.vectors, slope * machine.weights[:, trained], slope * machine.biases[trained]
        )

    def _descend(self, kernel: Kernel, inputs: Array, labels: Array, class_count: int) -> KernelMachine:
        """Neighbouring vectors' kernels are nearly collinear, so each step is divided by their covariance."""
        vectors, decay = inputs[: self.max_vectors], 1 / (self.C * len(inputs))
        first_step = min(_STEP_A_CLASS * class_count, _LONGEST_STEP)
        gram = kernel.matrix(vectors, vectors)
        sample = kernel.matrix(inputs[:_ROWS_FOR_COVARIANCE], vectors)
        mean = sample.mean(axis=0)
        sample -= mean
        damping = _DAMPING + _STEPS_A_DECAY * first_step * decay  # so that the pull to 0 never overshoots
        curvature = (sample.T @ sample).astype(float) / len(sample) + damping * gram
        curvature += _JITTER * (curvature.trace() or 1) * np.eye(len(vectors))
        preconditioner = np.linalg.inv(curvature).astype(np.float32)

        weights, biases = np.zeros((len(vectors), class_count), np.float32), np.zeros(class_count, np.float32)
        random, batch_count = check_random_state(self.random_state), len(inputs) // _BATCH + 1
        batches = [
            rows
            for _ in range(max(self.epochs, _FEWEST_STEPS // batch_count))
            for rows in np.array_split(random.permutation(len(inputs)), batch_count)
        ]
        for number, rows in enumerate(batches):
            step = first_step * (1 - number / len(batches))
            kernels = kernel.matrix(inputs[rows], vectors)
            kernels -= mean
            slopes = _loss_gradients(kernels @ weights + biases, labels[rows]) / len(rows)
            if number % _STEPS_A_DECAY == 0:
                pull = decay * (gram @ weights)
            weights -= step * (preconditioner @ (kernels.T @ slopes + pull))
            biases -= step * slopes.sum(axis=0)
        return KernelMachine(kernel, vectors, weights, biases - mean @ weights)


def _loss_gradients(values: Array, labels: Array) -> Array:
    own = np.arange(len(labels)), labels
    shortfalls = np.maximum(values - values[own][:, None] + 1, 0)
    shortfalls[own] = 0
    shortfalls /= np.linalg.norm(shortfalls, axis=1, keepdims=True).clip(1)
    shortfalls[own] = -shortfalls.sum(axis=1)
    return np.asarray(shortfalls)


def _slope(values: Array, labels: Array) -> float:
    def loss(slope: float) -> float:
        return -float(log_softmax(slope * values, axis=1)[np.arange(len(labels)), labels].mean())

    return float(minimize_scalar(loss, bounds=_SLOPES, options={"xatol": 0.01}).x)
