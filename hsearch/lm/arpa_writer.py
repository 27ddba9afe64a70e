"""Writes ARPA text in the strict form that KenLM asks for."""

import gzip
import io
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from hsearch.errors import HsearchError
from hsearch.files import write_atomically
from hsearch.lm.model import LN_10, NGramModel

_LINES_AT_ONCE = 1 << 14


def write_arpa(model: NGramModel, path: str | Path) -> None:
    """The file appears whole or not at all, and is compressed if its name ends in `.gz`."""
    path, content = Path(path), io.BytesIO()
    compress = path.suffix.lower() == ".gz"
    with gzip.GzipFile("", "wb", 1, content, mtime=0) if compress else nullcontext(content) as file:
        file.writelines(text.encode() for text in _arpa_text(model))
    try:
        write_atomically(path, content.getbuffer())
    except OSError as error:
        raise HsearchError(f"cannot write {path}: {error.strerror}") from None


def _arpa_text(model: NGramModel) -> Iterator[str]:
    counts = model.counts if model.order > 1 else [*model.counts, 0]  # KenLM wants at least two orders
    yield "\\data\\\n"
    for order, count in enumerate(counts, 1):
        yield f"ngram {order}={count}\n"
    for order, count in enumerate(counts, 1):
        yield f"\n\\{order}-grams:\n"
        if count:
            yield from _entries(model, order, with_back_offs=order < len(counts))
    yield "\n\\end\\\n"


def _entries(model: NGramModel, order: int, with_back_offs: bool) -> Iterator[str]:
    line = "%.7g\t" + " ".join(["%s"] * order) + "\t%.7g" * with_back_offs + "\n"
    spellings = np.array(model.words, object)
    everything = model.entries(order)
    for first in range(everything.start, everything.stop, _LINES_AT_ONCE):
        entries = np.arange(first, min(first + _LINES_AT_ONCE, everything.stop))
        fields = np.empty((len(entries), 1 + order + with_back_offs), object)
        # KenLM refuses a probability above 1.
        fields[:, 0] = np.minimum(model.log_probabilities[entries], 0, dtype=np.float64) / LN_10
        if with_back_offs:
            fields[:, -1] = model.back_offs[entries].astype(np.float64) / LN_10
        for position in range(order, 0, -1):
            entries, words = model.split(model.keys[entries])
            fields[:, position] = spellings[words]
        yield line * len(fields) % tuple(fields.ravel().tolist())
