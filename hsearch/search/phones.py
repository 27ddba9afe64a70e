"""A result's phones as arrays, for classifiers of whole segments."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hsearch.blob import Array
from hsearch.search.engine import _FlatTree
from hsearch.search.result import Result


class Phones(NamedTuple):
    """In the order of time, silences among them. Times are frames, and ends are exclusive."""

    labels: list[str]
    starts: Array
    ends: Array


def phones_of(result: Result) -> Phones:
    """The symbols just above the states. Those of no frames are left out."""
    nodes = [
        node
        for node in _without_states(result).segments(result.levels[-2])
        if node.start_frame != node.end_frame
    ]
    starts, ends = [node.start_frame for node in nodes], [node.end_frame for node in nodes]
    return Phones([node.symbol for node in nodes], np.array(starts, np.int32), np.array(ends, np.int32))


def _without_states(result: Result) -> Result:
    """A node for each frame of each alternative would cost far more than the search that found them."""
    tree = result.make_tree
    if not isinstance(tree, _FlatTree):
        return result
    parents = tree.nodes["parent"]
    nodes = tree.nodes[np.unique(parents[parents >= 0])]
    nodes["parent"] = -1
    return replace(result, make_tree=replace(tree, nodes=nodes))
