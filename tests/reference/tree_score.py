"""The best score of one result tree, from the grammar and the frames alone."""

from math import inf
from typing import NamedTuple

from .automaton import Automaton
from .derivation import Occurrence, Skipped, body_rule, layer_score, shared_lineage, winning_rule


class IllegalTree(AssertionError):
    pass


class TreeScore(NamedTuple):
    score: float
    uses_context: bool


def score_tree(grammar, frames, tree):
    """frames holds a {symbol: score} for each frame. Raises IllegalTree unless the tree derives them."""
    layers, nodes = _read_layers(grammar, tree)
    end = _check_times(tree, grammar.levels[-1].name, 0)
    _require(end == len(frames), f"the tree covers {end} of {len(frames)} frames")
    for level, layer in zip(grammar.levels, layers, strict=True):
        _check_fillers(level, layer)

    def children_score(body, symbol, children, depth):
        symbols = [child.symbol for child in children if not child.filler]
        score = Automaton(body, symbol, max_nesting=len(symbols)).score(symbols)
        _require(score > -inf, f"{symbol or 'start'} cannot expand to {symbols}")
        return grammar.levels[depth].scale * score

    score = children_score(grammar.start, None, tree, 0)
    uses_context = False
    for depth, (level, layer) in enumerate(zip(grammar.levels, layers, strict=True)):
        score += layer_score(level, layer)
        for index, node in enumerate(nodes[depth]):
            if not node.filler and winning_rule(level.weight_rules, layer, index):
                uses_context = True
            if level is grammar.levels[-1]:
                score += frames[index][node.symbol]
                continue
            rule = body_rule(level, layer, index)
            _require(rule, f"no rule for {node.symbol} at index {index} of {level.name}")
            score += children_score(rule.body, node.symbol, node.children, depth + 1)
            uses_context |= rule.has_context
    return TreeScore(score, uses_context)


def _require(condition, complaint):
    if not condition:
        raise IllegalTree(complaint)


def _read_layers(grammar, tree):
    names = [level.name for level in grammar.levels]
    layers, nodes = [[] for _ in names], [[] for _ in names]

    def visit(node, lineage):
        _require(node.level in names[len(lineage) :], f"a node of {node.level} is below its level")
        depth = names.index(node.level)
        _require(node.filler or depth == len(lineage), f"{node.symbol} skips a level and is no filler")
        lineage += tuple(Skipped() for _ in range(depth - len(lineage)))
        index = len(layers[depth])
        layers[depth].append(Occurrence(node.symbol, lineage, node.filler))
        nodes[depth].append(node)
        for child in node.children:
            visit(child, (*lineage, index))

    for node in tree:
        visit(node, ())
    return layers, nodes


def _check_times(nodes, lowest_level, frame):
    for node in nodes:
        end = frame + 1 if node.level == lowest_level else _check_times(node.children, lowest_level, frame)
        span = node.start_frame, node.end_frame
        _require(span == (frame, end), f"{node.symbol} of {node.level} spans {span}, not {(frame, end)}")
        frame = end
    return frame


def _check_fillers(level, layer):
    for index, occurrence in enumerate(layer):
        if occurrence.filler:
            _require(occurrence.symbol in level.fillers, f"{occurrence.symbol} is no filler of {level.name}")
            hosts = occurrence.lineage
            while hosts and isinstance(hosts[-1], Skipped):
                hosts = hosts[:-1]
            _require(
                hosts == shared_lineage(layer, index),
                f"the filler at index {index} of {level.name} hangs from the wrong node",
            )
