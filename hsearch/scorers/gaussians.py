"""Continuous mixtures of any sizes, as training makes them; csrc/scorers/mixtures.h has their tables."""

from dataclasses import dataclass

import numpy as np

from hsearch.blob import Array, Blob, pack
from hsearch.errors import ModelError
from hsearch.simd import MAX_LANES

_LEAST_WEIGHT = 1e-20


@dataclass(frozen=True, eq=False)
class Gaussians:
    """An output is the sum of a run of components, each a weight and a density with a diagonal covariance.

    Each component has the density of its own number, unless `first_densities` lets outputs share them.
    """

    means: Array  # [density][feature]
    variances: Array  # likewise
    weights: Array  # [component]
    sizes: Array  # [output]: how many components it has
    first_densities: Array | None = None  # [output]

    def __post_init__(self) -> None:
        fits = self.means.ndim == 2 and self.means.shape == self.variances.shape and self.sizes.ndim == 1
        if not (fits and self.sizes.dtype.kind in "iu" and self.weights.shape == (self.sizes.sum(),)):
            raise ModelError("the means, variances, weights and sizes of the mixtures do not belong together")
        if not all(np.isfinite(values).all() for values in (self.means, self.variances, self.weights)):
            raise ModelError("the mixtures hold NaN or infinity")
        if (self.variances <= 0).any() or (self.sizes <= 0).any():
            raise ModelError("the variances and the sizes of the mixtures must be positive")
        if self.densities.max(initial=0) >= len(self.means):
            raise ModelError("the mixtures have more weights than means")

    @property
    def starts(self) -> Array:
        """Each output's first component."""
        return np.asarray(np.cumsum(self.sizes) - self.sizes)

    @property
    def outputs(self) -> Array:
        """Each component's output."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @property
    def densities(self) -> Array:
        """Each component's density."""
        components = np.arange(len(self.weights))
        if self.first_densities is None:
            return components
        return np.asarray(components + (self.first_densities - self.starts).repeat(self.sizes))

    def output_totals(self, values: Array) -> Array:
        """For each component, the sum of the values of all its output's components."""
        return np.asarray(np.add.reduceat(values, self.starts)[self.outputs])

    def arrays(self) -> dict[str, Array]:
        return {name: array for name, array in vars(self).items() if array is not None}

    def blob(self) -> Blob:
        """The tables, for `GmmScorer` and for training."""
        density_count, width = self.means.shape
        scales = np.sqrt(0.5 / self.variances)
        rows = np.zeros((density_count, 2, width + -width % MAX_LANES), np.float32)
        rows[:, 0, :width], rows[:, 1, :width] = scales, -scales * self.means
        peaks = -0.5 * np.log(2 * np.pi * self.variances).sum(axis=1)
        starts, densities = self.starts, self.densities
        return pack(
            {
                "mixture_width": np.array([width], np.int32),
                "spans": np.column_stack([densities[starts], starts, self.sizes]).astype(np.int32),
                "densities": rows,
                "bases": (np.log(np.maximum(self.weights, _LEAST_WEIGHT)) + peaks[densities]).astype("f4"),
            }
        )
