"""The densities of one stream in the two forms that the C scorer evaluates: floats, and 16-bit integers.

Arrays are [codebook][density], with a last axis of dimensions where they have one.
"""

from dataclasses import dataclass

import numpy as np

from hsearch.blob import Array

GROUP = 8

_LINEAR_SCALE, _SQUARE_SCALE = 8192, 32767
_GREATEST_FACTOR = 32767
_NEVER = 1e30  # the cost of a density that only fills its group
_RANGE_DEVIATIONS = 2.5  # integers cover the features that are this close to a density's mean
_GREATEST_COST = 10000  # that a density in integers may reach within the range


@dataclass(frozen=True, eq=False)
class DensityTables:
    arrays: dict[str, Array]
    order: Array  # which of the model's densities stands in each place; higher numbers fill the last group
    offset: float  # a log likelihood is this less the cost


def density_tables(means: Array, variances: Array) -> DensityTables:
    margins = _RANGE_DEVIATIONS * np.sqrt(variances)
    lowest, highest = (means - margins).min(axis=(0, 1)), (means + margins).max(axis=(0, 1))
    centre, radius = (highest + lowest) / 2, (highest - lowest) / 2
    base_costs = 0.5 * np.log(2 * np.pi * variances).sum(axis=2)
    offset = 1 - base_costs.min()  # so that no rounding takes a cost below zero

    base_costs = _fill_groups(base_costs + offset, _NEVER)
    means, precisions = _fill_groups(means, 0), _fill_groups(0.5 / variances, 0)
    greatest_costs = base_costs + (precisions * (abs(means - centre) + radius) ** 2).sum(axis=2)
    order = np.argsort(greatest_costs, axis=1, kind="stable")
    places = np.arange(len(order))[:, None], order
    base_costs, means, precisions = base_costs[places], means[places], precisions[places]

    scales = np.sqrt(precisions)
    arrays = {
        "base_costs": base_costs.astype(np.float32),
        "dimensions": np.stack([_by_group(scales), _by_group(-scales * means)], axis=-2).astype(np.float32),
        "ranges": np.column_stack([centre, 1 / radius]).astype(np.float32),
        **_in_integers(base_costs, (means - centre) / radius, precisions * radius**2, greatest_costs[places]),
    }
    return DensityTables(arrays, order, offset)


def _in_integers(
    base_costs: Array, means: Array, precisions: Array, greatest_costs: Array
) -> dict[str, Array]:
    """For features mapped to ±1. A cost is the base plus the sum of precision × (feature − mean)²."""
    counts = (greatest_costs <= _GREATEST_COST).sum(axis=1) // GROUP * GROUP
    served = np.arange(base_costs.shape[1]) < counts[:, None]
    base_costs, precisions = base_costs * served, precisions * served[..., None]

    squares = precisions / _SQUARE_SCALE
    linear_per_square = -2 * means * _SQUARE_SCALE / _LINEAR_SCALE
    greatest_factors = (squares * np.maximum(abs(linear_per_square), 1)).max(axis=2)
    # The finest unit in which costs fit 31 bits and factors 16, with room for rounding.
    needs = np.maximum(greatest_costs * served / 2**31, greatest_factors / _GREATEST_FACTOR)
    units = 1.02 * needs.max(axis=1, initial=2**-31)

    # Each number is derived from those already rounded, so that errors vanish at the mean.
    squares = np.rint(squares / units[:, None, None])
    linears = np.rint(squares * linear_per_square)
    cost_at_means = (_LINEAR_SCALE * linears * means + _SQUARE_SCALE * squares * means**2).sum(axis=2)
    bases = np.rint(base_costs / units[:, None] - cost_at_means)
    return {
        "integer_shares": np.rec.fromarrays([counts, units], dtype="i4, f4").view(np.uint8),
        "integer_bases": bases.astype(np.int64).astype(np.uint32),
        "integer_dimensions": np.stack([_by_group(linears), _by_group(squares)], axis=-1).astype(np.int16),
    }


def _fill_groups(values: Array, filler: float) -> Array:
    padding = [(0, -size % GROUP if axis == 1 else 0) for axis, size in enumerate(values.shape)]
    return np.pad(values, padding, constant_values=filler)


def _by_group(values: Array) -> Array:
    """To [codebook][group][dimension][member]."""
    return values.reshape(len(values), -1, GROUP, values.shape[2]).swapaxes(2, 3)
