"""Results of utterances, on the clock of the input that they came from."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from hsearch.result.nodes import FlatTree, Node
from hsearch.result.result import Forest, Result

_FRAME_FIELDS = ("start_frame", "end_frame")


def shifted(result: Result, frames: int, frame_rate: float) -> Result:
    """The same, that many frames later."""
    tree, lattice = result.make_tree, result.lattice
    if isinstance(tree, FlatTree):  # 32 bits of frames last only eight months
        layout = tree.nodes.dtype
        nodes = tree.nodes.astype(
            [(name, np.int64 if name in _FRAME_FIELDS else layout[name]) for name in layout.names or ()]
        )
        for name in _FRAME_FIELDS:
            nodes[name] += frames
        tree = replace(tree, nodes=nodes, _made={}, _top=None)
    else:
        tree = partial(list, [_shifted_node(node, frames, frame_rate) for node in result.tree])
    return replace(
        result,
        make_tree=tree,
        alternatives=[shifted(other, frames, frame_rate) for other in result.alternatives],
        lattice=lattice and replace(lattice, times=np.round(lattice.times + frames / frame_rate, 6)),
    )


def _shifted_node(node: Node, frames: int, frame_rate: float) -> Node:
    start, end = (node.start_frame or 0) + frames, (node.end_frame or 0) + frames
    children = [_shifted_node(child, frames, frame_rate) for child in node.children]
    return replace(
        node,
        start=start / frame_rate,
        end=end / frame_rate,
        start_frame=start,
        end_frame=end,
        children=children,
    )


def joined(utterances: Iterable[Result]) -> Result:
    """One result from the matches among these. The intent is the first, and so is a slot that is no list."""
    matches, nothing = [], Result("no_input")
    for result in utterances:
        if result.status == "match":
            matches.append(result)
        elif result.status == "no_match":
            nothing = Result("no_match", confidence=result.confidence)
    if not matches:
        return nothing

    def total(name: str) -> float:
        return sum(getattr(match, name) or 0.0 for match in matches)

    slots: dict[str, Any] = {}
    confidences: dict[str, float] = {}
    for match in matches:
        for name, value in match.slots.items():
            if name not in slots or isinstance(value, list):
                confidences[name] = min(confidences.get(name, 1), match.slot_confidences.get(name, 1))
            if isinstance(value, list) and isinstance(slots.setdefault(name, []), list):
                slots[name] += value
            slots.setdefault(name, value)
    return replace(
        matches[0],
        text=" ".join(match.text for match in matches if match.text),
        slots=slots,
        slot_confidences=confidences,
        tags=[tag for match in matches for tag in match.tags],
        score=total("score"),
        acoustic_score=total("acoustic_score"),
        language_score=total("language_score"),
        confidence=total("confidence") / len(matches),
        start=None,
        end=None,
        ended_by=None,
        make_tree=Forest(matches),
    )
