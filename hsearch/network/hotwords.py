"""Hotwords to a trie of bonuses, and to the list through which those outside an n-gram come in."""

import math
import warnings

import numpy as np

from hsearch.blob import Array, Blob, pack, starts_of
from hsearch.errors import HsearchWarning
from hsearch.grammar.hotwords import Hotwords
from hsearch.network.automaton import Automaton, Part
from hsearch.network.graphs import graph_arrays
from hsearch.network.lists import trie_of
from hsearch.network.network import Network
from hsearch.network.records import EDGE, NODE, STEP, Step, records
from hsearch.network.stack import HIDDEN
from hsearch.network.tokens import UNLISTED

NEW_WORDS = f"{HIDDEN}hotwords"
"""The name of that list."""

_NEW_WORD_WEIGHT = math.log(1e-7)  # as rare as an n-gram's rarest words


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
    if unsayable := [hotwords.words[index] for index in np.flatnonzero(symbols < 0)]:
        message = (
            f"hotwords with these are left out, as the model cannot say them: {', '.join(unsayable):.200}"
        )
        warnings.warn(message, HsearchWarning, stacklevel=2)
    new = np.flatnonzero(~network.is_in_ngram[symbols])
    words = _any_of([hotwords.words[index] for index in new], symbols[new])
    parts = {part.index: words for part in network.parts if part.list_name == NEW_WORDS}
    return _trie(hotwords, symbols, len(vocabulary.names)), parts


def _any_of(words: list[str], symbols: Array) -> Blob:
    """Unlike a list's entries, these share no probability."""
    nodes = records(NODE, 3, first_edge=[0, len(words), len(words)], first_step=[0, 0, 1])
    edges = records(EDGE, len(words), label=np.arange(len(words)), target=1)
    return pack(graph_arrays(nodes, edges, records(STEP, 1, kind=Step.RETURN), symbols, words, []))


def _trie(hotwords: Hotwords, symbols: Array, symbol_count: int) -> Blob | None:
    """Each word of a phrase earns the phrase's weight. It is paid in advance, as the best that may come."""
    said = np.concatenate((symbols, [-1]))[hotwords.split.labels]
    ends = np.flatnonzero(hotwords.split.labels < 0)
    lengths = np.diff(ends, prepend=-1) - 1
    is_sayable = np.diff(np.cumsum(said < 0)[ends], prepend=0) == 1
    if not is_sayable.any():
        return None
    weights = np.array(list(hotwords.weights.values()))[is_sayable]
    ends, lengths = ends[is_sayable], lengths[is_sayable]
    sources, labels, _, leaves = trie_of(said, ends - lengths, weights, root=0)
    parents = np.concatenate(([0], sources))

    earned = np.zeros(len(parents))
    earned[leaves] = weights  # of those that differ only in case, the last counts
    paid = _best_bonuses(parents, leaves, lengths, earned[leaves])
    is_barred = (_best_bonuses(parents, leaves, lengths, -earned[leaves])[1:] > 0) & (sources > 0)  # by edge
    earned[leaves] = lengths * earned[leaves]

    # Only the inner nodes are kept: a phrase's last word leads back to the root. The bars come after them.
    is_inner = np.bincount(sources, minlength=len(parents)) > 0
    inner = np.flatnonzero(is_inner)
    has_bar, bar_sizes = np.unique(sources[is_barred], return_counts=True)
    bars = np.zeros(len(parents), int)
    bars[has_bar] = len(inner) + np.arange(len(has_bar))
    # Otherwise, a path that leaves after a longer beginning could have left after its first word.
    can_leave = (parents == 0) | (bars > 0)
    can_leave[leaves], can_leave[0] = True, False
    left = inner[can_leave[inner]]
    paid[left] = np.maximum(paid[left], earned[left])  # no penalty is paid in advance

    targets = (np.cumsum(is_inner) - 1) * is_inner
    edges = records(EDGE, len(labels), label=labels, weight=paid[1:] - paid[sources], target=targets[1:])
    edges = np.append(edges, edges[is_barred])
    steps = np.append(
        records(STEP, len(left), kind=Step.EMPTY, weight=earned[left] - paid[left], target=bars[left]),
        records(STEP, len(has_bar), kind=Step.BACK_OFF),
    )
    first_edges = starts_of(np.append(np.bincount(sources)[inner], bar_sizes))
    first_steps = starts_of(np.append(can_leave[inner], np.ones_like(has_bar)))
    nodes = records(NODE, len(first_edges), first_edge=first_edges, first_step=first_steps)
    edge_of_symbol = np.full(symbol_count, -1, np.int32)
    edge_of_symbol[labels[: first_edges[1]]] = np.arange(first_edges[1])
    graph = graph_arrays(nodes, edges, steps, np.zeros(0, np.int32), [], [])
    return pack({**graph, "edge_of_symbol": edge_of_symbol})


def _best_bonuses(parents: Array, nodes: Array, depths: Array, weights: Array) -> Array:
    """For each node, the most that its words earn in any phrase. The phrases end at `nodes`."""
    bonuses = np.append(0.0, np.full(len(parents) - 1, -np.inf))
    while len(nodes):
        np.maximum.at(bonuses, nodes, depths * weights)
        is_deep = depths > 1
        nodes, depths, weights = parents[nodes[is_deep]], depths[is_deep] - 1, weights[is_deep]
    return bonuses
