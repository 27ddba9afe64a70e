"""Support and relevance vector machines, as scikit-learn classifiers."""

from typing import Any

from hsearch.errors import HsearchError

try:
    from hsearch.classifiers.base import KernelClassifier
    from hsearch.classifiers.reduced import ReducedSupportVectorClassifier
    from hsearch.classifiers.rvm import RelevanceVectorClassifier
    from hsearch.classifiers.svm import SupportVectorClassifier
except ModuleNotFoundError as error:
    raise HsearchError(f"training an SVM or RVM needs {error.name}: pip install 'hsearch[kernel]'") from error

__all__ = [
    "KernelClassifier",
    "ReducedSupportVectorClassifier",
    "RelevanceVectorClassifier",
    "SupportVectorClassifier",
    "make_classifier",
]

_KINDS = {"svm": SupportVectorClassifier, "rvm": RelevanceVectorClassifier}


def make_classifier(kind: str, **parameters: Any) -> KernelClassifier:
    if kind not in _KINDS:
        raise HsearchError(f"the classifier must be {' or '.join(_KINDS)}, not {kind!r}")
    classifier: KernelClassifier = _KINDS[kind](**parameters)
    return classifier
