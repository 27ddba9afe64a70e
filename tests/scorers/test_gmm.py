from dataclasses import replace

import numpy as np
import pytest

from hsearch.blob import pack, unpack
from hsearch.errors import HsearchError, InputError, ModelError
from hsearch.models.sphinx.acoustics import en_us_folder, load_acoustics, read_mixtures
from hsearch.scorers.gmm import GmmScorer
from hsearch.scorers.gmm_tables import Mixtures, make_tables

MODES = pytest.mark.parametrize("exact", [True, False], ids=["exact", "fast"])


def reference_scores(mixtures, features):
    """The scores, and how far each is from a tie for fourth place, which rounding may settle either way."""
    scores = np.zeros((len(features), len(mixtures.codebooks)))
    margins = np.full_like(scores, np.inf)
    senones = np.arange(len(mixtures.codebooks))[:, None]
    for frame, rest in enumerate(features.astype(float)):
        for stream, (means, variances) in enumerate(zip(mixtures.means, mixtures.variances, strict=True)):
            own, rest = np.split(rest, [means.shape[2]])
            densities = -0.5 * (np.log(2 * np.pi * variances) + (own - means) ** 2 / variances).sum(axis=2)
            ranked = np.argsort(-densities, axis=1)
            ordered = np.take_along_axis(densities, ranked, axis=1)
            best = np.maximum(ordered[:, :4], densities.max() - mixtures.clamp)[mixtures.codebooks]
            weights = mixtures.weights[senones, stream, ranked[mixtures.codebooks, :4]]
            scores[frame] += np.logaddexp.reduce(best + np.log(weights), axis=1)
            if means.shape[1] > 4:
                margins[frame] = np.minimum(
                    margins[frame], (ordered[:, 3] - ordered[:, 4])[mixtures.codebooks]
                )
    return scores, margins


def assert_matches_reference(scorer, exact, mixtures, features):
    expected, margins = reference_scores(mixtures, features)
    errors = abs(scorer(features, exact=exact) - expected)
    tolerance = 0.02 if exact else 0.2
    assert errors[margins > tolerance].max() < tolerance
    assert np.quantile(errors, 0.95) < tolerance
    assert np.median(errors) < 0.02


def random_mixtures(codebooks, density_count, widths, clamp=np.inf):
    random = np.random.default_rng(len(codebooks))
    shapes = [(max(codebooks) + 1, density_count, width) for width in widths]
    return Mixtures(
        means=[random.normal(0, 2, shape) for shape in shapes],
        variances=[random.uniform(0.5, 4, shape) for shape in shapes],
        weights=random.dirichlet(np.full(density_count, 0.5), (len(codebooks), len(widths))) + 1e-8,
        codebooks=np.array(codebooks),
        clamp=clamp,
    )


KINDS = {
    "continuous": random_mixtures(range(21), 10, [39]),
    "single Gaussians": random_mixtures(range(5), 1, [2]),
    "tied": random_mixtures([0, 0, 0, 1, 1, 1, 2] + [0] * 49 + [2] * 16 + [1] * 7, 32, [13, 13, 13], clamp=4),
    "tied in no order": random_mixtures([2, 0, 1, 0] * 9, 3, [1, 2, 3, 4, 5, 6], clamp=2),
    "semi-continuous": random_mixtures([0] * 70, 256, [12, 24, 3, 12], clamp=1),
}


def random_features(scorer, frame_count):
    return np.random.default_rng(0).normal(0, 2, (frame_count, scorer.feature_count)).astype(np.float32)


@pytest.mark.parametrize("kind", KINDS)
@MODES
def test_scores_match_numpy(simd, kind, exact):
    scorer = GmmScorer(make_tables(KINDS[kind]))
    features = random_features(scorer, 53)
    assert_matches_reference(scorer, exact, KINDS[kind], features)


@MODES
def test_en_us_matches_numpy_on_a_sweep_after_digital_silence(simd, exact):
    folder = en_us_folder() / "en-us"
    front_end, scorer = load_acoustics(folder)
    sweep = 0.1 * np.sin(np.arange(4000) ** 2 / 4000) + np.random.default_rng(0).normal(0, 0.003, 4000)
    features = front_end.features(np.r_[np.zeros(1000), sweep])
    assert_matches_reference(scorer, exact, read_mixtures(folder), features)


@MODES
@pytest.mark.parametrize("kind", KINDS)
def test_scores_do_not_depend_on_the_block(simd, kind, exact):
    scorer = GmmScorer(make_tables(KINDS[kind]))
    features = random_features(scorer, 50)
    features[20] *= 1000
    whole = scorer(features, exact=exact)
    for size in (1, 7, 16):
        blocks = [scorer(features[first : first + size], exact=exact) for first in range(0, 50, size)]
        np.testing.assert_array_equal(np.vstack(blocks), whole)


@pytest.mark.parametrize("weight", [1e-11, 1])
@MODES
def test_extreme_weights_in_six_streams_stay_in_range(simd, weight, exact):
    mixtures = random_mixtures([0, 1], 4, [1] * 6)
    mixtures.weights[:] = weight
    scorer = GmmScorer(make_tables(mixtures))
    features = random_features(scorer, 5)
    assert_matches_reference(scorer, exact, mixtures, features)


def test_frames_beyond_the_integer_range_get_exact_scores(simd):
    scorer = GmmScorer(make_tables(KINDS["tied"]))
    features = random_features(scorer, 20)
    features[[3, 17], ::13] = 50
    np.testing.assert_array_equal(scorer(features)[[3, 17]], scorer(features, exact=True)[[3, 17]])


@MODES
def test_a_density_too_narrow_for_integers_still_wins_at_its_mean(simd, exact):
    mixtures = random_mixtures([0, 0, 1], 24, [13])
    mixtures.variances[0][0, 5] = 1e-4
    scorer = GmmScorer(make_tables(mixtures))
    features = np.vstack([mixtures.means[0][0, 5] + 0.01, random_features(scorer, 9)]).astype(np.float32)
    assert scorer(features, exact=exact)[0, 0] > 20
    assert_matches_reference(scorer, exact, mixtures, features)


def test_bad_features_are_refused():
    scorer = GmmScorer(make_tables(KINDS["tied"]))
    assert scorer(np.zeros((0, 39))).shape == (0, 79)
    with pytest.raises(InputError, match="frames × 39"):
        scorer(np.zeros((4, 38)))
    with pytest.raises(InputError, match="NaN"):
        scorer(np.full((4, 39), np.nan))


def test_mixtures_of_mismatched_shapes_are_refused():
    tied = KINDS["tied"]
    with pytest.raises(ModelError, match="differ in shape"):
        replace(tied, variances=tied.variances[:2])
    with pytest.raises(ModelError, match="weights have the shape"):
        replace(tied, weights=tied.weights[1:])
    with pytest.raises(ModelError, match="one of the 3"):
        replace(tied, codebooks=tied.codebooks + 1)


@pytest.mark.parametrize("name", list(unpack(make_tables(KINDS["tied"]))))
def test_a_short_table_is_refused(name):
    arrays = unpack(make_tables(KINDS["tied"]))
    with pytest.raises(ModelError, match="damaged"):
        GmmScorer(pack(arrays | {name: arrays[name][:-1]}))


@pytest.mark.parametrize("column", range(5))
def test_a_panel_outside_the_model_is_refused(column):
    arrays = unpack(make_tables(KINDS["tied"]))
    arrays["panels"][0, column] = 78
    with pytest.raises(ModelError, match="bad panels"):
        GmmScorer(pack(arrays))


def test_an_unknown_instruction_set_is_refused(monkeypatch):
    monkeypatch.setenv("HSEARCH_SIMD", "mmx")
    with pytest.raises(HsearchError, match=r"'mmx'.*portable"):
        GmmScorer(make_tables(KINDS["tied"]))
