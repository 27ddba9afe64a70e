"""Hotwords to a trie of bonuses, and to the list through which those outside an n-gram come in."""

import math
import warnings

import numpy as np

from hsearch.blob import Blob, pack, starts_of, unpack
from hsearch.errors import HsearchWarning
from hsearch.grammar.hotwords import Hotwords
from hsearch.network.automaton import Automaton, Part
from hsearch.network.graphs import graph_arrays
from hsearch.network.network import Network
from hsearch.network.records import EDGE, NODE, STEP, Step, records
from hsearch.network.stack import HIDDEN
from hsearch.network.tokens import UNLISTED

NEW_WORDS = f"{HIDDEN}hotwords"
"""The name of that list."""

_NEW_WORD_WEIGHT = math.log(1e-7)  # as rare as an n-gram's rarest words

_Phrase = tuple[int, ...]


def unlisted_words(new_words: Part, is_open: bool) -> Automaton:
    """What an n-gram's history can go on with, after backing off all the way, besides its own words."""
    automaton = Automaton(arcs=[[], []], finals={1: 0.0})
    automaton.add_arc(0, 1, new_words, _NEW_WORD_WEIGHT)
    if is_open:
        automaton.add_arc(0, 1, UNLISTED)
    return automaton


def hotword_blobs(network: Network, hotwords: Hotwords) -> tuple[Blob | None, dict[int, Blob]]:
    """The trie, and the graphs of the parts that take new words."""
    vocabulary = network.vocabularies[network.stack.text_level]
    symbols = vocabulary.find_with_rules(hotwords.words)
    symbol_of = dict(zip(hotwords.words, symbols.tolist(), strict=True))
    if unsayable := [word for word, symbol in symbol_of.items() if symbol < 0]:
        message = (
            f"hotwords with these are left out, as the model cannot say them: {', '.join(unsayable):.200}"
        )
        warnings.warn(message, HsearchWarning, stacklevel=2)
    phrases = {
        tuple(map(symbol_of.__getitem__, text.split())): weight for text, weight in hotwords.weights.items()
    }
    phrases = {phrase: weight for phrase, weight in phrases.items() if -1 not in phrase}

    is_new = np.ones(len(vocabulary.names) + 1, bool)
    is_new[-1] = False
    is_new[np.maximum(unpack(network.blob)["ngram_symbols"], -1)] = False
    new = np.flatnonzero(is_new[symbols])
    words = _any_of([hotwords.words[index] for index in new], symbols[new])
    parts = {part.index: words for part in network.parts if part.list_name == NEW_WORDS}
    return (_trie(phrases, len(vocabulary.names)) if phrases else None), parts


def _any_of(words: list[str], symbols: np.ndarray) -> Blob:
    """Unlike a list's entries, these share no probability."""
    nodes = records(NODE, 3, first_edge=[0, len(words), len(words)], first_step=[0, 0, 1])
    edges = records(EDGE, len(words), label=np.arange(len(words)), target=1)
    return pack(graph_arrays(nodes, edges, records(STEP, 1, kind=Step.RETURN), symbols, words, []))


def _trie(phrases: dict[_Phrase, float], symbol_count: int) -> Blob:
    """Each word of a phrase earns the phrase's weight. It is paid in advance, as the best that may come."""
    earned = {phrase: len(phrase) * weight for phrase, weight in phrases.items()}
    paid: dict[_Phrase, float] = {}
    for phrase, weight in phrases.items():
        for end in range(1, len(phrase) + 1):
            paid[phrase[:end]] = max(end * weight, paid.get(phrase[:end], -math.inf))
    inner = sorted({phrase[:end] for phrase in phrases for end in range(len(phrase))})
    node_of = {prefix: node for node, prefix in enumerate(inner)}
    # A path that leaves after a longer beginning could have left after its first word.
    earned = {prefix: 0.0 for prefix in inner if len(prefix) == 1} | earned

    edges = sorted(
        (node_of[prefix[:-1]], prefix[-1], bonus - paid.get(prefix[:-1], 0.0), node_of.get(prefix, 0))
        for prefix, bonus in paid.items()
    )
    steps = [(Step.EMPTY, 0, earned[prefix] - paid[prefix], 0) for prefix in inner if prefix in earned]
    first_edges = starts_of(np.bincount([source for source, *_ in edges], minlength=len(inner)))
    first_steps = starts_of(np.array([prefix in earned for prefix in inner]))
    nodes = records(NODE, len(inner) + 1, first_edge=first_edges, first_step=first_steps)
    edge_records = np.array([edge[1:] for edge in edges], EDGE)
    edge_of_symbol = np.full(symbol_count, -1, np.int32)
    edge_of_symbol[edge_records["label"][: first_edges[1]]] = np.arange(first_edges[1])
    graph = graph_arrays(nodes, edge_records, np.array(steps, STEP), np.zeros(0, np.int32), [], [])
    return pack({**graph, "edge_of_symbol": edge_of_symbol})
