"""The nodes of a result's tree, which are made from the C core's flat ones only when they are asked for."""

from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any

import numpy as np

from hsearch.blob import Array, Blob
from hsearch.native import ffi, text_at

_FIELDS = {
    "level": np.uintp, "symbol": np.uintp, "parent": np.int32, "start_frame": np.int32, "end_frame": np.int32,
    "filler": np.bool_, "confidence": np.float32, "score": np.float64,
}  # fmt: skip
FLAT_NODE = np.dtype(list(_FIELDS.items()), align=True)


@dataclass(slots=True)
class Node:
    """One symbol of one level. Times are seconds, and the end is exclusive; a typed sentence has none."""

    level: str
    symbol: str
    score: float
    filler: bool = False
    start: float | None = None
    end: float | None = None
    start_frame: int | None = None
    end_frame: int | None = None
    children: list["Node"] = field(default_factory=list, repr=False)
    confidence: float | None = None
    """Of a word, from 0 to 1."""
    _tree: "FlatTree | None" = field(default=None, repr=False, compare=False)

    def __getattr__(self, name: str) -> list["Node"]:
        """Python asks this only for what is unset."""
        if name != "children" or self._tree is None:
            raise AttributeError(f"a Node has no attribute '{name}'")
        self._tree()
        return self.children

    def __reduce__(self) -> tuple[Any, ...]:
        return Node, tuple(getattr(self, own.name) for own in fields(self)[:-1])

    def to_dict(self) -> dict[str, Any]:
        # There is a node for each frame, and `round` is several times as slow when it is given digits.
        shown: dict[str, Any] = {"level": self.level, "symbol": self.symbol}
        if self.start is not None:
            shown["start"], shown["end"] = round(self.start * 1e6) / 1e6, round((self.end or 0) * 1e6) / 1e6
            shown["start_frame"], shown["end_frame"] = self.start_frame, self.end_frame
        shown["score"] = round(self.score * 1e4) / 1e4
        if self.confidence is not None:
            shown["confidence"] = round(self.confidence, 4)
        if self.filler:
            shown["filler"] = True
        shown["children"] = list(map(Node.to_dict, self.children))
        return shown


class Names(dict[int, str]):
    """The texts at addresses within some blobs, which it keeps alive."""

    def __init__(self, *blobs: Blob) -> None:
        self._blobs = blobs
        self.levels: dict[str, int] = {}

    def __missing__(self, address: int) -> str:
        return self.setdefault(address, text_at(ffi.cast("char *", address)))


@dataclass
class FlatTree:
    """A result's `hs_node`s. Their texts are among the `names`, or where the `spellings` were."""

    nodes: Array
    frame_rate: float
    names: Names
    spellings: bytes
    spellings_address: int
    _made: dict[int, Node] = field(default_factory=dict)
    _top: list[Node] | None = None

    def __call__(self) -> list[Node]:
        """The top nodes, with all below them."""
        if self._top is None:
            made = self._make(self.nodes)
            top: list[Node] = []
            for index, node in self._made.items():
                made[index], node.children, node._tree = node, [], None
            for parent, node in zip(self.nodes["parent"].tolist(), made, strict=True):
                (made[parent].children if parent >= 0 else top).append(node)
            self._made, self._top = dict(enumerate(made)), top
        return self._top

    def __reduce__(self) -> tuple[Any, ...]:
        """Addresses mean nothing in a copy or in another process, so the tree goes in their place."""
        return partial, (list, self())

    def of_level(self, level: str, fillers: bool, depth: int) -> list[Node]:
        """Builds none of the others. `depth` is how many levels lie above."""
        nodes, levels = self.nodes, self.names.levels
        if level not in levels:
            levels |= {self.names[address]: address for address in set(nodes["level"].tolist())}
        chosen = ancestors = (nodes["level"] == levels.get(level, 0)).nonzero()[0]
        for _ in range(0 if fillers else depth + 1):
            is_plain = ~nodes["filler"][ancestors]
            chosen, ancestors = chosen[is_plain], ancestors[is_plain]
            ancestors = np.where(nodes["parent"][ancestors] < 0, ancestors, nodes["parent"][ancestors])
        indices = chosen.tolist()
        if self._top is None:
            for index, node in zip(indices, self._make(nodes.take(chosen)), strict=True):
                del node.children
                node._tree = self
                self._made.setdefault(index, node)
        return [self._made[index] for index in indices]

    def _make(self, nodes: Array) -> list[Node]:
        names, rate = self.names, self.frame_rate
        spelled = range(self.spellings_address, self.spellings_address + len(self.spellings))
        return [
            Node(
                names[level],
                self._spelling(symbol) if symbol in spelled else names[symbol],
                score,
                filler,
                start / rate,
                end / rate,
                start,
                end,
                [],
                confidence if confidence >= 0 else None,
            )
            for level, symbol, _, start, end, filler, confidence, score in nodes.tolist()
        ]

    def _spelling(self, address: int) -> str:
        start = address - self.spellings_address
        return self.spellings[start : self.spellings.index(0, start)].decode(errors="replace")
