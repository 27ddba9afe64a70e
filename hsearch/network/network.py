"""A compiled grammar: the tables, and what is needed to fill its lists later."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hsearch.blob import Array, Blob, unpack
from hsearch.errors import GrammarError
from hsearch.grammar.lists import SplitList
from hsearch.grammar.syntax import Rule, Symbol
from hsearch.network.automaton import Automaton, Part
from hsearch.network.lists import list_blob
from hsearch.network.records import NETWORK
from hsearch.network.stack import Stack
from hsearch.network.vocabulary import Vocabulary

ExtraSymbols = Mapping[int, Iterable[str]]


@dataclass(eq=False)
class Network:
    blob: Blob
    stack: Stack
    vocabularies: list[Vocabulary]
    automata: dict[Rule, Automaton]
    parts: list[Part]
    part_blobs: dict[int, Blob]
    """For the parts that the grammar itself fills."""
    numeric_lists: set[str]

    @property
    def single_frames(self) -> bool:
        """Whether every HMM is one frame, as some searches and lattices need."""
        return bool(unpack(self.blob)["settings"].view(NETWORK)["single_frames"][0])

    @cached_property
    def is_in_ngram(self) -> Array:
        """By word, with a last True that serves for -1."""
        is_listed = np.zeros(len(self.vocabularies[self.stack.text_level].names) + 1, bool)
        is_listed[np.concatenate((np.maximum(unpack(self.blob)["ngram_symbols"], -1), [-1]))] = True
        return is_listed

    def covers(self, level: int, words: list[str]) -> bool:
        """False if the level would take these symbols, but the tables were compiled without some of them."""
        vocabulary = self.vocabularies[level]
        return not vocabulary.is_open or all(vocabulary.find(word) in vocabulary.used for word in words)

    def list_blob(self, part: Part, split: SplitList, symbols: Array | None = None) -> Blob:
        """`symbols` may be those of the list's words, as far as they were known."""
        if symbols is None or symbols.min(initial=0) < 0:
            symbols = self.vocabularies[part.level].find_with_rules(split.words)
        if unknown := [Symbol(split.words[label]) for label in np.flatnonzero(symbols < 0)]:
            raise self.vocabularies[part.level].unknown_error(
                unknown, part.level == len(self.vocabularies) - 1, f" in the list '{part.list_name}'"
            )
        if part.list_name in self.numeric_lists:
            for text, value in zip(split.entries.texts, split.entries.values, strict=True):
                if isinstance(value, str | bool):
                    fix = f"the grammar sums or multiplies the values of ${part.list_name}"
                    raise GrammarError(f"the value of '{text}', {value!r}, is not a number", fix=fix)
        return list_blob(split, symbols)
