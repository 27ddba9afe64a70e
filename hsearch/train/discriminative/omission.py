"""How the Gaussians would differ if they had not heard a part of their data."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from hsearch.blob import Array
from hsearch.scorers.gaussians import Gaussians
from hsearch.train.estimation.inner_loops import GaussianSums

_REMNANT = 0.01  # frames: a state that only this part has keeps its Gaussians as they are


class Omission(NamedTuple):
    """A change, so that it also fits the Gaussians that discriminative training makes of those."""

    shifts: Array  # of the means
    factors: Array  # of the weights

    @classmethod
    def of(cls, gaussians: Gaussians, total: GaussianSums, part: GaussianSums) -> Self:
        """To the likeliest means and weights for the rest. Both sums were made with these Gaussians."""
        if 2 * part.counts.sum() > total.counts.sum():  # what is left could not stand for the whole
            return cls.nothing(gaussians)
        counts = np.maximum(total.counts - part.counts, 0)
        pulls = (total.moments - part.moments)[:, 0] - counts[:, None] * gaussians.means
        shares = counts + _REMNANT * gaussians.weights
        weights = shares / gaussians.output_totals(shares)
        return cls(pulls / (counts[:, None] + _REMNANT), weights / gaussians.weights)

    @classmethod
    def nothing(cls, gaussians: Gaussians) -> Self:
        return cls(np.zeros_like(gaussians.means), np.ones_like(gaussians.weights))

    def applied(self, gaussians: Gaussians) -> Gaussians:
        return replace(
            gaussians, means=gaussians.means + self.shifts, weights=gaussians.weights * self.factors
        )

    def undone(self, sums: GaussianSums) -> GaussianSums:
        """Sums made with the changed Gaussians, with each frame moved back along with its mean."""
        moved = sums.moments[:, 0] - sums.counts[:, None] * self.shifts
        squares = sums.moments[:, 1] - self.shifts * (sums.moments[:, 0] + moved)
        return GaussianSums(sums.counts, np.stack([moved, squares], axis=1))
