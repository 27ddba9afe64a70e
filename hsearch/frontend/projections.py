"""Features as linear functions of the cepstra around a frame.

A projection is an array [feature][frame offset][cepstrum] with the frame itself in the middle. Deltas, the
order of features, and transforms such as LDA are all in this one array.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from hsearch.blob import Array

_STATIC = {0: 1}
_DELTA = {2: 1, -2: -1}
_LONG_DELTA = {4: 1, -4: -1}
_ACCELERATION = {3: 1, -1: -1, 1: -1, -3: 1}


def statics(cepstrum_count: int) -> Array:
    """The cepstra as they are."""
    return _differences(cepstrum_count, [_STATIC])[0]


def with_accelerations(cepstrum_count: int) -> Array:
    """The cepstra, their deltas and their accelerations."""
    return np.concatenate(_differences(cepstrum_count, [_STATIC, _DELTA, _ACCELERATION]))


def with_slopes(cepstrum_count: int) -> Array:
    """The cepstra, their slopes by regression over five frames, and the slopes of those."""
    slope = np.arange(-2, 3) / 10
    kinds = [dict(enumerate(taps.tolist(), -(len(taps) // 2))) for taps in (slope, np.convolve(slope, slope))]
    return np.concatenate(_differences(cepstrum_count, [_STATIC, *kinds]))


def four_streams(cepstrum_count: int) -> Array:
    """The streams of Sphinx-II: cepstra; short and long deltas; all of coefficient 0; accelerations."""
    static, delta, long_delta, acceleration = _differences(
        cepstrum_count, [_STATIC, _DELTA, _LONG_DELTA, _ACCELERATION]
    )
    power = [static[:1], delta[:1], acceleration[:1]]
    return np.concatenate([static[1:], delta[1:], long_delta[1:], *power, acceleration[1:]])


def spliced(cepstrum_count: int, reach: int) -> Array:
    """The cepstra of a frame and of `reach` frames on each side, in the order of time."""
    return np.concatenate(_differences(cepstrum_count, [{offset: 1} for offset in range(-reach, reach + 1)]))


def chained(projection: Array, *matrices: Array) -> Array:
    """A projection followed by transforms, each [output][input]."""
    for matrix in matrices:
        projection = np.tensordot(matrix, projection, axes=1)
    return projection


def _differences(cepstrum_count: int, kinds: Sequence[Mapping[int, float]]) -> list[Array]:
    reach = max(abs(offset) for weights in kinds for offset in weights)
    taps = [np.array([weights.get(offset, 0) for offset in range(-reach, reach + 1)]) for weights in kinds]
    return [np.eye(cepstrum_count)[:, None, :] * weights[:, None] for weights in taps]
