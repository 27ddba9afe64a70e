"""One relevance vector machine for each class against the rest."""

from typing import Any, ClassVar

import numpy as np

from hsearch.blob import Array
from hsearch.classifiers.base import COUNT, POSITIVE, Expansion, KernelClassifier, joined
from hsearch.classifiers.evidence import Limits, maximize_evidence
from hsearch.classifiers.sampling import Sample, Sampler
from hsearch.scorers.kernel_machine import Kernel, KernelMachine, Kind


class RelevanceVectorClassifier(KernelClassifier):
    """Sparse Bayesian logistic regression on kernels, grown from nothing while the marginal likelihood rises.

    A class is trained on `max_per_class` of its rows and about `max_negatives` others, with the sampling's
    effect on the odds taken out. Its vectors are chosen from `max_candidates` of them, so that memory is rows
    times candidates. A vector must add `tol` nats to the log marginal likelihood.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **KernelClassifier._parameter_constraints,
        "max_candidates": [COUNT],
        "max_vectors": [COUNT],
        "max_variance": [POSITIVE, None],
        "tol": [POSITIVE],
    }

    def __init__(
        self,
        *,
        kernel: Kind = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 1.0,
        standardize: bool | str = True,
        max_per_class: int | None = 2000,
        max_negatives: int | None = 4000,
        max_candidates: int = 1000,
        max_vectors: int = 300,
        max_variance: float | None = None,
        tol: float = 0.05,
        random_state: Any = 0,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.standardize = standardize
        self.max_per_class = max_per_class
        self.max_negatives = max_negatives
        self.max_candidates = max_candidates
        self.max_vectors = max_vectors
        self.max_variance = max_variance
        self.tol = tol
        self.random_state = random_state

    def _train(
        self, kernel: Kernel, inputs: Array, labels: Array, trained: range, groups: Array | None
    ) -> KernelMachine:
        sampler = Sampler(inputs, labels, self.max_per_class, self.max_negatives)
        limits = Limits(self.max_vectors, self.max_variance or np.inf, self.tol)
        expansions, self.log_evidences_ = [], []
        for label in trained:
            sample = sampler.draw(label)
            candidates = self._candidates(sample)
            basis = kernel.matrix(inputs[sample.rows], inputs[candidates])
            fit = maximize_evidence(basis, sample.positive, sample.offsets, limits)
            expansions.append(Expansion(candidates[fit.chosen], fit.weights, fit.bias))
            self.log_evidences_.append(fit.log_evidences)
        return joined(kernel, inputs, expansions)

    def _candidates(self, sample: Sample) -> Array:
        """The class's own rows, up to half of all, and then the negatives that are most like it."""
        count = min(self.max_candidates, (len(sample.rows) + 1) // 2)
        own = sample.rows[sample.positive][: (count + 1) // 2]
        rivals = sample.rows[~sample.positive][np.argsort(-sample.hardness[~sample.positive], kind="stable")]
        return np.concatenate([own, rivals[: count - len(own)]])
