"""Lists to tries of their words, with NumPy, so that a million entries take seconds."""

import numpy as np

from hsearch.blob import Array, Blob, pack, starts_of
from hsearch.collector import collection_paused
from hsearch.grammar.lists import SplitList
from hsearch.network.automaton import Action, Meaning, Tag
from hsearch.network.graphs import graph_arrays
from hsearch.network.records import EDGE, NODE, STEP, Step, records


@collection_paused()
def list_blob(split: SplitList, symbols: Array) -> Blob:
    """Each edge has the probability of the entries beyond it, so a long list's cost comes word by word."""
    weights = np.array(split.entries.weights, np.float64)
    possible = np.flatnonzero(weights > 0)
    weights = weights[possible]
    ends = np.flatnonzero(split.labels < 0)
    values = split.entries.values
    if len(possible) < len(values):
        values = [values[entry] for entry in possible.tolist()]
    has_values = values.count(None) < len(values)

    root = int(has_values)  # after a node that opens the bracket for the value
    first_labels = np.concatenate([[0], ends + 1])[possible]
    sources, labels, masses, leaves = trie_of(split.labels, first_labels, weights, root)
    edges = records(EDGE, len(labels), label=labels, weight=np.log(masses[root + 1 :] / masses[sources]))
    edges["target"] = np.arange(root + 1, len(masses))

    order = np.argsort(leaves, kind="stable")
    step_sources = leaves[order]
    steps = records(STEP, len(order), kind=Step.RETURN, weight=np.log(weights / masses[leaves])[order])
    tags: list[Tag] = []
    if has_values:
        tags = [Tag(Action.BEGIN)]
        tags += [
            Tag(Action.END) if value is None else Tag(Action.END, Meaning.VALUE, value, type(value))
            for value in values
        ]
        steps["kind"], steps["value"], steps["target"] = Step.TAG, order + 1, len(masses)
        opening, closing = np.array([[(Step.TAG, 0, 0, root)], [(Step.RETURN, 0, 0, 0)]], STEP)
        steps = np.concatenate([opening, steps, closing])
        step_sources = np.concatenate([[0], step_sources, [len(masses)]])

    node_count = len(masses) + 1
    first_edge, first_step = (
        starts_of(np.bincount(nodes, minlength=node_count)) for nodes in (sources, step_sources)
    )
    nodes = records(NODE, node_count + 1, first_edge=first_edge, first_step=first_step)
    return pack(graph_arrays(nodes, edges, steps, symbols, split.words, tags))


def trie_of(labels: Array, places: Array, weights: Array, root: int) -> tuple[Array, Array, Array, Array]:
    """Each new node's parent and label, each node's weight in all, and each entry's last node.

    Nodes are numbered by depth and then by parent, which leaves the edges sorted by their source.
    """
    label_count = int(labels.max(initial=0)) + 1
    keys, masses = [np.zeros(0, np.int64)], [np.full(root + 1, weights.sum())]
    leaves = np.full(len(places), root)
    going_on, node_count = np.arange(len(places)), root + 1
    while len(going_on):
        distinct, which = np.unique(leaves[going_on] * label_count + labels[places], return_inverse=True)
        keys.append(distinct)
        masses.append(np.bincount(which, weights[going_on]))
        leaves[going_on] = node_count + which
        node_count += len(distinct)
        has_more = labels[places + 1] >= 0
        going_on, places = going_on[has_more], places[has_more] + 1
    parents, edge_labels = np.divmod(np.concatenate(keys), label_count)
    return parents, edge_labels, np.concatenate(masses), leaves
