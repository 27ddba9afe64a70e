"""Garbage around a command, and intents that are switched off."""

from itertools import pairwise

import numpy as np
import pytest

import hsearch
from hsearch.frontend.audio import load_audio
from tests.ctc.synthetic import decoder as ctc_decoder
from tests.ctc.synthetic import peaky, spoken

PLAIN = hsearch.Grammar.parse("start = [<garbage>] turn state:(on | off) the kitchen light [<garbage>];")


def clips(*names):
    return np.concatenate([load_audio(f"examples/audio/{name}.flac", None, 16000) for name in names])


def test_garbage_takes_the_speech_around_a_command():
    decoder, alone = hsearch.Decoder(PLAIN), clips("kitchen_light")
    before = len(clips("sentence")) / 16000
    result, expected = decoder.decode(clips("sentence", "kitchen_light", "digits")), decoder.decode(alone)
    assert (result.text, result.slots) == ("turn on the kitchen light", {"state": "on"})
    starts = [[node.start for node in own.segments("word", fillers=False)] for own in (result, expected)]
    assert starts[0] == pytest.approx([start + before for start in starts[1]], abs=0.06)
    assert [node.filler for node in result.segments("word") if node.symbol == "<garbage>"] == [True, True]
    assert "<garbage>" not in [node.symbol for node in expected.segments("word")]


def test_pooled_garbage_leaves_no_gap_or_empty_node_at_any_level():
    result = hsearch.Decoder(PLAIN).decode(clips("sentence", "kitchen_light"), nbest=2, lattice="phone")
    phones = result.segments("phone")
    assert "<garbage>" in [phone.symbol for phone in phones]
    assert all(one.start_frame < one.end_frame == other.start_frame for one, other in pairwise(phones))
    assert len(result.segments("state")) == phones[-1].end_frame
    assert all(symbol.text.isprintable() for symbol in result.lattice.symbols)


def test_garbage_passes_a_level_between_words_and_phones():
    grammar = """start = [<garbage>] call grace hopper;
        level word { hopper = hop per; }  level syllable { hop = HH AA P; per = ER; }"""
    result = hsearch.Decoder(hsearch.Grammar.parse(grammar)).decode(clips("sentence", "call"))
    assert result.text == "call grace hopper"


def test_garbage_on_ctc_and_in_alternatives():
    decoder = ctc_decoder("start = [<garbage>] turn state:(on | off) [<garbage>];", nbest=2)
    result = decoder.decode_scores(peaky(spoken("uh could you turn off please")))
    assert (result.text, result.slots) == ("turn off", {"state": "off"})
    assert len({own.text for own in result.alternatives}) == len(result.alternatives)


@pytest.mark.parametrize(
    ("sentence", "text"),
    [
        ("turn on the kitchen light", "turn on the kitchen light"),
        ("uh, could you turn the xqz turn off the kitchen light please", "turn off the kitchen light"),
        ("turn on the xqz kitchen light", ""),
    ],
)
def test_garbage_in_typed_sentences(sentence, text):
    assert hsearch.SentenceParser(PLAIN).parse(sentence).text == text


def test_intents_are_switched_off_and_on_with_no_change_to_the_others():
    decoder = hsearch.Decoder("grammars/home.hsg")
    network, timer = decoder.network, decoder.decode(clips("timer"))
    decoder.set_intents(["timer"])
    assert decoder.decode(clips("kitchen_light")).intent != "lights"
    assert decoder.copy().decode(clips("kitchen_light")).intent != "lights"
    assert decoder.decode(clips("timer")).score == pytest.approx(timer.score)
    assert decoder.network is network
    assert decoder.decode(clips("kitchen_light"), lattice="state").intent != "lights"
    decoder.set_intents([])
    assert decoder.decode(clips("timer")).status == "no_match"
    decoder.set_intents(None)
    assert decoder.decode(clips("kitchen_light")).intent == "lights"


def test_a_node_is_the_same_however_it_is_reached():
    result = hsearch.Decoder("grammars/home.hsg").decode(clips("timer"))
    word, phone = result.segments("word", fillers=False)[0], result.segments("phone", fillers=False)[0]
    assert word.children[0] is phone
    assert any(node is word for top in result.tree for node in top.children)


def test_intents_that_do_not_exist():
    with pytest.raises(hsearch.GrammarError, match=r"(?s)no intent 'timr'.*timer"):
        hsearch.Decoder("grammars/home.hsg").set_intents(["timr"])
    with pytest.raises(hsearch.GrammarError, match="no intents"):
        hsearch.Decoder(PLAIN).set_intents([])
