"""Streams of scores, of features and of a CTC network's outputs."""

import numpy as np
import pytest

import hsearch
from tests.reference.generator import random_case

LABELS = list("ynd_")
LETTERS = ["<pad>", "|", *"abcdefghijklmnopqrstuvwxyz"]
GRAMMAR = """
    start = yes no | done;
    level word { filler hush /0.9/; yes = y+; no = n+; done = d+; hush = "_"+; }
    level state;
"""


def scores(frames, labels=LABELS):
    return np.where(np.array(list(frames))[:, None] == labels, 0.0, -20.0)


def logits(frames):
    return scores(["<pad>" if frame == "_" else frame for frame in frames], LETTERS)


def streamed(decoder, matrix, size, **options):
    pieces = (matrix[first : first + size] for first in range(0, len(matrix), size))
    return list(decoder.stream(**options).results(pieces))


@pytest.mark.parametrize("size", [1, 7, 5000])
@pytest.mark.parametrize("scorer", [None, lambda features: features], ids=["scores", "features"])
def test_fillers_are_the_pauses(scorer, size):
    decoder = hsearch.Decoder(hsearch.Grammar.parse(GRAMMAR), hsearch.Model(scorer, LABELS))
    frames = "_" * 300 + "y" * 20 + "_" * 100 + "n" * 20 + "_" * 200 + "y" * 20 + "_" * 200 + "d" * 9
    results = streamed(decoder, scores(frames), size)
    assert [result.ended_by for result in results] == ["complete", "incomplete", "finish"]
    words = [word for result in results[::2] for word in result.segments("word", fillers=False)]
    assert [(word.symbol, word.start_frame) for word in words] == [("yes", 300), ("no", 420), ("done", 860)]
    assert results[0].end == pytest.approx(4.9, abs=0.02)


def test_a_scorers_exception_reaches_the_caller():
    decoder = hsearch.Decoder(hsearch.Grammar.parse(GRAMMAR), hsearch.Model(lambda _: 1 / 0, LABELS))
    with pytest.raises(ZeroDivisionError):
        streamed(decoder, scores("d" * 40), 40)


@pytest.mark.parametrize("grammar", ["dictation", hsearch.Grammar.parse("start = (go | good | home)+;")])
def test_blanks_are_the_pauses_of_ctc(grammar):
    decoder = hsearch.Decoder(grammar, hsearch.CtcModel(LETTERS))
    matrix = logits("_" * 99 + "g_o|h_o_m_e" + "_" * 99 + "g_o_o_d|" + "_" * 99)
    results, partials = [], []
    with decoder.stream() as stream:
        for row in matrix:
            results += stream.feed(row[None])
            partials.append(stream.partial())
    assert [(result.text, result.ended_by) for result in results] == [
        ("go home", "complete"),
        ("good", "complete"),
    ]
    assert results[1].segments("word", fillers=False)[0].start_frame == 209
    assert any(partial.text.startswith("go h") for partial in partials)
    assert {partial.stable for partial in partials} <= {"", "go", "go home", "good"}
    assert [result.to_dict() for result in streamed(decoder, matrix, 999)] == [
        own.to_dict() for own in results
    ]


def test_bad_frames_are_refused():
    decoder = hsearch.Decoder(hsearch.Grammar.parse(GRAMMAR), hsearch.Model(labels=LABELS))
    for bad in [np.zeros((3, 9)), np.full((3, 4), np.nan), np.zeros(320)]:
        with pytest.raises(hsearch.InputError):
            streamed(decoder, bad, 999)


@pytest.mark.slow
def test_on_random_grammars_partial_results_leave_the_best_path_as_it_is():
    with_partial = compared = 0
    for seed in range(80):
        case = random_case(seed)
        model, options = hsearch.Model(labels=case.labels), {"cache_bytes": 1} if seed % 2 else {}
        decoder = hsearch.Decoder(hsearch.Grammar.parse(case.text), model, max_active=50, reject=0, **options)
        expected, partials = decoder.decode_scores(case.matrix), []
        # With a pause of one frame, the stream looks at its best path as often as it can.
        with decoder.stream(complete=0.01) as stream:
            for row in np.tile(case.matrix, (5, 1)):
                stream.feed(row[None])
                partials.append(stream.partial())
        assert all(partial.text.startswith(partial.stable) for partial in partials), seed
        with_partial += any(partial.text for partial in partials)
        with decoder.stream(complete=None, incomplete=None) as stream:
            for row in case.matrix:
                assert stream.feed(row[None]) == []
                stream.partial()
            (result,) = stream.finish()
        if expected.text and result.status != "no_input":  # else the best live path had only fillers
            compared += 1
            assert (result.text, result.score) == (expected.text, pytest.approx(expected.score)), seed
    assert with_partial > 40
    assert compared > 40
