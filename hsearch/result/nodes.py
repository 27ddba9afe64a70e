"""The nodes of a result's tree, which are made from the C core's flat ones only when they are asked for."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from hsearch.blob import Array, Blob
from hsearch.collector import collection_paused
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
    children: list[Node] = field(default_factory=list, repr=False)
    confidence: float | None = None
    """Of a word, from 0 to 1."""
    _tree: FlatTree | None = field(default=None, repr=False, compare=False)

    def __getattr__(self, name: str) -> list[Node]:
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

    @collection_paused()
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

    def bare_tops(self) -> list[Node]:
        """Without children. Unlike `of_level`, it leaves no cycle to keep the tree until a collection."""
        return self._make(self.nodes[self.nodes["parent"] < 0])

    def parts(self, least_nodes: int) -> Iterator[FlatTree]:
        """Runs of whole top nodes, so that not all of a long recording's need be built at once."""
        tops = np.flatnonzero(self.nodes["parent"] < 0)
        firsts = tops[np.diff(tops // least_nodes, prepend=-1) > 0]
        for first, end in pairwise([*firsts.tolist(), len(self.nodes)]):
            nodes = self.nodes[first:end].copy()
            nodes["parent"] -= first
            yield replace(self, nodes=nodes, _made={}, _top=None)

    @collection_paused()
    def dicts(self) -> list[dict[str, Any]]:
        """What `Node.to_dict` gives for the top nodes, with no `Node` made."""
        nodes = self.nodes
        starts, ends = nodes["start_frame"], nodes["end_frame"]
        columns = (
            *self._texts(nodes),
            *(np.round(frames / self.frame_rate, 6).tolist() for frames in (starts, ends)),
            starts.tolist(),
            ends.tolist(),
            (np.round(nodes["score"], 4) + 0.0).tolist(),  # the sum turns -0.0 into 0.0
        )
        made: list[dict[str, Any]] = [
            {
                "level": level, "symbol": symbol, "start": start, "end": end, "start_frame": start_frame,
                "end_frame": end_frame, "score": score, "children": [],
            }
            for level, symbol, start, end, start_frame, end_frame, score in zip(*columns, strict=True)
        ]  # fmt: skip
        for index in np.flatnonzero(nodes["filler"] | (nodes["confidence"] >= 0)).tolist():
            shown, confidence = made[index], float(nodes["confidence"][index])
            shown |= {"confidence": round(confidence, 4)} if confidence >= 0 else {"filler": True}
            shown["children"] = shown.pop("children")
        top: list[dict[str, Any]] = []
        for parent, shown in zip(nodes["parent"].tolist(), made, strict=True):
            (made[parent]["children"] if parent >= 0 else top).append(shown)
        return top

    def _make(self, nodes: Array) -> list[Node]:
        rate = self.frame_rate
        columns = (
            nodes[name].tolist() for name in ("score", "filler", "start_frame", "end_frame", "confidence")
        )
        return [
            Node(
                level,
                symbol,
                score,
                filler,
                start / rate,
                end / rate,
                start,
                end,
                [],
                rated if rated >= 0 else None,
            )
            for level, symbol, score, filler, start, end, rated in zip(
                *self._texts(nodes), *columns, strict=True
            )
        ]

    def _texts(self, nodes: Array) -> tuple[Iterator[str], Iterator[str]]:
        """The levels and the symbols."""
        name_at = self.names.__getitem__
        symbol_at = self._symbol_at if self.spellings else name_at
        return map(name_at, nodes["level"].tolist()), map(symbol_at, nodes["symbol"].tolist())

    def _symbol_at(self, address: int) -> str:
        start = address - self.spellings_address
        if not 0 <= start < len(self.spellings):
            return self.names[address]
        return self.spellings[start : self.spellings.index(0, start)].decode(errors="replace")
