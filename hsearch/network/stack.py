"""The levels of a search, top first, each with a tier of rules from the model and one from the grammar."""

import math
from dataclasses import dataclass, field, replace
from typing import Protocol

from hsearch.errors import HsearchError
from hsearch.grammar.syntax import (
    Filler,
    Level,
    NGram,
    Rule,
    Symbol,
    WeightRule,
)
from hsearch.network.bulk import ContextTable, Lexicon
from hsearch.network.scope import Scope
from hsearch.network.tokens import Tokens
from hsearch.network.trees import Tree

HIDDEN = "\x01"
"""Starts the name of a symbol that only carries one of the model's through a level put in between."""


class Speller(Protocol):
    """Gives a lexicon of those words that it can spell in the units of the model's level below its words."""

    is_exact: bool
    """It does not guess, so it may spell all the words of an n-gram, `strictly` as they are written."""

    def __call__(self, words: list[str], *, strictly: bool = False) -> Lexicon: ...


@dataclass(eq=False)
class Tier:
    """One author's rules for a level. `prefix` goes before each symbol in their bodies."""

    source: Level
    scope: Scope
    classes: dict[str, list[Symbol]]
    from_model: bool = False
    prefix: str = ""
    lexicons: list[Lexicon] = field(default_factory=list)
    tables: list[ContextTable] = field(default_factory=list)
    trees: dict[str, Tree] = field(default_factory=dict)
    spelled: list[Lexicon] = field(default_factory=list)
    """Those of the lexicons that the model's speller made."""
    tokens: Tokens | None = None

    def bulk_symbols(self) -> list[list[str]]:
        return [lexicon.words for lexicon in self.lexicons] + [table.symbols for table in self.tables]

    def own_symbols(self) -> list[str]:
        heads = [rule.head for rule in self.source.rules if rule.head is not None]
        return [
            name
            for names in [heads, *self.bulk_symbols(), self.tokens.symbols if self.tokens else []]
            for name in names
        ]

    def all_rules(self) -> list[Rule | WeightRule]:
        return [*self.source.rules, *self.source.weight_rules]

    def has_rules(self) -> bool:
        return bool(self.source.rules or self.lexicons or self.tables)


@dataclass(eq=False)
class Layer:
    """A level of the stack. Where a rule of a later tier matches, the earlier tiers are ignored."""

    name: str
    tiers: list[Tier]
    settings: dict[str, float]
    fillers: dict[str, Filler]
    from_model: bool = False
    passing: list[str] = field(default_factory=list)

    @property
    def scale(self) -> float:
        return self.settings.get("scale", 1.0)

    @property
    def penalty(self) -> float:
        return self.settings.get("penalty", 0.0)

    @property
    def tokens(self) -> Tokens | None:
        return self.tiers[0].tokens if self.tiers else None

    def has_wildcard(self) -> bool:
        """Whether a `*` rule makes it take any symbol at all."""
        return not self.tokens and any(rule.head is None for tier in self.tiers for rule in tier.source.rules)


@dataclass(eq=False)
class Stack:
    """`start` holds the start as its one rule, as if on a level above the first."""

    start: Tier
    layers: list[Layer]
    labels: list[str] | None
    speller: Speller | None = None
    takes_unlisted_words: bool = False
    """Whether hotwords, and spelled words if the model has them, may come where an n-gram's do."""

    @property
    def is_dictation(self) -> bool:
        """Whether the whole grammar is an n-gram, so that any sentences in a row make one."""
        return any(isinstance(rule.body, NGram) for rule in self.start.source.rules)

    @property
    def token_level(self) -> int:
        return next((index for index, layer in enumerate(self.layers) if layer.tokens), -1)

    @property
    def tokens(self) -> Tokens | None:
        return self.layers[self.token_level].tokens

    @property
    def border(self) -> str | None:
        """The symbol that ends each word's subgraph, if the model has one."""
        if not (self.tokens and self.tokens.border) or self.token_level <= self.text_level:
            return None
        return self.layers[self.text_level].tiers[0].prefix + self.tokens.border

    def with_word_tier(self, tier: Tier) -> Stack:
        """With this in place of the model's own tier of words."""
        words = self.layers[self.text_level]
        changed = replace(words, tiers=[tier, *words.tiers[1:]])
        return replace(self, layers=[changed if layer is words else layer for layer in self.layers])

    def override_weights(self, scale: float | None, penalty: float | None) -> None:
        """Those of the text's level. The levels above that have its scale go on having it."""
        words = self.layers[self.text_level]
        if not (0 <= (scale or 0) < math.inf and math.isfinite(penalty or 0)):
            raise HsearchError("the scale and the penalty must be finite, and the scale not below 0")
        if scale is not None:
            for layer in [
                layer for layer in self.layers[: self.text_level + 1] if layer.scale == words.scale
            ]:
                layer.settings["scale"] = scale
        if penalty is not None:
            words.settings["penalty"] = penalty

    @property
    def text_level(self) -> int:
        return next((index for index, layer in enumerate(self.layers) if layer.name == "word"), 0)

    def tiers_above(self, level: int) -> list[Tier]:
        """The tiers whose rules are written in the symbols of this level."""
        return self.layers[level - 1].tiers if level else [self.start]
