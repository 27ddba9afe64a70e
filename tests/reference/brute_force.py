"""Every derivation of a tiny case, straight from the definitions, with no graphs and no merging of paths."""

from functools import reduce
from itertools import permutations, product
from math import inf, log

from .derivation import Occurrence, body_rule, children_of, layer_score, with_filler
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
from .ngram import NGram

_NOTHING = {(): 0.0}


def sentences(expression, max_length):
    """{symbols: best ln p} for every sentence of at most max_length symbols."""
    helpers = {}

    def then(first, second):
        return _best(
            (a + b, x + y) for a, x in first.items() for b, y in second.items() if len(a + b) <= max_length
        )

    def chain(languages):
        return reduce(then, languages, _NOTHING)

    def language(expression):
        match expression:
            case str():
                return chain([{(expression,): 0.0}])
            case Sequence(items):
                return chain(map(language, items))
            case Choice(items):
                return _union(zip(map(language, items), expression.probabilities(), strict=True))
            case Option(item, p):
                return _union([(language(item), or_half(p)), (_NOTHING, 1 - or_half(p))])
            case Loop(item, at_least, p):
                once, p = language(item), or_half(p)
                rounds = range(at_least, max_length + 2)
                return _union((chain([once] * n), p ** (n - at_least) * (1 - p)) for n in rounds)
            case Count(item, at_least, None):
                return chain([language(item)] * (at_least - 1) + [language(Loop(item, 1))])
            case Count(item, at_least, at_most):
                counts = range(at_least, at_most + 1)
                return _union((chain([language(item)] * n), 1 / len(counts)) for n in counts)
            case AnyOrder(items):
                return _union((chain(order), 1) for order in permutations(map(language, items)))
            case Graph(arcs, finals):
                reached, before = {0: _NOTHING}, None
                while reached != before:
                    before = dict(reached)
                    for tail, head, symbol, p in arcs:
                        moved = then(reached.get(tail, {}), language(symbol) if symbol else _NOTHING)
                        reached[head] = _union([(reached.get(head, {}), 1), (moved, p or 1)])
                return _union((reached.get(node, {}), p or 1) for node, p in finals.items())
            case NGram(words=words, classes=classes):
                said = (some for n in range(1, max_length + 1) for some in product(words, repeat=n))
                meanings = {word: language(classes.get(word, word)) for word in words}
                return _union(
                    (chain(map(meanings.get, some)), expression.sentence_probability(some)) for some in said
                )
            case Helper():
                return helpers.setdefault(expression, {})
            case WordList(_, item) | Slot(_, item):
                return language(item)
        raise TypeError(expression)

    # The helpers' languages grow from empty to their least fixed point.
    while True:
        result, before = language(expression), dict(helpers)
        for helper in before:
            helpers[helper] = language(helper.body)
        if helpers == before:
            return result


def _best(pairs):
    best = {}
    for symbols, score in pairs:
        best[symbols] = max(best.get(symbols, -inf), score)
    return best


def _union(weighted):
    return _best((symbols, score + log(p)) for language, p in weighted for symbols, score in language.items())


def derivations(grammar, frames, max_length):
    """(score, layers) for each derivation of the frames with at most max_length symbols a level."""
    languages = {}

    def bodies(rule):
        if rule not in languages:
            languages[rule] = sentences(rule.body, max_length)
        return languages[rule]

    def filled(level, depth, layer, first_gap=0):
        yield layer
        if len(layer) < max_length:
            for gap in range(first_gap, len(layer) + 1):
                for symbol in level.fillers:
                    yield from filled(level, depth, with_filler(layer, gap, symbol, depth), gap + 1)

    def expansions(level, layer):
        partial = [([], 0.0)]
        for index, parent in enumerate(layer):
            rule = body_rule(level, layer, index)
            partial = [
                (done + children_of(layer, index, [parent.symbol if s == SELF else s for s in body]), a + b)
                for done, a in partial
                for body, b in (bodies(rule) if rule else {}).items()
                if len(done) + len(body) <= max_length
            ]
        return partial

    def descend(layers, score, candidates):
        depth = len(layers)
        level = grammar.levels[depth]
        for plain, choices in candidates:
            for layer in filled(level, depth, plain):
                total = score + level.scale * choices + layer_score(level, layer)
                if level is not grammar.levels[-1]:
                    yield from descend([*layers, layer], total, expansions(level, layer))
                elif len(layer) == len(frames):
                    heard = sum(frame[each.symbol] for frame, each in zip(frames, layer, strict=True))
                    yield total + heard, [*layers, layer]

    top = sentences(grammar.start, max_length)
    return descend([], 0.0, [([Occurrence(s, ()) for s in symbols], p) for symbols, p in top.items()])
