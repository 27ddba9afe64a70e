"""One C decoder on one network, and the reading of its results."""

from dataclasses import replace
from typing import Any

import numpy as np

from hsearch.blob import Array, Blob
from hsearch.errors import HsearchError
from hsearch.lattice.lattice import ARC, Lattice, Symbol
from hsearch.native import call, copied, create, ffi, lib, text_at
from hsearch.network.network import Network
from hsearch.network.records import NO_CAP
from hsearch.result.nodes import FLAT_NODE, FlatTree, Names
from hsearch.result.result import Result, Status
from hsearch.result.slots import read_slots
from hsearch.scorers.scorer import Attachment
from hsearch.search.request import Request

_STATUSES: dict[int, Status] = {
    lib.HS_MATCH: "match",
    lib.HS_NO_MATCH: "no_match",
    lib.HS_NO_INPUT: "no_input",
}
_ROUNDING = 0.01
_MOST_PASSED_OVER = 1000  # with weights so wild that scores lose their precision, every rival may seem better


class Engine:
    """`options` override the fields of the network's `hs_options`."""

    def __init__(self, network: Network, options: dict[str, float], frame_rate: float) -> None:
        self.network = network
        self.options, self._frame_rate = options, frame_rate
        self.hotword_trie: Blob | None = None
        self.intents_off: frozenset[str] = frozenset()
        self._request: Request | None = None
        self._level_names = tuple(layer.name for layer in network.stack.layers)
        self._language_scale = network.stack.layers[network.stack.text_level].scale
        tables = create("hs_network", ffi.from_buffer(network.blob), len(network.blob))
        chosen = ffi.new("hs_options *", lib.hs_network_options(tables))
        for name, value in options.items():
            try:
                setattr(chosen, name, value)
            except OverflowError, TypeError:
                raise HsearchError(f"{name} cannot be {value!r}") from None
        self._handle = create("hs_decoder", tables, chosen)
        self.part_blobs: dict[int, Blob] = {}
        self.set_parts(network.part_blobs)

    def set_parts(self, blobs: dict[int, Blob]) -> None:
        for part, blob in blobs.items():
            call(lib.hs_decoder_set_part, self._handle, part, ffi.from_buffer(blob), len(blob))
            self.part_blobs[part] = blob
        self._names = Names(self.network.blob, *self.part_blobs.values())

    def set_hotwords(self, trie: Blob | None) -> None:
        tables = (ffi.NULL, 0) if trie is None else (ffi.from_buffer(trie), len(trie))
        call(lib.hs_decoder_set_hotwords, self._handle, *tables)
        self.hotword_trie = trie

    def switch_off(self, intents: frozenset[str]) -> None:
        """These, and no others."""
        for intent in intents ^ self.intents_off:
            call(lib.hs_decoder_allow_intent, self._handle, intent.encode(), intent not in intents)
        self.intents_off = intents

    def on(self, network: Network, options: dict[str, float] | None = None) -> Engine:
        """Another one with the same parts and hotwords, on the same network or on it with more words."""
        twin = Engine(network, options or self.options, self._frame_rate)
        twin.set_parts(self.part_blobs)
        twin.set_hotwords(self.hotword_trie)
        twin.switch_off(self.intents_off)
        return twin

    def decode(self, frames: Array, scorer: Attachment | None, request: Request) -> Result:
        """`frames` are contiguous float32, of the scorer's width or else the network's."""
        if request is not self._request:
            max_markers = min(request.max_markers or NO_CAP, NO_CAP)
            call(lib.hs_decoder_keep_rivals, self._handle, request.beam(self.network.stack), max_markers)
            self._request = request
        found = ffi.new("hs_result *")
        pointer, rows = scorer.pointer if scorer else ffi.NULL, ffi.from_buffer("float[]", frames)
        try:
            call(lib.hs_decoder_decode, self._handle, pointer, rows, len(frames), found)
        except HsearchError as error:
            failure = error
        else:
            return self._add_rivals(self._read(found), request)
        if scorer:
            scorer.reraise()
        raise failure

    def cues(self) -> Array:
        count = ffi.new("int32_t *")
        rows = lib.hs_decoder_cues(self._handle, count)
        return copied(rows, count[0] * lib.HS_CUE_COUNT, np.dtype(np.float32)).reshape(-1, lib.HS_CUE_COUNT)

    def _add_rivals(self, result: Result, request: Request) -> Result:
        if result.status != "match":
            return result
        if request.nbest:
            result = replace(result, alternatives=self._alternatives(result, request.nbest))
        if request.lattice:
            result.lattice = self._lattice(request.level(self.network.stack))
        return result

    def _alternatives(self, best: Result, count: int) -> list[Result]:
        """Asking for alternatives never changes the best, even if true back-off puts a rival above it."""
        alternatives = [best]
        found = ffi.new("hs_result *")
        for _ in range(count + _MOST_PASSED_OVER):
            if len(alternatives) == count:
                break
            call(lib.hs_decoder_next_best, self._handle, found)
            if found.outcome != lib.HS_MATCH:
                break
            if text_at(found.text) != best.text and found.score < (best.score or 0) + _ROUNDING:
                found.score = min(found.score, best.score or 0)
                alternatives.append(self._read(found))
        return alternatives

    def _lattice(self, level: str) -> Lattice:
        found = ffi.new("hs_lattice *")
        call(lib.hs_decoder_lattice, self._handle, level.encode(), found)
        return Lattice(
            copied(found.arcs, found.arc_count, ARC),
            [Symbol(text_at(symbol.text), symbol.filler) for symbol in found.symbols[0 : found.symbol_count]],
            np.round(copied(found.frames, found.node_count, np.dtype(np.int32)) / self._frame_rate, 6),
            found.scale,
            found.penalty,
            level,
        )

    def _read(self, found: Any) -> Result:
        if found.outcome != lib.HS_MATCH:
            confidence = found.confidence if found.outcome == lib.HS_NO_MATCH else None
            return Result(_STATUSES[found.outcome], confidence=confidence)
        nodes = copied(found.nodes, found.node_count, FLAT_NODE)
        spellings = (
            ffi.buffer(found.spellings, found.spellings_size)[:],
            int(ffi.cast("uintptr_t", found.spellings)),
        )
        tree = FlatTree(nodes, self._frame_rate, self._names, *spellings)
        intent = text_at(found.intent) if found.intent else None
        slots, tags = read_slots(found)
        return Result(
            "match",
            text_at(found.text),
            intent,
            slots,
            found.score,
            found.acoustic_score,
            found.language_score,
            found.confidence,
            slot_confidences=_slot_confidences(found, slots),
            tags=tags,
            make_tree=tree,
            language_scale=self._language_scale,
            levels=self._level_names,
        )


def _slot_confidences(found: Any, slots: dict[str, Any]) -> dict[str, float]:
    lowest = dict.fromkeys(slots, 1.0)
    for slot in (found.slots[index] for index in range(found.slot_count)):
        if slot.parent < 0 and (name := text_at(slot.name)) in lowest:
            lowest[name] = min(lowest[name], slot.confidence)
    return lowest
