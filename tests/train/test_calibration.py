"""The calibration and the threshold that training gives a model."""

import json
import shutil

import pytest

import hsearch
from hsearch.evaluation import read_transcripts


def statuses(language, model, sentence):
    """Of the test recordings that share no word with the grammar's one sentence, and of those that are it."""
    decoder = hsearch.Decoder(hsearch.Grammar.parse("start = $said; list said;"), model)
    outside, inside = set(), set()
    for name, text in read_transcripts(language.test).items():
        for said, seen in [
            (text, inside),
            *[(sentence, outside)] * set(sentence.split()).isdisjoint(text.split()),
        ]:
            decoder.set_list("said", [said])
            seen.add(decoder.decode(language.test / f"{name}.wav").status)
    return outside, inside


def edited(model, folder, confidence):
    shutil.copytree(model, folder)
    settings = json.loads((folder / "model.json").read_text())
    del settings["confidence"]
    (folder / "model.json").write_text(
        json.dumps(settings | ({"confidence": confidence} if confidence else {}))
    )
    return folder


def test_a_trained_model_rejects_other_sentences(language, triphones):
    assert 0 < hsearch.load_model(triphones).calibration.threshold <= 0.2
    assert statuses(language, triphones, "usa sum") == ({"no_match"}, {"match"})


def test_a_folder_without_a_calibration_has_a_default(language, triphones, tmp_path):
    assert statuses(language, edited(triphones, tmp_path / "old", None), "usa sum") == (
        {"no_match"},
        {"match"},
    )


@pytest.mark.parametrize(
    "confidence",
    [
        {"weights": {"bias": 1}, "threshold": 2},
        {"weights": {"bias": "x"}, "threshold": 0},
        {"threshold": 0.1},
    ],
)
def test_a_damaged_calibration_is_named(triphones, tmp_path, confidence):
    with pytest.raises(hsearch.ModelError, match="is damaged"):
        hsearch.load_model(edited(triphones, tmp_path / "bad", confidence))
