"""Finds many names at once. In a large dict, each look-up waits for memory several times."""

import numpy as np

from hsearch.blob import Array


class HashIndex:
    """Names count as equal if their 64-bit hashes are: among a million, one stranger in 10¹³ is mistaken."""

    def __init__(self, names: list[str]) -> None:
        self.size = len(names)
        hashes = _hashes(names)
        self._places = np.argsort(hashes).astype(np.int32)
        self._hashes = hashes[self._places]

    def find_all(self, names: list[str]) -> Array:
        """Each name's place, or -1."""
        hashes = _hashes(names)
        order = np.argsort(hashes)
        ranks = np.empty_like(order)
        ranks[order] = np.minimum(np.searchsorted(self._hashes, hashes[order]), self.size - 1)
        return np.where(self._hashes[ranks] == hashes, self._places[ranks], np.int32(-1))


def _hashes(names: list[str]) -> Array:
    return np.fromiter(map(hash, names), np.int64, len(names))
