"""The recipes that decode with segment classifiers alone."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import hsearch
from hsearch.errors import ModelError
from hsearch.evaluation import read_transcripts
from hsearch.models.segmental import Allophone
from hsearch.train import train
from hsearch.train.kernel.segmental_examples import Lesson, Span, spans_of

DURATIONS = np.array([3, 5, 10, 20])
SILENCE, M, A = Allophone("", "SIL", ""), Allophone("", "M", "A"), Allophone("M", "A", "")
SPANS = [Span(SILENCE, 0, 70, True), Span(M, 70, 80, False), Span(A, 80, 100, False)]


def test_contexts_end_at_words_and_silences_join():
    grammar = """start = ma am;
        level word { filler hush /0.9/; hush = SIL; ma = M A; am = A M; }
        level phone { * = SELF; }
        level frame;"""
    labels = ["SIL", "M", "A"]
    decoder = hsearch.Decoder(hsearch.Grammar.parse(grammar), hsearch.Model(labels=labels))
    assert spans_of(decoder.decode_scores(9 * np.eye(3)[[0, 0, 1, 2, 2, 1]])) == [
        Span(SILENCE, 0, 2, True),
        Span(M, 2, 3, False),
        Span(A, 3, 4, False),
        Span(Allophone("", "A", "M"), 4, 5, False),
        Span(Allophone("A", "M", ""), 5, 6, False),
    ]


def test_silence_is_taught_in_pieces_within_the_bounds():
    *pieces, m, a = Lesson(None, SPANS).positives(DURATIONS, np.random.default_rng(0))
    assert [m, a] == SPANS[1:]
    assert all(piece.silent and 3 <= piece.end - piece.start <= 20 for piece in pieces)
    assert sum(piece.end - piece.start for piece in pieces) > 67


def test_only_wrong_stretches_become_negatives():
    wrong, right = {(70, 89), (80, 85), (60, 76)}, {(70, 80), (81, 100), (10, 30), (60, 71)}
    negatives = Lesson(None, SPANS, wrong | right).negatives(DURATIONS, np.random.default_rng(0))
    assert {(span.start, span.end) for span in negatives} & (wrong | right) == wrong


@pytest.fixture(scope="module", params=["svm-segmental", "rvm-segmental"])
def model(request, language, tmp_path_factory):
    output = tmp_path_factory.mktemp("models") / request.param
    train(language.training, output, request.param, language.options)
    return output


@pytest.mark.slow
def test_other_voices_are_recognized_with_one_segment_for_each_phone(language, model):
    assert language.error_rate(model) < 0.05
    result = next(iter(language.results(model).values()))
    phones = result.segments("phone", fillers=False)
    assert result.levels == ("word", "phone", "segment")
    assert "".join(phone.symbol for phone in phones) == result.text.replace(" ", "").upper()
    assert all(len(phone.children) == 1 for phone in phones)


@pytest.mark.slow
def test_the_searches_agree(language, model):
    clip = min(language.test.glob("*.wav"))
    first, second = (
        hsearch.Decoder(language.grammar, model, search=search, exact=True).decode(clip)
        for search in ("segmental", "stack")
    )
    assert first.text == second.text == read_transcripts(language.test)[clip.stem]
    assert first.score == pytest.approx(second.score, abs=0.05)


@pytest.mark.slow
def test_a_silence_may_outlast_the_longest_segment(language, model):
    clip = min(language.test.glob("*.wav"))
    samples, rate = soundfile.read(clip)
    decoder = hsearch.Decoder(language.grammar, model)
    result = decoder.decode(
        np.concatenate([np.random.default_rng(0).normal(0, 0.01, rate // 2), samples]), rate
    )
    assert result.segments("word", fillers=False)[0].start_frame > 2 * decoder.model.scorer.longest_segment
    assert result.text == read_transcripts(language.test)[clip.stem]


@pytest.mark.slow
def test_a_new_word_falls_back_on_plain_phones(language, model):
    grammar = hsearch.Grammar.parse("start = mau; level word { mau = M A U; }")
    result = hsearch.Decoder(grammar, model, reject=0).decode(min(language.test.glob("*.wav")))
    assert [node.symbol for node in result.segments("segment", fillers=False)] == ["#-M+A", "A", "U"]


@pytest.mark.slow
def test_the_command_decodes_without_scikit_learn(language, model):
    clip = min(language.test.glob("*.wav"))
    code = "import runpy, sys; sys.modules['sklearn'] = None; runpy._run_module_as_main('hsearch')"
    command = [
        sys.executable,
        "-c",
        code,
        "decode",
        language.grammar,
        clip,
        "--model",
        model,
        "--search",
        "stack",
    ]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert printed == f"{clip.stem} {read_transcripts(language.test)[clip.stem]}\n"


@pytest.mark.slow
def test_a_damaged_folder_is_named(model, tmp_path):
    copy = shutil.copytree(model, tmp_path / "copy")
    settings = json.loads((copy / "model.json").read_text())
    settings["classifier"]["settings"]["allophones"].pop()
    (copy / "model.json").write_text(json.dumps(settings))
    with pytest.raises(ModelError, match="is damaged: the scorer has"):
        hsearch.load_model(copy)


@pytest.mark.slow
def test_short_pauses_may_be_skipped_and_a_phone_unheard(language, tmp_path):
    lexicon = tmp_path / "words.dict"
    lexicon.write_text(language.lexicon.read_text().replace("\n", " SP\n") + "zoo Z U SP\n")
    with pytest.warns(hsearch.HsearchWarning, match="no frame was aligned to Z"):
        train(
            language.training, tmp_path / "model", "rvm-segmental", replace(language.options, lexicon=lexicon)
        )
    assert language.error_rate(tmp_path / "model") < 0.05
