"""One expression as a graph with unscaled log probabilities."""

from collections import deque
from itertools import permutations
from math import inf, log

from .model import (
    SELF,
    AnyOrder,
    Choice,
    Count,
    Graph,
    Helper,
    Loop,
    Option,
    Sequence,
    Slot,
    WordList,
    or_half,
)
from .ngram import BEGINNING, ENDING, NGram

START, FINAL = 0, 1


def best_reachable(scores, steps):
    """Extends {state: score} along steps(state) -> (weight, state). No cycle may gain score."""
    scores = dict(scores)
    queue = deque(scores)
    while queue:
        state = queue.popleft()
        for weight, target in steps(state):
            if scores[state] + weight > scores.get(target, -inf):
                scores[target] = scores[state] + weight
                queue.append(target)
    return scores


class Automaton:
    """arcs[node] lists (symbol or None, ln p, target).

    Helpers that call each other must recurse all on the left, all on the right, or all in the centre.
    The first two become loops; the last is unrolled max_nesting deep.
    """

    def __init__(self, expression, self_symbol, max_nesting):
        self.arcs = [[], []]
        self._self_symbol = self_symbol
        self._max_nesting = max_nesting
        self._open_helpers = []
        self._link(self._add(expression, START, {}, {}), FINAL)

    def score(self, symbols):
        """ln p of the best way to match the symbols, or -inf."""
        scores = best_reachable({START: 0.0}, self._empty_steps)
        for wanted in symbols:
            moved = {}
            for node, score in scores.items():
                for symbol, weight, target in self.arcs[node]:
                    if symbol == wanted:
                        moved[target] = max(moved.get(target, -inf), score + weight)
            scores = best_reachable(moved, self._empty_steps)
        return scores.get(FINAL, -inf)

    def has_sentence_over(self, symbols):
        def steps(node):
            return [(0, target) for symbol, _, target in self.arcs[node] if symbol in (None, *symbols)]

        return FINAL in best_reachable({START: 0}, steps)

    def _empty_steps(self, node):
        return [(weight, target) for symbol, weight, target in self.arcs[node] if symbol is None]

    def _node(self):
        self.arcs.append([])
        return len(self.arcs) - 1

    def _link(self, source, target, p=None, symbol=None):
        symbol = self._self_symbol if symbol == SELF else symbol
        self.arcs[source].append((symbol, 0.0 if p is None else log(p), target))
        return target

    def _add(self, expression, source, opening, closing):
        """Adds the expression after source, with no arc back into source, and returns its last node.

        opening holds the left-recursive helpers whose bodies open with this expression, and closing the
        other helpers whose bodies close with it, each with its first and last node.
        """
        match expression:
            case str():
                return self._link(source, self._node(), symbol=expression)
            case Sequence(items):
                for index, item in enumerate(items):
                    is_last = index == len(items) - 1
                    source = self._add(
                        item, source, opening if index == 0 else {}, closing if is_last else {}
                    )
                return source
            case Choice(items):
                return self._branch(items, expression.probabilities(), source, opening, closing)
            case Option(item, p):
                return self._branch(
                    [item, Sequence([])], [or_half(p), 1 - or_half(p)], source, opening, closing
                )
            case Loop(item, 0, p):
                return self._add(Option(Loop(item, 1, p), p), source, {}, {})
            case Loop(item, 1, p):
                first = self._link(source, self._node())
                last = self._add(item, first, {}, {})
                self._link(last, first, or_half(p))
                return self._link(last, self._node(), 1 - or_half(p))
            case Count(item, at_least, None):
                return self._add(Sequence([item] * (at_least - 1) + [Loop(item, 1)]), source, {}, {})
            case Count(item, at_least, at_most):
                runs = [Sequence([item] * count) for count in range(at_least, at_most + 1)]
                return self._branch(runs, [1 / len(runs)] * len(runs), source, {}, {})
            case AnyOrder(items):
                orders = [Sequence(list(order)) for order in permutations(items)]
                return self._branch(orders, [1] * len(orders), source, {}, {})
            case Graph():
                return self._add_graph(expression, source)
            case NGram():
                return self._add_ngram(expression, source)
            case Helper():
                return self._call(expression, source, opening, closing)
            case WordList(_, item) | Slot(_, item):
                return self._add(item, source, {}, {})
        raise TypeError(expression)

    def _branch(self, items, probabilities, source, opening, closing):
        last = self._node()
        for item, p in zip(items, probabilities, strict=True):
            # Left recursion enters a branch midway, so it pays at the end; right recursion never gets there.
            before, after = (None, p) if opening else (p, None)
            self._link(
                self._add(item, self._link(source, self._node(), before), opening, closing), last, after
            )
        return last

    def _add_graph(self, graph, source):
        numbers = {0, *graph.finals, *(number for arc in graph.arcs for number in arc[:2])}
        nodes = {number: self._node() for number in sorted(numbers)}
        last = self._node()
        self._link(source, nodes[0])
        for tail, head, symbol, p in graph.arcs:
            self._link(nodes[tail], nodes[head], p, symbol)
        for number, p in graph.finals.items():
            self._link(nodes[number], last, p)
        return last

    def _add_ngram(self, ngram, source):
        """A node for every whole history, so that no back-off is left to choose."""
        nodes, last = {}, self._node()
        waiting = [((BEGINNING,), source)]
        for history, node in waiting:
            for word in ngram.words:
                longer = ngram.remembered((*history, word))
                if longer not in nodes:
                    nodes[longer] = self._node()
                    self._link(nodes[longer], last, ngram.probability(longer, ENDING))
                    waiting.append((longer, nodes[longer]))
                chosen = self._link(node, self._node(), ngram.probability(history, word))
                self._link(self._add(ngram.classes.get(word, word), chosen, {}, {}), nodes[longer])
        return last

    def _call(self, helper, source, opening, closing):
        if helper in closing:
            self._link(source, closing[helper][0])
            return self._node()
        if helper in opening:
            return self._link(opening[helper][1], self._node())
        if self._open_helpers.count(helper) > self._max_nesting:
            return self._node()
        ends = self._link(source, self._node()), self._node()
        self._open_helpers.append(helper)
        if helper.is_left_recursive:
            body_end = self._add(helper.body, ends[0], {**opening, helper: ends}, {})
        else:
            body_end = self._add(helper.body, ends[0], {}, {**closing, helper: ends})
        self._open_helpers.pop()
        return self._link(self._link(body_end, ends[1]), self._node())
