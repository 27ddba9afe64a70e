"""Builds the region-dependent transform from the reusable parts, as training begins it."""

import numpy as np
from scipy.cluster.hierarchy import cut_tree, linkage

from hsearch.blob import Array
from hsearch.frontend.parts import Mixing, Posteriors, Projection, Splice, Sum, Trainable
from hsearch.frontend.transform import INPUT, PROJECTED, Transform
from hsearch.scorers.gaussians import Gaussians
from hsearch.train.estimation import maximization
from hsearch.train.estimation.frame_classes import sum_by_class
from hsearch.train.estimation.inner_loops import Accumulator, sure_occupancies
from hsearch.train.options import Regions

TRAINED = SHARED, PROJECTIONS, OFFSETS = "shared", "projections", "offsets"

_LONG_SPAN, _REGIONS = "long span", "regions"
_ITERATIONS_FOR_A_SIZE, _LAST_ITERATIONS = 2, 8
_SMOOTHING = 100


def with_regions(linear: Transform, design: Regions, features: Array, seed: int) -> Transform:
    """A `linear` transform plus the `TRAINED` terms that the design has. They begin as zeros.

    `features` is a sample of what `linear` gives, and is divided into the regions.
    """
    transform, total, width = linear.add(_LONG_SPAN, Splice(design.reach), INPUT), PROJECTED, linear.width

    def add_term(name: str, part: Trainable, *sources: str) -> None:
        nonlocal transform, total
        transform = transform.add(name, part, *sources).add(f"with {name}", Sum(), total, name)
        total = transform.output

    def shares_of(name: str, count: int | None) -> str:
        """The part that adds up the posteriors of neighbouring regions, so that `count` are left."""
        nonlocal transform
        if count is None or count >= len(mixture.means):
            return _REGIONS
        groups = cut_tree(linkage(mixture.means, "ward"), count)[:, 0]
        transform = transform.add(f"shares of {name}", Projection(np.eye(count)[groups].T), _REGIONS)
        return transform.output

    def width_of(name: str) -> int:
        return transform.nodes[name].width

    if design.shared:
        add_term(SHARED, Projection(np.zeros((width, width_of(_LONG_SPAN)))), _LONG_SPAN)
    if (design.projections, design.offsets) != (0, 0):
        mixture = _global_mixture(features, design.count, seed)
        transform = transform.add(
            _REGIONS, Posteriors(mixture.means, mixture.variances, mixture.weights), PROJECTED
        )
    if design.projections != 0:
        shares, source = shares_of(PROJECTIONS, design.projections), _LONG_SPAN if design.long else PROJECTED
        add_term(PROJECTIONS, Mixing(np.zeros((width_of(shares), width, width_of(source)))), shares, source)
    if design.offsets != 0:
        shares = shares_of(OFFSETS, design.offsets)
        add_term(OFFSETS, Projection(np.zeros((width, width_of(shares)))), shares)
    return transform.pruned()


def _global_mixture(features: Array, size: int, seed: int) -> Gaussians:
    """Of all the frames, whatever their states. Too few frames give fewer Gaussians."""
    frames, random = sure_occupancies(np.zeros(len(features), int)), np.random.default_rng(seed)
    count, moments = sum_by_class(frames["output"], 1, features)
    floor = maximization.variance_floor(count, moments)
    mixture = maximization.single_gaussians(count, moments, floor, 0)
    for iterations in [*[_ITERATIONS_FOR_A_SIZE] * size.bit_length(), _LAST_ITERATIONS]:
        mixture = maximization.split(mixture, count, size, random)
        for _ in range(iterations):
            accumulator = Accumulator(mixture)
            accumulator.add(features, frames)
            mixture = maximization.reestimated(mixture, accumulator.sums, floor, _SMOOTHING)
    return mixture
