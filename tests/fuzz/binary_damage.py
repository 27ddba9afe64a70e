"""Ways to damage bytes, arrays, JSON and blobs. Each makes one change to a copy."""

import io
import json
import re

import numpy as np

from hsearch.blob import pack, unpack
from hsearch.models.archives import archive

_FLOATS = [np.nan, np.inf, -np.inf, 0.0, -1.0, 1e-40, 1e9, 1e29, -1e29, 3e38, -3e38]
_STEERING = "steps", "levels", "settings", "tags"  # of the tables that steer the search
_VALUES = [None, True, -1, 0, 1, 2, 0.5, 60000, 10**9, 10**30, 10**400, *_FLOATS, "", "x", "\0", [], [0], {}]


def _pick(random, choices):
    return choices[random.integers(len(choices))]


def _change_word(words, place, random):
    """Of four bytes, which may be an integer or a float."""
    old = int(words[place])
    as_float = np.float32(_pick(random, _FLOATS)).view(np.int32)
    extreme = _pick(random, [2**31 - 1, -(2**31), 1 << random.integers(31)])
    words[place] = _pick(
        random,
        [old ^ 1, random.integers(-2, 7), random.integers(40), _pick(random, words), extreme, as_float],
    )


def damaged_bytes(content, random, places=None):
    place = random.integers(len(content)) if places is None else _pick(random, places)
    way = random.random()
    if way < 0.1:
        return content[:place] + _pick(random, [b"", content[place + 1 :], b"\0" + content[place:]])
    if way < 0.4 or len(content) < 8:
        return content[:place] + random.bytes(1) + content[place + 1 :]
    changed, start = bytearray(content), len(content) % 4  # the fields after a text header align with the end
    words = np.frombuffer(changed, np.int32, offset=start)
    _change_word(words, max(place - start, 0) // 4, random)
    return bytes(changed)


def damaged_text(content, random):
    start, end = _pick(random, [word.span() for word in re.finditer(rb"\S+", content)])
    return content[:start] + str(_pick(random, _VALUES)).encode() + content[end:]


def damaged_json(content, random):
    def places(holder):
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            yield holder, key
            if isinstance(holder[key], dict | list):
                yield from places(holder[key])

    root = json.loads(content)
    holder, key = _pick(random, list(places(root)))
    if random.random() < 0.15:
        del holder[key]
    else:
        holder[key] = _pick(random, _VALUES)
    return json.dumps(root).encode()


def damaged_array(array, random):
    """Still an array, but of another shape, type or content."""
    if array.dtype == np.uint8 and array.tobytes().startswith((b'{"', b"[")) and random.random() < 0.9:
        return np.frombuffer(damaged_json(array.tobytes(), random), np.uint8)
    flat = array.flatten()
    if random.random() < 0.25 or array.nbytes < 4:
        rows = np.atleast_1d(array)
        shapes = [flat[:0], rows[:0], rows[:-1], rows[..., :-1], np.concatenate([rows, rows]), array[None]]
        types = [np.ones(array.shape, dtype) for dtype in ("?", "i1", "u8", "f2", "c8", "U1", ">f4")]
        return _pick(random, [*shapes, *types, np.array(2)])
    if array.dtype == np.float64:
        flat[random.integers(flat.size)] = _pick(random, [*_FLOATS, 1e300, 1e-300])
    else:
        words = flat.view(np.uint8)[: flat.nbytes // 4 * 4].view(np.int32)
        _change_word(words, random.integers(len(words)), random)
    return flat.reshape(array.shape)


def damaged_archive(content, random):
    arrays = dict(np.load(io.BytesIO(content)))
    name = _pick(random, list(arrays))
    array = arrays.pop(name)
    return archive(arrays if random.random() < 0.05 else arrays | {name: damaged_array(array, random)})


def _tables(blob, path=()):
    """The path of names to each array, however deeply it is packed, and its size."""
    for name, array in unpack(blob).items():
        if array.tobytes().startswith(b"hsearch\0"):
            yield from _tables(array, (*path, name))
        yield (*path, name), array.nbytes


def damaged_blob(blob, random):
    def replaced(outer, name, *rest):
        arrays = unpack(outer)
        if rest:
            return pack(arrays | {name: replaced(arrays[name], *rest)})
        if arrays[name].tobytes().startswith(b"hsearch\0"):  # its directory
            directory = np.arange(16 + 72 * len(unpack(arrays[name])))
            content = damaged_bytes(arrays[name].tobytes(), random, directory)
            return pack(arrays | {name: np.frombuffer(content, np.uint8)})
        changed = damaged_array(arrays[name], random)
        return pack(arrays | {name: changed if changed.ndim <= 4 else changed.ravel()})

    paths, sizes = zip(*_tables(blob), strict=True)
    shares = (np.minimum(sizes, 400) + 4.0) * [5 if path[-1] in _STEERING else 1 for path in paths]
    return replaced(blob, *paths[random.choice(len(paths), p=shares / shares.sum())])
