"""The best score, by best-first search with guessed right contexts.

No symbol waits for its right context. A path guesses at once which rule will win, promises that this rule
will match and that every rule ahead of it will not, and dies when a later symbol breaks a promise.

Each level is three streams of tokens, each reading the one before: the symbols that the level above expands
to, those symbols with their rules chosen, and the same with fillers put in. A stream maps a state to
(token, score, next state) triples, starts in state 0 and closes with END. A model with a state of its own,
such as an n-gram, needs only to offer an Automaton's arcs.
"""

import heapq
from functools import cache
from itertools import count
from math import inf, log
from typing import NamedTuple

from .automaton import FINAL, START, Automaton, best_reachable
from .model import EDGE, filler_rule, item_matches, ranked_rules

ROOT = -1


class Token(NamedTuple):
    symbol: str | None
    joined_at: int  # the level of the lowest ancestor that it shares with the token before
    body: Automaton | None = None


END = Token(EDGE, ROOT)


class Promise(NamedTuple):
    rule: object
    centre: str
    will_match: bool
    seen: int = 0


class TooMuchWork(Exception):
    pass


def best_score(grammar, frames, max_work=inf):
    """frames holds a {symbol: score} for each frame. Gives -inf if there is no path."""
    work = count()

    def spend():
        if next(work) > max_work:
            raise TooMuchWork

    stream = _frame_stream(grammar, len(frames), spend)
    # A level that rewards its symbols has no empty ones, so a frame earns each reward at most once.
    reward = sum(max(level.penalty, 0) for level in grammar.levels)
    ceiling = [0.0]
    for frame in reversed(frames):
        ceiling.insert(0, ceiling[0] + max(frame.values()) + reward)

    order = count()
    queue = [(-ceiling[0], next(order), 0.0, 0, 0)]
    settled = set()
    while queue:
        _, _, score, time, state = heapq.heappop(queue)
        if state is END:
            return score
        if (time, state) in settled:
            continue
        settled.add((time, state))
        for token, weight, target in stream(state):
            spend()
            assert weight <= (0 if token is END else reward) + 1e-9, "the ceiling must never be too low"
            if token is END and time == len(frames):
                heapq.heappush(queue, (-score - weight, next(order), score + weight, time, END))
            elif token is not END and time < len(frames) and (time + 1, target) not in settled:
                total = score + weight + frames[time][token.symbol]
                if total > -inf:
                    heapq.heappush(queue, (-total - ceiling[time + 1], next(order), total, time + 1, target))
    return -inf


def _frame_stream(grammar, frame_count, spend):
    @cache
    def body_of(rule, symbol):
        # Each round of centre recursion consumes a frame, so deeper nesting cannot fit.
        return rule and Automaton(rule.body, symbol, max_nesting=frame_count)

    root = Token(None, ROOT, Automaton(grammar.start, None, max_nesting=frame_count))
    stream = [[(root, 0.0, 1)], [(END, 0.0, None)]].__getitem__
    for depth, level in enumerate(grammar.levels):
        stream = _numbered(*_expanded(stream, depth, level.scale), spend)
        stream = _numbered(*_with_rules(stream, level, body_of, level is grammar.levels[-1]), spend)
        if level.fillers:
            stream = _numbered(*_with_fillers(stream, level, body_of), spend)
    return stream


def _numbered(first_state, arcs, spend):
    """Makes a stream: numbers the states and remembers their arcs."""
    states, numbers = [first_state], {first_state: 0}

    @cache
    def numbered_arcs(number):
        best = {}
        for token, weight, state in arcs(*states[number]):
            spend()
            if state not in numbers:
                numbers[state] = len(states)
                states.append(state)
            key = token, numbers[state]
            best[key] = max(best.get(key, -inf), weight)
        return [(token, weight, target) for (token, target), weight in best.items()]

    return numbered_arcs


def _expanded(parents, depth, scale):
    def silent_steps(state):
        parent_state, body, node, joined_at = state
        if body is None:
            for parent, weight, target in parents(parent_state):
                if parent is not END:
                    yield weight, (target, parent.body, START, min(joined_at, parent.joined_at))
        elif node == FINAL:
            yield 0.0, (parent_state, None, None, joined_at)
        else:
            for symbol, weight, target in body.arcs[node]:
                if symbol is None:
                    yield scale * weight, (parent_state, body, target, joined_at)

    def arcs(*state):
        for (parent_state, body, node, joined_at), score in best_reachable(
            {state: 0.0}, silent_steps
        ).items():
            if body is None:
                for parent, weight, _ in parents(parent_state):
                    if parent is END:
                        yield END, score + weight, None
                continue
            for symbol, weight, target in body.arcs[node]:
                if symbol is not None:
                    next_state = parent_state, body, target, depth - 1
                    yield Token(symbol, joined_at), score + scale * weight, next_state

    return (0, None, None, ROOT), arcs


def _with_rules(symbols, level, body_of, is_lowest):
    width = max((len(rule.left) for rule in level.rules + level.weight_rules), default=0)

    @cache
    def readings(token, history):
        return [
            (
                token._replace(body=body_of(rule, token.symbol)),
                level.penalty + (level.scale * log(weight_rule.p) if weight_rule else 0),
                body_promises | weight_promises,
            )
            for rule, body_promises in _guesses(level.rules, token, history)
            for weight_rule, weight_promises in _guesses(level.weight_rules, token, history)
            if rule or is_lowest
        ]

    def arcs(source_state, history, promises):
        for token, weight, target in symbols(source_state):
            still_open = _after(promises, token)
            if token is END:
                while still_open:
                    still_open = _after(still_open, END)
                if still_open is not None:
                    yield END, weight, None
            elif still_open is not None:
                next_history = (*history, token.symbol)[1:]
                for chosen, cost, made in readings(token, history):
                    yield chosen, weight + cost, (target, next_history, still_open | made)

    return (0, (EDGE,) * width, frozenset()), arcs


def _guesses(rules, token, history):
    """Each rule that may yet win, or None for no rule, with the promises that make it the winner."""
    losers = frozenset()
    for rule in ranked_rules(rules, token.symbol):
        pairs = zip(reversed(rule.left), reversed(history), strict=False)
        if not all(item_matches(item, neighbour, token.symbol) for item, neighbour in pairs):
            continue
        if rule.position and rule.position.is_first != (token.joined_at < rule.position.level):
            continue
        if not rule.right and not rule.position:
            yield rule, losers
            return
        yield rule, losers | {Promise(rule, token.symbol, True)}
        losers |= {Promise(rule, token.symbol, False)}
    yield None, losers


def _after(promises, token):
    """The promises still open after one more token, or None if it breaks one."""
    still_open = set()
    for rule, centre, will_match, seen in promises:
        fits = not rule.right or item_matches(rule.right[seen], token.symbol, centre)
        if rule.position and seen == 0:
            fits = fits and rule.position.is_last == (token.joined_at < rule.position.level)
        if fits and seen + 1 < len(rule.right):
            still_open.add(Promise(rule, centre, will_match, seen + 1))
        elif fits != will_match:
            return None
    return frozenset(still_open)


def _with_fillers(symbols, level, body_of):
    fillers = [
        (symbol, body_of(filler_rule(level, symbol), symbol), level.scale * log(p))
        for symbol, p in level.fillers.items()
    ]

    def arcs(source_state, waiting):
        # The token after the fillers is drawn first, because it says which node they hang from.
        for token, weight, target in [(waiting, 0.0, source_state)] if waiting else symbols(source_state):
            yield token, weight, (target, None)
            for symbol, body, cost in fillers:
                yield Token(symbol, token.joined_at, body), weight + cost, (target, token)

    return (0, None), arcs
