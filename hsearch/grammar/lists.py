"""The entries of a run-time list, from a file or from Python."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from hsearch.blob import Array
from hsearch.errors import GrammarError, Place
from hsearch.files import read_text
from hsearch.grammar.syntax import Value

Entry = str | tuple[str, Value | None] | tuple[str, Value | None, float]
ListSource = Iterable[Entry] | Mapping[str, Value | None] | os.PathLike[str]

_NUMBER = re.compile(r"-?[0-9]{1,308}(\.[0-9]+)?(e[-+][0-9]+)?")
_BORDER = "\0"
_ENTRY_FORMS = "a str, (text, value) or (text, value, weight)"


@dataclass
class Entries:
    """Parallel lists. Texts are words with single spaces between; weights are as given, and not all 0."""

    texts: list[str] = field(default_factory=list)
    values: list[Value | None] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)


@dataclass
class SplitList:
    """`labels` are indices into `words`, entry after entry, with a -1 after each entry."""

    entries: Entries
    words: list[str]
    labels: Array


def split_list(entries: Entries) -> SplitList:
    label_of: dict[str, int] = defaultdict(count().__next__, {_BORDER: -1})
    tokens = f" {_BORDER} ".join([*entries.texts, ""]).split()
    labels = np.fromiter(map(label_of.__getitem__, tokens), np.int64, len(tokens))
    words = list(label_of)[1:]
    values = "".join(value for value in filter(None, entries.values) if isinstance(value, str))
    if np.count_nonzero(labels < 0) != len(entries.texts) or _BORDER in "".join(words) + values:
        raise GrammarError("an entry of the list holds a NUL character", fix="save the list as UTF-8")
    return SplitList(entries, words, labels)


def read_list(path: str | os.PathLike[str]) -> Entries:
    """A line holds an entry, then optionally a tab and its value, then optionally a tab and its weight."""
    content = read_text(Path(path), GrammarError)
    lines = content.split("\n")
    if "\t" not in content:
        return plain_entries(list(filter(None, map(_tidy, lines))))
    entries = Entries()
    for number, line in enumerate(map(str.rstrip, lines), 1):
        if line:
            try:
                _add_line(entries, line)
            except ValueError as error:
                fix = "a line is the entry, then optionally a tab and a value, a tab and a weight such as 2.5"
                raise GrammarError(str(error), Place(os.fspath(path), number, 1, content), fix) from None
    return _with_some_weight(entries, os.fspath(path))


def as_entries(items: Iterable[Entry] | Mapping[str, Value | None] | Entries) -> Entries:
    """Raises TypeError for an item of the wrong type, and GrammarError for one that cannot be an entry."""
    if isinstance(items, Entries):
        return items
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        kinds = "a collection of entries, such as ['Ada Lovelace'], or a file's Path"
        raise TypeError(f"a list is {kinds}, not {items!r:.60}")
    if isinstance(items, Mapping) and (plain := _of_plain_mapping(items)):
        return plain
    listed = list(items.items() if isinstance(items, Mapping) else items)
    texts = [_tidy(item) for item in listed if isinstance(item, str)]
    if len(texts) == len(listed) and all(texts):
        return plain_entries(texts)
    entries = Entries()
    for index, item in enumerate(listed):
        try:
            _add_item(entries, item)
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else GrammarError
            raise kind(f"item {index} of the list, {item!r:.60}: {error}") from None
    return _with_some_weight(entries, "the list")


def _of_plain_mapping(items: Mapping[Any, Any]) -> Entries | None:
    """None unless one look at all the types shows that no item needs a look of its own."""
    values = list(items.values())
    if set(map(type, items)) != {str} or not set(map(type, values)) <= {str, int, bool, type(None)}:
        return None
    texts = list(map(_tidy, items))
    return Entries(texts, values, [1.0] * len(texts)) if all(texts) else None


def _tidy(text: str) -> str:
    return " ".join(text.split())


def plain_entries(texts: list[str]) -> Entries:
    return Entries(texts, [None] * len(texts), [1.0] * len(texts))


def _add_line(entries: Entries, line: str) -> None:
    text, _, rest = line.partition("\t")
    value, _, weight = rest.partition("\t")
    if "\t" in weight:
        raise ValueError("this line has more than three columns")
    try:
        number = float(weight or 1)
    except ValueError:
        raise ValueError(f"the weight '{weight}' is not a number") from None
    _add(entries, text, _typed(value.strip()), number)


def _typed(text: str) -> Value | None:
    """Only what prints back as it was written changes type, so 007 and 1.50 lose nothing."""
    if match := _NUMBER.fullmatch(text):
        number = float(text) if match.lastindex else int(text)
        return number if str(number) == text else text
    return text == "true" if text in ("true", "false") else text or None


def _add_item(entries: Entries, item: object) -> None:
    if isinstance(item, str):
        item = (item, None)
    if not (isinstance(item, tuple) and 2 <= len(item) <= 3 and isinstance(item[0], str)):
        raise TypeError(f"an entry is {_ENTRY_FORMS}")
    value = item[1].item() if isinstance(item[1], np.generic) else item[1]
    weight = item[2] if len(item) == 3 else 1.0
    if not (value is None or isinstance(value, Value)):
        raise TypeError("a value is a str, a number, a bool or None")
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("a value must be finite")
    if not isinstance(weight, (float, int, np.number)):
        raise TypeError("a weight is a number")
    _add(entries, item[0], value, float(weight))


def _add(entries: Entries, text: str, value: Value | None, weight: float) -> None:
    text = _tidy(text)
    if not text:
        raise ValueError("an entry cannot be empty")
    if not 0 <= weight < math.inf:
        raise ValueError(f"a weight is a finite number, 0 or more, not {weight:g}")
    entries.texts.append(text)
    entries.values.append(value)
    entries.weights.append(weight)


def _with_some_weight(entries: Entries, name: str) -> Entries:
    if entries.weights and not any(entries.weights):
        raise GrammarError(f"every weight in {name} is 0", fix="raise at least one")
    return entries
