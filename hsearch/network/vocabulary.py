"""Numbers the symbols of each level, and finds those that have no rule."""

import copy
import string
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import compress, count, repeat

import numpy as np

from hsearch.blob import Array
from hsearch.errors import GrammarError, HsearchWarning, suggest
from hsearch.grammar.syntax import Rule, Symbol
from hsearch.grammar.words import fold, fold_all
from hsearch.network.hashes import HashIndex
from hsearch.network.stack import HIDDEN, Layer, Stack, Tier
from hsearch.network.trees import leaves

_MOST_LISTED = 200
_MOST_LETTERS_SHOWN = 300
_BLOCK = 256
_WORTH_AN_INDEX = 20_000  # names defined at once


class Vocabulary:
    """The symbols of one level. An open one gains whatever is used; a closed one has those with rules."""

    def __init__(self, level: str, is_open: bool) -> None:
        self.level = level
        self.is_open = is_open
        self.names: list[str] = []
        self.defined_count = 0  # the first symbols have rules of their own
        self.used: dict[int, None] = {}
        self.required: set[int] = set()  # those used, but for an n-gram's words, which may be left out
        self.has_rule: Array = np.zeros(1, bool)  # once the rules are compiled; a last False serves for -1
        self._index: HashIndex | None = None  # of the names up to the last large dictionary
        self._ids: dict[str, int] = {}  # of the later ones
        self._found: dict[str, int] = {}  # what `find` has answered since the last name was added
        self._folded: dict[str, int] = {}
        self._unfolded: set[str] = set()  # the names that folding changes
        self._folded_count = 0

    def find(self, name: str) -> int:
        """The symbol's id, or -1. Words meet exactly, or else whatever their case and composition."""
        if name not in self._found:
            if (symbol := self._seek(name)) < 0:
                return -1
            self._found[name] = symbol
        return self._found[name]

    def _seek(self, name: str) -> int:
        symbol = self._find_exactly(name)
        if symbol >= 0 or self.level != "word":
            return symbol
        key = fold(name)
        if key != name and (symbol := self._find_exactly(key)) >= 0:
            return symbol
        self._fold_new_names()
        return self._folded.get(key, -1)

    def _find_exactly(self, name: str) -> int:
        symbol = self._ids.get(name, -1)
        return self._index.find(name) if symbol < 0 and self._index else symbol

    def _fold_new_names(self) -> None:
        """Most dictionaries are folded already, which one look at a whole block of their text shows."""
        for first in range(self._folded_count, len(self.names), _BLOCK):
            block = self.names[first : first + _BLOCK]
            if fold(text := " ".join(block)) != text:
                for symbol, name in enumerate(block, first):
                    if (key := fold(name)) != name:
                        self._folded.setdefault(key, symbol)
                        self._unfolded.add(name)
        self._folded_count = len(self.names)

    def find_all(self, names: list[str]) -> Array:
        if names == self.names[: len(names)]:
            return np.arange(len(names), dtype=np.int32)
        keys = self._keys(names)
        if self._index:
            symbols = self._index.find_all(keys)
        else:
            symbols = np.fromiter(map(self._ids.get, keys, repeat(-1)), np.int32, len(keys))
        if self.level == "word" and symbols.min(initial=0) < 0:
            self._fold_new_names()
        for index in np.flatnonzero(symbols < 0).tolist():
            symbols[index] = self._ids.get(keys[index], self._folded.get(keys[index], -1))
        return symbols

    def _keys(self, names: list[str]) -> list[str]:
        """What each name is most likely listed as. Lists are full of capitals."""
        if self.level != "word" or (keys := fold_all(names)) is names:
            return names
        self._fold_new_names()
        if self._unfolded.isdisjoint(names):
            return keys
        return [name if name in self._unfolded else key for name, key in zip(names, keys, strict=True)]

    def unit_name(self, unit: str) -> str:
        """A lexicon's unit as this level has it: CMUdict marks stress with a digit; few models do."""
        return unit if self.find(unit) >= 0 else unit.rstrip(string.digits)

    def find_with_rules(self, names: list[str]) -> Array:
        """As `find_all`, but a symbol whose rules were all skipped gives -1 too."""
        symbols = self.find_all(names)
        return np.where(self.has_rule[symbols], symbols, np.int32(-1))

    def define(self, names: list[str]) -> None:
        """Add distinct symbols. Words that differ only in case stay apart if they are defined together."""
        if self.names:
            is_lacking = self.find_all(names) < 0
            keys = fold_all(names) if self.level == "word" else names
            twins = Counter(keys)
            names = [
                name
                for name, key, lacks in zip(names, keys, is_lacking.tolist(), strict=True)
                if lacks or (twins[key] > 1 and self._find_exactly(name) < 0)
            ]
        self._add(names)

    def _add(self, names: list[str]) -> None:
        self.names += names
        self._found = {}
        if len(names) >= _WORTH_AN_INDEX:
            self._index = HashIndex(self.names)
        else:
            self._ids.update(zip(names, count(len(self.names) - len(names))))

    def extended(self, names: list[str]) -> Vocabulary:
        """A copy with rules for these symbols too."""
        twin = copy.copy(self)
        twin.names, twin._ids, twin._folded = self.names.copy(), self._ids.copy(), self._folded.copy()
        twin._unfolded = self._unfolded.copy()
        twin.define(names)
        twin.has_rule = np.append(self.has_rule, np.zeros(len(twin.names) - len(self.names), bool))
        twin.has_rule[twin.find_all(names)] = True
        return twin

    def use(self, name: str, required: bool = True) -> bool:
        """Note that the symbol can occur. Returns whether the level has it."""
        if self.is_open and self.find(name) < 0:
            self._add([name])
        symbol = self.find(name)
        if symbol >= 0:
            self.used[symbol] = None
            if required:
                self.required.add(symbol)
        return symbol >= 0

    def use_all(self, names: list[str]) -> set[str]:
        """Returns those that the level lacks."""
        if self.is_open:
            return {name for name in names if not self.use(name)}
        symbols = self.find_all(names)
        found = symbols[symbols >= 0].tolist()
        self._found.update(zip(compress(names, symbols >= 0), found, strict=True))
        self.used |= dict.fromkeys(found)
        self.required.update(found)
        return {names[index] for index in np.flatnonzero(symbols < 0)}

    def unknown_error(self, unknown: list[Symbol], is_lowest: bool, where: str = "") -> GrammarError:
        names = list(dict.fromkeys(symbol.name[:_MOST_LETTERS_SHOWN] for symbol in unknown))
        listed = ", ".join(f"'{name}'" for name in names[:_MOST_LISTED])
        if len(names) > _MOST_LISTED:
            listed += f" and {len(names) - _MOST_LISTED} more"
        kind = "word" if self.level == "word" else f"{self.level} symbol"
        remedy = f'give it a rule: level {self.level} {{ "{names[0]}" = …; }}'
        if " " in names[0]:
            remedy = "quotes make one symbol; remove them if these are several"
        elif self.find(names[0]) >= 0:
            remedy = "all its pronunciations have phones that the model lacks; give it one that has none"
        elif is_lowest:
            remedy = (
                "the lowest level's symbols are the model's labels; name yours with --model scores:LABELS"
            )
        near = (name for name in self.names if abs(len(name) - len(names[0])) <= 2 and name[0] != HIDDEN)
        is_misspelt = " " not in names[0] and self.find(names[0]) < 0
        nearest = (
            suggest(fold(names[0]) if self.level == "word" else names[0], near, "") if is_misspelt else ""
        )
        fix = f"{nearest} If not, {remedy}" if nearest else remedy
        return GrammarError(f"unknown {kind}{'s' * (len(names) > 1)}{where}: {listed}", unknown[0].place, fix)


def build_vocabularies(stack: Stack, extra: Mapping[int, Iterable[str]]) -> list[Vocabulary]:
    """`extra` has, by level, the symbols of run-time lists, which count only where the level is open."""
    vocabularies: list[Vocabulary] = []
    for level, layer in enumerate(stack.layers):
        is_lowest = layer is stack.layers[-1]
        vocabulary = Vocabulary(layer.name, stack.labels is None if is_lowest else layer.has_wildcard())
        vocabulary.define([HIDDEN + name for name in layer.passing])
        if is_lowest:
            vocabulary.define(stack.labels or [])
        vocabulary.define(layer.tokens.symbols if layer.tokens else [])
        for tier in layer.tiers:
            for names in tier.bulk_symbols():
                vocabulary.define(names)
            vocabulary.define(list(dict.fromkeys(rule.head for rule in tier.source.rules if rule.head)))
        vocabulary.defined_count = len(vocabulary.names)
        for name in layer.tokens.written if layer.tokens else ():
            vocabulary.use(name, required=False)
        for name in extra.get(level, ()):
            vocabulary.use(name)

        unknown = []
        for tier in stack.tiers_above(level):
            missing = list(_use_symbols(tier, vocabulary, vocabularies))
            if level and stack.layers[level - 1].name == "word" and layer.from_model and not is_lowest:
                _warn_of_phones(missing)
            else:
                unknown += missing
            if vocabulary.is_open:
                for name in _bulk_units(tier):
                    vocabulary.use(tier.prefix + name)
        unknown += [symbol for symbol in named_in(layer) if not vocabulary.use(symbol.name)]
        if unknown:
            unknown.sort(
                key=lambda symbol: (symbol.place.line, symbol.place.column) if symbol.place else (0, 0)
            )
            raise vocabulary.unknown_error(unknown, is_lowest)
        vocabularies.append(vocabulary)
    return vocabularies


def heads_of(rule: Rule, vocabulary: Vocabulary) -> list[int]:
    """The symbols that SELF can stand for in this rule."""
    if rule.head is not None:
        return [vocabulary.find(rule.head)]
    return [symbol for symbol in vocabulary.used if vocabulary.names[symbol][0] != HIDDEN]


def _use_symbols(tier: Tier, vocabulary: Vocabulary, above: list[Vocabulary]) -> Iterator[Symbol]:
    """Note the symbols in the tier's bodies as used, and yield those that the vocabulary lacks."""
    if lacking := vocabulary.use_all([tier.prefix + name for name in tier.scope.symbols]):
        yield from tier.scope.uses_of({name.removeprefix(tier.prefix) for name in lacking})
    if vocabulary.is_open:
        for ngram in tier.scope.ngrams.values():
            for label, word in enumerate(ngram.tables.words):
                if label not in ngram.classes and word.lower() != "<unk>":
                    vocabulary.use(word, required=False)
    if tier.scope.uses_self:
        for rule in filter(tier.scope.has_self, tier.source.rules):
            for head in heads_of(rule, above[-1]):
                name = above[-1].names[head]
                required = rule.head is not None or (
                    head in above[-1].required and head >= above[-1].defined_count
                )
                if not vocabulary.use(tier.prefix + name, required) and required:
                    yield Symbol(name, rule.place)


def _bulk_units(tier: Tier) -> Iterator[str]:
    for lexicon in tier.lexicons:
        yield from lexicon.units
    for table in tier.tables:
        yield from map(str, range(table.outputs.max() + 1))
    for tree in tier.trees.values():
        yield from leaves(tree)


def named_in(layer: Layer) -> Iterator[Symbol]:
    yield from (Symbol(name, filler.place) for name, filler in layer.fillers.items())
    for tier in layer.tiers:
        yield from (Symbol(rule.head, rule.place) for rule in tier.source.weight_rules if rule.head)
        for rule in tier.all_rules():
            yield from (item for item in rule.context.left + rule.context.right if isinstance(item, Symbol))


def _warn_of_phones(missing: list[Symbol]) -> None:
    if missing:
        names = ", ".join(dict.fromkeys(symbol.name for symbol in missing))
        message = f"{missing[0].place}: the model lacks {names}, so pronunciations with them are skipped"
        warnings.warn(message, HsearchWarning, stacklevel=2)
