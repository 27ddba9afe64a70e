import math

import numpy as np
import pytest

from hsearch.blob import unpack
from hsearch.network import ngrams
from hsearch.network.ngrams import load_ngram
from hsearch.network.records import EDGE, NODE, STEP, Step
from tests.lm.models import LN_10, TRIGRAM, arpa_text, plain_score, random_ngrams, sentences_from


@pytest.mark.parametrize(
    ("sentence", "terms"),
    [
        ("", [-0.5, -1.0]),
        ("a b", [-0.1, -0.02, -0.15, -0.8]),
        ("a b c", [-0.1, -0.02, -0.03, -0.05, -1.0]),
        ("b a b", [-0.5, -0.7, -0.35, -0.125, -0.4, -0.15, -0.8]),
        ("a a", [-0.1, -0.25, -0.3, -0.6, -0.3, -1.0]),
    ],
)
def test_scores_worked_out_on_paper(write, sentence, terms):
    assert load_ngram(write(TRIGRAM)).score(sentence) == pytest.approx(sum(terms) * LN_10)


def test_the_graph(write):
    tables = load_ngram(write(TRIGRAM))
    arrays = unpack(tables.blob)
    nodes, edges, steps = arrays["nodes"].view(NODE), arrays["edges"].view(EDGE), arrays["steps"].view(STEP)
    start, empty, a, b, start_a, a_b = range(6)
    assert (tables.words, tables.order, arrays["symbol_of_label"].tolist()) == (list("abc"), 3, [0, 1, 2])
    assert nodes.tolist() == [(0, 0), (1, 1), (5, 2), (6, 3), (7, 5), (8, 6), (9, 7)]
    assert [(label, round(weight / LN_10, 4), target) for label, weight, target in edges.tolist()] == [
        (0, -0.1, start_a),
        *[(0, -0.6, a), (1, -0.7, b), (2, -0.95, empty), (3, 0, empty)],
        (1, -0.4, a_b),
        (0, -0.475, a),
        (1, -0.02, a_b),
        (2, -0.08, empty),
    ]
    assert [(kind, round(weight / LN_10, 4), target) for kind, _, weight, target in steps.tolist()] == [
        (Step.BACK_OFF, -0.5, empty),
        (Step.RETURN, -1.0, 0),
        (Step.BACK_OFF, -0.3, empty),
        *[(Step.RETURN, -0.8, 0), (Step.BACK_OFF, -0.2, empty)],
        (Step.BACK_OFF, -0.25, a),
        (Step.BACK_OFF, -0.15, b),
    ]
    assert tables.start == start


@pytest.mark.parametrize("seed", range(36))
def test_random_models_with_gaps(write, seed):
    listed = random_ngrams(seed)
    tables, order = load_ngram(write(arpa_text(listed))), max(map(len, listed))
    for sentence in sentences_from(listed):
        assert tables.score(sentence) == pytest.approx(plain_score(listed, order, sentence), abs=1e-4)


def test_words_meet_the_vocabulary_exactly_or_folded(write):
    listed = {("US",): (-1, 0), ("us",): (-2, 0), ("Café's",): (-3, 0), ("<UNK>",): (-4, 0)}
    tables = load_ngram(write(arpa_text(listed)))
    scores = [tables.score([word]) / LN_10 for word in ("US", "us", "cafe\u0301’s", "zebra")]
    assert scores == pytest.approx([-1, -2, -3, -4])


def test_an_unknown_word_is_impossible_without_unk(write):
    assert load_ngram(write(TRIGRAM)).score("a zebra") == -math.inf


def test_perplexity_leaves_out_unknown_words(write):
    tables = load_ngram(write(TRIGRAM))
    log10 = (-0.1 - 0.02 - 0.15 - 0.8) + (-0.1 - 0.7 - 0.8)
    assert tables.perplexity(["a b", ["a", "zebra", "b"]]) == (pytest.approx(10 ** (-log10 / 6)), 5, 1)
    assert math.isnan(tables.perplexity([]).perplexity)


def test_a_large_file_is_cached_until_it_changes(write, monkeypatch):
    listed = {(f"word{number}",): (-4, 0) for number in range(10_000)}
    path = write(arpa_text(listed))
    first = load_ngram(path)
    with monkeypatch.context() as patch:
        patch.delattr(ngrams, "read_ngram")
        assert np.array_equal(load_ngram(path).blob, first.blob)
    write(arpa_text({**listed, ("new",): (-1, 0)}))
    assert load_ngram(path).score("new") == pytest.approx(-LN_10)
