"""The parts of the benchmarks that decide what may be claimed."""

import pytest

from benchmarks import fsg
from benchmarks.comparison import Measurement, baselines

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
