"""Words and phrases to favour, from a file or from Python."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from hsearch.errors import GrammarError
from hsearch.grammar.lists import SplitList, as_entries, plain_entries, read_list, split_list

HotwordSource = Iterable[str | tuple[str, float]] | Mapping[str, float] | os.PathLike[str]

DEFAULT_WEIGHT = 14.0
_MOST_WEIGHT = 10_000
_MOST_WORDS = 100


@dataclass(frozen=True)
class Hotwords:
    """By text: the natural log of how many times likelier each of its words becomes."""

    weights: dict[str, float] = field(default_factory=dict)

    @cached_property
    def split(self) -> SplitList:
        return split_list(plain_entries(list(self.weights)))

    @property
    def words(self) -> list[str]:
        return self.split.words

    @cached_property
    def shunned(self) -> frozenset[str]:
        """The single words with a weight below 0."""
        return frozenset(text for text, weight in self.weights.items() if weight < 0 and " " not in text)


NO_HOTWORDS = Hotwords()


def as_hotwords(source: HotwordSource) -> Hotwords:
    """A file has a hotword a line, and after a tab its weight, if any."""
    entries = read_list(source) if isinstance(source, os.PathLike) else as_entries(source)
    weights = {}
    for text, value in zip(entries.texts, entries.values, strict=True):
        try:
            weights[text] = DEFAULT_WEIGHT if value is None else float(value)
        except ValueError:
            raise GrammarError(f"the weight of the hotword '{text}', {value!r}, is not a number") from None
        if not abs(weights[text]) <= _MOST_WEIGHT:
            raise GrammarError(f"the weight of the hotword '{text}' must be within {_MOST_WEIGHT} of 0")
        if text.count(" ") >= _MOST_WORDS or "\0" in text:
            raise GrammarError(
                f"the hotword {text!r:.60} has more than {_MOST_WORDS} words, or a NUL character"
            )
    return Hotwords(weights)
