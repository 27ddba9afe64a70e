"""Merges the trees of one rule's states into a diagram that asks about each neighbour once."""

from collections.abc import Callable

from hsearch.errors import GrammarError
from hsearch.grammar.limits import MAX_TREE_NODES
from hsearch.network.records import LEAF, Ask
from hsearch.network.trees import EDGE, About, Fork, Question, Tree, questions

Trees = tuple[Tree, ...]

_USUAL_TREE_COUNT = 3  # a node of more trees costs more, and so counts for more


class Forest:
    """A node is an index into `nodes`, which come after those they lead to, or `LEAF - combination`.

    Neighbours are asked about from left to right, so that the arcs of one search state, which differ only in
    the newest symbol, share all questions but the last. Combination 0 is `untied`.
    """

    def __init__(self, trees: Trees, untied: Trees, find: Callable[[str], int], word_distance: int) -> None:
        self.nodes: list[tuple[Ask, int, list[int], int]] = []
        self.combinations = [[str(state) for state in untied]]
        self._find, self._word_distance = find, word_distance
        self._known = {untied: LEAF}
        self.root = self._node(trees)

    def _node(self, trees: Trees) -> int:
        if trees not in self._known:
            if len(self._known) * max(len(trees), _USUAL_TREE_COUNT) > MAX_TREE_NODES * _USUAL_TREE_COUNT:
                message = f"the trees of {', '.join(self.combinations[0]):.200} tell too many contexts apart"
                raise GrammarError(message, fix="ask about fewer neighbours")
            if asked := {question for tree in trees for question in questions(tree)}:
                about = min((question.about for question in asked), key=_order)
                self.nodes.append(self._ask(trees, about, [own for own in asked if own.about == about]))
                self._known[trees] = len(self.nodes) - 1
            else:
                self._known[trees] = LEAF - len(self.combinations)
                self.combinations.append([str(leaf) for leaf in trees])
        return self._known[trees]

    def _ask(self, trees: Trees, about: About, asked: list[Question]) -> tuple[Ask, int, list[int], int]:
        def given(true: list[Question]) -> int:
            return self._node(tuple(_answered(tree, about, true) for tree in trees))

        if isinstance(about, str):
            return Ask.CLOSES, -1 if about == "first" else 0, [given([])] * self._word_distance, given(asked)
        alike: dict[tuple[Question, ...], list[int]] = {}
        for symbol in sorted(set().union(*(question.symbols for question in asked))):
            key = 0 if symbol == EDGE else self._find(symbol) + 1
            if key or symbol == EDGE:
                alike.setdefault(tuple(own for own in asked if symbol in own.symbols), []).append(key)
        otherwise = given([])
        row = [otherwise] * (max(map(max, alike.values()), default=0) + 1)
        for true, keys in alike.items():
            node = given(list(true))
            for key in keys:
                row[key] = node
        return Ask.SYMBOL, about, row, otherwise


def _order(about: About) -> tuple[int, About]:
    return isinstance(about, int), about


def _answered(tree: Tree, about: About, true: list[Question]) -> Tree:
    """What is left of a tree when, of the questions about one thing, just these are true."""
    if isinstance(tree, str):
        return tree
    if tree.question.about == about:
        return _answered(tree.yes if tree.question in true else tree.no, about, true)
    yes, no = _answered(tree.yes, about, true), _answered(tree.no, about, true)
    return yes if yes == no else Fork(tree.question, yes, no)
