"""What competes with an utterance's transcript, and which way that pulls each state in each frame."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from hsearch.blob import Array
from hsearch.lattice.lattice import ARC, Lattice
from hsearch.native import call, ffi, lib
from hsearch.train.estimation.inner_loops import OCCUPANCY, Accumulator, Trellis

_STRICTNESS = 2.0  # what each wrong phone takes from a path's exponent in the numerator of MMI
_FRAMES_FOR_A_PHONE, _PLAUSIBLE_SHARE = 8, 1e-3


@dataclass(frozen=True)
class Criterion:
    name: Literal["mmi", "mpe"]
    acoustic_scale: float  # a path counts as exp(this × its score); lower lets more of them compete
    boost: float  # added to that exponent for each phone that the path has wrong
    smoothing: float  # each Gaussian leans on its likeliest self as if on this many frames


class Competitors(NamedTuple):
    """A lattice of tied states, in a form that any Gaussians can score anew.

    An arc's `symbol` is its cell, or -1 if it takes no frame. Its `acoustic` is its score less the cell's.
    """

    arcs: Array  # of ARC
    cells: Array  # of OCCUPANCY: each pair of a frame and an output that some arc has
    accuracies: Array  # [cell]
    phone_count: Array  # a scalar: the accuracy of the transcript's own alignment

    @classmethod
    def of(
        cls, lattice: Lattice, frame_rate: float, labels: dict[str, int], phones: Array, said: Array
    ) -> Self:
        """`phones` has the phone of each output, and `said` the transcript's output in each frame.

        A path earns a point for each phone that was said, in equal parts for the frames in which it agrees.
        The arcs still have their whole scores, so `without` must follow.
        """
        arcs = np.zeros(len(lattice.table), ARC)
        arcs["source"], arcs["target"] = lattice.table["source"], lattice.table["target"]
        arcs["acoustic"], arcs["symbol"] = lattice.scores, -1
        output_of_symbol = np.array([labels.get(symbol.text, -1) for symbol in lattice.symbols])
        outputs = output_of_symbol[lattice.table["symbol"]]
        frames, heard = np.rint(lattice.times * frame_rate).astype(int)[arcs["source"]], outputs >= 0
        pairs, arcs["symbol"][heard] = np.unique((frames * len(phones) + outputs)[heard], return_inverse=True)
        cells = np.zeros(len(pairs), OCCUPANCY)
        cells["frame"], cells["output"] = np.divmod(pairs, len(phones))

        places = np.cumsum(np.diff(phones[said], prepend=phones[said[0]]) != 0)
        worth = 1 / np.bincount(places)[places]
        agrees = phones[cells["output"]] == phones[said][cells["frame"]]
        return cls(arcs, cells, agrees * worth[cells["frame"]], np.array(places[-1] + 1))

    def lenient(self, phones: Array, occupancies: Array) -> Self:
        """A frame is right if any plausible alignment of the transcript has its phone, so borders are free.

        A feature transform would otherwise learn to sharpen the borders, which far outnumber real errors.
        """
        shares = np.zeros((self.cells["frame"].max() + 1, phones.max() + 1))
        np.add.at(shares, (occupancies["frame"], phones[occupancies["output"]]), occupancies["share"])
        is_right = shares[self.cells["frame"], phones[self.cells["output"]]] > _PLAUSIBLE_SHARE
        return self._replace(
            accuracies=is_right / _FRAMES_FOR_A_PHONE, phone_count=np.array(len(shares) / _FRAMES_FOR_A_PHONE)
        )

    def without(self, scores: Array) -> Self:
        """With the scores that the cells had in decoding taken from the arcs."""
        arcs = self.arcs.copy()
        arcs["acoustic"] -= self._by_arc(scores)
        return self._replace(arcs=arcs)

    def weigh(self, scores: Array, criterion: Criterion) -> tuple[float, Array, Array]:
        """The expected accuracy of a path, given the cells' scores; each cell's posterior; and the derivative
        of that accuracy by each cell's scaled score."""
        accuracies = self._by_arc(self.accuracies)
        exponents = criterion.acoustic_scale * (self.arcs["acoustic"] + self._by_arc(scores))
        exponents -= criterion.boost * accuracies
        arcs = ffi.from_buffer("hs_lattice_arc[]", self.arcs)
        sizes = {"arc_count": len(arcs), "node_count": int(self.arcs["target"].max()) + 1}
        lattice, expected = ffi.new("hs_lattice *", {"arcs": arcs, **sizes}), ffi.new("double *")
        posteriors, derivatives = np.empty((2, len(arcs)))
        call(lib.hs_lattice_posteriors, lattice, _doubles(exponents), _doubles(posteriors))
        inputs = lattice, _doubles(posteriors), _doubles(accuracies)
        call(lib.hs_lattice_expected_accuracy, *inputs, expected, _doubles(derivatives))
        return expected[0], self._by_cell(posteriors), self._by_cell(derivatives)

    def _by_arc(self, values: Array) -> Array:
        return np.asarray(np.concatenate((values, [0.0]))[self.arcs["symbol"]])

    def _by_cell(self, values: Array) -> Array:
        return np.bincount(self.arcs["symbol"] + 1, values, len(self.cells) + 1)[1:]


def signed_occupancies(
    competitors: Competitors, features: Array, mixtures: Accumulator, criterion: Criterion
) -> tuple[float, Array]:
    """An utterance's expected phone accuracy, and an `OCCUPANCY` for each frame and output that matter.

    A share is the derivative of the criterion by that log likelihood, over the acoustic scale.
    """
    cells, scores = competitors.cells.copy(), Trellis().score(competitors.cells, features, mixtures)
    accuracy, posteriors, derivatives = competitors.weigh(scores, criterion)
    if criterion.name == "mmi":
        # The lattice's right paths stand for the transcript, so that both sides are scaled and pruned alike.
        derivatives = competitors.weigh(scores, replace(criterion, boost=-_STRICTNESS))[1] - posteriors
    cells["share"] = derivatives
    return accuracy, cells


def _doubles(array: Array) -> Any:
    return ffi.from_buffer("double[]", array)
