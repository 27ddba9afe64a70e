"""The grammar under inspection: compiled on its model, with its lists filled."""

import math
import os
import warnings
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

from hsearch.errors import GrammarError, HsearchWarning
from hsearch.grammar.grammar import Grammar
from hsearch.grammar.lists import Entries, ListSource, as_entries, read_list, split_list
from hsearch.grammar.syntax import NGram, Phrases
from hsearch.inspection.expansions import LevelExpansions, add_string
from hsearch.inspection.ngram import NGramWalker
from hsearch.models.loading import GrammarSource, ModelSource, load_model, load_stack, names_grammar_file
from hsearch.network.automaton import SELF, Automaton, Call, Label, Part
from hsearch.network.bulk import ContextTable
from hsearch.network.garbage import with_garbage
from hsearch.network.spelling import with_spellings
from hsearch.network.stack import HIDDEN
from hsearch.network.vocabulary import build_vocabularies
from hsearch.search.searcher import Searcher
from hsearch.search.sentences import down_to_text


def read_once(grammar: GrammarSource) -> GrammarSource:
    """Choosing its model and compiling it would each parse a file. Other formats are told by their names."""
    return (
        grammar if isinstance(grammar, Grammar) or Path(grammar).suffix != ".hsg" else Grammar.load(grammar)
    )


def choose_model(grammar: GrammarSource, model: ModelSource | None) -> ModelSource | None:
    """The one given, or else en-us; but none for a grammar that spells out all its levels.

    Standard grammars come in all languages. One that en-us cannot say gets none either.
    """
    if model is not None:
        return model
    if not isinstance(grammar, Grammar) and Path(grammar).suffix != ".hsg":
        can_be_read_twice = names_grammar_file(grammar) and not Path(grammar).is_fifo()
        return _english_if_it_can_say(grammar) if can_be_read_twice else "en-us"
    levels = (grammar if isinstance(grammar, Grammar) else Grammar.load(grammar)).syntax.levels
    has_rules = [bool(level.rules or level.lexicons or level.contexts) for level in levels]
    if len(levels) < 2 or has_rules[-1] or not all(has_rules[:-1]) or levels[-1].name == "word":
        return "en-us"
    # `level state { beam 80; }` may as well tune the model's level of that name.
    if levels[-1].settings and levels[-1].name in ("phone", "state"):
        try:
            Subject(grammar, "en-us", {})
        except GrammarError:
            return None
        return "en-us"
    return None


def _english_if_it_can_say(grammar: GrammarSource) -> ModelSource | None:
    stack = load_stack(grammar, load_model("en-us"))
    try:
        build_vocabularies(with_spellings(with_garbage(stack), ()), {})
    except GrammarError as error:
        reason = str(error).partition("\n")[0]
        message = f"en-us cannot decode this grammar, so it is shown without a model: {reason:.300}"
        warnings.warn(message, HsearchWarning, stacklevel=2)
        return None
    return "en-us"


def read_lists(lists: Mapping[str, ListSource | Entries]) -> dict[str, Entries]:
    return {
        name: read_list(source) if isinstance(source, os.PathLike) else as_entries(source)
        for name, source in lists.items()
    }


def fill_lists(searcher: Searcher, lists: dict[str, Entries]) -> None:
    for name, entries in lists.items():
        searcher.set_list(name, zip(entries.texts, entries.values, entries.weights, strict=True))


class Subject:
    """With `any_words`, the levels below the words are left out."""

    def __init__(
        self,
        grammar: GrammarSource,
        model: ModelSource | None,
        lists: Mapping[str, ListSource | Entries],
        any_words: bool = False,
    ) -> None:
        stack = load_stack(grammar, None if model is None else load_model(model))
        searcher = Searcher(down_to_text(stack) if any_words else stack, {}, 1)
        self.filled = read_lists(lists)
        fill_lists(searcher, self.filled)
        self.network = searcher.network
        self.stack, self.vocabularies = self.network.stack, self.network.vocabularies
        self.start = self.network.automata[self.stack.start.source.rules[0]]
        self.levels = [LevelExpansions(self.network, level) for level in range(len(self.stack.layers))]
        self.ngrams = {
            part: NGramWalker(part, self.network)
            for part in self.network.parts
            if isinstance(part.source, NGram)
        }
        self.entries = {part: entries for part in self.network.parts if (entries := self._entries(part))}
        self._contents: dict[Part, Automaton] = {}

    def table_bytes(self) -> int:
        blobs = self.network.part_blobs | {
            part.index: self.network.list_blob(part, split_list(entries))
            for part, entries in self.entries.items()
            if part.list_name
        }
        return self.network.blob.nbytes + sum(blob.nbytes for blob in blobs.values())

    def content(self, label: Call | Part) -> Automaton:
        """What a call leads to. An n-gram stands in as a loop over its words."""
        if isinstance(label, Call):
            return label.automaton
        if label not in self._contents:
            self._contents[label] = self._content(label)
        return self._contents[label]

    def labels_in(self, automaton: Automaton) -> Iterator[Label]:
        """Its labels, and those of all that it calls."""
        automata, seen = [automaton], {automaton}
        for caller in automata:
            for label in caller.labels():
                yield label
                if isinstance(label, Call | Part) and (callee := self.content(label)) not in seen:
                    seen.add(callee)
                    automata.append(callee)

    def spelling(self, label: str, level: int, parent: int, prefix: str) -> str:
        """A label of `level`, with SELF resolved."""
        return prefix + self.vocabularies[level - 1].names[parent] if label == SELF else label

    def name(self, level: int, symbol: int) -> str:
        return self.vocabularies[level].names[symbol].removeprefix(HIDDEN)

    def fillers(self, level: int) -> list[int]:
        return list(map(self.vocabularies[level].find, self.stack.layers[level].fillers))

    @cached_property
    def in_use(self) -> list[list[int]]:
        """For each level, the symbols that the start or a filler leads to."""
        used: list[list[int]] = []
        for level, vocabulary in enumerate(self.vocabularies):
            names = self._names_below(level - 1, used[-1]) if level else self.labels_in(self.start)
            symbols = [vocabulary.find(name) for name in dict.fromkeys(names) if isinstance(name, str)]
            used.append([symbol for symbol in dict.fromkeys(symbols + self.fillers(level)) if symbol >= 0])
        return used

    def _names_below(self, level: int, symbols: list[int]) -> Iterator[Label]:
        for symbol in symbols:
            for expansion in self.levels[level].of(symbol):
                prefix = expansion.tier.prefix
                if isinstance(table := expansion.source, ContextTable):
                    outputs = table.outputs[self.levels[level].tied_hmms(table, symbol, symbols)]
                    yield from (f"{prefix}{output}" for output in set(outputs.ravel().tolist()))
                for label in self.labels_in(expansion.automaton):
                    if isinstance(label, str):
                        yield self.spelling(label, level + 1, symbol, prefix)

    def _entries(self, part: Part) -> Entries | None:
        if isinstance(part.source, Phrases):
            return part.source.split.entries
        return self.filled.get(part.list_name or "")

    def _content(self, part: Part) -> Automaton:
        automaton = Automaton(arcs=[[], []], finals={1: 0.0})
        if part in self.ngrams:
            automaton.add_arc(1, 0)
            for word in self.ngrams[part].words:
                automaton.add_arc(0, 1, word)
            for members in part.classes.values():
                automaton.add_arc(0, 1, Call(members))
        elif entries := self.entries.get(part):
            total = sum(entries.weights)
            for text, weight in zip(entries.texts, entries.weights, strict=True):
                if weight:
                    add_string(automaton, text.split(), math.log(weight / total))
        elif part.declared:
            return part.declared
        return automaton if automaton.arcs[0] else Automaton()
