"""Puts a grammar's levels on a model's, as one stack."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Protocol

from hsearch.errors import GrammarError, HsearchError, HsearchWarning
from hsearch.garbage import collection_paused
from hsearch.grammar.syntax import (
    Context,
    Expression,
    Filler,
    Level,
    NGram,
    Rule,
    Symbol,
    Syntax,
    WeightRule,
)
from hsearch.grammar.words import fold
from hsearch.network.bulk import ContextTable, Lexicon, load_lexicon
from hsearch.network.scope import Scope
from hsearch.network.tokens import Tokens
from hsearch.network.trees import TREES_SUFFIX, Tree, read_trees

HIDDEN = "\x01"
"""Starts the name of a symbol that only carries one of the model's through a level put in between."""


class Speller(Protocol):
    """Gives a lexicon of those words that it can spell in the units of the model's level below its words."""

    is_exact: bool
    """It does not guess, so it may spell all the words of an n-gram, `strictly` as they are written."""

    def __call__(self, words: list[str], *, strictly: bool = False) -> Lexicon: ...


@dataclass
class Foundation:
    """What a model brings: its levels, if it has any, and the scorer's labels.

    With no labels, the lowest level has whatever symbols are used.
    """

    levels: list[Level]
    labels: list[str] | None
    read_contexts: Callable[[Path], ContextTable]
    tokens: Tokens | None = None
    """Of the level above the lowest."""
    speller: Speller | None = None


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

    def with_word_tier(self, tier: Tier) -> "Stack":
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


@collection_paused()
def build_stack(syntax: Syntax, foundation: Foundation) -> Stack:
    if syntax.start is None:
        raise GrammarError("the grammar has no start", fix="add a line such as: start = yes | no;")
    start = make_tier(Level("", rules=[Rule("start", Context(), syntax.start)]), syntax, foundation)
    model_syntax = Syntax(levels=foundation.levels)
    model = {level.name: make_tier(level, model_syntax, foundation) for level in foundation.levels}
    for tier in model.values():
        tier.from_model = True
    if foundation.tokens:
        model[foundation.levels[-2].name].tokens = foundation.tokens

    levels = syntax.levels or [Level(next(iter(model), "word"))]
    own = {level.name: make_tier(level, syntax, foundation) for level in levels}
    names = _merge_names(start, own, model, foundation) if model else list(own)
    first = next((level for level in levels if level.name == names[0]), Level(names[0]))
    own[names[0]] = make_tier(_with_outer(first, syntax.outer), syntax, foundation)

    layers = [_merge_tiers(name, model.get(name), own.get(name)) for name in names]
    if model:
        _fit_to_model(layers, foundation)
    elif own.get(names[-1]) and own[names[-1]].has_rules():
        layers.append(Layer(_name_below(names, foundation), [], {}, {}))
    has_words = any(layer.name == "word" and layer.from_model for layer in layers)
    return Stack(start, layers, foundation.labels, foundation.speller if has_words else None)


def make_tier(level: Level, syntax: Syntax, foundation: Foundation) -> Tier:
    definitions: dict[str, Expression | None] = {f"${name}": body for name, body in syntax.lists.items()}
    definitions |= {f"<{name}>": body for name, body in (syntax.outer.helpers | level.helpers).items()}
    tree_files = [file for file in level.contexts if file.path.suffix == TREES_SUFFIX]
    return Tier(
        level,
        Scope((rule.body for rule in level.rules), definitions),
        syntax.outer.classes | level.classes,
        lexicons=[load_lexicon(file.path) for file in level.lexicons],
        tables=[foundation.read_contexts(file.path) for file in level.contexts if file not in tree_files],
        trees={state: tree for file in tree_files for state, tree in read_trees(file.path).items()},
    )


def _name_below(names: list[str], foundation: Foundation) -> str:
    """For the lowest level, where neither the grammar nor the model names it."""
    if "word" not in names and foundation.labels is None:
        return "word"
    return "state" if "state" not in names else f"below {names[-1]}"


def _with_outer(level: Level, outer: Level) -> Level:
    merged = {}
    for name in (item.name for item in fields(Level) if item.name not in ("name", "place")):
        inner, added = getattr(level, name), getattr(outer, name)
        merged[name] = added | inner if isinstance(inner, dict) else inner + added
    return replace(level, **merged)


def _symbols_of(tier: Tier, foundation: Foundation) -> list[str]:
    if tier.from_model and tier.source is foundation.levels[-1]:
        return foundation.labels or []
    return tier.own_symbols()


def _begins_at(above: Tier, level: list[Tier], top: Tier, foundation: Foundation) -> bool:
    """Whether what is `above` is written in a low level's symbols, so that the model's `top` has no part.

    Symbols such as B and D are both phones and words. They are words unless the level is only named.
    """
    used = {node.name for node in above.scope.expressions if isinstance(node, Symbol)}
    used.update(
        word for ngram in above.scope.ngrams.values() for word in ngram.tables.words if word[0] not in "<$"
    )
    if not used <= {symbol for tier in level for symbol in _symbols_of(tier, foundation)}:
        return False
    source = level[0].source
    is_only_named = not (level[0].has_rules() or source.weight_rules or source.fillers or source.settings)
    return is_only_named or not set(map(fold, used)) <= set(map(fold, _symbols_of(top, foundation)))


def _merge_names(
    start: Tier, own: dict[str, Tier], model: dict[str, Tier], foundation: Foundation
) -> list[str]:
    """The grammar's levels in their order, with the model's other levels where they belong."""
    names: list[str] = []
    remaining = list(model)
    above = start
    for name, tier in own.items():
        if name in model:
            if name not in remaining:
                fix = f"write the levels in the model's order: {', '.join(model)}"
                raise GrammarError(f"the level '{name}' is out of order", tier.source.place, fix)
            skipped, remaining = remaining[: remaining.index(name)], remaining[remaining.index(name) + 1 :]
            is_first_shared = len(skipped) + len(remaining) + 1 == len(model)
            if not (
                skipped
                and is_first_shared
                and _begins_at(above, [tier, model[name]], model[skipped[0]], foundation)
            ):
                names += skipped
        elif not remaining:
            fix = "to score its symbols yourself, use --model scores:LABELS"
            raise GrammarError(f"the level '{name}' is below the model's lowest", tier.source.place, fix)
        names.append(name)
        above = tier
    if not remaining and above.has_rules():
        fix = "to score the symbols below it yourself, use --model scores:LABELS"
        raise GrammarError(
            f"'{names[-1]}' is the model's lowest level, so it can have no rules", above.source.place, fix
        )
    return names + remaining


def _merge_tiers(name: str, model: Tier | None, own: Tier | None) -> Layer:
    layer = Layer(name, [tier for tier in (model, own) if tier], {}, {}, from_model=model is not None)
    for tier in layer.tiers:
        layer.settings |= tier.source.settings
        for symbol, filler in tier.source.fillers.items():
            inherited = model.source.fillers if model else {}
            same = [
                other
                for other in inherited
                if other == symbol or (name == "word" and fold(other) == fold(symbol))
            ]
            if filler.probability > 0:
                layer.fillers[same[0] if same else symbol] = filler
            elif same:
                layer.fillers.pop(same[0], None)
            elif inherited:
                message = (
                    f"{filler.place}: there is no filler '{symbol}' to remove, only {', '.join(inherited)}"
                )
                warnings.warn(message, HsearchWarning, stacklevel=2)
    return layer


def _fit_to_model(layers: list[Layer], foundation: Foundation) -> None:
    """Levels on top take the model's scale; levels in between let the model's rules pass."""
    first = next(index for index, layer in enumerate(layers) if layer.from_model)
    for layer in layers[:first]:
        layer.settings.setdefault("scale", layers[first].scale)
    for index in reversed(range(first, len(layers) - 1)):
        layer, below = layers[index : index + 2]
        prefix = "" if below.from_model else HIDDEN
        if layer.from_model:
            layer.tiers[0].prefix = prefix
            continue
        layer.passing = below.passing or list(dict.fromkeys(_symbols_of(below.tiers[0], foundation)))
        passage = Level(layer.name, [Rule(HIDDEN + name, Context(), Symbol(name)) for name in layer.passing])
        layer.tiers.append(replace(make_tier(passage, Syntax(), foundation), prefix=prefix, from_model=True))
