"""Puts a grammar's levels on a model's, as one stack."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from pathlib import Path

from hsearch.collector import collection_paused
from hsearch.errors import GrammarError, HsearchWarning
from hsearch.grammar.syntax import (
    Context,
    Expression,
    Level,
    Rule,
    Symbol,
    Syntax,
)
from hsearch.grammar.words import fold
from hsearch.network.bulk import ContextTable, load_lexicon
from hsearch.network.scope import Scope
from hsearch.network.stack import HIDDEN, Layer, Speller, Stack, Tier
from hsearch.network.tokens import Tokens
from hsearch.network.trees import TREES_SUFFIX, read_trees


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
    used = set(above.scope.symbols)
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
