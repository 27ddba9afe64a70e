"""Decision diagrams from a window of symbols to a subgraph or a weight.

A decision is the index of a question, NO_RULE, or `LEAF - answer`. Diagrams are built from the rule that
yields to all others upward: each builder takes the decision to fall back on, and returns the new first one.
"""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

import numpy as np

from hsearch.blob import Array
from hsearch.network.bulk import ContextTable
from hsearch.network.forests import Forest
from hsearch.network.records import LEAF, QUESTION, Ask, Column, records

_MOST_SHARED, _MOST_SHARED_A_TEST = 20_000, 20


class Test(NamedTuple):
    """For Ask.SYMBOL a key is a symbol plus one, or 0 beyond the ends."""

    ask: Ask
    offset: int
    keys: frozenset[int]


class Case(NamedTuple):
    tests: tuple[Test, ...]
    answer: int


class Diagram:
    def __init__(self) -> None:
        self._questions = Column(QUESTION)
        self._keys = Column()
        self._decisions = Column()
        self._by_head: dict[int, tuple[Array, int]] = {}
        self._built: dict[tuple[tuple[Case, ...], int], int] = {}
        self._most_shared = _MOST_SHARED

    @property
    def question_count(self) -> int:
        return self._questions.count

    def first_match(self, cases: Iterable[tuple[int | None, Case]], otherwise: int) -> int:
        """The answer of the first case whose head (None for any) and tests all fit."""
        by_head: dict[int, list[Case]] = {}
        for_any: list[Case] = []
        for head, case in cases:
            self._most_shared += _MOST_SHARED_A_TEST * len(case.tests)
            if head is not None:
                by_head.setdefault(head, for_any.copy()).append(case)
                continue
            for listed in (for_any, *by_head.values()):
                listed.append(case)
        branches = {head + 1: self._in_order(tuple(listed), otherwise) for head, listed in by_head.items()}
        if branches and not for_any and otherwise in self._by_head:
            return self.by_head(np.array(list(by_head)), np.array(list(branches.values())), otherwise)
        return self._ask(Ask.SYMBOL, 0, branches, self._in_order(tuple(for_any), otherwise))

    def by_head(self, heads: Array, decisions: Array, otherwise: int) -> int:
        """A plain table. It takes in one that it falls back on, so that a word costs a single look-up."""
        below, otherwise = self._by_head.get(otherwise, (np.zeros(0), otherwise))
        row = np.full(max(heads.max(initial=0) + 2, len(below)), otherwise, np.int32)
        row[: len(below)] = below
        row[heads + 1] = decisions
        question = int(self._ask_all(Ask.SYMBOL, 0, row, otherwise))
        self._by_head[question] = row, otherwise
        return question

    def tied_contexts(
        self, table: ContextTable, heads: Array, subgraphs: Array, word_distance: int, otherwise: int
    ) -> int:
        """The right neighbour is asked about last, since only it differs among the arcs of one state."""
        neighbour_of_key = np.full(heads.max() + 2, table.edge)
        neighbour_of_key[heads + 1] = np.arange(len(heads))
        decisions = (LEAF - subgraphs).astype(np.int32)[table.in_context]
        for offset in 1, -1:
            decisions = self._ask_all(
                Ask.SYMBOL, offset, decisions.take(neighbour_of_key, -1), decisions[..., table.edge]
            )
        decisions = decisions.reshape(-1, 2, 2)
        for offset in 0, -1:
            within_word = np.repeat(decisions[..., :1], word_distance, -1)
            decisions = self._ask_all(Ask.CLOSES, offset, within_word, decisions[..., 1])
        return self.by_head(heads, decisions, otherwise)

    def tied_states(self, forest: Forest, first_subgraph: int) -> int:
        """The forest's combinations of leaves are the subgraphs from `first_subgraph` on."""
        decisions: list[int] = []

        def decision(node: int) -> int:
            return decisions[node] if node >= 0 else node - first_subgraph

        for ask, offset, row, otherwise in forest.nodes:
            decided = np.array([decision(node) for node in row], np.int32)
            decisions.append(int(self._ask_all(ask, offset, decided, decision(otherwise))))
        return decision(forest.root)

    def arrays(self) -> dict[str, Array]:
        return {
            "questions": self._questions.array(),
            "keys": self._keys.array(),
            "decisions": self._decisions.array(),
        }

    def _in_order(self, cases: tuple[Case, ...], otherwise: int) -> int:
        """Neighbouring cases that begin with the same question share it.

        With wide contexts, sharing can double the diagram at each neighbour. Past a budget they take turns.
        """
        if (cases, otherwise) in self._built:
            return self._built[cases, otherwise]
        certain = next((index for index, case in enumerate(cases) if not case.tests), len(cases))
        decision = LEAF - cases[certain].answer if certain < len(cases) else otherwise
        runs = [
            (question, list(run))
            for question, run in groupby(cases[:certain], lambda case: case.tests[0][:2])
        ]
        if len(self._built) > self._most_shared:
            runs = [(question, [case]) for question, run in runs for case in run]
        for (ask, offset), run in reversed(runs):
            by_key: dict[int, list[Case]] = {}
            for tests, answer in run:
                for key in tests[0].keys:
                    by_key.setdefault(key, []).append(Case(tests[1:], answer))
            branches = {key: self._in_order(tuple(rest), decision) for key, rest in by_key.items()}
            decision = self._ask(ask, offset, branches, decision)
        self._built[cases, otherwise] = decision
        return decision

    def _ask(self, ask: Ask, offset: int, branches: dict[int, int], otherwise: int) -> int:
        if not branches:
            return otherwise
        keys = sorted(branches)
        first_key, first_decision = (
            self._keys.extend(keys),
            self._decisions.extend([branches[key] for key in keys]),
        )
        return self._questions.extend([(ask, offset, first_key, first_decision, len(keys), otherwise)])

    def _ask_all(self, ask: Ask, offset: int, rows: Array, otherwise: Array | int) -> Array:
        """A question for each row along the last axis, whose keys are its indices."""
        width = rows.shape[-1]
        numbers = np.arange(rows.size // width, dtype=np.int32)
        first_decision = self._decisions.extend(rows) + numbers * width
        questions = records(
            QUESTION, len(numbers), kind=ask, offset=offset, first_key=-1, first_decision=first_decision,
            count=width, otherwise=np.ravel(otherwise),
        )  # fmt: skip
        return (self._questions.extend(questions) + numbers).reshape(rows.shape[:-1])
