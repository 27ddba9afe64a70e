"""The parts of the benchmarks that decide what may be claimed."""

import numpy as np
import pytest

import hsearch
from benchmarks import bigram, fsg
from benchmarks.comparison import Measurement, baselines
from benchmarks.process import CLIP
from benchmarks.search_errors import at_equal_rates, error_rates
from hsearch.frontend.audio import load_audio
from hsearch.lm import read_ngram
from hsearch.models.loading import load_model

PEERS = [
    Measurement("peer", "wide", 0.20, 400),
    Measurement("peer", "narrow", 0.25, 200),
    Measurement("peer", "broken", 0.90, 50),
]


@pytest.mark.parametrize(
    ("our_error_rate", "settings"),
    [(0.30, ["narrow"]), (0.25, ["narrow"]), (0.20, ["wide"]), (0.10, ["wide", "narrow"])],
)
def test_the_peer_gets_its_best_setting(our_error_rate, settings):
    ours = Measurement("hsearch", "defaults", our_error_rate, 20)
    assert [peer.setting for peer in baselines(ours, PEERS).values()] == settings


def test_the_peer_gets_each_sentence_once_on_shared_paths():
    arcs = fsg.shared_paths([(("a", "a big"), ("cup",)), (("a",), ("cup", "mug"), ("too",))])

    def sentences(state):
        if state == fsg.FINAL:
            return [""]
        leaving = [(target, word) for source, target, _, word in arcs if source == state]
        return [f"{word} {rest}".strip() for target, word in leaving for rest in sentences(target)]

    assert sorted(sentences(fsg.START)) == ["a big cup", "a cup", "a cup too", "a mug too"]
    assert [word for *_, word in arcs].count("a") == 1


def test_the_coffee_grammar_is_a_direct_translation(tmp_path):
    pytest.importorskip("yaml")
    from benchmarks.coffee_grammar import CoffeeGrammar

    path = tmp_path / "task.yaml"
    path.write_text("""
        context:
          expressions:
            orderDrink: ["[pour, I need] $drinks:drink", "$drinks:drink with $extras:extra"]
          slots: {drinks: [tea, tea with milk], extras: [ice]}
    """)
    grammar = CoffeeGrammar(path)
    assert grammar.hsg().startswith(
        "start = (pour | i need) drink:$drinks | drink:$drinks with extra:$extras;"
    )
    assert grammar.templates()[1] == (("tea", "tea with milk"), ("with",), ("ice",))
    assert grammar.slots_of("tea with milk with ice") == {"drink": "tea with milk", "extra": "ice"}
    assert grammar.slots_of("i need") == {}


def test_a_search_error_is_a_worse_path_or_none():
    scores = np.array([[-10, -20, -30, -np.inf], [-10.05, -19, -np.inf, -np.inf]])
    assert error_rates(scores).tolist() == [0.5, 0.5]


def test_searches_are_compared_only_at_rates_that_both_reach():
    ours = [Measurement("hsearch", "slow", 0.0, 100), Measurement("hsearch", "quick", 0.2, 50)]
    *_, tenth, fifth, _ = (row.replace("|", "").split() for row in at_equal_rates(ours, PEERS).splitlines())
    assert tenth == ["10%", "slow", "none"]
    assert fifth == ["20%", "quick", "wide", "**8.0x**"]


def test_kaldi_searches_the_same_graph(tmp_path):
    pytest.importorskip("kaldi_decoder")
    from benchmarks import hclg
    from benchmarks.searches import Scores, hsearch_search, kaldi_search

    text, arpa = tmp_path / "sentences.txt", tmp_path / "bigram.arpa"
    text.write_text("turn on the light\nturn to a kitchen\ntwo lights too\nthe kitchen light\n")
    model = load_model("en-us")
    pronunciations = hclg.read_pronunciations(model)
    language = bigram.prune(read_ngram(text, 2), pronunciations, 20, 10)
    arpa.write_text(language.arpa())
    matrix = model.scorer(model.front_end.features(load_audio(CLIP, None, model.front_end.rate)))
    scores = Scores(matrix - matrix.max(axis=1, keepdims=True))

    ours = hsearch_search(hsearch.Decoder(arpa, model, exact=True), {})
    peer = kaldi_search(hclg.build(model, pronunciations, language), {"beam": 1000})
    assert peer.best_score(scores) == pytest.approx(ours.best_score(scores), abs=0.02)
