import subprocess
import sys

import numpy as np
import pytest

pytest.importorskip("sklearn")

from scipy.special import expit
from sklearn.datasets import make_blobs, make_circles
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info, threadpool_limits

from hsearch.classifiers import make_classifier, svm
from hsearch.errors import HsearchError

both = pytest.mark.parametrize("kind", ["svm", "rvm"])
CENTRES, PRIORS = np.array([[0, 0], [2, 0], [0, 2], [9, 9]]), np.array([0.7, 0.15, 0.05, 0.1])


def gaussians(count, seed):
    """Rows, labels and the true posteriors."""
    random = np.random.default_rng(seed)
    labels = random.choice(len(PRIORS), count, p=PRIORS)
    rows = CENTRES[labels] + random.normal(size=(count, 2))
    joint = PRIORS * np.exp(-((rows[:, None] - CENTRES) ** 2).sum(axis=2) / 2)
    return rows, labels, joint / joint.sum(axis=1, keepdims=True)


@pytest.mark.slow
@parametrize_with_checks([make_classifier("svm"), make_classifier("rvm")])
def test_scikit_learn_accepts_it(estimator, check):
    check(estimator)


@both
@pytest.mark.parametrize(("kernel", "separates"), [("rbf", True), ("poly", True), ("linear", False)])
def test_only_curved_kernels_separate_rings(kind, kernel, separates):
    rows, labels = make_circles(400, noise=0.05, factor=0.5, random_state=0)
    accuracy = (
        make_classifier(kind, kernel=kernel).fit(rows[:200], labels[:200]).score(rows[200:], labels[200:])
    )
    assert accuracy > 0.97 if separates else accuracy < 0.75


@both
@pytest.mark.parametrize("class_count", [2, 4])
def test_the_machine_has_a_column_for_each_class_and_each_vector_once(kind, class_count):
    rows, labels = make_blobs(300, 3, centers=class_count, cluster_std=4, random_state=1)
    rows, names = rows * [1, 100, 0.01] + 50, np.array(["d", "c", "b", "a"])[labels]
    fitted = make_classifier(kind).fit(rows, names)
    machine = fitted.machine_
    sigmoids = expit(machine.decision(rows))
    assert fitted.predict_proba(rows) == pytest.approx(sigmoids / sigmoids.sum(axis=1)[:, None], abs=1e-3)
    assert len(np.unique(machine.vectors, axis=0)) == len(machine.vectors)
    assert machine.weights.any(axis=1).all()
    assert fitted.score(rows, names) > 0.75


@both
def test_posteriors_keep_the_true_priors_under_sampling(kind):
    rows, labels, _ = gaussians(8000, seed=0)
    unseen, _, truth = gaussians(4000, seed=1)
    fitted = make_classifier(kind, max_per_class=300, max_negatives=400).fit(rows, labels)
    sigmoids = expit(fitted.decision_function(unseen))
    assert sigmoids.mean(axis=0) == pytest.approx(PRIORS, abs=0.025)
    assert abs(sigmoids - truth).mean() < 0.04


@both
def test_fisher_scaling_sees_through_dimensions_of_noise(kind):
    rows, labels = make_blobs(600, centers=[[0, 0], [3, 0], [6, 0]], random_state=0)
    rows = np.c_[rows, np.random.default_rng(0).normal(size=(600, 80)), np.ones(600)]
    plain, weighted = (
        make_classifier(kind, standardize=how).fit(rows[:200], labels[:200]).score(rows[200:], labels[200:])
        for how in (True, "fisher")
    )
    assert weighted > plain + 0.1


@both
def test_the_seed_decides_the_sample(kind):
    rows, labels, _ = gaussians(600, seed=0)
    first, again, other = (
        make_classifier(kind, max_per_class=40, random_state=seed).fit(rows, labels).decision_function(rows)
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@both
@pytest.mark.parametrize("groups", [None, np.zeros(41), np.arange(41) // 20])
def test_a_class_of_one_row_and_a_constant_column(kind, groups):
    rows, labels = make_blobs(41, centers=[[0, 0], [9, 9]], shuffle=False, random_state=0)
    rows[:, 1], rows[-1, 0], labels[-1] = 7, 30, 2
    fitted = make_classifier(kind).fit(rows, labels, groups)
    assert fitted.score(rows[:-1], labels[:-1]) == 1
    assert np.isfinite(fitted.predict_proba(rows)).all()


@both
def test_the_smallest_caps_still_train(kind):
    rows, labels, _ = gaussians(200, seed=0)
    fitted = make_classifier(kind, max_per_class=1, max_negatives=1).fit(rows, labels)
    assert np.isfinite(fitted.predict_proba(rows)).all()


@pytest.mark.parametrize("most_precomputed", [0, 1000])
def test_svm_log_odds_are_scikit_learns_distances_on_a_line(monkeypatch, most_precomputed):
    monkeypatch.setattr(svm, "_MOST_PRECOMPUTED", most_precomputed)
    rows, labels, _ = gaussians(300, seed=0)
    log_odds = make_classifier("svm", C=2, standardize=False).fit(rows, labels).decision_function(rows)
    for label, column in enumerate(log_odds.T):
        distances = SVC(C=2).fit(rows, labels == label).decision_function(rows)
        assert np.corrcoef(column, distances)[0, 1] > 0.9999


def test_svm_vectors_come_from_the_balanced_sample():
    rows, labels, _ = gaussians(3000, seed=0)
    assert len(make_classifier("svm", max_per_class=25).fit(rows, labels).machine_.vectors) <= 4 * 25


def test_svm_is_not_sure_of_what_only_holds_within_a_group():
    random = np.random.default_rng(0)
    groups = np.arange(400) // 10
    rows, labels = random.normal(size=(40, 20))[groups] + random.normal(size=(400, 20)) / 100, groups % 2
    blind, told = (make_classifier("svm").fit(rows, labels, given) for given in (None, groups))
    assert blind.predict_proba(rows).max(axis=1).mean() > 0.95
    assert told.predict_proba(rows).max(axis=1).mean() < 0.8


@both
@pytest.mark.parametrize(
    ("parameters", "labels", "groups", "message"),
    [
        ({"kernel": "sigmoid"}, [0, 1], None, "'kernel' parameter"),
        ({"gamma": 0}, [0, 1], None, "'gamma' parameter"),
        ({"max_per_class": 0}, [0, 1], None, "'max_per_class' parameter"),
        ({}, [1, 1], None, "at least two classes"),
        ({}, [0, 1], [0], "inconsistent numbers"),
        ({"kernel": "poly", "degree": 32, "gamma": 1e3}, [0, 1], None, "kernel overflows"),
    ],
)
def test_bad_input_is_named(kind, parameters, labels, groups, message):
    with pytest.raises(ValueError, match=message):
        make_classifier(kind, **parameters).fit([[0], [1]], labels, groups)


def test_an_unknown_kind_is_refused():
    with pytest.raises(HsearchError, match="svm or rvm, not 'gmm'"):
        make_classifier("gmm")


def test_the_missing_extra_is_named():
    code = "import sys; sys.modules['scipy'] = sys.modules['sklearn'] = None; import hsearch.classifiers"
    assert (
        "hsearch[kernel]"
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )


def test_fitting_uses_one_blas_thread_and_leaves_the_callers_choice(monkeypatch):
    def thread_counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    def watched(*arguments):
        during.append(thread_counts())
        return train(*arguments)

    classifier, during = make_classifier("rvm"), []
    train = classifier._train
    monkeypatch.setattr(classifier, "_train", watched)
    with threadpool_limits(2, "blas"):
        classifier.fit(*gaussians(100, 0)[:2])
        assert (during, thread_counts()) == ([{1}], {2})
