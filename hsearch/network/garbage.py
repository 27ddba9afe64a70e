"""The garbage symbol: any speech, as a loop of the units below the words."""

import math
from dataclasses import replace

from hsearch.grammar.syntax import GARBAGE, Context, Expression, Graph, Rule, Sequence, Symbol
from hsearch.network.bulk import ContextTable
from hsearch.network.scope import Scope
from hsearch.network.stack import HIDDEN, Layer, Stack, Tier

_UNIT_PENALTY, _POOLED_PENALTY = -30.0, -21.0
"""They keep garbage off the grammar's own words. The settings `garbage` and `pooled_garbage` replace them."""
_BREAK = "break"


def uses_garbage(stack: Stack) -> bool:
    return any(GARBAGE in tier.scope.symbols for tier in stack.tiers_above(stack.text_level))


def with_garbage(stack: Stack) -> Stack:
    """The same stack with a rule for garbage among the model's, if the grammar needs one."""
    words = stack.layers[stack.text_level]
    below = next((layer for layer in stack.layers[stack.text_level + 1 :] if layer.from_model), None)
    if not (words.from_model and below and uses_garbage(stack)):
        return stack
    penalty = words.settings.get("garbage", _UNIT_PENALTY)
    units: list[Expression]
    if below.tiers[0].tables and not words.tiers[0].prefix and "garbage" not in words.settings:
        stack = replace(stack, layers=[_with_pool(own) if own is below else own for own in stack.layers])
        units = [Sequence([Symbol(GARBAGE), Symbol(HIDDEN + _BREAK)])]
        penalty = words.settings.get("pooled_garbage", _POOLED_PENALTY)
    elif below.tokens:
        units = [*map(Symbol, [*below.tokens.letters, *filter(None, [below.tokens.border])])]
    else:
        units = [*map(Symbol, dict.fromkeys(below.tiers[0].own_symbols() or stack.labels or []))]
    probability = math.exp(penalty / (below.scale or 1))
    loop = Graph([(node, 1, unit, probability) for node in (0, 1) for unit in units], {1: 1.0})
    return stack.with_word_tier(_with_rules(words.tiers[0], {GARBAGE: loop}))


def _with_pool(layer: Layer) -> Layer:
    """With tied contexts a loop has an HMM for any three units in a row, so one symbol stands for all units.

    The search keeps a copy of a symbol for each that may come next. After this one comes only a break, whose
    copies take no frames.
    """
    own = layer.tiers[0]
    bodies = {GARBAGE: _context_free_hmms(own.tables[0]), HIDDEN + _BREAK: Graph([], {0: 1.0})}
    return replace(layer, tiers=[_with_rules(own, bodies), *layer.tiers[1:]], passing=[_BREAK])


def _context_free_hmms(table: ContextTable) -> Graph:
    graph, state_count = Graph([], {}), table.outputs.shape[1]
    for number, hmm in enumerate(table.context_free):
        first, states = 1 + number * state_count, [Symbol(str(output)) for output in table.outputs[hmm]]
        graph.arcs.append((0, first, states[0], 1.0))
        for node, (*moves, leaving) in enumerate(table.matrices[table.matrix_of[hmm]].tolist(), first):
            graph.arcs += [
                (node, first + to, states[to], chance) for to, chance in enumerate(moves) if chance
            ]
            graph.finals |= {node: leaving} if leaving else {}
    return graph


def _with_rules(tier: Tier, bodies: dict[str, Graph]) -> Tier:
    rules = [*tier.source.rules, *(Rule(head, Context(), body) for head, body in bodies.items())]
    scope = Scope((rule.body for rule in rules), tier.scope.definitions)
    return replace(tier, source=replace(tier.source, rules=rules), scope=scope)
