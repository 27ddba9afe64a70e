"""Lays a kernel machine out for the C scorers; csrc/scorers/kernel_machine.h describes the tables."""

import math
from typing import Literal, get_args

import numpy as np

from hsearch.blob import Array
from hsearch.errors import ModelError
from hsearch.scorers.kernel_machine import KernelMachine

Link = Literal["none", "sigmoid", "normalized", "softmax", "votes", "coupled"]
_LINKS: tuple[Link, ...] = get_args(Link)

_GROUP = 8
_RBF = -1  # in place of a degree
_INTEGER_LENGTH = 32000
_MOST_DIMENSIONS = 1 << 16


def linked_count(machine: KernelMachine, link: Link) -> int:
    """The number of scores that the link makes of the machine's decisions."""
    if link not in _LINKS:
        raise ModelError(f"the link must be one of {', '.join(_LINKS)}, not {link!r}")
    if link not in ("votes", "coupled"):
        return machine.class_count
    count = math.isqrt(2 * machine.class_count) + 1
    if math.comb(count, 2) != machine.class_count:
        raise ModelError(f"'{link}' takes a decision for each pair of classes, not {machine.class_count}")
    return count


def machine_tables(machine: KernelMachine, link: Link) -> dict[str, Array]:
    kernel, dimension_count = machine.kernel, machine.dimension_count
    if dimension_count > _MOST_DIMENSIONS:
        raise ModelError(f"a kernel machine may have {_MOST_DIMENSIONS} dimensions, not {dimension_count}")
    shifts = np.zeros(dimension_count, np.float32) if machine.shift is None else machine.shift
    scales = np.ones(dimension_count, np.float32) if machine.scale is None else machine.scale
    vectors, weights = machine.vectors.astype(np.float64), machine.weights
    if kernel.kind == "linear":  # one vector a class does the work of all
        vectors, weights = weights.T @ vectors, np.eye(machine.class_count, dtype=np.float32)
    order = _order(weights != 0)
    vectors, weights = vectors[order], weights[order]

    if kernel.kind == "rbf":
        vectors, shifts = _centred(vectors, shifts, scales)
        degree, factor, norm_factor = _RBF, 2 * kernel.gamma, -kernel.gamma
        bases = norm_factor * (vectors**2).sum(axis=1)
    else:
        is_linear = kernel.kind == "linear"
        degree, factor, base = (1, 1, 0) if is_linear else (kernel.degree, kernel.gamma, kernel.coef0)
        norm_factor, bases = 0, np.full(len(vectors), base)

    grouped_weights = _by_group(weights)
    groups, decisions = np.nonzero(grouped_weights.any(axis=2))
    rows = np.empty(len(groups), [("decision", "i4"), ("weights", "f4", _GROUP)])
    rows["decision"], rows["weights"] = decisions, grouped_weights[groups, decisions]
    counts = dimension_count, len(grouped_weights), machine.class_count, linked_count(machine, link)
    return {
        "kernel": np.array([((*counts, degree, _LINKS.index(link)), norm_factor)], "6i4, f4"),
        "shifts": shifts,
        "scales": scales,
        "vectors": _by_group(factor * vectors).astype(np.float32),
        "bases": _by_group(bases[:, None]).astype(np.float32),
        "first_rows": np.searchsorted(groups, range(len(grouped_weights) + 1)).astype(np.int32),
        "rows": rows,
        "biases": machine.biases,
    }


def integer_tables(vectors: Array) -> dict[str, Array]:
    """From the table [group][dimension][member]."""
    units = np.sqrt((vectors.astype(np.float64) ** 2).sum(axis=1, keepdims=True) + 1e-30) / _INTEGER_LENGTH
    integers = np.pad(np.rint(vectors / units).astype(np.int16), [(0, 0), (0, vectors.shape[1] % 2), (0, 0)])
    return {
        "integer_vectors": np.stack([integers[:, ::2], integers[:, 1::2]], axis=-1),
        "units": units.astype(np.float32),
    }


def _order(serves: Array) -> Array:
    """The vectors in use, as given or sorted by the decisions that they serve, whichever takes fewer rows."""
    used = np.flatnonzero(serves.any(axis=1))
    by_decisions = used[np.lexsort(np.packbits(serves[used], axis=1).T[::-1])]
    return min(used, by_decisions, key=lambda order: _by_group(serves[order]).any(axis=2).sum())


def _centred(vectors: Array, shifts: Array, scales: Array) -> tuple[Array, Array]:
    """Distances come from dot products, which lose precision far from the origin."""
    centre = vectors.sum(axis=0) / max(len(vectors), 1)
    moved = (shifts + np.divide(centre, scales, out=np.zeros_like(centre), where=scales != 0)).astype(
        np.float32
    )
    return vectors - (moved.astype(np.float64) - shifts) * scales, moved


def _by_group(values: Array) -> Array:
    """From [vector][column] to [group][column][member], with zeros to fill the last group."""
    padded = np.pad(values, [(0, -len(values) % _GROUP), (0, 0)])
    return padded.reshape(-1, _GROUP, values.shape[1]).swapaxes(1, 2)
