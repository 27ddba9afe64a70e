"""N-grams to graphs whose nodes are histories, and the walk that scores words on them."""

import math
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hsearch.blob import Array, Blob, pack, unpack, unpack_strings
from hsearch.files import cached
from hsearch.grammar.words import fold
from hsearch.lm import NGramModel, read_ngram
from hsearch.lm.model import END, ROOT, START, UNKNOWN
from hsearch.network.graphs import graph_arrays
from hsearch.network.records import EDGE, NODE, STEP, Step, records, starts_of

_FEWEST_BYTES_TO_CACHE = 100_000


class Perplexity(NamedTuple):
    perplexity: float
    """Per known word and sentence end; NaN if there are none."""
    word_count: int
    """All words, known or not, without the sentence ends."""
    unknown_count: int


class NGramTables:
    """An `hs_graph`, and scoring on it under true back-off. A state is a node; scores are natural logs."""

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
    return NGramTables(cached("ngram-1", [path], convert) if worth_caching else convert())


def _ngram_arrays(model: NGramModel) -> dict[str, Array]:
    is_label = np.array([word not in (START, END) for word in model.words])
    label_of_word = np.cumsum(is_label, dtype=np.int32) - 1
    histories, words = model.split(model.keys)
    is_edge, is_ending = is_label[words], words == model.words.index(END)
    is_edge[ROOT] = is_ending[ROOT] = False

    start = model.unigram(START)
    has_successors = np.zeros(len(words), bool)
    has_successors[histories[is_edge | is_ending]] = True
    has_successors[start] = False
    node_entries = np.concatenate([[start], np.flatnonzero(has_successors)])
    node_of, skipped = _nearest_nodes(model, node_entries)

    # The start's edges move to the front; all others are in the order of their nodes already.
    from_start = histories == start
    edge_entries = np.concatenate(
        [np.flatnonzero(is_edge & wanted).astype(np.int32) for wanted in (from_start, ~from_start)]
    )
    first_edge = starts_of(np.bincount(node_of[histories[edge_entries]], minlength=len(node_entries)))
    returning = node_of[histories[is_ending]]
    del histories
    edges = records(EDGE, len(edge_entries), label=label_of_word[words[edge_entries]])
    del words
    edges["target"] = node_of[edge_entries]
    edges["weight"] = model.log_probabilities[edge_entries]
    edges["weight"] += skipped[edge_entries]

    backs_off = node_entries != ROOT
    first_step = starts_of(np.bincount(returning, minlength=len(node_entries)) + backs_off)
    steps = records(STEP, first_step[-1], kind=Step.RETURN)
    steps["weight"][first_step[returning]] = model.log_probabilities[is_ending]
    longer = node_entries[backs_off]
    shorter = model.suffixes[longer]
    weights = model.back_offs[longer] + skipped[shorter]
    steps[first_step[1:][backs_off] - 1] = records(
        STEP, len(longer), kind=Step.BACK_OFF, weight=weights, target=node_of[shorter]
    )

    nodes = records(NODE, len(first_edge), first_edge=first_edge, first_step=first_step)
    spellings = [word for word, kept in zip(model.words, is_label, strict=True) if kept]
    graph = graph_arrays(nodes, edges, steps, np.arange(len(spellings), dtype=np.int32), spellings, [])
    return {**graph, "order": np.array([model.order], np.int32)}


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
