"""Data and model folders as people have them."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import hsearch
from hsearch.train import adapt, train
from hsearch.train.corpus import read_utterances


def with_texts(source, folder, rewrite, count=None):
    shutil.copytree(source, folder)
    for name, change in ("text", rewrite), ("wav.scp", str):
        rows = [line.split(maxsplit=1) for line in (folder / name).read_text().splitlines()][:count]
        (folder / name).write_text("".join(f"{key} {change(rest)}\n" for key, rest in rows))
    return folder


def test_punctuation_and_sphinx_marks_are_dropped_unless_the_lexicon_has_them(language, tmp_path):
    data = with_texts(language.test, tmp_path / "data", lambda _: "<s> Mr. Oh, - one(2) <sil> two. </s>")
    utterances, _ = read_utterances(data, lambda word: word == "Mr.")
    assert utterances[0].text == "Mr. Oh one two"


def test_punctuated_transcripts_train_without_a_lexicon(language, tmp_path):
    data = with_texts(language.training, tmp_path / "data", lambda text: f"“{text.replace(' ', ', ')}.”")
    for name, source in ("clean", language.training), ("punctuated", data):
        train(source, tmp_path / name, "mono", replace(language.untied_options, lexicon=None))
    for file in "levels.hsg", "words.dict", "training.tsv":
        assert (tmp_path / "clean" / file).read_text() == (tmp_path / "punctuated" / file).read_text()


def test_retraining_keeps_an_edited_lexicon(language, triphones, tmp_path):
    model = shutil.copytree(triphones, tmp_path / "m")
    edited = (model / "words.dict").read_text() + "am A M\n"
    (model / "words.dict").write_text(edited)
    with pytest.warns(hsearch.HsearchWarning, match="earlier words.dict is kept"):
        train(language.training, model, "mono", language.untied_options)
    assert [path.read_text() for path in model.glob("*.old")] == [edited]


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_sat_survives_one_utterance(language, tmp_path):
    train(with_texts(language.training, tmp_path / "data", str, 1), tmp_path / "m", "sat", language.options)
    assert hsearch.load_model(tmp_path / "m").is_speaker_adaptive


def test_adapting_refuses_too_little_speech_and_silence(language, triphones, tmp_path):
    data = with_texts(language.stranger, tmp_path / "data", str, 1)
    with pytest.raises(hsearch.InputError, match="adapting needs 3 or more"):
        adapt(data, triphones, tmp_path / "m")
    soundfile.write(read_utterances(data)[0][0].audio, np.zeros(80000), 8000)
    with pytest.raises(hsearch.InputError, match="is left"), pytest.warns(match="silent"):
        adapt(data, triphones, tmp_path / "m")
