"""An FST as columns of arcs, for the steps of a graph recipe that kaldifst lacks."""

from dataclasses import dataclass, replace
from typing import Self

import kaldifst
import numpy as np

from hsearch.blob import Array

ARC = np.dtype([("source", "i4"), ("target", "i4"), ("input", "i4"), ("output", "i4"), ("cost", "f4")])


@dataclass(frozen=True)
class Arcs:
    """The label 0 is empty. Paths begin at the source of the first arc."""

    arcs: Array
    finals: dict[int, float]

    @classmethod
    def of(cls, fst: kaldifst.StdFst) -> Self:
        rows = [line.split() for line in fst.to_str(show_weight_one=True).splitlines()]
        arcs = np.array([tuple(row) for row in rows if len(row) == len(ARC)], ARC)
        return cls(arcs, {int(row[0]): float(row[1]) for row in rows if len(row) == 2})

    def fst(self) -> kaldifst.StdVectorFst:
        arcs = ["{} {} {} {} {:.5f}".format(*arc) for arc in self.arcs.tolist()]
        finals = [f"{state} {cost}" for state, cost in self.finals.items()]
        return kaldifst.compile("\n".join([*arcs, *finals, ""]))

    def relabelled(self, inputs: Array) -> Self:
        arcs = self.arcs.copy()
        arcs["input"] = inputs[arcs["input"]]
        return replace(self, arcs=arcs)

    def spelled_out(self, spellings: Array) -> Self:
        """Each input becomes a chain of its row's labels, or one arc if the row ends in an empty label."""
        labels = spellings[self.arcs["input"]]
        long = labels[:, -1] != 0
        firsts = self.relabelled(spellings[:, 0]).arcs
        joints = self._new_states(long.sum() * (labels.shape[1] - 1)).reshape(-1, long.sum())
        targets = [*joints[1:], firsts["target"][long]]
        firsts["target"][long] = joints[0]
        later = [_arcs(*columns, 0) for columns in zip(joints, targets, labels[long].T[1:], strict=True)]
        return replace(self, arcs=np.concatenate([firsts, *later]))

    def with_self_loops(self, stay_costs: Array, leave_costs: Array) -> Self:
        """Lets each input repeat after its arc, as Kaldi's `add-self-loops --reorder=true` does.

        A state that several inputs lead to gets a state before it for each, to hold the loop.
        """
        arcs, label_count = self.arcs.copy(), len(stay_costs)
        keys = np.append(arcs["target"].astype(np.int64) * label_count + arcs["input"], 0)
        keys[-1] = int(arcs["source"][0]) * label_count  # the start is entered by no input
        ways_in, way_of_arc = np.unique(keys, return_inverse=True)
        states, labels = np.divmod(ways_in, label_count)
        looping = labels != 0
        shared = looping & (np.bincount(states)[states] > 1)
        holders = states.copy()
        holders[shared] = self._new_states(shared.sum())
        arcs["target"] = holders[way_of_arc[:-1]]
        arcs["cost"] += leave_costs[arcs["input"]]
        loops = _arcs(holders, holders, labels, stay_costs[labels])[looping]
        return replace(self, arcs=np.concatenate([arcs, loops, _arcs(holders, states, 0, 0)[shared]]))

    def _new_states(self, count: int) -> Array:
        return np.arange(count) + max(self.arcs["source"].max(), self.arcs["target"].max()) + 1


def _arcs(sources: Array, targets: Array, inputs: Array | int, costs: Array | float) -> Array:
    arcs = np.zeros(len(sources), ARC)
    arcs["source"], arcs["target"], arcs["input"], arcs["cost"] = sources, targets, inputs, costs
    return arcs
