import pytest

import hsearch
from hsearch.search import long_audio

LIGHT, TIMER = "turn on the kitchen light", "set a timer for twenty five minutes"


def test_no_command_of_a_long_recording_is_passed_over(home, scene):
    with pytest.warns(hsearch.HsearchWarning, match="has 3 utterances.* joins the 2"):
        result = home.decode(scene("timer", 30, "sentence", 30, "kitchen_light"))
    assert result.text == f"{TIMER} {LIGHT}"
    assert result.segments("word", fillers=False)[-1].start > 65


def test_a_sentence_that_no_part_matches_stays_whole(scene):
    decoder = hsearch.Decoder(hsearch.Grammar.parse(f"start = {TIMER} {LIGHT};"))
    assert decoder.decode(scene("timer", 60, "kitchen_light")).text == f"{TIMER} {LIGHT}"


def test_what_is_too_long_for_a_sentence_is_only_split(home, scene, monkeypatch):
    monkeypatch.setattr(long_audio, "_LONGEST_SENTENCE_SECONDS", 20)
    monkeypatch.setattr(home, "decode_features", pytest.fail)
    assert home.decode(scene(65, "timer")).text == TIMER
