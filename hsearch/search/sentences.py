"""Parses typed sentences with the same search: each word is one frame that only that word fits."""

import re
import string
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hsearch.grammar.syntax import GARBAGE, Context, Expression, Graph, Level, Rule, Self, Valued
from hsearch.models.loading import GrammarSource, ModelSource, load_model, load_stack
from hsearch.network.garbage import uses_garbage
from hsearch.network.scope import Scope
from hsearch.network.stack import Layer, Stack, Tier
from hsearch.network.tokens import UNLISTED
from hsearch.network.unlisted import open_rule
from hsearch.result.result import Node, Result
from hsearch.search.searcher import Searcher

_TYPED = "typed text"
_MOST_WORDS_IN_A_SYMBOL = 8
_GARBAGE_SCORE = -100.0  # of each word that garbage takes, so that it takes as few as it can


class SentenceParser(Searcher):
    """Finds the best derivation of a sentence. The model, if any, gives only its levels' settings."""

    def __init__(self, grammar: GrammarSource, model: ModelSource | None = "en-us") -> None:
        stack = load_stack(grammar, None if model is None else load_model(model))
        is_open = open_rule(stack) is not None
        self._speller = stack.speller if is_open else None
        super().__init__(replace(down_to_text(stack), takes_unlisted_words=is_open), {"exact": True}, 1)

    def can_spell(self, word: str) -> bool:
        """Whether the model's open vocabulary could write it, were it not listed."""
        return self._speller is not None and bool(self._speller([word], strictly=True).words)

    def parse(self, sentence: str) -> Result:
        """The result that decoding the sentence would give, without times or the levels below the words."""
        columns, unlisted = self._columns(sentence.split())
        outputs = self.network.vocabularies[-1]
        scores = np.full((len(columns), len(outputs.names) + 1), -np.inf, np.float32)  # with a column for -1
        scores[:, outputs.find(GARBAGE)] = _GARBAGE_SCORE
        scores[np.arange(len(columns)), columns] = 0
        result = self._search(scores[:, :-1].copy(), None)
        in_text, in_tree = iter(unlisted), iter(unlisted)
        text = re.sub(UNLISTED, lambda match: next(in_text, match[0]), result.text)
        return replace(result, text=text, make_tree=_untimed(result.tree, in_tree).copy)

    def _columns(self, words: list[str]) -> tuple[list[int], list[str]]:
        """A word that is no symbol may begin a quoted one, or carry punctuation.

        Failing that, it is spelled out if it can be. Those words are returned too.
        """
        symbols, outputs = self.network.vocabularies[-2:]
        columns, unlisted, done = [], [], 0
        while done < len(words):
            readings = [
                (" ".join(words[done : done + span]), span) for span in range(1, _MOST_WORDS_IN_A_SYMBOL)
            ]
            readings += [(text.strip(string.punctuation), span) for text, span in readings]
            text, span = next((reading for reading in readings if symbols.find(reading[0]) >= 0), (None, 1))
            if text == UNLISTED:
                unlisted.append(text)
            elif text is None and self.can_spell(bare := words[done].strip(string.punctuation)):
                text = UNLISTED
                unlisted.append(bare)
            columns.append(-1 if text is None else outputs.find(symbols.names[symbols.find(text)]))
            done += span
        return columns, unlisted


def down_to_text(stack: Stack) -> Stack:
    """The rules of the text level keep their contexts and values, but each spells only its own head."""
    text = stack.layers[stack.text_level]
    tiers = [
        _spelling_heads(tier, [replace(rule, body=_own_head(rule.body)) for rule in tier.source.rules])
        for tier in text.tiers
    ]
    if text is stack.layers[-1] or stack.speller or any(tier.lexicons or tier.tables for tier in text.tiers):
        anything = Tier(Level(text.name), Scope([], {}), {})
        tiers.insert(0, _spelling_heads(anything, [Rule(None, Context(), Self())]))
    if uses_garbage(stack):
        any_words = Graph([(0, 1, Self(), 1.0), (1, 1, Self(), 1.0)], {1: 1.0})
        tiers.append(
            _spelling_heads(Tier(Level(text.name), Scope([], {}), {}), [Rule(GARBAGE, Context(), any_words)])
        )
    layers = [*stack.layers[: stack.text_level], replace(text, tiers=tiers), Layer(_TYPED, [], {}, {})]
    return Stack(stack.start, layers, None)


def _own_head(body: Expression) -> Expression:
    return replace(body, body=Self()) if isinstance(body, Valued) else Self()


def _spelling_heads(tier: Tier, rules: list[Rule]) -> Tier:
    return Tier(replace(tier.source, rules=rules), Scope((rule.body for rule in rules), {}), tier.classes)


def _untimed(nodes: list[Node], unlisted: Iterator[str]) -> list[Node]:
    return [
        Node(
            node.level,
            next(unlisted, UNLISTED) if node.symbol == UNLISTED else node.symbol,
            node.score,
            node.filler,
            children=_untimed(node.children, unlisted),
        )
        for node in nodes
        if node.level != _TYPED
    ]
