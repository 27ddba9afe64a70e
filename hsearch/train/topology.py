"""The shapes of HMMs: read from rules of the grammar language, and written back with trained self-loops."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from hsearch.blob import Array
from hsearch.errors import GrammarError
from hsearch.grammar.syntax import Rule
from hsearch.network.automaton import Automaton
from hsearch.network.hmms import can_cut, transitions

_BARE = re.compile(r"(?!SELF$|graph$|final$)[A-Za-z0-9][A-Za-z0-9_]*")


def quoted(symbol: str) -> str:
    return symbol if _BARE.fullmatch(symbol) else json.dumps(symbol, ensure_ascii=False)


@dataclass(frozen=True, eq=False)
class Topology:
    """Node 0 is the entry and has no state. Training changes the self-loops, but not where a state leads."""

    states: list[str]  # of the nodes from 1 on
    stays: Array  # [node]
    moves: Array  # [node][node]: the probabilities on leaving, with the exit in column 0

    @classmethod
    def of(cls, rule: Rule, automaton: Automaton) -> Topology:
        if rule.context.left or rule.context.right or rule.context.position or not can_cut(automaton):
            fix = "write only states, loops and choices; training finds the contexts itself"
            raise GrammarError("this rule cannot be the topology of an HMM", rule.place, fix)
        ways, loops = transitions(automaton)
        nodes = list(ways)
        moves = np.array([[ways[source].get(target, -np.inf) for target in nodes] for source in nodes])
        moves[:, 0] = [automaton.finals.get(node, -np.inf) for node, _ in nodes]
        stays, leaving = np.exp([loops.get(node, -np.inf) for node in nodes]), np.exp(moves).sum(axis=1)
        if len(nodes) == 1 or not leaving.all():
            raise GrammarError("an HMM needs a state, and a way through", rule.place)
        return cls(
            [name for _, name in nodes[1:]], stays / (stays + leaving), np.exp(moves) / leaving[:, None]
        )

    def for_unit(self, unit: str) -> Topology:
        return replace(self, states=[name if "_" in name else f"{unit}_{name}" for name in self.states])

    def expression(self, trained_stays: Mapping[str, float]) -> str:
        names = ["", *map(quoted, self.states)]
        stays = [0.0]
        for state, declared in zip(self.states, self.stays[1:].tolist(), strict=True):
            stays.append(declared and trained_stays.get(state, declared))
        if np.array_equal(self.moves, np.roll(np.eye(len(names)), 1, axis=1)):
            pairs = zip(names, stays, strict=True)
            return " ".join(f"{name}+/{stay:.4g}/" if stay else name for name, stay in pairs).strip()
        lines = []
        for source, (stay, row) in enumerate(zip(stays, self.moves, strict=True)):
            arcs = [(source, stay), *((target, (1 - stay) * row[target]) for target in range(1, len(row)))]
            statements = [f"{source} -> {target} {names[target]} /{p:.6g}/;" for target, p in arcs if p]
            statements += [f"final {source} /{(1 - stay) * row[0]:.6g}/;"] if row[0] else []
            lines.append(f"    {'  '.join(statements)}\n")
        return f"graph {{\n{''.join(lines)}  }}"
