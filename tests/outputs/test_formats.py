"""What the formats hold, as other people's parsers read it."""

import html
import random
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import hsearch
from hsearch.outputs import CueLimits, draw_result, to_ctm, to_cues, to_srt, to_textgrid, to_vtt
from hsearch.result.result import Node, Result

CHECKOUT = Path(__file__).parents[2]
CLIP = CHECKOUT / "examples/audio/timer.flac"
AWKWARD = ['"hi"', "a-->b", "<i>x</i>", "R&D", "&amp;", r"{\an8}", r"a\Nb", "one\n\ntwo", "$x^$", ";;", "да"]
SHOWN = [" ".join(word.split()) for word in AWKWARD]


@pytest.fixture(scope="module")
def timer():
    return hsearch.Decoder(CHECKOUT / "grammars/home.hsg").decode(CLIP)


def timed(*words):
    nodes = [Node("word", symbol, 0, start=start, end=end) for symbol, start, end in words]
    return Result("match", make_tree=lambda: nodes)


def spoken(words, start=0.0, step=0.3):
    """`|` is a pause of half a second."""
    spans = []
    for word in words.split() if isinstance(words, str) else words:
        if word != "|":
            spans.append((word, start, start + step))
        start += 0.5 if word == "|" else step
    return timed(*spans)


def texts(result, **limits):
    return ["/".join(cue.lines) for cue in to_cues(result, CueLimits(**limits))]


@pytest.fixture(params=["praat", "praatio"])
def read_grid(request, tmp_path):
    """From a TextGrid's text to its labelled entries by tier."""
    path = tmp_path / "grid.TextGrid"

    def with_praatio():
        grid = pytest.importorskip("praatio.textgrid").openTextgrid(str(path), False, "error")
        return {tier.name: [tuple(entry) for entry in tier.entries] for tier in grid.tiers}

    def with_praat():
        praat = pytest.importorskip("parselmouth")
        grid, call, tiers = praat.read(str(path)), praat.praat.call, {}
        for tier in range(1, call(grid, "Get number of tiers") + 1):
            noun = "interval" if call(grid, "Is interval tier", tier) else "point"
            fields = ["start time", "end time", "label"] if noun == "interval" else ["time", "label"]
            entries = [
                tuple(call(grid, f"Get {field} of {noun}", tier, number) for field in fields)
                for number in range(1, call(grid, f"Get number of {noun}s", tier) + 1)
            ]
            tiers[call(grid, "Get tier name", tier)] = [entry for entry in entries if entry[-1]]
        return tiers

    def read(text):
        path.write_text(text, encoding="utf-8")
        return with_praat() if request.param == "praat" else with_praatio()

    return read


def test_ctm_has_the_words_times_and_confidences(timer):
    rows = [line.split(" ") for line in to_ctm(timer, "clip").splitlines()]
    words = timer.segments("word", fillers=False)
    assert [(*row[:2], row[4]) for row in rows] == [("clip", "1", word.symbol) for word in words]
    expected = [(word.start, word.end - word.start, word.confidence) for word in words]
    assert np.array(rows)[:, [2, 3, 5]].astype(float) == pytest.approx(np.array(expected), abs=1e-3)
    assert to_ctm(timer, "clip", "phone").split()[4] == "S"


def test_ctm_fields_stay_fields():
    result = timed(("living\troom\n2", 0, 1), ("", 1, 1))
    assert to_ctm(result, ";; a") == "_;;_a 1 0.000 1.000 living_room_2\n_;;_a 1 1.000 0.000 _\n"


def test_a_textgrid_has_a_tier_for_each_level(timer, read_grid):
    tiers = read_grid(to_textgrid(timer))
    assert list(tiers) == ["command", "word", "phone", "state"]
    for level, entries in tiers.items():
        assert entries == [(node.start, node.end, node.symbol) for node in timer.segments(level, False)]
    assert read_grid(to_textgrid(timer, fillers=True))["phone"][0][2] == "SIL"


def test_a_textgrid_keeps_any_text(read_grid):
    assert [label for *_, label in read_grid(to_textgrid(spoken(AWKWARD)))["word"]] == SHOWN


def test_symbols_of_no_duration_are_points(read_grid):
    result = timed(("a", 0.5, 1), ("b", 1, 1), ("c", 1, 1), ("d", 2, 3))
    assert read_grid(to_textgrid(result)) == {
        "word": [(0.5, 1, "a"), (2, 3, "d")],
        "word (no duration)": [(1, "b c")],
    }


def test_utterances_that_overlap_are_trimmed(read_grid):
    results = [timed(("a", 0, 2)), Result("no_match"), timed(("b", 1.5, 3))]
    assert read_grid(to_textgrid(results)) == {"word": [(0, 2, "a"), (2, 3, "b")]}
    assert [cue[:2] for cue in to_cues(results)] == [(0, 2), (2, 3)]


def test_no_match_gives_valid_empty_files(read_grid):
    nothing = Result("no_match")
    assert (to_ctm(nothing, "a"), to_srt(nothing), to_vtt(nothing)) == ("", "", "WEBVTT\n\n")
    assert read_grid(to_textgrid(nothing)) == {"word": []}


def test_ctc_blanks_are_left_out(tmp_path, read_grid):
    tokens = ["<pad>", "|", *"gon"]
    (tmp_path / "tokens").write_text("\n".join(tokens))
    decoder = hsearch.Decoder(hsearch.Grammar.parse("start = (go | no)+;"), f"ctc:{tmp_path / 'tokens'}")
    result = decoder.decode_scores(20 * np.eye(5)[[0, 2, 0, 3, 0, 1, 0, 0, 4, 3]])
    tiers = read_grid(to_textgrid(result))
    assert list(tiers) == list(result.levels)
    assert tiers["word"] == [(node.start, node.end, node.symbol) for node in result.segments("word", False)]
    assert [line.split()[4] for line in to_ctm(result, "a").splitlines()] == ["go", "no"]
    assert texts(result) == ["go no"]


def test_a_typed_sentence_has_no_times():
    with pytest.raises(hsearch.HsearchError, match="no times"):
        to_srt(timed(("a", None, None)))


def test_srt_keeps_any_text():
    srt, pysubs2 = pytest.importorskip("srt"), pytest.importorskip("pysubs2")
    text = to_srt(spoken(AWKWARD, start=3661.5))
    cues = list(srt.parse(text))
    assert (cues[0].start.total_seconds(), text.count("-->")) == (3661.5, len(cues))
    shown = " ".join(html.unescape(line.plaintext) for line in pysubs2.SSAFile.from_string(text))
    assert " ".join(cue.content for cue in cues).replace("\u2060", "").split() == " ".join(SHOWN).split()
    assert "<\u2060i>x<\u2060/i> R&D &\u2060amp;" in " ".join(shown.split())
    assert "{\\" not in text
    assert "\\N" not in text


def test_vtt_keeps_any_text():
    cues = pytest.importorskip("webvtt").from_string(to_vtt(spoken(AWKWARD, start=3661.5)))
    assert cues[0].start == "01:01:01.500"
    shown = " ".join(cue.text for cue in cues).replace("\u2060", "")
    assert shown.split() == " ".join(SHOWN).split()


def test_cues_break_at_sentences_and_long_pauses():
    result = spoken("We went to see Dr. Watson. He was not at home | | so we left again")
    assert texts(result) == ["We went to see Dr. Watson.", "He was not at home", "so we left again"]


def test_a_sentence_too_short_to_read_joins_another():
    assert texts(spoken("No. We never went there.")) == ["No. We never went there."]


def test_lines_and_cues_break_at_commas_and_breaths():
    first, second = "when the rain had stopped at last,", "we walked down to the harbour"
    assert texts(spoken(f"{first} {second}")) == [f"{first}/{second}"]
    cues = texts(spoken(f"{first[:-1]} {second} | where all the boats lay waiting for the tide"))
    assert cues[-1].startswith("where")


def test_words_of_no_duration_stay_with_their_sentence():
    result = timed(("Go", 0, 1), ("home.", 4, 4), ("Then", 4, 4), ("sleep.", 5, 6))
    assert [tuple(cue) for cue in to_cues(result)] == [(0, 1, ["Go home."]), (5, 6, ["Then sleep."])]


def test_a_short_cue_lingers_but_not_into_the_next():
    result = timed(("stop", 0, 0.2), ("go", 3, 3.2), ("on", 3.7, 4))
    assert [cue[:2] for cue in to_cues(result, CueLimits(pause=0.4))] == [(0, 1), (3, 3.7), (3.7, 4)]


@pytest.mark.parametrize("seed", range(5))
def test_cues_keep_every_word_and_their_limits(seed):
    draw, words, time = random.Random(seed), [], 0.0
    for _ in range(300):
        start = time + draw.choice([0, 0, 0, 0.06, 0.4, 2])
        time = start + draw.uniform(0.02, 0.9)
        words.append(("x" * draw.randint(1, 14) + draw.choice(["", "", "", ",", "."]), start, time))
    cues = list(to_cues(timed(*words), CueLimits(line_length=30, duration=4)))
    assert " ".join(line for cue in cues for line in cue.lines).split() == [word for word, *_ in words]
    assert all(len(cue.lines) <= 2 and max(map(len, cue.lines)) <= 30 for cue in cues)
    assert all(0 < cue.end - cue.start <= 4.001 for cue in cues)
    assert all(cue.end <= following.start for cue, following in pairwise(cues))


def test_a_picture_has_the_tiers_over_the_spectrogram(timer):
    pytest.importorskip("matplotlib")
    *tiers, spectrogram = draw_result(timer, CLIP, span=(1.2, 2.19)).axes
    assert [tier.get_ylabel() for tier in tiers] == ["command", "word", "phone", "state"]
    assert [text.get_text() for text in tiers[1].texts] == ["for", "twenty", "five"]
    assert spectrogram.get_xlim() == (1.2, 2.19)


def test_a_tone_is_drawn_at_its_time_and_frequency():
    pytest.importorskip("matplotlib")
    times = np.arange(24000) / 8000
    samples = np.sin(2 * np.pi * 1000 * times) * np.exp(-(((times - 1.5) / 0.05) ** 2))
    image = draw_result(Result("no_match"), samples, rate=8000, span=(1, 3)).axes[-1].images[0].get_array()
    row, column = np.unravel_index(image.argmax(), image.shape)
    assert (8000 * row / len(image), 1 + 2 * column / image.shape[1]) == pytest.approx((1000, 1.5), rel=0.02)


def test_a_picture_reads_no_mathematics_into_words(tmp_path):
    pytest.importorskip("matplotlib")
    figure = draw_result(spoken(AWKWARD), path=tmp_path / "a.png")
    assert [text.get_text() for text in figure.axes[0].texts] == SHOWN
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_a_picture_of_a_long_input_shows_its_start():
    pytest.importorskip("matplotlib")
    result = timed(("a", 1, 2), ("b", 3000, 3001))
    with pytest.warns(UserWarning, match="first 30 s"):
        assert draw_result(result).axes[0].get_xlim() == (0, 30)
    with pytest.raises(hsearch.HsearchError, match="ends at 3001 s"):
        draw_result(result, span=(4000, 4010))
