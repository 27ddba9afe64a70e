"""Finds the kernel machine in a fitted scikit-learn classifier, without importing scikit-learn."""

from dataclasses import replace
from typing import Any

import numpy as np

from hsearch.blob import Array
from hsearch.errors import ModelError
from hsearch.scorers.kernel_machine import KINDS, Kernel, KernelMachine
from hsearch.scorers.kernel_tables import Link

LinkedMachine = tuple[KernelMachine, Link]


class NoKernelMachineError(ModelError):
    """The classifier may be sound, but the C scorer cannot stand in for it."""


def linked_machine(fitted: Any) -> LinkedMachine:
    """Together they give the classifier's log probabilities, or its decision values if it has none."""
    require_fitted(fitted)
    if hasattr(fitted, "machine_"):
        return _for_each_class(fitted.machine_, "normalized")
    match _kind(fitted):
        case "Pipeline":
            return _from_pipeline(fitted)
        case "GridSearchCV" | "RandomizedSearchCV":
            return linked_machine(fitted.best_estimator_)
        case "CalibratedClassifierCV":
            return _from_calibrated(fitted)
        case "OneVsRestClassifier" if not fitted.multilabel_:
            link: Link = "normalized" if hasattr(fitted, "predict_proba") else "none"
            return _for_each_class(_merged(list(map(_binary_machine, fitted.estimators_))), link)
        case "SVC" | "NuSVC" if hasattr(fitted, "predict_proba"):
            return _pairwise_logits(fitted), "coupled"
        case "SVC" | "NuSVC" if len(fitted.classes_) > 2:
            return _pairwise_machine(fitted), "votes"
        case "LogisticRegression" if len(fitted.classes_) > 2:
            return _linear_machine(fitted), "softmax"
        case "LinearSVC":
            return _for_each_class(_linear_machine(fitted), "none")
    return _for_each_class(_binary_machine(fitted), "sigmoid" if hasattr(fitted, "predict_proba") else "none")


def require_fitted(estimator: Any) -> None:
    if not hasattr(estimator, "classes_") and not hasattr(estimator, "machine_"):
        raise ModelError(f"this {type(estimator).__name__} is not a fitted classifier: it has no classes_")


def _kind(estimator: object) -> str | None:
    """The name of a class of scikit-learn's own. A subclass from elsewhere may compute anything."""
    kind = type(estimator)
    return kind.__name__ if kind.__module__.startswith("sklearn.") else None


def _for_each_class(machine: KernelMachine, link: Link) -> LinkedMachine:
    """A classifier of two classes has one decision, which favours the second."""
    return (_rescaled(machine, np.array([-1, 1])) if machine.class_count == 1 else machine), link


def _rescaled(machine: KernelMachine, slopes: Array | float, intercepts: Array | float = 0) -> KernelMachine:
    return replace(machine, weights=machine.weights * slopes, biases=machine.biases * slopes + intercepts)


def _binary_machine(fitted: Any) -> KernelMachine:
    """Its one decision favours the second class, and is a logit if the classifier gives probabilities."""
    match _kind(fitted):
        case "SVC" | "NuSVC":
            has_probabilities = hasattr(fitted, "predict_proba")
            return _rescaled(_pairwise_logits(fitted) if has_probabilities else _pairwise_machine(fitted), -1)
        case "LinearSVC" | "LogisticRegression":
            return _linear_machine(fitted)
    raise NoKernelMachineError(f"the kernel scorer cannot stand in for a {type(fitted).__name__}")


def _dense(matrix: Any) -> Array:
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix)


def _linear_machine(fitted: Any) -> KernelMachine:
    vectors = _dense(fitted.coef_)
    biases = np.broadcast_to(fitted.intercept_, len(vectors))
    return KernelMachine(Kernel("linear"), vectors, np.eye(len(vectors)), biases)


def _pairwise_machine(svc: Any) -> KernelMachine:
    """A decision for each pair of classes, which favours the first."""
    if svc.kernel not in KINDS:
        raise NoKernelMachineError(f"the kernel scorer takes {', '.join(KINDS)} kernels, not {svc.kernel!r}")
    class_count = len(svc.classes_)
    firsts, seconds = np.triu_indices(class_count, 1)
    pairs = np.zeros((class_count, class_count), int)
    pairs[firsts, seconds] = pairs[seconds, firsts] = range(len(firsts))
    # A vector has a coefficient against each class but its own.
    pairs_of_class = pairs[~np.eye(class_count, dtype=bool)].reshape(class_count, -1)
    owners = np.repeat(range(class_count), svc.n_support_)
    weights = np.zeros((len(owners), len(firsts)), np.float32)
    np.put_along_axis(weights, pairs_of_class[owners], _dense(svc.dual_coef_).T, axis=1)

    # The number that gamma="scale" came to has no public name.
    kernel = (
        Kernel("linear") if svc.kernel == "linear" else Kernel(svc.kernel, svc._gamma, svc.degree, svc.coef0)
    )
    machine = KernelMachine(kernel, _dense(svc.support_vectors_), weights, svc.intercept_)
    return _rescaled(machine, -1) if class_count == 2 else machine  # scikit-learn turned that one round


def _pairwise_logits(svc: Any) -> KernelMachine:
    return _rescaled(_pairwise_machine(svc), -svc._probA, -svc._probB)  # their public names are deprecated


def _merged(machines: list[KernelMachine]) -> KernelMachine:
    """One machine with the single decision of each, and each distinct vector once."""
    if len({machine.kernel for machine in machines}) > 1:
        raise NoKernelMachineError("the kernel scorer needs one kernel for all classes")
    stacked = np.concatenate([machine.vectors for machine in machines])
    as_bytes = stacked.view(f"V{stacked.strides[0]}").ravel()
    _, firsts, places = np.unique(as_bytes, return_index=True, return_inverse=True)
    classes = np.repeat(range(len(machines)), [len(machine.vectors) for machine in machines])
    weights = np.zeros((len(firsts), len(machines)), np.float32)
    np.add.at(weights, (places, classes), np.concatenate([machine.weights[:, 0] for machine in machines]))
    biases = np.concatenate([machine.biases for machine in machines])
    return KernelMachine(machines[0].kernel, stacked[firsts], weights, biases)


def _from_calibrated(fitted: Any) -> LinkedMachine:
    machine, link, slopes, intercepts = calibrated_machine(fitted)
    if link != "none":
        raise NoKernelMachineError("the kernel scorer can calibrate only one decision for each class")
    return _rescaled(machine, slopes, intercepts), "normalized"


def calibrated_machine(fitted: Any) -> tuple[KernelMachine, Link, Array, Array]:
    """The machine in a `CalibratedClassifierCV`, and the slopes and intercepts from its scores to logits."""
    if _kind(fitted) != "CalibratedClassifierCV" or fitted.method != "sigmoid":
        raise NoKernelMachineError("the kernel scorer takes only sigmoid calibration")
    member, *others = fitted.calibrated_classifiers_
    machine, link = linked_machine(member.estimator)
    if others or link not in ("none", "votes"):
        raise NoKernelMachineError("the kernel scorer takes one calibrated classifier, without probabilities")
    slopes, intercepts = -np.array([(sigmoid.a_, sigmoid.b_) for sigmoid in member.calibrators]).T
    return machine, link, slopes, intercepts * [-1, 1] if len(slopes) == 1 else intercepts


def _from_pipeline(pipeline: Any) -> LinkedMachine:
    *transformers, classifier = (step for _, step in pipeline.steps if step not in (None, "passthrough"))
    if others := [step for step in transformers if _kind(step) != "StandardScaler"]:
        raise NoKernelMachineError(f"the kernel scorer cannot stand in for a {type(others[0]).__name__}")
    machine, link = linked_machine(classifier)
    for scaler in reversed(transformers):
        ones = np.ones(machine.dimension_count)
        mean, deviation = scaler.mean_ if scaler.with_mean else 0, scaler.scale_ if scaler.with_std else ones
        shift = 0 * ones if machine.shift is None else machine.shift
        scale = ones if machine.scale is None else machine.scale
        machine = replace(machine, shift=mean + shift * deviation, scale=scale / deviation)
    return machine, link
