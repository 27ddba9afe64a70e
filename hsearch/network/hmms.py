"""Cuts the lowest subgraphs into the short chains of states that the frame loop updates at once.

The usual HMM is one such chain. Any other becomes a graph over chains, on a hidden level of their own.
"""

import math
from collections import Counter
from itertools import pairwise

import numpy as np

from hsearch.blob import Array
from hsearch.network.automaton import Automaton
from hsearch.network.graphs import GraphTable
from hsearch.network.records import HMM, RUN, SHAPE, Column, records
from hsearch.network.stack import HIDDEN, Layer
from hsearch.network.subgraphs import Subgraphs
from hsearch.network.vocabulary import Vocabulary

_STATES = 3
_MOST_TRANSITIONS = 20_000
_MOST_SHAPES_IN_OUTLOOK = 4096

_State = tuple[int, str]
"""A node, and the symbol that it was entered by."""

_START: _State = (0, "")


def can_cut(automaton: Automaton) -> bool:
    states = {(arc.target, arc.label) for arcs in automaton.arcs for arc in arcs}
    return automaton.is_plain() and sum(len(automaton.arcs[node]) for node, _ in states) <= _MOST_TRANSITIONS


class Hmms:
    """Takes subgraphs over the scorer's outputs, and passes them on as subgraphs over chains."""

    def __init__(self, layer: Layer, outputs: Vocabulary, graphs: GraphTable) -> None:
        self.vocabulary = outputs
        self.over_chains = Subgraphs(Vocabulary(layer.name, is_open=False), graphs)
        self.all_whole = True
        """Whether each subgraph so far is one chain, and so has that chain's number."""
        self._layer = layer
        self._hmms = Column(HMM)
        self._shapes = Column(SHAPE)

    def add(self, automaton: Automaton, blanks: dict[str, Array], count: int) -> int:
        moves, stays = transitions(automaton)
        chains = _chains(automaton, moves)
        graph = Automaton(arcs=[[] for _ in range(len(chains) + 1)])
        number_of = {chain[0]: number for number, chain in enumerate(chains, 1)}
        for node, last in enumerate([_START, *(chain[-1] for chain in chains)]):
            for state, weight in moves[last].items():
                graph.add_arc(node, number_of[state], str(number_of[state]), weight)
            if last[0] in automaton.finals:
                graph.finals[node] = automaton.finals[last[0]]

        entry = exit = 0.0
        if graph.size() == 1 and list(graph.finals) == [1]:
            entry, exit = graph.arcs[0][0].weight, graph.finals[1]
            graph = Automaton([[graph.arcs[0][0]._replace(weight=0.0)], []], {1: 0.0})
        else:
            self.all_whole = False
        chain_symbols = {}
        for number, chain in enumerate(chains, 1):
            advances = [moves[state][following] for state, following in pairwise(chain)]
            shape = self._add_shape([stays.get(state) for state in chain], advances, entry, exit)
            outputs = [blanks[name] if name in blanks else self.vocabulary.find(name) for _, name in chain]
            chain_symbols[str(number)] = self._add_hmms(outputs, shape, count)
        return self.over_chains.add(graph, chain_symbols, count)

    def add_single_frames(self) -> None:
        """An HMM for each output, with its number, for a lowest level that is searched like any other."""
        shape = records(SHAPE, 1, stay=-math.inf, advance=-math.inf, first_state=_STATES - 1)
        count = len(self.vocabulary.names)
        self._add_hmms([np.arange(count)], self._shapes.extend(shape), count)

    def arrays(self, with_runs: bool) -> dict[str, Array]:
        hmms = self._hmms.array()
        with_runs &= self._shapes.count <= _MOST_SHAPES_IN_OUTLOOK
        return {
            "hmms": hmms,
            "shapes": self._shapes.array(),
            "runs": self._runs(hmms if with_runs else hmms[:0]),
        }

    def _runs(self, hmms: Array) -> Array:
        """The outputs of each state of each shape, as runs of consecutive ones, for acoustic look-ahead."""
        span = len(self.vocabulary.names) + 1  # with a gap, so that no run joins two states
        states = hmms["shape"][:, None].astype(np.int64) * _STATES + np.arange(_STATES)
        keys = np.sort((states * span + hmms["outputs"]).ravel())
        firsts, lasts = keys[np.diff(keys, prepend=-2) > 1], keys[np.diff(keys, append=2**62) > 1]
        shape, state = np.divmod(firsts // span, _STATES)
        return records(
            RUN, len(firsts), first=firsts % span, count=lasts - firsts + 1, shape=shape, state=state
        )

    def _add_shape(self, stays: list[float | None], advances: list[float], entry: float, exit: float) -> int:
        def frame_weight(weight: float | None) -> float:
            return -math.inf if weight is None else self._layer.scale * weight + self._layer.penalty

        first_state = _STATES - len(stays)
        unused: list[float | None] = [None] * first_state
        stay = [frame_weight(weight) for weight in [*unused, *stays, None]]
        advance = [frame_weight(weight) for weight in [*unused, None, *advances, None]]
        return self._shapes.extend(
            [(stay, advance, frame_weight(entry), self._layer.scale * exit, first_state, 0)]
        )

    def _add_hmms(self, outputs: list[Array | int], shape: int, count: int) -> Array:
        hmms = records(HMM, count, shape=shape)
        for state, output in enumerate([outputs[0]] * (_STATES - len(outputs)) + outputs):
            hmms["outputs"][:, state] = output
        self.over_chains.vocabulary.names += [HIDDEN] * count
        return self._hmms.extend(hmms) + np.arange(count)


def transitions(automaton: Automaton) -> tuple[dict[_State, dict[_State, float]], dict[_State, float]]:
    """The weights from each state to others, and those of the self-loops."""
    moves: dict[_State, dict[_State, float]] = {}
    stays = {}
    waiting = [_START]
    for state in waiting:
        if state not in moves:
            ways = moves[state] = {}
            for label, weight, target in automaton.arcs[state[0]]:
                ways[target, str(label)] = max(weight, ways.get((target, str(label)), -math.inf))
            if state in ways:
                stays[state] = ways.pop(state)
            waiting += ways
    return moves, stays


def _chains(automaton: Automaton, moves: dict[_State, dict[_State, float]]) -> list[list[_State]]:
    """A chain goes on where a state has one way out, and that is the next state's one way in."""
    ways_in = Counter(state for ways in moves.values() for state in ways)
    chains: list[list[_State]] = []
    taken = {_START}
    for state in moves:  # a state comes after the one that first leads to it
        if state in taken:
            continue
        chain = [state]
        while len(chain) < _STATES and len(moves[chain[-1]]) == 1 and chain[-1][0] not in automaton.finals:
            [following] = moves[chain[-1]]
            if ways_in[following] > 1:
                break
            chain.append(following)
        taken.update(chain)
        chains.append(chain)
    return chains
