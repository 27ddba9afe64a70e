"""A grammar's own pronunciations. A compiled file has no rules, so it keeps these as text, for alignment."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hsearch.blob import Array, unpack
from hsearch.compiled.layout import HEADER
from hsearch.errors import GrammarError
from hsearch.grammar.grammar import Grammar
from hsearch.grammar.lexicon import Lexicon
from hsearch.network.automaton import SELF, Automaton
from hsearch.network.network import Network

ARRAY = "pronunciations"


class Lent(NamedTuple):
    grammar: Grammar
    is_whole: bool
    """False if the grammar also had rules with a context or a wildcard, or rules below its words."""
    is_en_us: bool


def pronunciations_array(network: Network, is_en_us: bool) -> Array:
    """Those of its rules, and those that its lexicons have for the words that it uses."""
    stack, level = network.stack, network.stack.text_level
    own = [[tier for tier in layer.tiers if not tier.from_model] for layer in stack.layers[level:]]
    is_whole = not any(tier.has_rules() for tiers in own[1:] for tier in tiers)
    bodies: dict[str, str] = {}
    for tier in own[0]:
        for lexicon in reversed(tier.lexicons):
            bodies |= _used_words(lexicon, network)
        for rule in tier.source.rules:
            automaton, context = network.automata.get(rule), rule.context
            if rule.head is None or context.left or context.right or context.position:
                is_whole = False
            elif automaton and (body := _graph(automaton, rule.head)):
                bodies[rule.head] = body
            elif automaton:
                is_whole = False
    rules = "".join(f"{_quoted(word)} = {body};\n" for word, body in bodies.items())
    text = f"start = (); level {stack.layers[level].name} {{\n{rules}}}" if rules else "start = ();"
    return np.frombuffer(json.dumps([text, is_whole, is_en_us]).encode(), np.uint8)


def read_pronunciations(path: Path) -> Lent:
    try:
        content = unpack(np.memmap(path, np.uint8, "r")[HEADER.itemsize :])[ARRAY].tobytes()
        text, is_whole, is_en_us = json.loads(content)
        return Lent(Grammar.parse(text), is_whole, is_en_us)
    except ValueError, KeyError, TypeError:
        raise GrammarError(f"{path} has no pronunciations that can be read", fix="compile it again") from None


def _used_words(lexicon: Lexicon, network: Network) -> Iterator[tuple[str, str]]:
    words, units = network.vocabularies[network.stack.text_level :][:2]
    for index in np.flatnonzero(np.isin(words.find_all(lexicon.words), list(words.used))).tolist():
        variants = (map(_quoted, map(units.unit_name, own)) for own in lexicon.pronunciations(index))
        yield lexicon.words[index], " | ".join(map(" ".join, variants))


def _graph(automaton: Automaton, head: str) -> str | None:
    """None if it is more than a graph of symbols."""
    lines = [f"final {node} /{_probability(weight)}/;" for node, weight in automaton.finals.items()]
    for node, arcs in enumerate(automaton.arcs):
        for label, weight, target in arcs:
            if not isinstance(label, str | None):
                return None
            symbol = "" if label is None else _quoted(head if label == SELF else label)
            lines.append(f"{node} -> {target} {symbol} /{_probability(weight)}/;")
    return f"graph {{ {' '.join(lines)} }}"


def _probability(weight: float) -> str:
    return np.format_float_positional(math.exp(weight), trim="0")


def _quoted(symbol: str) -> str:
    return '"' + symbol.replace("\\", "\\\\").replace('"', '\\"') + '"'
