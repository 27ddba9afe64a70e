"""Options to a choice. Those of a long one that are mere strings of words are kept in bulk, as a list is."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from typing import cast

from hsearch.errors import GrammarError, Place
from hsearch.grammar import syntax
from hsearch.grammar.lists import Entries, plain_entries, split_list
from hsearch.grammar.syntax import Expression

FEWEST_PHRASES = 500
"""A shorter choice is better left whole."""

Option = tuple[float, Expression]

_WORD = re.compile(r"(?:[\w'’]|-(?!>))+")


def choice_of(options: Sequence[Option | Entries], place: Place | None) -> syntax.Choice:
    """The weights are divided by their sum. Entries stand for an option each, and are never too few."""
    weights = [weight for option in options for weight in _weights(option)]
    if (heaviest := max(weights)) == 0:
        raise GrammarError("every weight of this choice is 0", place, "raise at least one")
    unit = heaviest if heaviest > 1e100 else 1.0  # or their sum might overflow
    total = sum([weight / unit for weight in weights])
    phrases, others = _sort_out(options) if len(weights) >= FEWEST_PHRASES else (Entries(), [])
    if len(phrases.texts) < FEWEST_PHRASES:
        whole = [option for option in options if not isinstance(option, Entries)]
        return syntax.Choice([(weight / unit / total, body) for weight, body in whole])
    phrases.weights = [weight / unit / total for weight in phrases.weights]
    in_bulk = math.fsum(phrases.weights), syntax.Phrases(split_list(phrases), _first_place(options))
    return syntax.Choice([in_bulk, *((weight / unit / total, body) for weight, body in others)])


def plain_run(text: str) -> Entries:
    """From options that are nothing but words, each after a bar."""
    return plain_entries([phrase.strip() for phrase in " ".join(text.split()).split("|")[1:]])


def _weights(option: Option | Entries) -> list[float]:
    return option.weights if isinstance(option, Entries) else [option[0]]


def _first_place(options: Sequence[Option | Entries]) -> Place | None:
    for _, body in (option for option in options if not isinstance(option, Entries)):
        if places := [place for node in syntax.walk(body) if (place := getattr(node, "place", None))]:
            return cast(Place, min(places))
    return None


def _sort_out(options: Sequence[Option | Entries]) -> tuple[Entries, list[Option]]:
    """The options that are strings of words, with values or without; and the others."""
    phrases, others = Entries(), []
    for option in options:
        if isinstance(option, Entries):
            phrases.texts += option.texts
            phrases.values += option.values
            phrases.weights += option.weights
            continue
        weight, whole = option
        body, value = (whole.body, whole.value) if type(whole) is syntax.Valued else (whole, None)
        items = body.items if type(body) is syntax.Sequence else [body]
        words = [item.name for item in items if type(item) is syntax.Symbol]
        text = " ".join(words)
        if 0 < len(words) == len(items) and text.split() == words:
            phrases.texts.append(text)
            phrases.values.append(value)
            phrases.weights.append(weight)
        else:
            others.append(option)
    return phrases, others


def spelled_out(phrases: syntax.Phrases) -> list[Option]:
    """As ordinary options, with the probabilities that they have in the choice around them."""
    entries, options = phrases.split.entries, []
    for text, value, weight in zip(entries.texts, entries.values, entries.weights, strict=True):
        body: Expression = syntax.Sequence([syntax.Symbol(word, phrases.place) for word in text.split()])
        options.append((weight, body if value is None else syntax.Valued(body, value, phrases.place)))
    return options


def all_options(choice: syntax.Choice) -> list[Option]:
    return [
        own
        for weight, body in choice.options
        for own in (spelled_out(body) if isinstance(body, syntax.Phrases) else [(weight, body)])
    ]


def uses_in(phrases: syntax.Phrases, names: Collection[str]) -> Iterator[syntax.Symbol]:
    """Those of the names that occur, each at the first place from the choice's start where it is written."""
    sought = dict.fromkeys(word for word in phrases.split.words if word in names)
    if sought and phrases.place:
        path, first_line, first_column, source = phrases.place
        for line, text in enumerate(source.split("\n")[first_line - 1 :], first_line):
            for word in _WORD.finditer(text, first_column - 1 if line == first_line else 0):
                if word[0] in sought:
                    del sought[word[0]]
                    yield syntax.Symbol(word[0], Place(path, line, word.start() + 1, source))
    yield from (syntax.Symbol(word, phrases.place) for word in sought)
