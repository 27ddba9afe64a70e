"""One C decoder on one network, and the reading of its results."""

from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from hsearch.blob import Array, Blob
from hsearch.errors import HsearchError
from hsearch.native import call, create, ffi, lib
from hsearch.network.network import Network
from hsearch.scorers.scorer import Attachment
from hsearch.search.result import Node, Result, Status

_STATUSES: dict[int, Status] = {
    lib.HS_MATCH: "match",
    lib.HS_NO_MATCH: "no_match",
    lib.HS_NO_INPUT: "no_input",
}
_NODE_FIELDS = {
    "level": np.uintp, "symbol": np.uintp, "parent": np.int32, "start_frame": np.int32, "end_frame": np.int32,
    "filler": np.bool_, "score": np.float64,
}  # fmt: skip
_NODE = np.dtype(list(_NODE_FIELDS.items()), align=True)


class Engine:
    """`options` override the fields of the network's `hs_options`."""

    def __init__(self, network: Network, options: dict[str, float], frame_rate: float) -> None:
        self.network = network
        self._frame_rate = frame_rate
        tables = create("hs_network", ffi.from_buffer(network.blob), len(network.blob))
        chosen = ffi.new("hs_options *", lib.hs_network_options(tables))
        for name, value in options.items():
            setattr(chosen, name, value)
        self._handle = create("hs_decoder", tables, chosen)
        self.part_blobs: dict[int, Blob] = {}
        self.set_parts(network.part_blobs)

    def set_parts(self, blobs: dict[int, Blob]) -> None:
        for part, blob in blobs.items():
            call(lib.hs_decoder_set_part, self._handle, part, ffi.from_buffer(blob), len(blob))
            self.part_blobs[part] = blob

    def decode(self, frames: Array, scorer: Attachment | None) -> Result:
        """`frames` are contiguous float32, of the scorer's width or else the network's."""
        found = ffi.new("hs_result *")
        pointer = scorer.pointer if scorer else ffi.NULL
        try:
            call(
                lib.hs_decoder_decode,
                self._handle,
                pointer,
                ffi.from_buffer("float[]", frames),
                len(frames),
                found,
            )
        except HsearchError as error:
            failure = error
        else:
            return self._read(found)
        if scorer:
            scorer.reraise()
        raise failure

    def _read(self, found: Any) -> Result:
        if found.outcome != lib.HS_MATCH:
            return Result(_STATUSES[found.outcome])
        nodes = np.frombuffer(ffi.buffer(found.nodes, found.node_count * _NODE.itemsize), _NODE).copy()
        tree = _FlatTree(nodes, self._frame_rate, (self.network.blob, *self.part_blobs.values()))
        intent = _text(found.intent) if found.intent else None
        return Result(
            "match",
            _text(found.text),
            intent,
            _slots(found),
            found.score,
            found.acoustic_score,
            found.language_score,
            make_tree=tree,
        )


def _text(pointer: Any) -> str:
    return str(ffi.string(pointer).decode())


def _slots(found: Any) -> dict[str, Any]:
    objects: dict[int, dict[str, Any]] = {-1: {}}
    for index in range(found.slot_count):
        slot = found.slots[index]
        text = _text(slot.text)
        value: object
        if slot.type == lib.HS_SLOT_OBJECT:
            value = objects[index]
        elif slot.type == lib.HS_SLOT_BOOLEAN:
            value = bool(slot.number)
        else:
            value = (
                int(text)
                if slot.type == lib.HS_SLOT_INTEGER
                else float(text)
                if slot.type == lib.HS_SLOT_REAL
                else text
            )
        holder = objects.setdefault(slot.parent, {})
        if slot.repeats:
            holder.setdefault(_text(slot.name), []).append(value)
        else:
            holder[_text(slot.name)] = value
    return objects[-1]


@dataclass
class _FlatTree:
    """A result's `hs_node`s, until someone asks for the tree. Their names point into the blobs kept here."""

    nodes: Array
    frame_rate: float
    blobs: tuple[Blob, ...]

    def __call__(self) -> list[Node]:
        name = cache(lambda address: _text(ffi.cast("char *", address)))
        top: list[Node] = []
        made: list[Node] = []
        for level, symbol, parent, start, end, filler, score in self.nodes.tolist():
            times = round(start / self.frame_rate, 6), round(end / self.frame_rate, 6)
            made.append(Node(name(level), name(symbol), score, filler, *times, start, end))
            (made[parent].children if parent >= 0 else top).append(made[-1])
        return top

    def __reduce__(self) -> tuple[Any, ...]:
        """Addresses mean nothing in a copy or in another process, so the tree goes in their place."""
        return partial, (list, self())
