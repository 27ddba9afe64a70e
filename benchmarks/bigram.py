"""A bigram that means the same under true back-off and in an FST, where backing off is an empty arc."""

import math
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass

import numpy as np

from hsearch.lm import NGramModel
from hsearch.lm.model import END, LN_10, START


@dataclass(frozen=True)
class Bigram:
    """Weights are natural logs. No listed word is likelier by backing off, so no best path takes that way."""

    unigrams: dict[str, float]
    successors: dict[str, dict[str, float]]

    def back_off(self, history: str) -> float:
        listed = self.successors.get(history, {})
        left_here = 1 - sum(map(math.exp, listed.values()))
        left_below = 1 - sum(math.exp(self.unigrams[word]) for word in listed)
        return math.log(left_here / left_below)

    def arpa(self) -> str:
        singles = [
            f"{weight / LN_10:f}\t{word}\t{self.back_off(word) / LN_10:f}"
            for word, weight in self.unigrams.items()
        ]
        pairs = [
            f"{weight / LN_10:f}\t{history} {word}"
            for history, listed in self.successors.items()
            for word, weight in listed.items()
        ]
        header = ["\\data\\", f"ngram 1={len(singles)}", f"ngram 2={len(pairs)}"]
        return "\n".join([*header, "\n\\1-grams:", *singles, "\n\\2-grams:", *pairs, "\n\\end\\\n"])


def prune(model: NGramModel, known: Container[str], word_count: int, pair_count: int) -> Bigram:
    """The likeliest known words, and the pairs of them that gain most over backing off."""
    alone = model.log_probabilities[model.entries(1)].astype(float)
    start, end = model.words.index(START), model.words.index(END)
    alone[start] = alone[end]  # as many sentences start as end
    likeliest = [word for word in np.argsort(-alone, kind="stable") if model.words[word] in known]
    vocabulary = [start, end, *likeliest[:word_count]]

    firsts, seconds = model.columns(np.arange(*model.order_starts[2:4]), 2)
    weights = model.log_probabilities[model.entries(2)]
    gains = np.exp(alone[firsts] + weights) * (weights - alone[seconds])
    usable = np.flatnonzero(np.isin(firsts, vocabulary) & np.isin(seconds, vocabulary[1:]) & (gains > 0))
    successors: dict[str, dict[str, float]] = defaultdict(dict)
    for pair in usable[np.argsort(-gains[usable], kind="stable")[:pair_count]]:
        successors[model.words[firsts[pair]]][model.words[seconds[pair]]] = float(weights[pair])
    return Bigram({model.words[word]: float(alone[word]) for word in vocabulary}, dict(successors))
