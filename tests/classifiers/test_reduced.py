import numpy as np
import pytest

pytest.importorskip("sklearn")

from scipy.special import softmax
from sklearn.datasets import make_circles
from sklearn.utils.estimator_checks import parametrize_with_checks

from hsearch.classifiers import ReducedSupportVectorClassifier
from hsearch.scorers.kernel import KernelScorer


@pytest.mark.slow
@parametrize_with_checks([ReducedSupportVectorClassifier()])
def test_scikit_learn_accepts_the_reduced_svm(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("kernel", "separates"), [("rbf", True), ("poly", True), ("linear", False)])
def test_few_vectors_part_two_rings(kernel, separates):
    points, rings = make_circles(600, noise=0.05, factor=0.5, random_state=0)
    fitted = ReducedSupportVectorClassifier(kernel=kernel, max_vectors=20).fit(points[:400], rings[:400])
    assert len(fitted.machine_.vectors) == 20
    assert (fitted.score(points[400:], rings[400:]) > 0.97) == separates


@pytest.mark.parametrize("class_count", [2, 5])
def test_posteriors_are_near_the_true_ones(class_count):
    random = np.random.default_rng(0)
    centres, labels = random.normal(0, 1.5, (class_count, 3)), random.integers(class_count, size=6000)
    points = centres[labels] + random.normal(size=(6000, 3))
    fitted = ReducedSupportVectorClassifier(max_vectors=30).fit(points[:5000], labels[:5000])
    truth = softmax(points[5000:] @ centres.T - (centres**2).sum(axis=1) / 2, axis=1)
    posteriors = fitted.predict_proba(points[5000:])
    assert abs(posteriors - truth).mean() < 0.04
    scores = KernelScorer(fitted.machine_, "softmax")(points[5000:], exact=True)
    assert np.exp(scores) == pytest.approx(posteriors, abs=1e-3)


def test_a_low_cost_gives_a_blunter_border():
    points, rings = make_circles(600, noise=0.05, factor=0.5, random_state=0)
    norms = []
    for cost in 1e-6, 10:
        machine = ReducedSupportVectorClassifier(C=cost, max_vectors=20).fit(points, rings).machine_
        norms.append(np.ptp(machine.decision(points)[:, 1]))
    assert norms[0] < 0.1 < 1 < norms[1]
