"""SVMs and RVMs as scorers, of frames or of whole segments."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hsearch.blob import Array, pack, unpack
from hsearch.errors import HsearchError, InputError, ModelError
from hsearch.native import ffi, lib
from hsearch.scorers.composite import part_count
from hsearch.scorers.kernel_machine import KernelMachine, checked_array
from hsearch.scorers.kernel_tables import Link, integer_tables, linked_count, machine_tables
from hsearch.scorers.scorer import Attachment, Scorer, attach_tables

_PROBE_COUNT = 32
_INTEGER_TOLERANCE = 0.005


class KernelScorer(Scorer):
    """Scores each frame as gain × (link(decision values) + offsets), so that −log priors are offsets.

    `link` is "none", "sigmoid" (the log sigmoid of each), "normalized" (the log of each sigmoid over their
    sum) or "softmax" (its log). With a decision for each pair of classes, it is "votes" or "coupled".
    """

    def __init__(
        self,
        machine: KernelMachine,
        link: Link = "normalized",
        offsets: ArrayLike | None = None,
        gain: float = 1,
    ) -> None:
        if not math.isfinite(gain):
            raise ModelError(f"the gain must be finite, not {gain}")
        self.machine, self.link, self.gain = machine, link, gain
        self.feature_count, self.output_count = machine.dimension_count, linked_count(machine, link)
        given = np.zeros(self.output_count) if offsets is None else offsets
        self.offsets = _checked_log_scores("offsets", given, self.output_count)
        if gain <= 0 and np.isinf(self.offsets).any():
            raise ModelError("an offset of -inf needs a gain above 0")

        tables = machine_tables(machine, link)
        settings = {"frames": np.array([(gain, True)], "f4, i4"), "offsets": self.offsets}
        self.blob = pack(tables | integer_tables(tables["vectors"]) | settings)
        unpack(self.blob)["frames"].view("f4, i4")[0] = gain, self._integers_suffice()

    @classmethod
    def from_estimator(cls, fitted: Any, priors: ArrayLike | None = None) -> Self:
        """A scikit-learn classifier's `predict_log_proba`, or without one its `decision_function`.

        The log of `priors`, each class's share or count of the training frames, is subtracted.
        """
        from hsearch.scorers.estimator_machines import linked_machine

        machine, link = linked_machine(fitted)
        if priors is None:
            return cls(machine, link)
        shares = checked_array("priors", priors, linked_count(machine, link))
        if not (shares > 0).all():
            raise ModelError("the priors must be above 0")
        return cls(machine, link, -np.log(shares / shares.sum()))

    def attach(self, exact: bool = False) -> Attachment:
        return attach_tables(lib.hs_kernel_scorer_init, self.blob, exact)

    def _integers_suffice(self) -> bool:
        """Large weights that cancel magnify rounding, so try it on some of the machine's own vectors."""
        machine = self.machine
        if machine.kernel.kind == "linear" or not len(machine.vectors):
            return False  # there is nothing to gain
        if self.link == "votes":
            return False  # any error may turn a close vote
        probes = machine.vectors[:: math.ceil(len(machine.vectors) / _PROBE_COUNT)]
        if machine.scale is not None:
            probes = probes / np.where(machine.scale == 0, 1, machine.scale)
        if machine.shift is not None:
            probes = probes + machine.shift
        return np.allclose(self(probes), self(probes, exact=True), rtol=0, atol=_INTEGER_TOLERANCE)


class SegmentKernelScorer(Scorer):
    """Scores segments of up to `longest` frames by their `composite_vectors` with this `context`.

    Output c of a segment of d frames scores gains[d − 1] × link(decision values)[c] + tables[d − 1, c], where
    -inf rules it out. `tables` has a column for each output; the machine's further classes, such as "not a
    segment", only join the link's normalization. By default the gains are 1 and every class is an output.
    """

    def __init__(
        self,
        machine: KernelMachine,
        longest: int,
        link: Link = "normalized",
        context: int = 0,
        gains: ArrayLike | None = None,
        tables: ArrayLike | None = None,
    ) -> None:
        if longest not in range(1, lib.HS_MAX_KERNEL_SEGMENT + 1):
            raise ModelError(
                f"the longest segment must be 1 to {lib.HS_MAX_KERNEL_SEGMENT} frames, not {longest}"
            )
        self.machine, self.longest_segment, self.link, self.context = machine, longest, link, context
        self.feature_count, left_over = divmod(machine.dimension_count - 1, part_count(context))
        if left_over or not self.feature_count:
            raise ModelError(
                f"with a context of {context}, a composite vector has {part_count(context)} × features + 1 "
                f"values, but the machine takes {machine.dimension_count}"
            )
        class_count = linked_count(machine, link)
        self.gains = checked_array("gains", np.ones(longest) if gains is None else gains, longest)
        given = np.zeros((longest, class_count)) if tables is None else tables
        self.tables = _checked_log_scores("tables", given, longest, None)
        self.output_count = self.tables.shape[1]
        if not 0 < self.output_count <= class_count:
            raise ModelError(f"the tables must have 1 to {class_count} columns, not {self.output_count}")

        settings = np.array([self.feature_count, self.output_count, longest, context], np.int32)
        own_tables: dict[str, Array] = {"segments": settings, "gains": self.gains, "tables": self.tables}
        self.blob = pack(machine_tables(machine, link) | own_tables)

    def attach(self, exact: bool = False) -> Attachment:
        return attach_tables(lib.hs_kernel_segment_scorer_init, self.blob)

    def score_all(self, features: ArrayLike) -> NDArray[np.float32]:
        """[start][duration − 1][output] for one utterance, with -inf for the segments that pass its end."""
        frames = np.require(features, np.float32, ["C_CONTIGUOUS", "ALIGNED"])
        if frames.shape[1:] != (self.feature_count,) or not np.isfinite(frames).all():
            raise InputError(f"the scorer takes frames × {self.feature_count} finite numbers")
        scores = np.full((len(frames), self.longest_segment, self.output_count), -np.inf, np.float32)
        attachment, source = self.attach(), ffi.from_buffer("float[]", frames)
        scorer = attachment.pointer
        for start, rows in enumerate(scores):
            count, target = min(len(rows), len(frames) - start), ffi.from_buffer("float[]", rows)
            if scorer.score_segments(scorer.payload, source, len(frames), start, count, target):
                raise HsearchError("the scorer reported a failure")
        return scores


def _checked_log_scores(name: str, values: ArrayLike, *shape: int | None) -> NDArray[np.float32]:
    """Finite or -inf."""
    ruled_out = np.asarray(values) == -np.inf
    return np.where(
        ruled_out, np.float32(-np.inf), checked_array(name, np.where(ruled_out, 0, values), *shape)
    )
