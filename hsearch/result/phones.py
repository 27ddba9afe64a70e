"""A result's phones as arrays, for classifiers of whole segments."""

from typing import NamedTuple

import numpy as np

from hsearch.blob import Array
from hsearch.result.result import Result


class Phones(NamedTuple):
    """In the order of time, silences among them. Times are frames, and ends are exclusive."""

    labels: list[str]
    starts: Array
    ends: Array


def phones_of(result: Result) -> Phones:
    """The symbols just above the states. Those of no frames are left out."""
    nodes = [node for node in result.segments(result.levels[-2]) if node.start_frame != node.end_frame]
    starts, ends = [node.start_frame for node in nodes], [node.end_frame for node in nodes]
    return Phones([node.symbol for node in nodes], np.array(starts, np.int32), np.array(ends, np.int32))
