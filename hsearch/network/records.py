"""The records of the tables. csrc/network/network.h declares the same ones and explains their fields."""

from collections.abc import Iterable
from enum import IntEnum
from typing import cast

import numpy as np

from hsearch.blob import Array, pack_strings
from hsearch.network.calibration import CUES


def _record(fields: str) -> np.dtype[np.void]:
    """Fields are 32-bit integers unless a colon gives another type."""
    pairs = (field.partition(":") for field in fields.split())
    return np.dtype([(name, kind or "i4") for name, _, kind in pairs], align=True)


NODE = _record("first_edge first_step")
EDGE = _record("label weight:f4 target")
STEP = _record("kind value weight:f4 target")
TAG = _record("number:f8 text action:u1 meaning:u1 type:u1 repeats:u1")
VARIANT = _record("spelling weight:f4 first")
QUESTION = _record("kind:i2 offset:i2 first_key first_decision count otherwise")
FILLER = _record("symbol subgraph weight:f4")
LEVEL = _record(
    "left right reach guesses has_stand_ins hidden_count rules weight_rules"
    " border unlisted garbage symbol_count"
    " filler_count variant_count question_count scale:f4 penalty:f4 beam:f4 max_active"
)
SHAPE = _record("stay:4f4 advance:4f4 entry:f4 exit:f4 first_state unused")
HMM = _record("outputs:3i4 shape")
RUN = _record("first count shape state")
PART = _record("declared_start first_symbol ngram_size")
NETWORK = _record(
    "level_count part_count output_count shape_count run_count text_level has_intent shows_frames"
    " single_frames can_gain blank border token_level piece_node_count border_node token_beam:f4"
    " beam:f4 min_active max_active empty_share:f4 lookahead:f4 frames_ahead"
    f" silence:3i4 reject:f4 utterance_weights:{2 * len(CUES)}f4 word_weights:{2 * len(CUES)}f4"
)

SPELLED, GRAPH_NODE = -1, -2
NO_RULE, LEAF = -1, -2
NO_CAP = 2**31 - 1


class Step(IntEnum):
    EMPTY = 0
    RETURN = 1
    TAG = 2
    BACK_OFF = 3
    CALL = 4
    RECURSE = 5
    PART = 6


class Ask(IntEnum):
    SYMBOL = 0
    CLOSES = 1
    SAME = 2


def records(dtype: np.dtype[np.void], count: int, /, **columns: object) -> Array:
    """An array of records from its columns; those not given are 0."""
    array = np.zeros(count, dtype)
    for name, column in columns.items():
        array[name] = column
    return array


def string_table(strings: Iterable[str], prefix: str = "") -> dict[str, Array]:
    text = pack_strings(strings)
    starts = np.concatenate([[0], np.flatnonzero(text == 0) + 1], dtype=np.int32, casting="same_kind")
    return {f"{prefix}text": text, f"{prefix}starts": starts}


class Column:
    """An array that is put together from runs."""

    def __init__(self, dtype: np.dtype[np.void] | type = np.int32) -> None:
        self._runs: list[Array] = [np.zeros(0, dtype)]
        self.count = 0

    def extend(self, items: object) -> int:
        """Returns the index of the first new item."""
        run = np.ascontiguousarray(items, self._runs[0].dtype).reshape(-1)
        self._runs.append(run)
        self.count += len(run)
        return self.count - len(run)

    def array(self) -> Array:
        self._runs = [np.frombuffer(b"".join(cast(list[bytes], self._runs)), self._runs[0].dtype)]
        return self._runs[0]
