"""The C scorers of kernel machines, against their definitions in double precision."""

import io
from dataclasses import replace

import numpy as np
import pytest

from hsearch import Decoder, Grammar, Model
from hsearch.blob import pack, unpack
from hsearch.errors import InputError, ModelError
from hsearch.native import ffi
from hsearch.scorers.composite import composite_vectors
from hsearch.scorers.kernel import KernelScorer, SegmentKernelScorer
from hsearch.scorers.kernel_machine import Kernel, KernelMachine

KERNELS = [Kernel("rbf", 0.04), Kernel("poly", 0.03, 3, 0.5), Kernel("linear")]
by_kernel = pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel.kind)


def random_machine(kernel=KERNELS[0], dimensions=13, vectors=101, classes=7, density=0.3):
    rng = np.random.default_rng(0)
    weights = rng.normal(size=(vectors, classes)) * (rng.random((vectors, classes)) < density)
    shift, scale = rng.normal(size=dimensions), rng.uniform(0.5, 1.5, dimensions)
    points = rng.normal(size=(vectors, dimensions))
    return KernelMachine(kernel, points, weights, rng.normal(size=classes), shift, scale)


def random_frames(count, width=13):
    return np.random.default_rng(count).normal(size=(count, width)).astype(np.float32)


def expected(machine, inputs, link="none"):
    kernel, points = machine.kernel, (inputs.astype(float) - machine.shift) * machine.scale
    values = points @ machine.vectors.T
    if kernel.kind == "rbf":
        values = np.exp(-kernel.gamma * ((points[:, None] - machine.vectors) ** 2).sum(axis=2))
    elif kernel.kind == "poly":
        values = (kernel.gamma * values + kernel.coef0) ** kernel.degree
    scores = values @ machine.weights + machine.biases
    if link in ("sigmoid", "normalized"):
        scores = -np.logaddexp(0, -scores)
    if link in ("normalized", "softmax"):
        scores -= np.logaddexp.reduce(scores, axis=1, keepdims=True)
    return scores


@by_kernel
@pytest.mark.parametrize("link", ["none", "sigmoid", "normalized", "softmax"])
def test_frames_follow_the_definition(simd, kernel, link):
    machine, frames, offsets = random_machine(kernel), random_frames(45), np.arange(7.0)
    scorer, wanted = (
        KernelScorer(machine, link, offsets, 0.5),
        0.5 * (expected(machine, frames, link) + offsets),
    )
    np.testing.assert_allclose(scorer(frames, exact=True), wanted, atol=1e-4)
    np.testing.assert_allclose(scorer(frames), wanted, atol=5e-3)


@by_kernel
def test_numpy_follows_the_definition(kernel):
    machine, frames = random_machine(kernel), random_frames(9)
    np.testing.assert_allclose(machine.decision(frames), expected(machine, frames), atol=1e-4)


@pytest.mark.parametrize(
    "shape", [(1, 1, 1, 1), (2, 8, 40, 1), (351, 30, 3, 0.5), (5, 0, 2, 1), (5, 20, 2, 0)], ids=str
)
def test_any_size_and_density(simd, shape):
    machine, frames = random_machine(Kernel("rbf", 0.3 / shape[0]), *shape), random_frames(33, shape[0])
    np.testing.assert_allclose(KernelScorer(machine, "none")(frames), expected(machine, frames), atol=1e-3)


@by_kernel
@pytest.mark.parametrize("link", ["normalized", "votes", "coupled"])
@pytest.mark.parametrize("exact", [False, True])
def test_a_frame_scores_the_same_in_any_block(simd, kernel, link, exact):
    scorer, frames = KernelScorer(random_machine(kernel, classes=10), link), random_frames(70)
    blocks = [scorer(block, exact=exact) for block in np.split(frames, [1, 4, 20, 37])]
    np.testing.assert_array_equal(np.concatenate(blocks), scorer(frames, exact=exact))


def test_large_weights_turn_integers_off(simd):
    machine, frames = random_machine(), random_frames(20)
    scorer = KernelScorer(replace(machine, weights=machine.weights * 1e4), "none")
    np.testing.assert_allclose(scorer(frames), scorer(frames, exact=True), atol=0.005)


def test_data_far_from_the_origin_and_outliers(simd):
    machine, frames = random_machine(), random_frames(20) + 1000
    machine = replace(machine, vectors=machine.vectors + 1000, shift=np.zeros(13), scale=np.ones(13))
    frames[3], frames[4] = 1e30, 0
    np.testing.assert_allclose(KernelScorer(machine, "none")(frames), expected(machine, frames), atol=1e-3)


def test_machines_survive_a_file():
    machine, file = replace(random_machine(KERNELS[1]), shift=None), io.BytesIO()
    np.savez(file, **machine.arrays())
    loaded = KernelMachine.from_arrays(np.load(io.BytesIO(file.getvalue())))
    assert (loaded.kernel, loaded.shift) == (machine.kernel, None)
    np.testing.assert_array_equal(loaded.decision(random_frames(3)), machine.decision(random_frames(3)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kernel": np.array("cubic")}, "kernel must be one of"),
        ({"kernel_parameters": np.array([-1, 3, 0])}, "gamma"),
        ({"kernel_parameters": np.array([1, 2.5, 0])}, "degree"),
        ({"weights": np.zeros((3, 7))}, "weights must have the shape 101 × 7"),
        ({"biases": np.full(7, np.nan)}, "biases must hold finite"),
        ({"scale": np.array(["a"] * 13)}, "scale must hold finite"),
    ],
)
def test_bad_arrays_are_named(change, message):
    with pytest.raises(ModelError, match=message):
        KernelMachine.from_arrays(random_machine().arrays() | change)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda machine: KernelScorer(machine, "probit"), "link must be one of"),
        (lambda machine: KernelScorer(machine, "votes"), "each pair of classes"),
        (lambda machine: KernelScorer(machine, offsets=[0, 1]), "offsets must have the shape 7"),
        (lambda machine: KernelScorer(machine, offsets=[np.inf] * 7), "offsets must hold finite"),
        (lambda machine: SegmentKernelScorer(machine, 0), "longest segment"),
        (lambda machine: SegmentKernelScorer(machine, 5, context=2), "5 × features"),
        (lambda machine: SegmentKernelScorer(machine, 5, context=-1), "context must be"),
        (lambda machine: SegmentKernelScorer(machine, 5, tables=np.zeros((5, 8))), "1 to 7 columns"),
    ],
)
def test_bad_settings_are_named(make, message):
    with pytest.raises(ModelError, match=message):
        make(random_machine())


@pytest.mark.parametrize("table", ["kernel", "first_rows", "rows"])
def test_damaged_tables_are_refused(table):
    scorer = KernelScorer(random_machine())
    tables = unpack(scorer.blob)
    scorer.blob = pack(tables | {table: np.full_like(tables[table], 99)})
    with pytest.raises(ModelError):
        scorer.attach()


@pytest.mark.parametrize(
    ("start", "end", "means"),
    [
        (2, 12, [3, 6.5, 10, 0.5, 12.5]),
        (0, 1, [0, 0, 0, 0, 1.5]),
        (1, 3, [1, 1.5, 2, 0, 3.5]),
        (11, 14, [11, 12, 13, 9.5, 13]),
    ],
)
def test_composite_vectors(start, end, means):
    ramp = np.arange(14)[:, None] * [1, -1]
    for context, count in (0, 3), (2, 5):
        wanted = [*np.outer(means[:count], [1, -1]).flat, np.log(end - start)]
        np.testing.assert_allclose(composite_vectors(ramp, [start], [end], context), [wanted], rtol=1e-6)


@pytest.mark.parametrize(
    ("starts", "ends"), [([3], [3]), ([-1], [2]), ([0], [6]), ([0, 1], [2]), ([0.5], [2])]
)
def test_bad_segments_are_refused(starts, ends):
    with pytest.raises(InputError):
        composite_vectors(np.zeros((5, 2)), starts, ends)


@by_kernel
@pytest.mark.parametrize(("context", "frame_count"), [(0, 1), (0, 150), (3, 7), (3, 81)])
def test_segments_follow_the_definition(simd, kernel, context, frame_count):
    machine, frames = random_machine(kernel, 21 if context else 13, 30), random_frames(frame_count, 4)
    gains, tables = np.linspace(0.5, 2, 20), random_frames(20, 6)
    tables[[1, 7, 19]] = tables[4, 2] = -np.inf
    scores = SegmentKernelScorer(machine, 20, "normalized", context, gains, tables).score_all(frames)

    starts, rows = np.nonzero(np.add.outer(range(frame_count), range(20)) < frame_count)
    linked = expected(machine, composite_vectors(frames, starts, starts + rows + 1, context), "normalized")
    wanted = np.full(scores.shape, -np.inf)
    wanted[starts, rows] = gains[rows, None] * linked[:, :6] + tables[rows]
    np.testing.assert_allclose(scores, wanted, atol=2e-3)


def test_long_utterances_lose_no_precision():
    machine, frames = random_machine(), random_frames(20_000, 4) + 2
    starts = np.arange(19_900, 19_990)
    scores = SegmentKernelScorer(machine, 3, "none").score_all(frames)[starts, 0]
    np.testing.assert_allclose(
        scores, expected(machine, composite_vectors(frames, starts, starts + 1)), atol=2e-4
    )


def test_starts_in_any_order_and_a_new_utterance_in_the_same_memory(simd):
    scorer, frames = SegmentKernelScorer(random_machine(vectors=10), 6), random_frames(700, 4)
    attachment, rows = scorer.attach(), np.empty((4, 7), np.float32)
    source, target = ffi.from_buffer("float[]", frames), ffi.from_buffer("float[]", rows)
    for _ in range(2):
        wanted = scorer.score_all(frames)
        for start in 0, 5, 600, 70, 3, 696, 515, 1:
            assert not attachment.pointer.score_segments(
                attachment.pointer.payload, source, 700, start, 4, target
            )
            np.testing.assert_array_equal(rows, wanted[start, :4])
        frames *= -1


def test_segments_decode():
    prototypes = [[0, 1, 2, np.log(6)], [2, 1, 0, np.log(6)]]
    machine = KernelMachine(Kernel("rbf", 1), prototypes, 10 * np.eye(2), np.full(2, -8))
    model = Model(SegmentKernelScorer(machine, 9, "sigmoid"), ["rise", "fall"])
    decoder = Decoder(Grammar.parse("start = (rise | fall)+; level word;"), model)
    rise = [0, 0, 1, 1, 2, 2]
    assert (
        decoder.decode_features(np.c_[(rise + rise + rise[::-1]) * 5]).text.split()
        == ["rise", "rise", "fall"] * 5
    )
