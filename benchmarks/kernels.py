"""The kernel scorer beside scikit-learn's `decision_function`, in CPU time on synthetic clusters."""

import time
import timeit
from functools import partial

import numpy as np

from benchmarks import markdown
from benchmarks.options import Options
from hsearch.scorers.kernel import KernelScorer, SegmentKernelScorer
from hsearch.scorers.kernel_machine import Kernel, KernelMachine

CLASS_COUNT = 40
SIZES = [(39, 1000), (118, 6000)]  # dimensions, training points
FRAME_COUNT = 2048
PEER_FRAME_COUNT = 256
SEGMENT_LOADS = [(1000, 1, 40, 0), (4000, 3, 50, 0), (8000, 3, 60, 0), (8000, 3, 60, 3)]
FEATURE_COUNT = 39


def run(options: Options) -> str:
    frame_rows = [
        _frame_row(one_against_all, kind, *size)
        for size in SIZES
        for one_against_all in (False, True)
        for kind in ("rbf", "poly")
    ]
    frame_header = ["Classifier", "Kernel", "Dimensions", "Vectors", "scikit-learn, a frame", "hsearch"]
    frame_header += ["Speed-up", "With `exact`", "Error, 99.9th percentile"]
    segment_header = ["Vectors", "Classes a vector", "Longest segment", "Context", "All segments, a frame"]
    segment_rows = [_segment_row(*load) for load in SEGMENT_LOADS]
    return f"{markdown.table(frame_header, frame_rows)}\n\n{markdown.table(segment_header, segment_rows)}"


def _microseconds_a_frame(score, frames: np.ndarray) -> float:
    runs = timeit.repeat(partial(score, frames), timer=time.process_time, repeat=3, number=1)
    return 1e6 * min(runs) / len(frames)


def _frame_row(one_against_all: bool, kind: str, dimension_count: int, point_count: int) -> list[str]:
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.svm import SVC

    rng = np.random.default_rng(0)
    classes = np.arange(point_count + FRAME_COUNT) % CLASS_COUNT
    centres = rng.normal(scale=4 / dimension_count**0.5, size=(CLASS_COUNT, dimension_count))
    points = centres[classes] + rng.normal(size=(len(classes), dimension_count))
    svc = SVC(kernel=kind, coef0=1)
    fitted = (OneVsRestClassifier(svc) if one_against_all else svc).fit(
        points[:point_count], classes[:point_count]
    )
    scorer, frames = KernelScorer.from_estimator(fitted), points[point_count:]

    sample = frames[:PEER_FRAME_COUNT]
    theirs = _microseconds_a_frame(fitted.decision_function, sample)
    ours, exact = (_microseconds_a_frame(partial(scorer, exact=exact), frames) for exact in (False, True))
    error = np.quantile(abs(scorer(sample) - fitted.decision_function(sample)), 0.999)
    return [
        "One against all" if one_against_all else "`SVC`",
        kind,
        str(dimension_count),
        str(len(scorer.machine.vectors)),
        f"{theirs:.0f} µs",
        f"{ours:.1f} µs",
        f"{theirs / ours:.0f}x",
        f"{theirs / exact:.0f}x",
        f"{error:.0e}",
    ]


def _segment_row(vector_count: int, classes_a_vector: int, longest: int, context: int) -> list[str]:
    rng = np.random.default_rng(0)
    dimension_count = (5 if context else 3) * FEATURE_COUNT + 1
    serves = rng.permuted(np.tile(np.arange(CLASS_COUNT) < classes_a_vector, (vector_count, 1)), axis=1)
    vectors, weights = (
        rng.normal(size=(vector_count, dimension_count)),
        serves * rng.normal(size=serves.shape),
    )
    machine = KernelMachine(Kernel("rbf", 1 / dimension_count), vectors, weights, np.zeros(CLASS_COUNT))
    scorer = SegmentKernelScorer(machine, longest, context=context)
    microseconds = _microseconds_a_frame(scorer.score_all, rng.normal(size=(512, FEATURE_COUNT)))
    return [*map(str, (vector_count, classes_a_vector, longest, context)), f"{microseconds:.0f} µs"]
