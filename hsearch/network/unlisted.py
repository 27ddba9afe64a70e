"""Keeps an open vocabulary from spelling certain words out, so that they come only as themselves."""

from dataclasses import replace

from hsearch.grammar.syntax import Expression, Graph, Rule, Symbol
from hsearch.network.scope import Scope
from hsearch.network.stack import Stack
from hsearch.network.tokens import UNLISTED

_Spelling = tuple[str, ...]


def open_rule(stack: Stack) -> Rule | None:
    """The model's rule for any string of letters, if the vocabulary is open."""
    tiers = stack.layers[stack.text_level].tiers[:1] if stack.tokens else []
    return next((rule for tier in tiers for rule in tier.source.rules if rule.head == UNLISTED), None)


def unable_to_spell(stack: Stack, words: frozenset[str]) -> Stack:
    if not (words and stack.speller and (rule := open_rule(stack))):
        return stack
    assert isinstance(rule.body, Graph)
    lexicon = stack.speller(sorted(words), strictly=True)
    spellings = {own for word in range(len(lexicon.words)) for own in lexicon.pronunciations(word)}
    narrowed = replace(rule, body=_without(rule.body, spellings))
    tier = stack.layers[stack.text_level].tiers[0]
    rules = [narrowed if own is rule else own for own in tier.source.rules]
    scope = Scope((own.body for own in rules), tier.scope.definitions)
    return stack.with_word_tier(replace(tier, source=replace(tier.source, rules=rules), scope=scope))


def _without(letters: Graph, spellings: set[_Spelling]) -> Graph:
    """A node also knows the letters so far, as long as they begin one of the spellings."""
    prefixes = {spelling[:end] for spelling in spellings for end in range(len(spelling) + 1)}
    states: list[tuple[int, _Spelling | None]] = [(0, ())]
    node_of = {states[0]: 0}
    arcs: list[tuple[int, int, Expression, float]] = []
    for node, (old, prefix) in enumerate(states):
        for _, target, letter, probability in (arc for arc in letters.arcs if arc[0] == old):
            assert isinstance(letter, Symbol)
            longer = None if prefix is None else (*prefix, letter.name)
            if (state := (target, longer if longer in prefixes else None)) not in node_of:
                node_of[state] = len(states)
                states.append(state)
            arcs.append((node, node_of[state], letter, probability))
    finals = {
        node: letters.finals[old]
        for (old, prefix), node in node_of.items()
        if old in letters.finals and prefix not in spellings
    }
    return Graph(arcs, finals)
