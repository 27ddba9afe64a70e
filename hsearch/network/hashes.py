"""Finds names among very many. A dict of them is slow to fill, and each look-up waits for memory."""

from bisect import bisect_left

import numpy as np

from hsearch.blob import Array


class HashIndex:
    """Names count as equal if their 64-bit hashes are: among a million, one stranger in 10¹³ is mistaken."""

    def __init__(self, names: list[str]) -> None:
        self._names = names.copy()
        hashes = _hashes(names)
        self._places = np.argsort(hashes).astype(np.int32)
        self._hashes = hashes[self._places]

    def __reduce__(self) -> tuple[type, tuple[list[str]]]:
        """Each process has hashes of its own."""
        return HashIndex, (self._names,)

    def find(self, name: str) -> int:
        """Its place, or -1."""
        hashes = self._hashes.data
        rank = bisect_left(hashes, hash(name))
        return self._places.item(rank) if rank < len(hashes) and hashes[rank] == hash(name) else -1

    def find_all(self, names: list[str]) -> Array:
        hashes = _hashes(names)
        order = np.argsort(hashes)
        ranks = np.empty_like(order)
        ranks[order] = np.minimum(np.searchsorted(self._hashes, hashes[order]), len(self._hashes) - 1)
        return np.where(self._hashes[ranks] == hashes, self._places[ranks], np.int32(-1))


def _hashes(names: list[str]) -> Array:
    return np.fromiter(map(hash, names), np.int64, len(names))
