"""N-best lists, lattices and rescoring, as users ask for them."""

import pickle
from math import inf, log
from random import Random

import numpy as np
import pytest

import hsearch
from tests.lattice.paths import all_paths, contents, scores_by_text, text_of, total
from tests.reference.ngram import random_ngram

GRAMMAR = """
start = order | stop;
level phrase { scale 2; order = (n:(one -> 1 | two -> 2))+; stop = halt; }
level word { scale 2; penalty -1; filler hush /0.3/; one = a | a b; two = b | c b; halt = c; hush = z; }
level phone { * = SELF+; a when _ b = a+ z; }
level state;
"""
SCORES = np.random.default_rng(3).normal(0, 2, (7, 4))


def make_decoder(grammar=GRAMMAR, **options):
    return hsearch.Decoder(hsearch.Grammar.parse(grammar), hsearch.Model(labels=list("abcz")), **options)


@pytest.fixture(scope="module")
def result():
    return make_decoder(exact=True, nbest=1_000, lattice=True).decode_scores(SCORES)


@pytest.fixture
def ngram(tmp_path):
    model = random_ngram(Random(1), "new.arpa", ["one", "two", "halt"], {}, order=3)
    (tmp_path / model.name).write_text(model.arpa_text())
    return model


@pytest.mark.parametrize("exact", [False, True])
def test_pronunciations_and_silence_give_no_repeats(exact):
    decoder = make_decoder(exact=exact)
    plain, listed = decoder.decode_scores(SCORES), decoder.decode_scores(SCORES, nbest=8).alternatives
    assert len({other.text for other in listed}) == 8
    assert [other.score for other in listed] == sorted((other.score for other in listed), reverse=True)
    assert (listed[0].text, listed[0].score) == (plain.text, pytest.approx(plain.score))
    assert decoder.decode_scores(SCORES).to_dict() == plain.to_dict()
    assert (plain.alternatives, plain.lattice) == ([], None)


def test_a_tie_falls_as_without_alternatives():
    decoder = make_decoder("start = (x | y | w)+; level word { x = a; y = a; w = a; } level state;")
    listed = decoder.decode_scores(SCORES, nbest=50).alternatives
    assert listed[0].text == decoder.decode_scores(SCORES).text
    assert len({other.text for other in listed}) == 50


def test_each_alternative_has_its_own_meaning_and_tree(result):
    for other in pickle.loads(pickle.dumps(result)).alternatives:
        words = other.text.split()
        assert [node.symbol for node in other.segments("word", fillers=False)] == words
        numbers = [["one", "two"].index(word) + 1 for word in words if word != "halt"]
        assert (other.intent, other.slots) == (("order", {"n": numbers}) if numbers else ("stop", {}))


def test_the_lattice_and_the_list_agree(result):
    listed = {other.text: other for other in result.alternatives}
    assert scores_by_text(result.lattice) == pytest.approx({t: o.score for t, o in listed.items()}, abs=1e-3)
    for path in all_paths(result.lattice):
        assert total(path, "language_score") == pytest.approx(listed[text_of(path)].language_score, abs=1e-3)


def test_each_arc_has_its_own_words_probability():
    grammar = """start = (/3/ x | y)+; level word { x = a b; y = a c; y when ^ _ /0.5/; }
        level phone { * = SELF+; b when _ a = z+; } level state;"""
    arcs = make_decoder(grammar, exact=True).decode_scores(SCORES, lattice=True).lattice.arcs
    first = {(arc.symbol, round(np.exp(arc.language_score), 4)) for arc in arcs if arc.source == 0}
    assert first == {("x", 0.75), ("y", 0.125)}


def test_the_beam_keeps_every_text_within_it(result):
    narrow = make_decoder(exact=True, lattice=True, lattice_beam=4).decode_scores(SCORES).lattice
    within = {other.text for other in result.alternatives if other.score > result.score - 4}
    assert len(within) > 1
    assert within <= scores_by_text(narrow).keys()
    assert len(narrow.arcs) < len(result.lattice.arcs) / 2


def test_a_cap_keeps_the_best_markers_of_each_merge():
    grammar = "start = /4/ x | /3/ y | /2/ v | w; level word { * = a+; } level state;"
    for cap in range(1, 5):
        listed = make_decoder(grammar, nbest=9, max_markers=cap).decode_scores(SCORES).alternatives
        assert [other.text for other in listed] == list("xyvw"[:cap])


def test_long_input_is_swept_without_changing_the_lattice():
    scores = np.random.default_rng(0).normal(0, 4, (3_000, 4))
    one, other = (
        make_decoder(lattice=True, lattice_beam=3, cache_bytes=size).decode_scores(scores)
        for size in (100, 1 << 30)
    )
    assert contents(one.lattice) == contents(other.lattice)
    assert one.lattice.text == one.text


@pytest.mark.slow
def test_a_lattice_too_large_to_make_is_an_error_that_leaves_the_decoder_working(result):
    decoder = make_decoder(exact=True, lattice=True)
    with pytest.raises(hsearch.InputError, match="narrower beam"):
        decoder.decode_scores(np.random.default_rng(0).normal(0, 2, (4_000, 4)))
    assert contents(decoder.decode_scores(SCORES).lattice) == contents(result.lattice)


def test_no_match_has_neither():
    result = make_decoder(nbest=3, lattice=True).decode_scores(np.full((3, 4), -inf))
    assert (result.status, result.alternatives, result.lattice) == ("no_match", [], None)
    assert result.rescored(len).status == "no_match"


@pytest.mark.parametrize(
    "options", [{"nbest": -1}, {"lattice": "wrod"}, {"lattice_beam": 0}, {"max_markers": 0}]
)
def test_bad_requests_are_refused(options):
    with pytest.raises(hsearch.HsearchError, match=next(iter(options))):
        make_decoder(**options)


@pytest.mark.parametrize("weight", [1, 0.25])
def test_rescoring_with_an_ngram(result, ngram, tmp_path, weight):
    expected = {
        other.text: other.score
        + 2 * weight * (log(ngram.sentence_probability(other.text.split())) - other.language_score)
        for other in result.alternatives
    }
    lattice = result.lattice.rescored(tmp_path / ngram.name, weight)
    assert scores_by_text(lattice) == pytest.approx(expected, abs=1e-3)
    rescored = result.rescored(tmp_path / ngram.name, weight)
    assert {other.text: other.score for other in rescored.alternatives} == pytest.approx(expected, abs=1e-3)
    assert rescored.text == lattice.text == max(expected, key=expected.get)


def test_rescoring_drops_words_that_the_ngram_lacks(result, tmp_path):
    (tmp_path / "few.arpa").write_text(random_ngram(Random(0), "", ["two"], {}, order=2).arpa_text())
    assert {arc.symbol for arc in result.lattice.rescored(tmp_path / "few.arpa").arcs} == {"two", "hush", ""}
    (tmp_path / "none.arpa").write_text(random_ngram(Random(0), "", ["six"], {}, order=2).arpa_text())
    with pytest.raises(hsearch.InputError, match="lacks"):
        result.lattice.rescored(tmp_path / "none.arpa")


def test_rescoring_with_a_function(result):
    rescored = result.rescored(lambda text: 0 if text == "halt" else -inf)
    assert (rescored.text, rescored.intent, len(rescored.alternatives)) == ("halt", "stop", 1)
