"""Confidences, and the rejection of what is outside the grammar."""

import numpy as np
import pytest

import hsearch
from hsearch.grammar.syntax import NGram, Syntax
from hsearch.native import lib
from hsearch.network.calibration import CUES, Calibration
from hsearch.train.calibration import fitted_weights, probability
from tests.ctc.synthetic import decoder as ctc_decoder
from tests.ctc.synthetic import peaky, spoken
from tests.search.test_commands import PLAIN, clips

ONE_SENTENCE = hsearch.Grammar.parse("start = turn state:on the room:kitchen light;")


@pytest.fixture(scope="module")
def strict():
    return hsearch.Decoder(ONE_SENTENCE)


def words(result):
    return {node.symbol: node.confidence for node in result.segments("word", fillers=False)}


def test_a_grammar_of_one_sentence_takes_only_that_sentence(strict):
    assert strict.decode(clips("kitchen_light")).confidence > 0.9
    for name in "sentence", "digits", "timer":
        result = strict.decode(clips(name), nbest=3, lattice=True)
        assert (result.status, result.text, result.slots, result.tree) == ("no_match", "", {}, [])
        assert (result.alternatives, result.lattice) == ([], None)
        assert 0 < result.confidence < 0.1


@pytest.mark.parametrize("grammar", ["start = stop;", "start = (oh | if | up)+;", "start = [stop];"])
def test_noise_is_no_command(grammar):
    noise = np.random.default_rng(0).normal(0, 0.02, 24000)
    assert hsearch.Decoder(hsearch.Grammar.parse(grammar)).decode(noise).status == "no_match"


def test_the_threshold_changes_the_status_and_not_the_confidence(strict):
    audio = clips("timer")
    rejected = strict.decode(audio)
    for lenient in hsearch.Decoder(ONE_SENTENCE, reject=0), strict.without_rejection():
        result = lenient.decode(audio)
        assert (result.status, result.confidence) == ("match", rejected.confidence)
    assert strict.decode(audio).status == "no_match"
    assert hsearch.Decoder(ONE_SENTENCE, exact=True).decode(audio).status == "match"
    assert hsearch.Decoder(ONE_SENTENCE, exact=True, reject=0.5).decode(audio).status == "no_match"


@pytest.mark.parametrize("threshold", [-0.1, 1.5, float("nan")])
def test_a_threshold_is_from_0_to_1(threshold):
    with pytest.raises(hsearch.HsearchError, match="reject must be from 0 to 1"):
        ctc_decoder("start = yes;", reject=threshold)


def test_the_wrong_word_and_its_slot_are_the_doubtful_ones():
    grammar = hsearch.Grammar.parse("start = turn state:on the room:(back garden) light;")
    result = hsearch.Decoder(grammar, reject=0).decode(clips("kitchen_light"))
    rated = words(result)
    assert result.slot_confidences == {"state": rated["on"], "room": min(rated["back"], rated["garden"])}
    assert result.slot_confidences["room"] < result.slot_confidences["state"]
    shown = result.to_dict()
    assert shown["slot_confidences"] == result.slot_confidences
    assert all(("confidence" in node) != node.get("filler", False) for node in shown["tree"])
    assert {node.confidence for node in result.segments("phone")} == {None}


@pytest.mark.parametrize("names", [("call", "timer"), ("groceries", "call"), ("call", "call")])
def test_other_speech_is_not_passed_off_as_silence(names):
    decoder = hsearch.Decoder(hsearch.Grammar.parse("start = call grace hopper;"))
    assert decoder.decode(clips(*names)).confidence < 0.1
    assert decoder.without_rejection().decode(clips(*names)).text == "call grace hopper"


def test_a_brief_sound_and_long_noise_are_forgiven(strict):
    noise = np.random.default_rng(0).normal(0, 0.002, 80000)
    audio = np.concatenate([clips("call")[4000:8000], noise, clips("kitchen_light"), noise])
    assert strict.decode(audio).confidence > 0.9


def test_ctc_does_not_pass_other_speech_off_as_blanks():
    decoder = ctc_decoder("start = turn on the light;")
    assert decoder.decode_scores(peaky(spoken("uh turn on the light"))).status == "match"
    scores = peaky(spoken("turn on the light somebody whispered before walking upstairs"))
    assert decoder.decode_scores(scores).confidence < 0.01


def test_garbage_counts_neither_for_nor_against():
    decoder = hsearch.Decoder(PLAIN)
    assert decoder.decode(clips("sentence", "kitchen_light", "digits")).confidence > 0.9
    assert decoder.decode(clips("sentence", "digits")).status == "no_match"


def test_the_segmental_search_measures_the_same_mismatch(unsparing_model):
    audio = clips("kitchen_light")
    by_frames = hsearch.Decoder(ONE_SENTENCE, unsparing_model)
    by_frames.decode(audio)
    by_segments = hsearch.Decoder(ONE_SENTENCE, search="segmental")
    assert by_segments.decode(audio).confidence > 0.9
    column = CUES.index("mismatch")
    assert by_segments.cues()[:, column] == pytest.approx(by_frames.cues()[:, column], abs=0.05)


def test_ctc_forgives_a_letter_and_rejects_another_sentence():
    decoder = ctc_decoder("start = turn on the light;")
    exact, misspelled, other = (
        decoder.decode_scores(peaky(spoken(text)))
        for text in ("turn on the light", "turn on the night", "we walked back up a muddy hill")
    )
    assert (exact.status, misspelled.status, other.status) == ("match", "match", "no_match")
    assert exact.confidence > misspelled.confidence > other.confidence
    assert min(words(misspelled), key=words(misspelled).get) == "light"


def test_words_that_sound_alike_share_the_confidence_of_an_ngram(tmp_path):
    def rated(*sentences):
        (tmp_path / "text.txt").write_text("\n".join(sentences))
        decoder = hsearch.Decoder(hsearch.Grammar(Syntax(NGram(tmp_path / "text.txt"))))
        result = decoder.decode(clips("kitchen_light"))
        assert decoder.decode(clips("kitchen_light"), nbest=3).confidence == result.confidence
        return list(words(result).values())

    alone = rated("turn on the kitchen light", "turn on the kitchen radio")
    rivalled = rated("turn on the kitchen light", "turn on the kitchen lite")
    assert rivalled[0] == pytest.approx(alone[0], abs=0.02)
    assert rivalled[-1] < alone[-1] - 0.05


def test_scores_of_unknown_scale_are_rejected_only_on_request(simd):
    model, grammar = hsearch.Model(labels=[f"s{n}" for n in range(53)]), hsearch.Grammar.parse("start = s0;")
    decoder = hsearch.Decoder(grammar, model)
    for column in range(1, 53):
        scores = np.full((1, 53), -500.0)
        scores[0, column] = -470
        assert decoder.decode_scores(scores).status == "match"
        assert decoder.cues()[0, CUES.index("mismatch")] == pytest.approx(30)
    assert hsearch.Decoder(grammar, model, reject=0.5).decode_scores(scores).status == "no_match"


def test_fitting_recovers_the_weights():
    chance = np.random.default_rng(0)
    cues = chance.normal(size=(20000, lib.HS_CUE_COUNT))
    cues[:, 0] = 1
    is_right = chance.random(len(cues)) < probability(1 - 2 * cues[:, CUES.index("haste")])
    assert fitted_weights(cues, is_right, ["haste"]) == pytest.approx({"bias": 1, "haste": -2}, abs=0.1)
    assert [getattr(lib, f"HS_CUE_{name.upper()}") for name in CUES] == list(range(lib.HS_CUE_COUNT))
    with pytest.raises(hsearch.ModelError, match="no cue 'hurry'"):
        Calibration.simple({"hurry": 1}, 0.5)


def test_an_ngram_within_one_command_leaves_rejection_on(tmp_path):
    (tmp_path / "notes.txt").write_text("the kitchen light\nan apple and a banana\n")
    text = 'start = unlock the front door | turn on note:ngram("notes.txt");'
    decoder = hsearch.Decoder(hsearch.Grammar.parse(text, tmp_path))
    assert decoder.decode("examples/audio/kitchen_light.flac").slots == {"note": "the kitchen light"}
    for clip in "timer", "digits", "call":
        assert decoder.decode(f"examples/audio/{clip}.flac").status == "no_match"
