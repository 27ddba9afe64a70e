"""The inner loops of training, which are in C: unfolding, forward-backward and the sums for Gaussians."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from hsearch.blob import Array, Blob
from hsearch.native import call, copied, create, ffi, lib
from hsearch.scorers.gaussians import Gaussians
from hsearch.simd import chosen_simd

OCCUPANCY = np.dtype([("frame", "i4"), ("output", "i4"), ("share", "f4"), ("staying", "f4")])
_STATE = np.dtype([("stay", "f8"), ("end", "f8"), ("output", "i4"), ("first", "i4"), ("count", "i4")], True)
_TRANSITION = np.dtype([("weight", "f8"), ("target", "i4")], True)
_WIDEST_BEAM = 600.0


class StateGraph(NamedTuple):
    """The arrays of an `hs_state_graph`."""

    states: Array
    transitions: Array


@dataclass(frozen=True)
class Search:
    """With `viterbi`, only the best path counts. An `acoustic_scale` below 1 spreads the occupancies."""

    viterbi: bool = False
    beam: float = 120.0
    acoustic_scale: float = 1.0


@dataclass(eq=False)
class GaussianSums:
    counts: Array  # [component]
    moments: Array  # [density][2][feature]: of the features, and of their squares

    def __iadd__(self, other: Self) -> Self:
        self.counts += other.counts
        self.moments += other.moments
        return self


def sure_occupancies(outputs: Array) -> Array:
    """From each frame's one output. Frames of the output -1 are left out."""
    frames = np.flatnonzero(outputs >= 0)
    occupancies = np.zeros(len(frames), OCCUPANCY)
    occupancies["frame"], occupancies["output"], occupancies["share"] = frames, outputs[frames], 1
    return occupancies


class Accumulator:
    """Gaussians in C, and the sums over all that they have been shown."""

    def __init__(self, gaussians: Gaussians) -> None:
        blob = gaussians.blob()
        self.handle = create("hs_mixtures", ffi.from_buffer(blob), len(blob), chosen_simd())
        density_count, self._width = gaussians.means.shape
        self.sums = GaussianSums(np.zeros(len(gaussians.weights)), np.zeros((density_count, 2, self._width)))

    def add(self, features: Array, occupancies: Array, with_pulls: bool = False) -> Array:
        """Returns the pulls, [frame][2][feature]: the expected precisions, and the means times those."""
        frames = self.checked(features, occupancies)
        pulls = np.zeros((len(frames) * with_pulls, 2, self._width), np.float32)
        sums = [ffi.from_buffer("double[]", array) for array in (self.sums.counts, self.sums.moments)]
        statistics = ffi.new(
            "hs_statistics *", [*sums, ffi.from_buffer("float[]", pulls) if with_pulls else ffi.NULL]
        )
        entries = ffi.from_buffer("hs_occupancy[]", np.ascontiguousarray(occupancies))
        source = ffi.from_buffer("float[]", frames)
        call(lib.hs_mixtures_accumulate, self.handle, source, len(frames), entries, len(entries), statistics)
        return pulls

    def checked(self, features: Array, occupancies: Array) -> Array:
        """The features as C takes them."""
        frames = np.ascontiguousarray(features, np.float32)
        if frames.shape[1:] != (self._width,) or occupancies.dtype != OCCUPANCY:
            raise ValueError(f"expected frames × {self._width} features, and an array of OCCUPANCY")
        return frames


class Trellis:
    """Walks the states of transcripts against frames. It is scratch memory for one thread."""

    def __init__(self) -> None:
        self._handle = create("hs_trainer")

    def unfold(self, network: Any, transcript: Blob) -> StateGraph:
        """`network` is an `hs_network`, whose one list the transcript fills."""
        graph = ffi.new("hs_state_graph *")
        call(
            lib.hs_trainer_unfold, self._handle, network, ffi.from_buffer(transcript), len(transcript), graph
        )
        return StateGraph(
            copied(graph.states, graph.state_count, _STATE),
            copied(graph.transitions, graph.transition_count, _TRANSITION),
        )

    def align(
        self, graph: StateGraph, frames: Array, mixtures: Accumulator | None, search: Search
    ) -> tuple[float, Array]:
        """The log likelihood and the occupancies; -inf and none if no path fits, even with the widest beam.

        `frames` are the features of the mixtures or, with none, the scores of any scorer.
        """
        frames = np.ascontiguousarray(frames, np.float32)
        states = ffi.from_buffer("hs_state[]", graph.states)
        arcs = ffi.from_buffer("hs_state_transition[]", graph.transitions)
        pointer = ffi.new("hs_state_graph *", [states, arcs, len(states), len(arcs)])
        scorer = mixtures.handle if mixtures else ffi.NULL
        inputs = scorer, ffi.from_buffer("float[]", frames), *frames.shape
        found = ffi.new("hs_alignment *", [-np.inf])
        for beam in (search.beam, _WIDEST_BEAM) if len(frames) else ():
            options = ffi.new("hs_trainer_options *", [beam, search.acoustic_scale, search.viterbi])
            call(lib.hs_trainer_align, self._handle, pointer, *inputs, options, found)
            if found.occupancy_count:
                break
        return found.score, copied(found.occupancies, found.occupancy_count, OCCUPANCY)

    def best_path(self, graph: StateGraph, frames: Array, mixtures: Accumulator | None) -> Array:
        """Each frame's output, or nothing if no path fits."""
        _, path = self.align(graph, frames, mixtures, Search(viterbi=True))
        outputs: Array = path["output"]
        return outputs[np.argsort(path["frame"])]

    def score(self, cells: Array, features: Array, mixtures: Accumulator) -> Array:
        """The log likelihood of each `OCCUPANCY`'s frame under its output."""
        frames, scores = mixtures.checked(features, cells), np.empty(len(cells), np.float32)
        inputs = mixtures.handle, ffi.from_buffer("float[]", frames), len(frames)
        wanted = ffi.from_buffer("hs_occupancy[]", np.ascontiguousarray(cells))
        found = ffi.from_buffer("float[]", scores)
        call(lib.hs_trainer_score, self._handle, *inputs, wanted, len(cells), found)
        return scores
