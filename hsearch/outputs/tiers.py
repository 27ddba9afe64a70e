"""What every format shows of a result: the labelled spans of a level."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from hsearch.errors import HsearchError
from hsearch.result.nodes import FlatTree, Node
from hsearch.result.result import Result

Results = Result | Iterable[Result]

_BREAKS_A_LINE = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


class Span(NamedTuple):
    start: float
    end: float
    label: str
    confidence: float | None = None


def utterances(results: Results) -> Iterable[Result]:
    return [results] if isinstance(results, Result) else results


def one_line(text: str) -> str:
    return _BREAKS_A_LINE.sub(" ", text).strip()


def levels_of(result: Result) -> list[str]:
    """Top first."""
    if result.levels:
        return list(result.levels)
    levels: dict[str, None] = {}
    nodes = result.tree
    while nodes:
        levels |= dict.fromkeys(node.level for node in nodes if not node.filler)
        nodes = [child for node in nodes for child in node.children]
    return list(levels)


def spans_of(result: Result, level: str | None = None, fillers: bool = False) -> list[Span]:
    """By default those of the text's level."""
    if result.status != "match" or not (levels := levels_of(result)):
        return []
    level = level or ("word" if "word" in levels else levels[0])
    return [_span(node) for node in result.segments(level, fillers) if not _is_void(node)]


def tiers_of(results: list[Result], fillers: bool = False) -> dict[str, list[Span]]:
    """The spans of each level. Utterances that were cut apart may overlap, but their spans here do not."""
    tiers: dict[str, list[Span]] = {}
    for result in results:
        for level in levels_of(result):
            tier = tiers.setdefault(level, [])
            for span in spans_of(result, level, fillers):
                if tier and span.start < tier[-1].end:
                    span = span._replace(start=tier[-1].end, end=max(span.end, tier[-1].end))
                tier.append(span)
    return tiers


def end_of(results: Iterable[Result]) -> float:
    return round(max((result.end or _end_of_tree(result) for result in results), default=0.0), 6)


def _end_of_tree(result: Result) -> float:
    tree = result.make_tree
    if isinstance(tree, FlatTree):  # building every node of an hour would take hundreds of megabytes
        return int(tree.nodes["end_frame"].max(initial=0)) / tree.frame_rate
    return max((node.end or 0.0 for node in result.tree), default=0.0)


def _is_void(node: Node) -> bool:
    return node.filler and node.start == node.end


def _span(node: Node) -> Span:
    if node.start is None or node.end is None:
        raise HsearchError("this result has no times, since it is of a typed sentence")
    return Span(round(node.start, 6), round(node.end, 6), one_line(node.symbol), node.confidence)
