"""Writes ARPA text in the strict form that KenLM asks for."""

import gzip
import io
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from hsearch.blob import Array
from hsearch.files import write_atomically
from hsearch.lm.assembly import Section, assemble, joined
from hsearch.lm.model import LN_10, ROOT, NGramModel

_LINES_AT_ONCE = 1 << 14


def write_arpa(model: NGramModel, path: str | Path) -> None:
    """The file appears whole or not at all, and is compressed if its name ends in `.gz`."""
    path, content = Path(path), io.BytesIO()
    compress = path.suffix.lower() == ".gz"
    with gzip.GzipFile("", "wb", 1, content, mtime=0) if compress else nullcontext(content) as file:
        file.writelines(text.encode() for text in _arpa_text(_with_all_suffixes(model)))
    write_atomically(path, content.getbuffer())


def _with_all_suffixes(model: NGramModel) -> NGramModel:
    """The same probabilities, with "b c" listed wherever "a b c" is. KenLM has room for few such gaps."""
    added: list[list[Section]] = [[] for _ in range(model.order)]
    for order in range(3, model.order + 1):
        entries = model.entries(order)
        lacking = entries.start + np.flatnonzero(model.suffixes[entries] < model.entries(order - 1).start)
        if len(lacking):
            columns = model.columns(lacking, order)
            for length in range(2, order):
                added[length - 1].append(_backed_off(model, columns[-length:]))
    if not any(added):
        return model
    return assemble(
        model.words, [joined([_listed(model, order), *more]) for order, more in enumerate(added, 1)]
    )


def _listed(model: NGramModel, order: int) -> Section:
    entries = model.entries(order)
    columns = model.columns(np.arange(entries.start, entries.stop), order)
    return Section(columns, model.log_probabilities[entries], model.back_offs[entries])


def _backed_off(model: NGramModel, columns: list[Array]) -> Section:
    entries: Array = np.full(len(columns[0]), ROOT)
    for words in columns:
        entries, paid = model.follow(entries, words)
    return Section(columns, paid + model.log_probabilities[entries], np.zeros_like(paid))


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
        for position, words in enumerate(model.columns(entries, order), 1):
            fields[:, position] = spellings[words]
        yield line * len(fields) % tuple(fields.ravel().tolist())
