"""Reads ARPA text, a block of lines at a time."""

import math
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import numpy as np

from hsearch.blob import Array
from hsearch.errors import GrammarError, HsearchWarning
from hsearch.lm.assembly import Section, assemble, joined
from hsearch.lm.model import LN_10, MAX_ORDER, WEIGHT_LIMIT, NGramModel
from hsearch.lm.text import Block, Numbering, blocks

_DATA, _END = "\\data\\", "\\end\\"
_MARK = re.compile(r"^[ \t]*(\\(?:data\\|end\\|\d+-grams:))[ \t]*$", re.MULTILINE)
_COUNT = re.compile(r"ngram\s+(\d{1,9})\s*=\s*(\d{1,30})")


def read_arpa(file: TextIO, path: Path) -> NGramModel:
    """The header's counts are only compared with what follows, so nothing is allocated on their word."""
    pieces = _pieces(file, path)
    _skip_preamble(pieces, path)
    numbering = Numbering[bytes]()
    declared: dict[int, int] = {}
    sections: list[Section] = []
    parts: list[Section] = []
    order = 0
    for block, mark in pieces:
        if order:
            parts.append(_read_entries(block, order, numbering))
        else:
            declared.update(_read_counts(block))
        if mark is None:
            continue
        if order:
            sections.append(joined(parts))
            parts.clear()
        if mark == _END:
            _check_counts(declared, sections, path)
            return assemble([word.decode() for word in numbering.words()], sections)
        order += 1
        if order > MAX_ORDER:
            raise block.error_at_end(f"the order of an n-gram can be at most {MAX_ORDER}")
        if mark != f"\\{order}-grams:":
            raise block.error_at_end(f"expected \\{order}-grams: or {_END}, not {mark:.60}")
    raise block.error_at_end(f"the file is cut short: it stops before {_END}", "copy or write it again")


def _pieces(file: TextIO, path: Path) -> Iterator[tuple[Block, str | None]]:
    """Runs of whole lines, each with the mark that follows it, if one does.

    A last line without an end is left out unless it is a mark: the file is then cut short.
    """
    for block in blocks(file, path):
        start = 0
        for mark in _MARK.finditer(block.text) if "\\" in block.text else ():
            yield block.part(start, mark.start()), mark[1]
            start = mark.end()
        yield block.part(start, max(start, block.text.rfind("\n") + 1)), None


def _skip_preamble(pieces: Iterator[tuple[Block, str | None]], path: Path) -> None:
    if not any(mark == _DATA for _, mark in pieces):
        raise GrammarError(
            f"{path}: this is no ARPA file: it has no line {_DATA}",
            fix="save a model as UTF-8; give a text of sentences a name that ends in .txt",
        )


def _read_counts(block: Block) -> Iterator[tuple[int, int]]:
    for row, line in enumerate(map(str.strip, block.text.split("\n"))):
        if count := _COUNT.fullmatch(line):
            yield int(count[1]), int(count[2])
        elif line:
            raise block.error(row, f"expected a count such as 'ngram 1=20', or \\1-grams:, not {line[:60]!r}")


def _read_entries(block: Block, order: int, numbering: Numbering[bytes]) -> Section:
    block.check_encoding()
    text = block.text.encode()  # bytes split at ASCII spaces only, and a word may hold any other
    fields = np.array(text.split(), object)
    field_counts = _field_counts(text)
    rows = np.flatnonzero(field_counts)
    field_counts = field_counts[rows]
    firsts = np.cumsum(field_counts) - field_counts
    has_back_off = field_counts == order + 2
    malformed = ~has_back_off & (field_counts != order + 1)
    if malformed.any():
        expected = f"a log probability, {order} word{'s' * (order > 1)} and perhaps a back-off weight"
        raise block.error(rows[malformed][0], f"expected {expected}")

    log_probabilities = _weights(fields[firsts], block, rows)
    back_offs = np.zeros(len(rows), np.float32)
    back_offs[has_back_off] = _weights(fields[firsts[has_back_off] + order + 1], block, rows[has_back_off])
    columns = [numbering(fields[firsts + 1 + position].tolist()) for position in range(order)]
    return Section(columns, log_probabilities, back_offs)


def _field_counts(text: bytes) -> Array:
    """How many items `split` finds in each line."""
    codes = np.frombuffer(text, np.uint8)
    is_space = (codes == ord(" ")) | ((codes >= ord("\t")) & (codes <= ord("\r")))
    field_ends = np.flatnonzero(~is_space[:-1] & is_space[1:])
    return np.diff(np.searchsorted(field_ends, np.flatnonzero(codes == ord("\n"))), prepend=0)


def _weights(fields: Array, block: Block, rows: Array) -> Array:
    try:
        logs = fields.astype(np.float64)
    except ValueError:
        logs = np.array([_number_or_nan(field) for field in fields])
    is_bad = ~(logs <= WEIGHT_LIMIT / LN_10)
    if is_bad.any():
        found = fields[is_bad][0].decode()[:60]
        raise block.error(rows[is_bad][0], f"expected a base-10 logarithm such as -1.25, not {found!r}")
    with np.errstate(over="ignore"):
        return (logs * LN_10).astype(np.float32)


def _number_or_nan(field: bytes) -> float:
    try:
        return float(field)
    except ValueError:
        return math.nan


def _check_counts(declared: dict[int, int], sections: list[Section], path: Path) -> None:
    found = {order: len(section.log_probabilities) for order, section in enumerate(sections, 1)}
    if not found.get(1):
        raise GrammarError(f"{path}: the model lists no 1-grams")
    wrong = [
        f"{count} {order}-grams, but {found.get(order, 0)} are listed"
        for order, count in declared.items()
        if count != found.get(order, 0)
    ]
    if wrong:
        warnings.warn(f"{path}: the header counts {'; '.join(wrong)}", HsearchWarning, stacklevel=2)
