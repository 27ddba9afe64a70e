"""Faults that users of other decoders have hit, on score matrices."""

import json
import locale
import re
import unicodedata
from itertools import product
from math import log

import numpy as np
import pytest

import hsearch

YES_NO = """
start = (yes | no)+;
level word { filler hush /0.1/;  yes = y+ s+;  no = n+ o+;  no when yes _ = o+;  hush = q+; }
level state;
"""
YES_NO_LABELS = ["y", "s", "n", "o", "q"]


def decoder_for(text, labels, **options):
    return hsearch.Decoder(hsearch.Grammar.parse(text), model=hsearch.Model(labels=labels), **options)


def scores(labels, spoken, otherwise=-np.inf):
    rows = [[0 if label == symbol else otherwise for label in labels] for symbol in spoken]
    return np.array(rows, dtype=np.float32)


def noise(seed, frame_count=30):
    """Eighths are exact in every float type."""
    return np.random.default_rng(seed).integers(-64, 0, (frame_count, len(YES_NO_LABELS))) / 8


def near(score):
    return pytest.approx(score, abs=1e-3)


@pytest.mark.parametrize(
    ("expression", "pattern"),
    [
        ("good night | (red | blue)+ lamp", "gn|[rb]+l"),
        ("good night | red* lamp", "gn|r*l"),
        ("[red+ good] night+ | blue", "(r+g)?n+|b"),
        ("(red+ | blue) (good | lamp night*)", "(r+|b)(g|ln*)"),
    ],
)
def test_a_loop_does_not_leak_into_its_sibling(expression, pattern):
    words = ["good", "night", "red", "blue", "lamp"]
    decoder = decoder_for(f"start = {expression}; level word;", words, exact=True)
    for length in range(1, 5):
        for sentence in product(words, repeat=length):
            is_written = re.fullmatch(pattern, "".join(word[0] for word in sentence))
            status = decoder.decode_scores(scores(words, sentence)).status
            assert status == ("match" if is_written else "no_match"), sentence


@pytest.mark.parametrize("verb_count", [1, 2, 3])
def test_optional_right_recursion_stops_at_any_depth(verb_count):
    words = ["verb", "then"]
    decoder = decoder_for("start = <s>; <s> = verb [then <s>]; level word;", words, exact=True)
    sentence = " then ".join(["verb"] * verb_count)
    result = decoder.decode_scores(scores(words, sentence.split()))
    assert (result.text, result.score) == (sentence, near(verb_count * log(0.5)))


@pytest.mark.parametrize(("weights", "winner"), [((8, 2), "two"), ((2, 8), "too")])
def test_the_heavier_homophone_wins_also_from_a_file(weights, winner, tmp_path):
    levels = "level word { two = t u; too = t u; } level state;"
    text = f"start = /{weights[0]}/ two | /{weights[1]}/ too; {levels}"
    labels = ["t", "u"]
    result = decoder_for(text, labels).decode_scores(scores(labels, "tu"))
    assert (result.text, result.score) == (winner, near(log(0.8)))

    path = tmp_path / "homophones.hsg"
    path.write_text(text, encoding="utf-8")
    loaded = hsearch.Decoder(path, model=hsearch.Model(labels=labels))
    assert loaded.decode_scores(scores(labels, "tu")).to_dict() == result.to_dict()


CALLS = "start = stop | call $contacts; list contacts; level word;"


def test_an_empty_list_closes_only_its_own_branch():
    words = ["stop", "call", "ada"]
    decoder = decoder_for(CALLS, words, exact=True)

    def heard(sentence):
        return decoder.decode_scores(scores(words, sentence.split())).text

    assert [heard("stop"), heard("call"), heard("call ada")] == ["stop", "", ""]
    decoder.set_list("contacts", ["ada"])
    assert [heard("stop"), heard("call"), heard("call ada")] == ["stop", "", "call ada"]
    decoder.set_list("contacts", [])
    assert [heard("stop"), heard("call"), heard("call ada")] == ["stop", "", ""]


@pytest.mark.parametrize("size", [0, 1, 5_000])
def test_a_lists_size_does_not_change_another_branchs_prior(size):
    names = [f"name{number}" for number in range(71)]
    words = ["stop", "call", *names]
    decoder = decoder_for(CALLS, words, exact=True)
    decoder.set_list("contacts", [" ".join(pair) for pair in product(names, names)][:size])
    assert decoder.decode_scores(scores(words, ["stop"])).score == near(log(0.5))
    if size:
        assert decoder.decode_scores(scores(words, ["call", "name0", "name0"])).score == near(log(0.5 / size))


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize(
    "weights", ["word9 when go _ /0.5/; * when go _ /0.05/;", "word9 when _ go /1/; * when _ go /0.1/;"]
)
def test_the_tenth_of_ten_homophones_can_win(weights, exact):
    homophones = [f"word{number}" for number in range(10)]
    rules = " ".join(f"{word} = a+ b+;" for word in homophones)
    text = (
        f"start = go ({' | '.join(homophones)}) go; level word {{ go = g; {rules} {weights} }} level state;"
    )
    labels = ["g", "a", "b"]
    result = decoder_for(text, labels, exact=exact).decode_scores(scores(labels, "gaabbg", -20))
    assert result.text == "go word9 go"


@pytest.mark.parametrize("word", ["café", "йод", "ёлка"])
@pytest.mark.parametrize(("written_form", "known_form"), list(product(["NFC", "NFD"], repeat=2)))
@pytest.mark.parametrize("known_from", ["labels", "rules"])
def test_any_composition_finds_the_word_and_keeps_its_spelling(word, written_form, known_form, known_from):
    written, known = unicodedata.normalize(written_form, word), unicodedata.normalize(known_form, word)
    if known_from == "labels":
        levels, labels = "level word;", ["да", known]
    else:
        levels, labels = f"level word {{ да = d; {known} = k; }} level state;", ["d", "k"]
    decoder = decoder_for(f"start = да {written}; {levels}", labels)
    assert decoder.decode_scores(scores(labels, labels)).text == f"да {written}"


@pytest.mark.parametrize(
    ("expression", "p"),
    [
        ("graph { 0 -> 1; 1 -> 2; 2 -> 0; 1 -> 1; 2 -> 0 a /0.5/; final 1; }", 0.5**3),
        ("[a]*", 0.25**3 * 0.5),
        ("(([a]+)+)+", 0.5**8),
        ("()* a a a", 0.5),
    ],
)
def test_loops_that_match_nothing_end(expression, p):
    decoder = decoder_for(f"start = {expression}; level word;", ["a"], exact=True)
    result = decoder.decode_scores(scores(["a"], "aaa"))
    assert (result.text, result.score) == ("a a a", near(log(p)))


def test_a_loop_of_empty_symbols_ends():
    text = "start = (a | nothing)+; level word { a = x; nothing = (); } level state;"
    result = decoder_for(text, ["x"], exact=True).decode_scores(scores(["x"], "xx"))
    assert (result.text, result.score) == ("a a", near(4 * log(0.5)))


def test_a_wide_choice_in_a_loop():
    words = [f"word{number}" for number in range(100)]
    decoder = decoder_for(f"start = ({' | '.join(words)})+; level word;", words, exact=True)
    spoken = words[::-1] * 3
    result = decoder.decode_scores(scores(words, spoken, -10))
    assert result.text.split() == spoken
    assert result.score == pytest.approx(300 * log(0.5 / 100), rel=1e-4)


@pytest.mark.parametrize(
    "lay_out",
    [
        pytest.param(lambda matrix: matrix.T.copy().T, id="transposed view"),
        pytest.param(lambda matrix: matrix.repeat(2, axis=0)[::2], id="strided rows"),
        pytest.param(lambda matrix: matrix.repeat(3, axis=1)[:, ::3], id="strided columns"),
        pytest.param(lambda matrix: matrix[::-1].copy()[::-1], id="negative stride"),
        pytest.param(lambda matrix: matrix.astype(np.float16), id="float16"),
        pytest.param(lambda matrix: matrix.astype(np.float64), id="float64"),
        pytest.param(lambda matrix: matrix.astype(">f4"), id="big-endian"),
        pytest.param(lambda matrix: np.broadcast_to(matrix, matrix.shape), id="read-only"),
    ],
)
def test_a_matrixs_layout_and_type_do_not_matter(lay_out):
    decoder = decoder_for(YES_NO, YES_NO_LABELS, exact=True)
    matrix = noise(0).astype(np.float32)
    expected = decoder.decode_scores(matrix)
    assert expected.status == "match"
    assert decoder.decode_scores(lay_out(matrix)).to_dict() == expected.to_dict()


@pytest.mark.parametrize("options", [{"exact": True}, {"beam": 4.0, "max_active": 4}])
def test_one_utterance_leaves_no_trace_on_the_next(options):
    decoder = decoder_for(YES_NO, YES_NO_LABELS, **options)
    first = decoder.decode_scores(noise(1))
    expected = first.to_dict()
    assert decoder.decode_scores(noise(2, 200)).to_dict() != expected
    assert first.to_dict() == expected
    assert decoder.decode_scores(noise(1)).to_dict() == expected
    assert decoder_for(YES_NO, YES_NO_LABELS, **options).decode_scores(noise(1)).to_dict() == expected


@pytest.fixture
def decimal_commas():
    original = locale.setlocale(locale.LC_ALL)
    for name in ("de_DE.UTF-8", "fr_FR.UTF-8", "ru_RU.UTF-8"):
        try:
            locale.setlocale(locale.LC_ALL, name)
            break
        except locale.Error:
            continue
    else:
        pytest.skip("no locale with decimal commas is installed")
    yield
    locale.setlocale(locale.LC_ALL, original)


@pytest.mark.usefixtures("decimal_commas")
def test_numbers_keep_their_points_in_any_locale():
    text = "start = [size:(half -> 0.5)]/0.25/; level word { scale 1.5; penalty -0.75; }"
    result = decoder_for(text, ["half"]).decode_scores(scores(["half"], ["half"]))
    assert result.score == near(1.5 * log(0.25) - 0.75)
    assert '"size": 0.5' in json.dumps(result.to_dict())


def test_a_path_that_the_beam_loses_is_still_found():
    # "longer" leads by 10 a frame, but cannot end in four frames.
    text = "start = longer | short; level word { longer = a a a a a; short = b b b b; } level state;"
    result = decoder_for(text, ["a", "b"], beam=5.0).decode_scores(scores(["a", "b"], "aaaa", -10))
    assert (result.status, result.text, result.score) == ("match", "short", near(log(0.5) - 40))


def with_cell(value):
    matrix = noise(3)
    matrix[17, 2] = value
    return matrix


@pytest.mark.parametrize(
    "matrix",
    [
        with_cell(np.nan),
        with_cell(np.inf),
        noise(3)[:, :4],
        np.zeros((30, 6)),
        np.zeros(5),
        np.zeros((2, 30, 5)),
    ],
    ids=["NaN", "+inf", "narrow", "wide", "vector", "batch"],
)
def test_a_bad_matrix_is_refused_and_does_no_harm(matrix):
    decoder = decoder_for(YES_NO, YES_NO_LABELS, exact=True)
    expected = decoder.decode_scores(noise(4)).to_dict()
    with pytest.raises(hsearch.InputError):
        decoder.decode_scores(matrix)
    assert decoder.decode_scores(noise(4)).to_dict() == expected


def test_minus_infinity_and_no_frames_are_legal():
    decoder = decoder_for(YES_NO, YES_NO_LABELS, exact=True)
    assert decoder.decode_scores(np.full((4, 5), -np.inf)).status == "no_match"
    assert decoder.decode_scores(np.zeros((0, 5))).status == "no_input"
    assert decoder.decode_scores(scores(YES_NO_LABELS, "qysqo")).text == "yes no"


def test_a_scorers_exception_reaches_the_caller_and_does_no_harm():
    failure = ZeroDivisionError("the scorer's own")
    poisoned = noise(5)
    poisoned[20] = 1

    def scorer(block):
        if block.max() > 0:
            raise failure
        return block

    model = hsearch.Model(scorer=scorer, labels=YES_NO_LABELS)
    decoder = hsearch.Decoder(hsearch.Grammar.parse(YES_NO), model=model, exact=True, block_frames=8)
    expected = decoder.decode_features(noise(5)).to_dict()
    with pytest.raises(ZeroDivisionError) as caught:
        decoder.decode_features(poisoned)
    assert caught.value is failure
    assert decoder.decode_features(noise(5)).to_dict() == expected
