import tracemalloc

import numpy as np
import pytest

pytest.importorskip("sklearn")

from scipy.special import expit, log_expit
from sklearn.datasets import make_moons

from hsearch.classifiers import RelevanceVectorClassifier
from hsearch.classifiers.evidence import Limits, maximize_evidence
from hsearch.native import ffi, lib
from hsearch.scorers.kernel_machine import Kernel


def laplace(design, targets, variances):
    """The weights at the mode, their covariance, and the log evidence."""
    weights = np.zeros(len(variances))
    for _ in range(25):
        chances = expit(design @ weights)
        covariance = np.linalg.inv((design.T * chances * (1 - chances)) @ design + np.diag(1 / variances))
        weights += covariance @ (design.T @ (targets - chances) - weights / variances)
    fit = log_expit((2 * targets - 1) * (design @ weights)).sum() - (weights**2 / variances).sum() / 2
    return weights, covariance, fit + (np.linalg.slogdet(covariance)[1] - np.log(variances).sum()) / 2


def dense_rvm(design, targets):
    """MacKay's updates, from all functions downward. Returns the log odds and the log evidence."""
    variances = np.r_[100, np.ones(design.shape[1] - 1)]
    for _ in range(150):
        weights, covariance, evidence = laplace(design, targets, variances)
        log_odds = design @ weights
        variances[1:] = (weights**2 / (1 - covariance.diagonal() / variances))[1:]
        design, variances = design[:, variances > 1e-6], variances[variances > 1e-6]
    return log_odds, evidence


def moons(seed, max_variance=np.inf):
    rows, targets = make_moons(120, noise=0.35, random_state=seed)
    basis = Kernel("rbf", 1.5).matrix(rows, rows)
    fit = maximize_evidence(basis, targets == 1, np.zeros(120), Limits(120, max_variance, 1e-3))
    return np.c_[np.ones(120), basis], targets, fit


def test_it_agrees_with_a_dense_rvm():
    """The two climb to different local maxima, and either may be the higher."""
    shortfalls, differences = [], []
    for seed in range(4):
        design, targets, fit = moons(seed)
        log_odds, evidence = dense_rvm(design, targets)
        shortfalls.append((evidence - fit.log_evidences[-1]) / (evidence - fit.log_evidences[0]))
        differences.append(expit(design[:, fit.chosen + 1] @ fit.weights + fit.bias) - expit(log_odds))
        assert len(fit.chosen) < 10
    assert np.mean(shortfalls) < 0.04
    assert np.abs(differences).mean() < 0.05


def test_the_evidence_rises_to_that_of_the_result():
    design, targets, fit = moons(0)
    weights, _, evidence = laplace(design[:, np.r_[0, fit.chosen + 1]], targets, np.r_[100, fit.variances])
    assert (np.diff(fit.log_evidences) > 0).all()
    assert fit.log_evidences[-1] == pytest.approx(evidence, abs=0.05)
    assert np.r_[fit.bias, fit.weights] == pytest.approx(weights, rel=0.03, abs=0.03)


def test_a_cap_on_variances_spreads_the_weight():
    free, capped = moons(0)[2], moons(0, max_variance=1)[2]
    assert capped.variances.max() == 1 < free.variances.max()
    assert len(capped.chosen) > len(free.chosen)


def test_each_change_in_c_keeps_the_statistics_true_and_raises_the_evidence():
    random = np.random.default_rng(0)
    functions = random.normal(size=(40, 12))
    targets = functions[:, 3] * 2 - functions[:, 7] + random.normal(size=40)

    def statistics(variances):
        inverse = np.linalg.inv(np.eye(40) + (functions * variances) @ functions.T)
        evidence = np.linalg.slogdet(inverse)[1] - targets @ inverse @ targets
        return functions.T @ inverse @ functions, functions.T @ inverse @ targets, evidence

    variances = np.r_[1.0, 5, 5, np.zeros(9)]
    sparsities, qualities, evidence = statistics(variances)
    buffers = [ffi.from_buffer("double[]", array) for array in (sparsities, qualities, variances)]
    while lib.hs_relevance_improve(*buffers, 12, 1, 12, np.inf, 1e-6):
        true_sparsities, true_qualities, risen = statistics(variances)
        assert np.allclose(sparsities, true_sparsities) and np.allclose(qualities, true_qualities)
        assert risen > evidence
        evidence = risen
    assert variances[0] == 1
    assert set(np.flatnonzero(variances[1:] > 0.3) + 1) == {3, 7}


def test_max_vectors_holds():
    rows, labels = make_moons(300, noise=0.2, random_state=0)
    free, capped = (
        RelevanceVectorClassifier(gamma=5, max_vectors=most).fit(rows, labels) for most in (99, 3)
    )
    assert capped.vector_counts_.max() == 3 < free.vector_counts_.max()


def test_memory_is_far_below_rows_squared():
    count = 12_000
    rows, labels = make_moons(count, noise=0.3, random_state=0)
    tracemalloc.start()
    try:
        fitted = RelevanceVectorClassifier(max_per_class=None, max_negatives=None).fit(rows, labels)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < count**2  # a byte for each pair
    assert fitted.score(rows, labels) > 0.9
