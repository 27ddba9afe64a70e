"""Refuses a grammar whose few lines stand for far more than could be compiled or searched."""

from collections.abc import Mapping

from hsearch.errors import GrammarError, Place
from hsearch.grammar import syntax
from hsearch.grammar.limits import MAX_CALL_DEPTH, MAX_LENGTH, MAX_ROUNDS
from hsearch.grammar.syntax import Expression

_Lengths = Mapping[str | None, int]
"""By the head of a rule; None is any symbol."""


def check_sizes(tree: syntax.Syntax) -> None:
    """The calls must have been checked."""
    below: _Lengths = {}
    rounds: dict[Expression, int] = {}
    for index, level in reversed(list(enumerate(tree.levels or [syntax.Level("")]))):
        ruler = _Ruler(tree.outer.helpers | level.helpers, tree.lists, below, rounds)
        lengths: dict[str | None, int] = {}
        for rule in level.rules + (tree.outer.rules if index == 0 else []):
            lengths[rule.head] = max(ruler.measure(rule.body, rule.place), lengths.get(rule.head, 1))
        below = lengths
    if tree.start:
        _Ruler(tree.outer.helpers, tree.lists, below, rounds).measure(tree.start, None)
    if sum(rounds.values()) > MAX_ROUNDS:
        message = f"the counts and '&' of this grammar come to more than {MAX_ROUNDS:,} rounds in all"
        place = getattr(max(rounds, key=rounds.__getitem__), "place", None)
        raise GrammarError(message, place, "use '+', or put what recurs in a helper")


class _Ruler:
    """Measures the longest path in symbols of the lowest level, with each loop and recursion taken once.

    What matches nothing counts as a symbol, since the search has to step through it too.
    """

    def __init__(
        self,
        helpers: Mapping[str, Expression],
        lists: Mapping[str, Expression | None],
        below: _Lengths,
        rounds: dict[Expression, int],
    ) -> None:
        self._helpers, self._lists, self._below, self._rounds = helpers, lists, below, rounds
        self._longest_below = max(below.values(), default=1)
        self._lengths: dict[Expression, int] = {}
        self._depths: dict[Expression, int] = {}

    def measure(self, root: Expression, place: Place | None) -> int:
        """Callees come first, by a stack of its own: Python's would not hold a long chain of them."""
        waiting = [(root, place, False)]
        while waiting:
            body, place, callees_are_done = waiting.pop()
            if body in self._lengths and not callees_are_done:
                continue
            calls = [(callee, call) for call in syntax.references(body) if (callee := self._callee(call))]
            if calls and not callees_are_done:
                self._lengths[body], self._depths[body] = 1, 0
                waiting += [(body, place, True), *((callee, call.place, False) for callee, call in calls)]
                continue
            self._lengths[body] = self._length(body)
            self._depths[body] = max((self._depths[callee] + 1 for callee, _ in calls), default=0)
            if self._lengths[body] > MAX_LENGTH:
                message = f"written out, a path here has more than {MAX_LENGTH:,} symbols"
                raise GrammarError(message, place, "use a loop in place of rules or counts that multiply")
            if self._depths[body] > MAX_CALL_DEPTH:
                message = f"rules call one another more than {MAX_CALL_DEPTH} deep"
                raise GrammarError(message, place, "write a long chain as a graph")
        return self._lengths[root]

    def _callee(self, call: syntax.Reference) -> Expression | None:
        if isinstance(call, syntax.Self):
            return None
        return (self._lists if isinstance(call, syntax.ListCall) else self._helpers).get(call.name)

    def _symbol_length(self, name: str) -> int:
        return max(self._below.get(name, 1), self._below.get(None, 1)) if self._below else 1

    def _length(self, node: Expression) -> int:
        match node:
            case syntax.Symbol():
                return self._symbol_length(node.name)
            case syntax.Sequence():
                return sum(map(self._length, node.items)) or 1
            case syntax.Self() | syntax.NGram():
                return self._longest_below
            case syntax.HelperCall() | syntax.ListCall():
                return self._lengths[callee] if (callee := self._callee(node)) else 1
            case syntax.Phrases():
                texts = node.split.entries.texts
                if not self._below:
                    return max(text.count(" ") for text in texts) + 1
                return max(sum(map(self._symbol_length, text.split())) for text in texts)
            case syntax.Count():
                self._rounds[node] = node.most
                return max(node.most, 1) * self._length(node.body)
            case syntax.AnyOrder():
                self._rounds[node] = len(node.items) << (len(node.items) - 1)
                return sum(map(self._length, node.items))
            case syntax.Graph():
                leaving: dict[int, int] = {}
                for source, _, label, _ in node.arcs:
                    leaving[source] = max(self._length(label), leaving.get(source, 1))
                return sum(leaving.values()) or 1
        return max(map(self._length, syntax.parts(node)), default=1)
