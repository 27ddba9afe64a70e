"""Each decoder's search behind one call, from senone scores to the score of the best path found."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import kaldi_decoder
import kaldifst

import hsearch
from benchmarks.options import HSEARCH, KALDI, Settings, describe
from hsearch.blob import Array


class Scores:
    """One utterance's matrix as each decoder takes it, so that no copy is made while a clock runs."""

    def __init__(self, matrix: Array) -> None:
        self.matrix = matrix
        self.decodable = kaldi_decoder.DecodableCtc(matrix)


@dataclass(frozen=True, eq=False)
class Search:
    decoder: str
    setting: str
    best_score: Callable[[Scores], float]
    graph: kaldifst.StdConstFst | None = None  # FasterDecoder does not keep its graph alive


def hsearch_search(decoder: hsearch.Decoder, settings: Settings) -> Search:
    def best_score(scores: Scores) -> float:
        score = decoder.decode_scores(scores.matrix).score
        return -math.inf if score is None else score

    return Search(HSEARCH, describe(settings), best_score)


def kaldi_search(graph: kaldifst.StdConstFst, settings: Settings) -> Search:
    decoder = kaldi_decoder.FasterDecoder(graph, kaldi_decoder.FasterDecoderOptions(**settings))

    def best_score(scores: Scores) -> float:
        decoder.decode(scores.decodable)
        if not decoder.reached_final():
            return -math.inf
        *_, cost = kaldifst.get_linear_symbol_sequence(decoder.get_best_path()[1])
        return -cost.value1 - cost.value2

    return Search(KALDI, describe(settings), best_score, graph)
