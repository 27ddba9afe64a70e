"""N-grams to graphs whose nodes are histories, and the walk that scores words on them."""

import math
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hsearch.blob import Array, Blob, pack, starts_of, unpack, unpack_strings
from hsearch.cache import cached
from hsearch.grammar.words import fold
from hsearch.lm import NGramModel, read_ngram
from hsearch.lm.model import END, ROOT, START, UNKNOWN
from hsearch.network.graphs import graph_arrays
from hsearch.network.records import EDGE, NODE, STEP, Step, records

_FEWEST_BYTES_TO_CACHE = 100_000


class Perplexity(NamedTuple):
    perplexity: float
    """Per known word and sentence end; NaN if there are none."""
    word_count: int
    """All words, known or not, without the sentence ends."""
    unknown_count: int


class NGramTables:
    """An `hs_graph`, and scoring on it under true back-off. A state is a node; scores are natural logs.

    The empty history has one more edge, at no cost, whose label comes after all words. Through it the search
    takes words that the n-gram does not list.
    """

    start = 0

    def __init__(self, blob: Blob) -> None:
        arrays = unpack(blob)
        self.blob = blob
        self.order = int(arrays["order"][0])
        self._text = arrays["text"]
        self._nodes = arrays["nodes"].view(NODE)
        self._edges = arrays["edges"].view(EDGE)
        self._steps = arrays["steps"].view(STEP)

    @cached_property
    def words(self) -> list[str]:
        """By label."""
        return unpack_strings(self._text)

    @property
    def can_gain(self) -> bool:
        """Whether some weight, usually that of a back-off, is above 0."""
        return bool((self._steps["weight"] > 0).any() or (self._edges["weight"] > 0).any())

    def advance(self, state: int, word: str) -> tuple[float, int]:
        """A word's log probability and the next state. An unknown word is `<unk>`, or else impossible."""
        label = self._label(word)
        if label is None:
            label = self._label(UNKNOWN)
        labels, paid = self._edges["label"], 0.0
        while True:
            first, end = self._nodes["first_edge"][state : state + 2].tolist()
            place = end if label is None else bisect_left(labels, label, first, end)
            if place < end and labels[place] == label:
                _, weight, target = self._edges[place].item()
                return paid + weight, target
            kind, _, weight, target = self._steps[self._nodes["first_step"][state + 1] - 1].item()
            if kind != Step.BACK_OFF:
                return -math.inf, state
            paid, state = paid + weight, target

    def finish(self, state: int) -> float:
        """The log probability that the sentence ends here."""
        kind, _, weight, target = self._steps[self._nodes["first_step"][state]].item()
        return float(weight if kind == Step.RETURN else weight + self.finish(target))

    def score(self, words: str | Iterable[str]) -> float:
        """The log probability of a whole sentence, with its end."""
        return sum(self._log_probabilities(_split(words)))

    def perplexity(self, sentences: Iterable[str | Iterable[str]]) -> Perplexity:
        """Unknown words are left out of the average, but still break the history."""
        total, event_count, word_count, unknown_count = 0.0, 0, 0, 0
        for words in map(_split, sentences):
            *scores, ending = self._log_probabilities(words)
            known = [
                score for word, score in zip(words, scores, strict=True) if self._label(word) is not None
            ]
            total += sum(known) + ending
            event_count += len(known) + 1
            word_count += len(words)
            unknown_count += len(words) - len(known)
        with np.errstate(over="ignore"):
            perplexity = float(np.exp(-total / event_count)) if event_count else math.nan
        return Perplexity(perplexity, word_count, unknown_count)

    def _log_probabilities(self, words: list[str]) -> list[float]:
        scores, state = [], self.start
        for word in words:
            score, state = self.advance(state, word)
            scores.append(score)
        return [*scores, self.finish(state)]

    def _label(self, word: str) -> int | None:
        label = bisect_left(self.words, word)
        return label if self.words[label : label + 1] == [word] else self._folded_labels.get(fold(word))

    @cached_property
    def _folded_labels(self) -> dict[str, int]:
        return {fold(word): label for label, word in enumerate(self.words)}


def _split(sentence: str | Iterable[str]) -> list[str]:
    return sentence.split() if isinstance(sentence, str) else list(sentence)


def load_ngram(path: str | Path) -> NGramTables:
    """The tables of any file that `hsearch.lm.read_ngram` reads."""
    path = Path(path)

    def convert() -> Blob:
        return pack(_ngram_arrays(read_ngram(path)))

    worth_caching = path.is_file() and path.stat().st_size >= _FEWEST_BYTES_TO_CACHE
    return NGramTables(cached("ngram-2", [path], convert) if worth_caching else convert())


def _ngram_arrays(model: NGramModel) -> dict[str, Array]:
    """Lets go of the model and of large arrays early, to keep down the peak memory of a first load."""
    order, start = model.order, model.unigram(START)
    spellings = [word for word in model.words if word not in (START, END)]
    histories, labels, is_edge, is_ending = _successors(model)
    has_successors = np.zeros(len(histories), bool)
    has_successors[histories[is_edge | is_ending]] = True
    has_successors[start] = False
    node_entries = np.concatenate([[start], np.flatnonzero(has_successors)])
    node_of, skipped = _nearest_nodes(model, node_entries)

    longer = node_entries[node_entries != ROOT]
    shorter = model.suffixes[longer]
    weights = model.back_offs[longer] + skipped[shorter]
    back_offs = records(STEP, len(longer), kind=Step.BACK_OFF, weight=weights, target=node_of[shorter])
    returns = records(STEP, is_ending.sum(), kind=Step.RETURN, weight=model.log_probabilities[is_ending])
    step_sources = node_of[np.concatenate([histories[is_ending], longer])]
    steps = np.concatenate([returns, back_offs])[np.argsort(step_sources, kind="stable")]

    weights = np.add(skipped, model.log_probabilities, out=skipped)
    del model
    edge_sources = node_of[histories[is_edge]]
    first_edge, first_step = (
        starts_of(np.bincount(sources, minlength=len(node_entries)))
        for sources in (edge_sources, step_sources)
    )
    root = node_of[ROOT]
    unlisted = first_edge[root + 1]
    first_edge[root + 1 :] += 1
    nodes = records(NODE, len(first_edge), first_edge=first_edge, first_step=first_step)
    # Only the start's edges have to move: the other nodes are in the order of their entries.
    from_start = histories == start
    del histories, edge_sources
    edges = np.empty(first_edge[-1], EDGE)
    for field, column in (("label", labels), ("weight", weights), ("target", node_of)):
        edges[field][: first_edge[1]] = column[is_edge & from_start]
        others = np.split(column[is_edge & ~from_start], [unlisted - first_edge[1]])
        edges[field][first_edge[1] : unlisted], edges[field][unlisted + 1 :] = others
    edges[unlisted] = len(spellings), 0, root

    graph = graph_arrays(nodes, edges, steps, np.arange(len(spellings), dtype=np.int32), spellings, [])
    return {**graph, "order": np.array([order], np.int32)}


def _successors(model: NGramModel) -> tuple[Array, Array, Array, Array]:
    """For each entry: its history, its word's label, whether it has one, and whether it ends a sentence."""
    is_label = np.array([word not in (START, END) for word in model.words])
    histories, words = model.split(model.keys)
    is_edge, is_ending = is_label[words], words == model.words.index(END)
    is_edge[ROOT] = is_ending[ROOT] = False
    return histories, (np.cumsum(is_label, dtype=np.int32) - 1)[words], is_edge, is_ending


def _nearest_nodes(model: NGramModel, node_entries: Array) -> tuple[Array, Array]:
    """For each entry, its longest suffix that is a node, and the back-off weights of the longer ones."""
    node_of = np.full(len(model.keys), -1, np.int32)
    node_of[node_entries] = np.arange(len(node_entries))
    skipped = np.zeros(len(model.keys), np.float32)
    for entries in map(model.entries, range(1, model.order + 1)):
        is_dead_end = node_of[entries] < 0
        suffixes = model.suffixes[entries][is_dead_end]
        node_of[entries][is_dead_end] = node_of[suffixes]
        skipped[entries][is_dead_end] = model.back_offs[entries][is_dead_end] + skipped[suffixes]
    return node_of, skipped
