"""A path as one layer per level: all the level's symbols in the utterance, in order."""

from dataclasses import dataclass, field
from itertools import takewhile
from math import log
from typing import NamedTuple

from .model import EDGE, filler_rule, item_matches, ranked_rules


class Occurrence(NamedTuple):
    """lineage has an entry per level above: the ancestor's index in its layer, or a Skipped."""

    symbol: str
    lineage: tuple
    filler: bool = False


class Skipped:
    """The node of its own that a filler counts as at a level that it skips."""


@dataclass
class Node:
    level: str
    symbol: str
    children: list = field(default_factory=list)
    filler: bool = False
    start_frame: int = 0
    end_frame: int = 0


def shared_lineage(layer, gap):
    """The ancestors common to the nearest non-fillers on both sides of layer[:gap] | layer[gap:]."""
    before = [occurrence for occurrence in layer[:gap] if not occurrence.filler]
    after = [occurrence for occurrence in layer[gap:] if not occurrence.filler]
    if not before or not after:
        return ()
    pairs = zip(before[-1].lineage, after[0].lineage, strict=True)
    return tuple(ancestor for ancestor, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def with_filler(layer, gap, symbol, depth):
    lineage = shared_lineage(layer, gap)
    lineage += tuple(Skipped() for _ in range(depth - len(lineage)))
    return [*layer[:gap], Occurrence(symbol, lineage, filler=True), *layer[gap:]]


def children_of(layer, index, symbols):
    return [Occurrence(symbol, (*layer[index].lineage, index)) for symbol in symbols]


def neighbours(layer, index, left_width, right_width):
    before = [EDGE] * left_width + [other.symbol for other in layer[:index] if not other.filler]
    after = [other.symbol for other in layer[index + 1 :] if not other.filler] + [EDGE] * right_width
    return before[len(before) - left_width :], after[:right_width]


def place_in(layer, index, ancestor_level):
    ancestor = layer[index].lineage[ancestor_level]
    kin = [
        at for at, other in enumerate(layer) if not other.filler and other.lineage[ancestor_level] == ancestor
    ]
    if len(kin) == 1:
        return "only"
    return {kin[0]: "first", kin[-1]: "last"}.get(index, "inside")


def winning_rule(rules, layer, index):
    centre = layer[index].symbol
    for rule in ranked_rules(rules, centre):
        before, after = neighbours(layer, index, len(rule.left), len(rule.right))
        pairs = zip(rule.left + rule.right, before + after, strict=True)
        if all(item_matches(item, neighbour, centre) for item, neighbour in pairs) and (
            not rule.position or place_in(layer, index, rule.position.level) == rule.position.place
        ):
            return rule
    return None


def body_rule(level, layer, index):
    if layer[index].filler:
        return filler_rule(level, layer[index].symbol)
    return winning_rule(level.rules, layer, index)


def layer_score(level, layer):
    """What a level adds by its fillers, penalty and weight rules."""
    score = 0.0
    for index, occurrence in enumerate(layer):
        if occurrence.filler:
            score += level.scale * log(level.fillers[occurrence.symbol])
        else:
            rule = winning_rule(level.weight_rules, layer, index)
            score += level.penalty + (level.scale * log(rule.p) if rule else 0)
    return score


def tree_of(grammar, layers):
    top, nodes = [], []
    for level, layer in zip(grammar.levels, layers, strict=True):
        nodes.append([Node(level.name, occurrence.symbol, filler=occurrence.filler) for occurrence in layer])
        for index, (node, occurrence) in enumerate(zip(nodes[-1], layer, strict=True)):
            hosts = [
                nodes[at][entry] for at, entry in enumerate(occurrence.lineage) if isinstance(entry, int)
            ]
            siblings = hosts[-1].children if hosts else top
            previous = nodes[-1][index - 1] if index else None
            slot = next((at + 1 for at, sibling in enumerate(siblings) if _holds(sibling, previous)), 0)
            siblings.insert(slot, node)
    set_times(top, grammar.levels[-1].name)
    return top


def _holds(node, wanted):
    return node is wanted or any(_holds(child, wanted) for child in node.children)


def set_times(nodes, lowest_level, frame=0):
    for node in nodes:
        node.start_frame = frame
        frame = frame + 1 if node.level == lowest_level else set_times(node.children, lowest_level, frame)
        node.end_frame = frame
    return frame
