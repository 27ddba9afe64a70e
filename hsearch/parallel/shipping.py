"""A task with its model as one block of bytes, on its way to a worker. It is pickled, and so never stored."""

import io
import pickle
import threading
import weakref
from typing import Any

import numpy as np

from hsearch.blob import Blob, pack, unpack
from hsearch.errors import HsearchError
from hsearch.native import compiled_contents, create, ffi
from hsearch.scorers.scorer import Attachment
from hsearch.search.engine import Engine

_LOCK = type(threading.RLock())


def packed(task: object, base: Any = pickle.Pickler) -> Blob:
    """Arrays lie beside the pickle, so that tables arrive aligned as C needs them."""

    class Pickler(base):  # type: ignore[misc]
        def reducer_override(self, value: object) -> Any:
            inherited = getattr(super(), "reducer_override", lambda _: NotImplemented)
            return _recipe(value) or inherited(value)

    file = io.BytesIO()
    buffers: list[pickle.PickleBuffer] = []
    try:
        Pickler(file, protocol=5, buffer_callback=buffers.append).dump(task)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise HsearchError(
            f"this model cannot be sent to another process, so use threads: {error}"
        ) from error
    pieces = [file.getbuffer(), *(buffer.raw() for buffer in buffers)]
    return pack({str(index): np.frombuffer(piece, np.uint8) for index, piece in enumerate(pieces)})


def unpacked(shipment: Blob) -> Any:
    aligned = unpack(pack({"whole": shipment}))["whole"]
    head, *buffers = unpack(aligned).values()
    return pickle.loads(head.data, buffers=buffers)


def _recipe(value: Any) -> tuple[Any, ...] | None:
    """How to make anew what belongs to one process."""
    if isinstance(value, Engine):
        settings = value.network, value.options, value._frame_rate
        return _engine, (settings, value.part_blobs, value.hotword_trie, value.intents_off)
    if isinstance(value, Attachment):  # workers decode on copies, which attach their own
        return type(None), ()
    if isinstance(value, _LOCK):
        return threading.RLock, ()
    if isinstance(value, weakref.WeakSet):
        return weakref.WeakSet, ()
    if isinstance(value, ffi.CData) and value in compiled_contents:
        return _compiled, (np.frombuffer(ffi.buffer(compiled_contents[value]), np.uint8),)
    return None


def _engine(settings: Any, parts: dict[int, Blob], trie: Blob | None, intents_off: frozenset[str]) -> Engine:
    engine = Engine(*settings)
    engine.set_parts(parts)
    engine.set_hotwords(trie)
    engine.switch_off(intents_off)
    return engine


def _compiled(content: Blob) -> Any:
    return create("hs_compiled", ffi.from_buffer(content), len(content))
