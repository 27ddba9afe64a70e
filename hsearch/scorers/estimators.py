"""Makes a scorer of whatever a model is given: a scorer, a function, or a fitted scikit-learn classifier."""

from contextlib import suppress
from functools import partial
from typing import Any, Protocol

import numpy as np

from hsearch.blob import Array
from hsearch.errors import ModelError
from hsearch.scorers.callbacks import PythonScorer
from hsearch.scorers.scorer import Scorer


class Classifier(Protocol):
    @property
    def classes_(self) -> Any: ...


def as_scorer(candidate: Any, label_count: int) -> Scorer:
    """A classifier runs in C if it is a kernel machine or a linear one, and otherwise in Python."""
    if isinstance(candidate, Scorer):
        return candidate
    if not _is_estimator(candidate):
        return PythonScorer(candidate, label_count)

    from hsearch.scorers.estimator_machines import NoKernelMachineError, calibrated_machine
    from hsearch.scorers.kernel import KernelScorer

    with suppress(NoKernelMachineError):
        return KernelScorer.from_estimator(candidate)
    with suppress(NoKernelMachineError):  # calibrated votes: the kernels in C, the sigmoids in NumPy
        machine, link, slopes, intercepts = calibrated_machine(candidate)
        function = partial(_calibrated_scores, KernelScorer(machine, link), slopes, intercepts)
        return PythonScorer(function, len(slopes), machine.dimension_count)
    return _python_scorer(candidate)


def class_labels(candidate: Any) -> list[str]:
    """A classifier's classes as text; nothing for any other scorer."""
    if not _is_estimator(candidate):
        return []

    from hsearch.scorers.estimator_machines import require_fitted

    require_fitted(candidate)
    return [str(label) for label in getattr(candidate, "classes_", ())]


def _is_estimator(candidate: object) -> bool:
    return not callable(candidate) and any(
        hasattr(candidate, name) for name in ("fit", "classes_", "machine_")
    )


def _calibrated_scores(scorer: Scorer, slopes: Array, intercepts: Array, frames: Array) -> Array:
    log_sigmoids = -np.logaddexp(0, -(scorer(frames) * slopes + intercepts))
    return np.asarray(log_sigmoids - np.logaddexp.reduce(log_sigmoids, axis=1, keepdims=True))


def _python_scorer(fitted: Any) -> PythonScorer:
    for method in "predict_log_proba", "predict_proba", "decision_function":
        if hasattr(fitted, method):
            function = partial(_log_scores, fitted, method)
            return PythonScorer(function, len(fitted.classes_), getattr(fitted, "n_features_in_", 0))
    raise ModelError(f"this {type(fitted).__name__} has neither predict_proba nor decision_function")


def _log_scores(fitted: Any, method: str, frames: Array) -> Array:
    with np.errstate(divide="ignore"):  # a probability of 0 rules its class out
        values: Array = np.asarray(getattr(fitted, method)(frames))
        if method == "predict_proba":
            values = np.log(values)
    return np.column_stack([-values, values]) if values.ndim == 1 else values
