import numpy as np
import pytest

from hsearch.scorers.gaussians import Gaussians
from hsearch.train.estimation import linear
from hsearch.train.estimation.frame_classes import class_products
from hsearch.train.estimation.inner_loops import OCCUPANCY, Accumulator

CLASSES, WIDTH, FRAMES = 30, 4, 30_000


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def gaussians(random):
    shape = (CLASSES, WIDTH)
    return Gaussians(
        random.normal(0, 3, shape), random.uniform(0.1, 3, shape), np.ones(CLASSES), np.ones(CLASSES, int)
    )


@pytest.fixture
def affine(random):
    return np.eye(WIDTH, WIDTH + 1) + random.normal(0, 0.2, (WIDTH, WIDTH + 1))


def sample(gaussians, random):
    occupancies = np.zeros(FRAMES, OCCUPANCY)
    classes = random.integers(CLASSES, size=FRAMES)
    occupancies["frame"], occupancies["output"], occupancies["share"] = range(FRAMES), classes, 1
    return random.normal(gaussians.means[classes], np.sqrt(gaussians.variances[classes])), occupancies


def sums_of(gaussians, features, occupancies):
    accumulator = Accumulator(gaussians)
    pulls = accumulator.add(features, occupancies, with_pulls=True)
    return linear.TransformSums.of(features, pulls), accumulator.sums


def test_constrained_mllr_undoes_a_known_transform(gaussians, affine, random):
    clean, occupancies = sample(gaussians, random)
    distorted = (clean - affine[:, -1]) @ np.linalg.inv(affine[:, :-1]).T
    sums, _ = sums_of(gaussians, distorted, occupancies)
    assert linear.constrained_mllr(sums, 0) == pytest.approx(affine, abs=0.02)
    assert linear.constrained_mllr(sums, 1e9) == pytest.approx(np.eye(WIDTH, WIDTH + 1), abs=0.01)


def test_mllr_finds_a_known_transform(gaussians, affine, random):
    means = linear.apply_affine(affine, gaussians.means)
    _, sums = sums_of(gaussians, *sample(Gaussians(**gaussians.arrays() | {"means": means}), random))
    assert linear.mllr(gaussians, sums, 0) == pytest.approx(affine, abs=0.02)


def test_mllt_makes_covariances_diagonal_again(gaussians, affine, random):
    features, occupancies = sample(gaussians, random)
    mixing, classes = affine[:, :-1], occupancies["output"]
    for _ in range(15):
        mixed = features @ mixing.T
        members = [mixed[classes == number] for number in range(CLASSES)]
        means, variances = (
            np.array([moment(own, axis=0) for own in members]) for moment in (np.mean, np.var)
        )
        fitted = Gaussians(means, variances, gaussians.weights, gaussians.sizes)
        frames, sums = sums_of(fitted, mixed, occupancies)
        mixing = linear.mllt(frames, fitted, sums) @ mixing
    assert mixing / np.diag(mixing)[:, None] == pytest.approx(np.eye(WIDTH), abs=0.03)


def test_lda_finds_the_direction_that_tells_classes_apart(affine, random):
    classes = random.integers(3, size=FRAMES)
    features = (random.normal(0, [1, 5, 5, 5], (FRAMES, WIDTH)) + np.outer(classes, [2, 0, 0, 0])) @ affine[
        :, :-1
    ].T
    sums = np.eye(3)[classes].T @ features
    found = linear.lda(np.bincount(classes), sums, features.T @ features, 1) @ affine[:, :-1]
    assert abs(found[0]) == pytest.approx([1, 0, 0, 0], abs=0.02)


def test_hlda_finds_a_direction_in_which_only_the_variances_differ():
    random = np.random.default_rng(0)
    classes, mixing = np.repeat([0, 1], 4000), random.normal(size=(4, 4))
    hidden = random.normal(size=(len(classes), 4))
    hidden[:, 0] += 3 * classes
    hidden[:, 1] *= 1 + 3 * classes
    products = class_products([(classes, hidden @ mixing.T)], 3, 4)
    start = (np.eye(2, 4) + random.normal(0, 0.4, (2, 4))) @ np.linalg.inv(mixing)
    found = linear.hlda(products, start, smoothing=10) @ mixing
    assert abs(found / np.linalg.norm(found, axis=1)[:, None]) == pytest.approx(np.eye(2, 4), abs=0.15)
