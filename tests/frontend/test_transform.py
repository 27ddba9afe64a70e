import numpy as np
import pytest
from scipy.special import softmax

from hsearch.blob import pack
from hsearch.errors import ModelError
from hsearch.frontend.mfcc import FeatureStream, FrontEnd
from hsearch.frontend.parts import Mixing, Posteriors, Projection, SpeakerTransform, Splice, Sum
from hsearch.frontend.settings import MfccSettings
from hsearch.frontend.transform import INPUT, Transform
from hsearch.native import create, ffi
from hsearch.simd import available_simd

RANDOM = np.random.default_rng(0)
WEIGHTS = {
    "near": RANDOM.normal(0, 0.2, (5, 39)),
    "mixed": RANDOM.normal(0, 0.2, (19, 5, 65)),
    "offsets": RANDOM.normal(size=(5, 57)),
    "speaker": RANDOM.normal(size=(5, 6)),
}
REGIONS = Posteriors(RANDOM.normal(size=(19, 5)), RANDOM.uniform(3, 6, (19, 5)), RANDOM.dirichlet([5] * 19))
INPUTS = RANDOM.normal(size=(80, 13))

# Every kind of part, sources of unequal reach, a splice of a computed part, and parts that are used twice.
TRANSFORM = (
    Transform(13)
    .add("short", Splice(1))
    .add("near", Projection(WEIGHTS["near"]))
    .add("regions", REGIONS)
    .add("long", Splice(2), INPUT)
    .add("mixed", Mixing(WEIGHTS["mixed"]), "regions", "long")
    .add("context", Splice(1), "regions")
    .add("offsets", Projection(WEIGHTS["offsets"]))
    .add("terms", Sum(), "offsets", "mixed")
    .add("total", Sum(), "near", "terms")
    .add("speaker", SpeakerTransform(WEIGHTS["speaker"]))
)


def spliced(rows, reach):
    return np.hstack([rows[first : len(rows) - 2 * reach + first] for first in range(2 * reach + 1)])


def by_formula(arrays):
    near = spliced(arrays[INPUT], 1) @ arrays["near"].T
    costs = (near[:, None] - REGIONS.means) ** 2 / REGIONS.variances + np.log(REGIONS.variances)
    shares = softmax(np.log(REGIONS.priors) - costs.sum(axis=2) / 2, axis=1)
    mixed = np.einsum("tr,roi,ti->to", shares[1:-1], arrays["mixed"], spliced(arrays[INPUT], 2))
    total = near[1:-1] + mixed + spliced(shares, 1) @ arrays["offsets"].T
    return total @ arrays["speaker"][:, :-1].T + arrays["speaker"][:, -1]


@pytest.mark.parametrize("simd", available_simd())
def test_the_graph_computes_its_formula(simd, monkeypatch):
    monkeypatch.setenv("HSEARCH_SIMD", simd)
    assert TRANSFORM.apply(INPUTS) == pytest.approx(by_formula(WEIGHTS | {INPUT: INPUTS}), abs=3e-3)


@pytest.mark.parametrize("name", [INPUT, *WEIGHTS])
def test_each_derivative_matches_finite_differences(name):
    arrays, slopes = WEIGHTS | {INPUT: INPUTS}, RANDOM.normal(size=(len(INPUTS) - 4, 5))
    found = TRANSFORM.backpropagate(TRANSFORM.values(INPUTS), slopes, [name])
    assert found.keys() == {name}
    for _ in range(5):
        step = RANDOM.normal(0, 1e-6, arrays[name].shape)
        ahead, behind = (by_formula(arrays | {name: arrays[name] + own}) for own in (step, -step))
        size = float(np.linalg.norm(found[name])) * 1e-6
        assert np.vdot(found[name], step) == pytest.approx(
            np.vdot(slopes, ahead - behind) / 2, abs=3e-3 * size
        )


def test_a_stream_gives_the_same_features_however_the_chunks_fall():
    front_end, samples = FrontEnd(MfccSettings(), TRANSFORM), RANDOM.normal(0, 0.1, 20_000)
    stream, chunks = FeatureStream(front_end), np.split(samples, [1, 500, 660, 9000, 9001])
    pieces = [stream.feed(chunk, last=chunk is chunks[-1]) for chunk in chunks]
    assert len(pieces[3]) and np.array_equal(np.concatenate(pieces), front_end.features(samples))
    plain = FrontEnd(MfccSettings(), np.eye(13)[:, None]).features(samples)
    assert np.array_equal(
        front_end.features(samples), TRANSFORM.apply(np.pad(plain, [(2, 2), (0, 0)], "edge"))
    )


def test_stored_arrays_give_the_same_transform():
    assert np.array_equal(Transform.from_arrays(TRANSFORM.arrays()).apply(INPUTS), TRANSFORM.apply(INPUTS))


def test_pruning_drops_only_what_the_output_does_not_need():
    pruned = TRANSFORM.add("again", Sum(), "near", "near").pruned()
    assert pruned.names == [INPUT, "short", "near", "again"]


@pytest.mark.parametrize(
    ("part", "sources", "message"),
    [
        (Sum(), ["near", "later"], "sources among"),
        (Sum(), ["near", "long"], r"widths \[5, 65\]"),
        (Projection(np.ones((2, 4))), [], "does not fit"),
        (Projection(np.full((2, 5), np.nan)), [], "bad weights"),
        (Posteriors(np.ones((2, 5)), np.zeros((2, 5)), np.ones(2)), [], "bad weights"),
        (Splice(63), [], "at most 64 frames"),
    ],
)
def test_a_part_that_does_not_fit_is_refused(part, sources, message):
    with pytest.raises(ModelError, match=message):
        TRANSFORM.add("new", part, *sources)


@pytest.mark.parametrize("field", ["kind", "width", "reach", "sources"])
@pytest.mark.parametrize("value", [-1, 70, 2**31 - 1])
def test_the_c_loader_refuses_damaged_parts(field, value):
    for part in range(len(TRANSFORM.nodes)):
        tables = TRANSFORM.tables()
        tables["parts"][field][part] = value
        blob = pack(tables)
        with pytest.raises(ModelError, match="damaged"):
            create("hs_transform", ffi.from_buffer(blob), len(blob), 0)
