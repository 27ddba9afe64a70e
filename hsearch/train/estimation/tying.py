"""Ties the contexts of each state by a decision tree, grown on the likelihood of single Gaussians."""

import heapq
from dataclasses import dataclass
from itertools import count

import numpy as np

from hsearch.blob import Array
from hsearch.network.trees import EDGE, Fork, Question, Tree
from hsearch.train.design import Design
from hsearch.train.estimation.frame_classes import StateAlignment
from hsearch.train.options import Tying
from hsearch.train.questions import cheapest_merge, clustered, fit


@dataclass(eq=False)
class _Node:
    rows: Array
    question: int = -1
    children: tuple[_Node, ...] = ()
    label: str = ""

    def leaves(self) -> list[_Node]:
        return [leaf for child in self.children for leaf in child.leaves()] or [self]


class TreeGrower:
    """`sums` has a row for each context of the alignment, as `questions.fit` takes them."""

    def __init__(
        self, design: Design, alignment: StateAlignment, sums: Array, variance_floor: Array, tying: Tying
    ) -> None:
        self._design, self._alignment = design, alignment
        self._sums, self._floor, self._tying = sums, variance_floor, tying
        numbers = {state: number for number, state in enumerate(design.states)}
        states = np.array([numbers[context.state] for context in alignment.contexts])
        self._roots = {state: _Node(np.flatnonzero(states == number)) for state, number in numbers.items()}
        self._questions, self._answers = self._ask_all()

    def grow(self) -> tuple[dict[str, Tree], dict[str, Array]]:
        """The trees of the states that are split, and each tied state with its rows."""
        self._split_best_first()
        trees: dict[str, Tree] = {}
        tied = {}
        for state, root in self._roots.items():
            for number, group in enumerate(self._merged(root.leaves()), 1):
                label = state if number == 1 else f"{state}.{number}"
                tied[label] = np.concatenate([leaf.rows for leaf in group])
                for leaf in group:
                    leaf.label = label
            if isinstance(tree := self._tree(root), Fork):
                trees[state] = tree
        return trees, tied

    def _unit_sets(self) -> list[frozenset[str]]:
        """Units are clustered three times: by how they begin, go on and end."""
        shapes = self._design.topologies
        if self._design.questions:
            return self._design.questions
        sets = []
        for part in 0, 0.5, 1:
            rows = {
                unit: self._roots[own.states[round(part * (len(own.states) - 1))]].rows
                for unit, own in shapes.items()
            }
            seen = [unit for unit in shapes if len(rows[unit])]
            sets += clustered(
                seen, np.array([self._sums[rows[unit]].sum(axis=0) for unit in seen]), self._floor
            )
        return sets

    def _ask_all(self) -> tuple[list[Question], Array]:
        """The questions, and their answers as [row][question]. An end of the utterance counts as silence."""
        contexts, width = self._alignment.contexts, self._alignment.width
        sets = [
            own | {EDGE} if own & self._alignment.silences else own
            for own in dict.fromkeys(self._unit_sets())
            if own
        ]
        numbers = {unit: number for number, unit in enumerate([EDGE, *self._design.topologies])}
        membership = np.array([[unit in own for own in sets] for unit in numbers])
        windows = np.array([[numbers[unit] for unit in context.window] for context in contexts])
        # In a tie, the nearer neighbour is asked about.
        offsets = sorted(range(-width, width + 1), key=abs)[1:]
        questions = [Question(offset, own) for offset in offsets for own in sets]
        answers = [membership[windows[:, width + offset]] for offset in offsets]
        answers.append(np.array([(context.first, context.last) for context in contexts]))
        return [*questions, Question("first"), Question("last")], np.hstack(answers)

    def _split_best_first(self) -> None:
        waiting: list[tuple[float, int, int, _Node]] = []
        order = count()

        def consider(node: _Node) -> None:
            sums = self._sums[node.rows]
            total, yes = sums.sum(axis=0), self._answers[node.rows].T @ sums
            allowed = np.flatnonzero(
                np.minimum(yes[:, 0], total[0] - yes[:, 0]) >= max(self._tying.occupancy, 1)
            )
            gains = (
                fit(yes[allowed], self._floor)
                + fit(total - yes[allowed], self._floor)
                - fit(total, self._floor)
            )
            if len(gains) and gains.max() > self._tying.split:
                heapq.heappush(waiting, (-gains.max(), next(order), allowed[gains.round(6).argmax()], node))

        silent = {
            state for unit in self._alignment.silences for state in self._design.topologies[unit].states
        }
        for state, root in self._roots.items():
            if state not in silent:
                consider(root)
        for _ in range(len(self._roots), self._tying.states or len(self._sums) + len(self._roots)):
            if not waiting:
                break
            *_, question, node = heapq.heappop(waiting)
            answers = self._answers[node.rows, question]
            node.question, node.children = question, (_Node(node.rows[answers]), _Node(node.rows[~answers]))
            for child in node.children:
                consider(child)

    def _merged(self, leaves: list[_Node]) -> list[list[_Node]]:
        """The commonest group is first: it keeps the state's name, and so serves with no context."""
        groups = [[leaf] for leaf in leaves]
        sums = np.array([self._sums[leaf.rows].sum(axis=0) for leaf in leaves])
        while len(groups) > 1:
            one, other, loss = cheapest_merge(sums, self._floor)
            if loss >= self._tying.merge:
                break
            sums[one] += sums[other]
            sums = np.delete(sums, other, axis=0)
            groups[one] += groups.pop(other)
        return [groups[index] for index in np.argsort(-sums[:, 0], kind="stable")]

    def _tree(self, node: _Node) -> Tree:
        if not node.children:
            return node.label
        yes, no = map(self._tree, node.children)
        return yes if yes == no else Fork(self._questions[node.question], yes, no)
