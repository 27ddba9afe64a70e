"""The sets of units that a decision tree may ask about: from a file, or found by clustering."""

import warnings
from pathlib import Path

import numpy as np

from hsearch.blob import Array
from hsearch.errors import GrammarError, HsearchWarning
from hsearch.grammar.grammar import Grammar


def fit(sums: Array, variance_floor: Array) -> Array:
    """The log likelihood of frames under their own Gaussian, but for a constant a frame.

    The last axis of `sums` is the count, the sums of the features, and the sums of their squares.
    """
    counts = sums[..., :1]
    means, squares = np.split(sums[..., 1:] / np.maximum(counts, 1e-9), 2, axis=-1)
    return np.asarray(
        -0.5 * counts[..., 0] * np.log(np.maximum(squares - means**2, variance_floor)).sum(axis=-1)
    )


def cheapest_merge(sums: Array, variance_floor: Array) -> tuple[int, int, float]:
    """The two rows that lose the least likelihood by sharing a Gaussian, and that loss."""
    one, other = np.triu_indices(len(sums), 1)
    apart = fit(sums, variance_floor)
    losses = apart[one] + apart[other] - fit(sums[one] + sums[other], variance_floor)
    best = losses.argmin()
    return int(one[best]), int(other[best]), float(losses[best])


def clustered(units: list[str], sums: Array, variance_floor: Array) -> list[frozenset[str]]:
    """Every cluster that forms as the most alike are merged, two at a time. Common units weigh no more."""
    clusters = [frozenset([unit]) for unit in units]
    found, sums = clusters.copy(), sums / sums[:, :1]
    while len(clusters) > 2:
        one, other, _ = cheapest_merge(sums, variance_floor)
        sums[one] += sums[other]
        sums = np.delete(sums, other, axis=0)
        clusters[one] |= clusters.pop(other)
        found.append(clusters[one])
    return found


def read_questions(path: Path, units: list[str]) -> list[frozenset[str]]:
    """The classes of a grammar file, and each unit alone."""
    syntax = Grammar.load(path).syntax
    classes = [members for level in (syntax.outer, *syntax.levels) for members in level.classes.values()]
    if not classes:
        raise GrammarError(f"{path} has no questions", fix="write each as a class: class nasal = M N NG;")
    sets = [frozenset(member.name for member in members) for members in classes]
    if unknown := sorted(frozenset().union(*sets).difference(units)):
        warnings.warn(f"{path}: the model has no {', '.join(unknown)}", HsearchWarning, stacklevel=2)
    return [own.intersection(units) for own in sets] + [frozenset([unit]) for unit in units]
