"""The graphs that a transcript becomes. A word's label is spelled as its number, which results then show."""

import numpy as np

from hsearch.align.costs import Costs
from hsearch.blob import Array, Blob, pack, starts_of
from hsearch.grammar.syntax import GARBAGE
from hsearch.network.graphs import graph_arrays
from hsearch.network.records import EDGE, NODE, STEP, Step, records

LONGEST_SKIP = 250  # words
_BACK_OFF = -4.0


def chain_blob(symbols: Array, garbage: int, costs: Costs, scale: float) -> Blob:
    """The words in order, any of which may be skipped, with garbage anywhere if the model has that.

    Before each word and after the last stand two nodes; the second is reached through garbage.
    """
    count = len(symbols)
    nodes = np.arange(2 * (count + 1))
    places, is_after_extra = np.divmod(nodes, 2)
    opening = np.where(is_after_extra, costs.skip_after_extra, costs.skip)

    def skipping(sources: Array, skipped: Array) -> Array:
        cost: Array = opening[sources] + costs.longer_skip * (1 - 1 / np.maximum(skipped, 1))
        return np.where(skipped > 0, cost / -scale, 0)

    sources, skipped = np.nonzero(places[:, None] + np.arange(min(count, LONGEST_SKIP)) < count)
    words = places[sources] + skipped
    edges = records(EDGE, len(words), label=words, weight=skipping(sources, skipped), target=2 * words + 2)
    if garbage >= 0:
        weights = np.where(is_after_extra, 0, costs.extra / -scale)
        extras = records(EDGE, len(nodes), label=count, weight=weights, target=2 * places + 1)
        sources, edges = np.concatenate([sources, nodes]), np.concatenate([edges, extras])
    # Ending early costs as one skipped word: as the dearest of all skips, it would be pruned first.
    ends = records(STEP, len(nodes), kind=Step.RETURN, weight=skipping(nodes, np.minimum(count - places, 1)))
    spellings = [*map(str, range(count)), GARBAGE]
    is_open, can_end = np.isfinite(edges["weight"]), np.isfinite(ends["weight"])
    labelled = np.append(symbols, np.int32(max(garbage, 0)))
    return _blob(sources[is_open], edges[is_open], ends[can_end], can_end, labelled, spellings)


def bigram_blob(distinct: Array, words: Array) -> Blob:
    """Any stretches of a text, whose `words` are indices into its `distinct` symbols.

    Node 0 offers every word. The node after a word offers those that follow it somewhere, and leads back.
    """
    count = len(distinct)
    pairs, seen = np.unique(np.concatenate([words, (words[:-1] + 1) * count + words[1:]]), return_counts=True)
    sources, labels = np.divmod(pairs, count)
    weights = np.log(seen / np.bincount(sources, seen)[sources])
    edges = records(EDGE, len(pairs), label=labels, weight=weights, target=labels + 1)
    steps = np.tile(np.array([(Step.RETURN, 0, 0, 0), (Step.EMPTY, 0, _BACK_OFF, 0)], STEP), count + 1)
    step_counts = np.array([1] + [2] * count)
    return _blob(sources, edges, np.delete(steps, 1), step_counts, distinct, list(map(str, range(count))))


def _blob(
    sources: Array, edges: Array, steps: Array, step_counts: Array, symbols: Array, spellings: list[str]
) -> Blob:
    first_edge = starts_of(np.bincount(sources, minlength=len(step_counts)))
    nodes = records(NODE, len(first_edge), first_edge=first_edge, first_step=starts_of(step_counts))
    return pack(
        graph_arrays(nodes, edges.take(np.argsort(sources, kind="stable")), steps, symbols, spellings, [])
    )
