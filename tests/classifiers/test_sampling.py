import numpy as np
import pytest

pytest.importorskip("sklearn")

from hsearch.classifiers.sampling import Sampler

RANDOM = np.random.default_rng(0)
LABELS = RANDOM.permutation(np.repeat(range(4), [5000, 3000, 40, 3000]))
INPUTS = (np.array([0, 2, 1, 30])[LABELS, None] + RANDOM.normal(size=(len(LABELS), 1))).astype(np.float32)


def counts(sample):
    return np.bincount(LABELS[sample.rows], minlength=4)


def test_negatives_are_mostly_those_like_the_class():
    own, near, _, far = counts(Sampler(INPUTS, LABELS, 200, 1000).draw(0))
    assert own == 200
    assert near + far == pytest.approx(1000, rel=0.1)
    assert near > 4 * far > 0


def test_offsets_undo_the_sampling():
    sample = Sampler(INPUTS, LABELS, 200, 1000).draw(0)
    odds_against = np.exp(sample.offsets[~sample.positive]).sum() / sample.positive.sum()
    assert odds_against == pytest.approx(6040 / 5000, rel=0.1)


def test_balanced_samples_share_their_rows():
    sampler = Sampler(INPUTS, LABELS, 200, 300)
    rows = np.unique(np.concatenate([sampler.draw(label, balanced=True).rows for label in range(4)]))
    assert np.bincount(LABELS[rows]).tolist() == [200, 200, 40, 200]


def test_without_caps_all_rows_are_drawn():
    sample = Sampler(INPUTS, LABELS, None, None).draw(2)
    assert len(sample.rows) == len(LABELS)
    assert not sample.offsets.any()
