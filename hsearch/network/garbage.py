"""The garbage symbol: any speech, as a loop of the units below the words."""

import math
from dataclasses import replace

from hsearch.grammar.syntax import GARBAGE, Context, Expression, Graph, Rule, Symbol
from hsearch.network.scope import Scope
from hsearch.network.stack import Stack

_UNIT_PENALTY = -30.0
"""Unless the model's words have the setting `garbage`. It keeps garbage off the grammar's own words."""


def uses_garbage(stack: Stack) -> bool:
    above = stack.tiers_above(stack.text_level)
    return any(
        isinstance(node, Symbol) and node.name == GARBAGE for tier in above for node in tier.scope.expressions
    )


def with_garbage(stack: Stack) -> Stack:
    """The same stack with a rule for garbage among the model's, if the grammar needs one."""
    words = stack.layers[stack.text_level]
    below = next((layer for layer in stack.layers[stack.text_level + 1 :] if layer.from_model), None)
    if not (words.from_model and below and uses_garbage(stack)):
        return stack
    if below.tokens:
        units = [*below.tokens.letters, *filter(None, [below.tokens.border])]
    else:
        units = list(dict.fromkeys(below.tiers[0].own_symbols() or stack.labels or []))
    probability = math.exp(words.settings.get("garbage", _UNIT_PENALTY) / (below.scale or 1))
    arcs: list[tuple[int, int, Expression, float]] = [
        (node, 1, Symbol(unit), probability) for node in (0, 1) for unit in units
    ]
    own = words.tiers[0]
    rules = [*own.source.rules, Rule(GARBAGE, Context(), Graph(arcs, {1: 1.0}))]
    scope = Scope((rule.body for rule in rules), own.scope.definitions)
    return stack.with_word_tier(replace(own, source=replace(own.source, rules=rules), scope=scope))
