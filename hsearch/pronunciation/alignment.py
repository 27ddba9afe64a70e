"""Shares out each word's phones among its letters: none, one or two for each. Learned by EM."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hsearch.blob import Array

_ROUNDS = 8
_ENOUGH_WORDS = 15_000  # to learn from; all are aligned in the end
_FIRST_WEIGHTS = (0.3, 1.0, 0.02)  # of no phone, one and two
_FLOOR = 1e-3


@dataclass
class Strings:
    """Strings of small integers, laid end to end."""

    items: Array
    starts: Array
    lengths: Array

    def places(self, rows: Array) -> Array:
        """Of the items of some strings of one length, as [position][string]."""
        places: Array = self.starts[rows] + np.arange(self.lengths[rows[0]])[:, None]
        return places


def align(letters: Strings, phones: Strings, phone_count: int) -> Array:
    """For each letter its graphone, or -1 throughout a word that has too many phones.

    A graphone has three digits in base `phone_count + 1`: a letter and two phones, each plus one or else 0.
    """
    base = phone_count + 1
    weights = np.full((letters.items.max() + 1, base, base), _FIRST_WEIGHTS[2])
    weights[:, 0, :], weights[:, 0, 0] = _FIRST_WEIGHTS[1], _FIRST_WEIGHTS[0]
    probabilities = weights.ravel()

    def steps_of(rows: Array) -> list[Array]:
        """By the number of phones taken, the graphones as [letter][first phone][word]."""
        own = letters.items[letters.places(rows)][:, None].astype(np.intp) * base**2
        one = phones.items[phones.places(rows)] + 1
        return [own + chunk for chunk in (np.zeros((len(one) + 1, 1), int), one, one[:-1] * base + one[1:])]

    possible = np.flatnonzero(phones.lengths <= 2 * letters.lengths)
    sample = possible[:: len(possible) // _ENOUGH_WORDS + 1]
    batches = [steps_of(rows) for rows in _by_shape(letters, phones, sample)]
    every_step = np.concatenate([step.ravel() for steps in batches for step in steps])
    for _ in range(_ROUNDS):
        shares = [share.ravel() for steps in batches for share in _posteriors(steps, probabilities)]
        counts = np.bincount(every_step, np.concatenate(shares), weights.size).reshape(weights.shape)
        smoothed = counts + _FLOOR * weights
        probabilities = (smoothed / smoothed.sum(axis=(1, 2), keepdims=True)).ravel()

    graphones = np.full(len(letters.items), -1)
    # Whole numbers add up exactly, so that the tie between the two letters of "ll" always falls one way.
    scores = np.round(1000 * np.log(probabilities)).astype(np.int32)
    for rows in _by_shape(letters, phones, possible):
        graphones[letters.places(rows)] = _best_path(steps_of(rows), scores)
    return graphones


def _by_shape(letters: Strings, phones: Strings, rows: Array) -> Iterator[Array]:
    shapes = letters.lengths[rows] * (phones.lengths.max() + 1) + phones.lengths[rows]
    return (rows[shapes == shape] for shape in np.unique(shapes))


def _posteriors(steps: list[Array], probabilities: Array) -> list[Array]:
    weights = [probabilities[step] for step in steps]
    length, width, word_count = steps[0].shape
    forward, backward = np.zeros((2, length + 1, width, word_count))
    forward[0, 0] = backward[-1, -1] = 1
    for early, late in zip(range(length), reversed(range(length)), strict=True):
        for taken, weight in enumerate(weights):
            forward[early + 1, taken:] += forward[early, : width - taken] * weight[early]
            backward[late, : width - taken] += backward[late + 1, taken:] * weight[late]
    backward /= np.maximum(forward[-1, -1], 1e-300)
    return [
        forward[:-1, : width - taken] * weight * backward[1:, taken:] for taken, weight in enumerate(weights)
    ]


def _best_path(steps: list[Array], scores: Array) -> Array:
    length, width, word_count = steps[0].shape
    impossible = -(2**30)
    best = np.full((width, word_count), impossible, np.int32)
    best[0] = 0
    choices = np.zeros(steps[0].shape, np.int8)
    for position in range(length):
        before, best = best, best + scores[steps[0][position]]
        for taken in 1, 2:
            rival = before[: width - taken] + scores[steps[taken][position]]
            choices[position, taken:][rival > best[taken:]] = taken
            np.maximum(best[taken:], rival, out=best[taken:])

    path = np.empty((length, word_count), int)
    words, ends = np.arange(word_count), np.full(word_count, width - 1)
    for position in reversed(range(length)):
        chosen = choices[position, ends, words]
        ends -= chosen
        for taken, step in enumerate(steps):
            own = np.flatnonzero(chosen == taken)
            path[position, own] = step[position, ends[own], own]
    return path
