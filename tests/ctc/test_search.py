"""CTC levels: exactness against brute force, and the pitfalls of other CTC decoders."""

import copy
import pickle
from itertools import groupby
from math import log

import numpy as np
import pytest

import hsearch
from tests.ctc.synthetic import LETTERS, best_alignments, decoder, log_softmax, peaky, spoken

PIECES = [
    "<pad>",
    "<unk>",
    "▁",
    "▁no",
    "▁un",
    "▁unbe",
    "be",
    "liev",
    "able",
    "lievable",
    "n",
    "o",
    "▁t",
    "▁to",
]
TOKEN_SETS = {
    "letters": (["<pad>", "|", "a", "b"], lambda said: " ".join("".join(said).replace("|", " ").split())),
    "marked starts": (
        ["<pad>", "▁a", "▁ab", "a", "b"],
        lambda said: "".join(said).replace("▁", " ").strip(),
    ),
    "marked sequels": (
        ["<pad>", "a", "ab", "##a", "##b"],
        lambda said: " ".join(said).replace(" ##", "").removeprefix("##"),
    ),
}
WORDS = {"a": 0.5, "ab": 0.3, "aab": 0.2}


@pytest.mark.parametrize("kind", TOKEN_SETS)
@pytest.mark.parametrize("seed", range(4))
def test_exact_search_ranks_the_texts_as_brute_force_does(kind, seed):
    tokens, read = TOKEN_SETS[kind]
    logits = np.random.default_rng(seed).normal(0, 2, (5, len(tokens))).astype(np.float32)
    expected = {
        text: heard + sum(0.7 * log(0.5 * WORDS[word]) - 0.3 for word in text.split())
        for text, heard in best_alignments(logits, tokens, read).items()
        if text and set(text.split()) <= set(WORDS)
    }
    ranked = sorted(expected, key=expected.get, reverse=True)[:4]
    grammar = "start = (/5/ a | /3/ ab | /2/ aab)+;"
    for search in "viterbi", "segmental", "stack":
        exact = decoder(grammar, tokens, exact=True, scale=0.7, penalty=-0.3, search=search)
        result = exact.decode_scores(logits)
        assert (result.text, result.score) == (ranked[0], pytest.approx(expected[ranked[0]], abs=1e-3))
        alternatives = exact.decode_scores(logits, nbest=4).alternatives
        assert [(own.text, own.score) for own in alternatives] == [
            (text, pytest.approx(expected[text], abs=1e-3)) for text in ranked
        ]


@pytest.mark.parametrize("kind", TOKEN_SETS)
@pytest.mark.parametrize("seed", range(3))
def test_with_no_language_model_the_alternatives_are_the_best_spellings(kind, seed):
    tokens, read = TOKEN_SETS[kind]
    logits = np.random.default_rng(seed).normal(0, 2, (5, len(tokens))).astype(np.float32)
    heard = {text: score for text, score in best_alignments(logits, tokens, read).items() if text is not None}
    alternatives = decoder("dictation", tokens, exact=True, nbest=6).decode_scores(logits).alternatives
    assert [own.text for own in alternatives] == sorted(heard, key=heard.get, reverse=True)[:6]


@pytest.mark.parametrize(
    ("frames", "text"),
    [
        ("t o o", "to"),
        ("t o _ o", "too"),
        ("t o | o n", "to on"),
        ("t o o o o", "to"),
        ("| _ t o | | _ | o _ n | _", "to on"),
    ],
)
@pytest.mark.parametrize("grammar", ["start = (to | too | on | o)+;", "dictation", "en-us"])
def test_repeated_tokens(frames, text, grammar):
    assert decoder(grammar).decode_scores(peaky(frames)).text == text


@pytest.mark.parametrize(("frames", "text"), [("t o n", "ton"), ("t o _ o n", "to on"), ("t o o n", "ton")])
def test_a_repeat_across_words_needs_a_blank_where_there_is_no_border(frames, text):
    tokens = ["<pad>", *"ton"]
    assert decoder("start = (to | on | ton)+;", tokens).decode_scores(peaky(frames, tokens)).text == text


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("grammar", ["start = (no | unbelievable)+;", "dictation"])
def test_words_of_one_and_of_three_pieces_have_their_own_times(grammar, exact):
    frames = ["_", "▁no", *"_" * 500, "▁no", "▁no", "_", "▁un", "be", "_", "lievable", "_", "▁", "n", "o"]
    result = decoder(grammar, PIECES, exact=exact).decode_scores(peaky(frames, PIECES))
    words = [(node.symbol, node.start, node.end) for node in result.segments("word", fillers=False)]
    assert words == [
        ("no", 0.02, 0.04),
        ("no", 10.04, 10.08),
        ("unbelievable", 10.1, 10.18),
        ("no", 10.22, 10.26),
    ]
    assert [node.symbol for node in result.segments("word")[2].children if not node.filler] == [
        "▁un",
        "be",
        "lievable",
    ]


def test_skipping_changes_no_time_or_score():
    logits = peaky(["_"] * 70 + spoken("the too").split() + ["_"] * 90 + ["|", "|", "c", "c", "c", "a", "t"])
    fast, exact = (
        decoder("start = (the | too | cat)+;", **own).decode_scores(logits)
        for own in ({"token_beam": 5}, {"exact": True})
    )
    assert fast.score == pytest.approx(exact.score, abs=1e-3)
    for level in "word", "token", "frame":
        spans = [
            [(node.symbol, node.start_frame, node.end_frame) for node in own.segments(level, False)]
            for own in (fast, exact)
        ]
        assert spans[0] == spans[1]
    assert [(node.start_frame, node.end_frame) for node in fast.segments("word")] == [
        (70, 75),
        (78, 83),
        (176, 181),
    ]


def test_any_layout_and_kind_of_matrix_gives_one_result(ngram):
    logits = peaky(spoken("the cat sat")) + np.random.default_rng(0).integers(-2, 3, (22, len(LETTERS)))
    dictation = decoder(ngram)
    expected = dictation.decode_scores(logits)
    assert expected.text == "the cat sat"
    forms = [
        np.asfortranarray(logits),
        np.repeat(logits, 2, 0)[::2],
        logits.astype(np.float16),
        logits.tolist(),
    ]
    for form in [*forms, logits + 1000, log_softmax(logits), np.exp(log_softmax(logits))]:
        result = dictation.decode_scores(form)
        assert (result.text, result.score) == (expected.text, pytest.approx(expected.score, abs=1e-2))


def test_unlisted_words_are_spelled_out_unless_the_vocabulary_is_closed(ngram):
    logits = peaky(spoken("the zorbs sat on the") + " | m a d/t")
    result = decoder(ngram, lattice=True).decode_scores(logits)
    assert result.text == "the zorbs sat on the mat"
    assert [node.symbol for node in copy.deepcopy(result).segments("word")] == result.text.split()
    assert pickle.loads(pickle.dumps(result.segments("word")[1])).children[0].symbol == "z"
    assert "zorbs" in {symbol.text for symbol in result.lattice.symbols}
    assert "zorbs" not in decoder(ngram, open_vocabulary=False).decode_scores(logits).text
    with pytest.raises(hsearch.ModelError, match="letters or pieces"):
        hsearch.Decoder("grammars/digits.hsg", open_vocabulary=True)


def test_unlisted_words_take_the_case_of_the_ngram(ngram):
    capitals = [token if token == "<pad>" else token.upper() for token in LETTERS]
    assert decoder(ngram, capitals).decode_scores(peaky(spoken("the zorb"))).text == "the zorb"
    assert decoder("dictation", capitals).decode_scores(peaky(spoken("the zorb"))).text == "THE ZORB"


def test_a_grammar_runs_unchanged_with_slots_and_new_words_in_its_lists():
    home = decoder("grammars/home.hsg")
    result = home.decode_scores(peaky(spoken("turn on the kitchin light")))
    assert (result.intent, result.slots) == ("lights", {"state": "on", "room": "kitchen"})
    for names in ["Zoë Quixote-Smith"], ["Ada", "Zoë Quixote-Smith", "Xqzzy"]:
        home.set_list("contacts", names)
        assert home.copy().decode_scores(peaky(spoken("call zoe quixote smith"))).slots == {
            "contact": "Zoë Quixote-Smith"
        }
    assert home.decode_scores(peaky(spoken("call xqzzy")), lattice="frame").text == "call Xqzzy"
    with pytest.raises(hsearch.GrammarError, match="Мир"):
        home.set_list("contacts", ["Мир"])


def test_a_pronunciation_in_phones_gives_way_to_the_letters():
    with pytest.warns(hsearch.HsearchWarning, match="lacks"):
        own = decoder("start = zigbee | tv; level word { zigbee = Z IH G B IY; tv = t e e v e e; }")
    assert [own.decode_scores(peaky(spoken(text))).text for text in ("zigbee", "teevee")] == ["zigbee", "tv"]


def test_a_model_with_capitals_and_punctuation():
    tokens = [*LETTERS, "T", "O", ",", "."]
    result = decoder("start = turn (on | off);", tokens).decode_scores(peaky(spoken("Turn, On."), tokens))
    assert result.text == "turn on"
    assert result.score > -10


def test_phones_are_spelled_by_the_dictionary():
    phones = "AA AE AH0 AH1 AO AW AY CH DH EH ER EY HH IH IY JH NG OW L N S Y"
    tokens = ["<pad>", "|", *phones.split()]
    logits = peaky("HH AH0 L OW | Y EH _ S", tokens)
    result = decoder("start = (hello | yes | no)+;", tokens).decode_scores(logits)
    assert result.text == "hello yes"
    assert [node.symbol for node in result.segments("token", False)] == [
        "HH",
        "AH0",
        "L",
        "OW",
        "Y",
        "EH",
        "S",
    ]
    assert decoder("dictation", tokens).decode_scores(logits).text == "HH AH0 L OW Y EH S"


def test_a_level_between_words_and_tokens():
    grammar = (
        "start = (hello | cat)+; level word { hello = hel lo; } level syllable { hel = h e l; lo = l o; }"
    )
    result = decoder(grammar).decode_scores(peaky(spoken("cat hello cat")))
    assert (result.text, [node.symbol for node in result.segments("syllable", False)]) == (
        "cat hello cat",
        ["hel", "lo"],
    )


@pytest.mark.parametrize("frames", ["", "_", "_ | _ _"])
def test_nothing_but_blanks_is_no_input(frames, ngram):
    dictation = decoder(ngram)
    assert dictation.decode_scores(peaky(frames)).status == "no_input"
    assert dictation.decode_scores(peaky(spoken("the cat"))).text == "the cat"


def test_special_tokens_are_passed_over(ngram):
    tokens = [*LETTERS, "<unk>"]
    assert decoder(ngram, tokens).decode_scores(peaky("t h <unk>/_ e", tokens)).text == "the"


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_bad_numbers_are_refused(bad, simd):
    logits, free = peaky(spoken("cat")), decoder("dictation")
    spoiled = logits.copy()
    spoiled[3, 20] = bad
    with pytest.raises(hsearch.InputError, match="NaN"):
        free.decode_scores(spoiled)
    assert free.decode_scores(np.where(logits > 0, 0, -np.inf)).score == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("tokens", [LETTERS, PIECES])
def test_cache_and_block_size_change_nothing(tokens, ngram):
    logits = np.random.default_rng(1).normal(0, 3, (60, len(tokens)))
    results = [
        decoder(ngram, tokens, hotwords=["no no", "to"], **own).decode_scores(logits).to_dict()
        for own in ({}, {"cache_bytes": 1}, {"block_frames": 1})
    ]
    assert results[0]["status"] == "match"
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("tokens", [LETTERS, [piece for piece in PIECES if piece != "<unk>"]])
def test_with_no_language_model_it_is_greedy_decoding(tokens):
    free, random = decoder("dictation", tokens), np.random.default_rng(0)
    for _ in range(200):
        repeated, other = random.integers(2, len(tokens), 2)
        logits = (
            random.normal(0, 2, (5, len(tokens))) + 7 * np.eye(len(tokens))[[repeated, 0, repeated, other, 0]]
        )
        said = "".join(tokens[column] for column, _ in groupby(logits.argmax(axis=1)) if column)
        assert free.decode_scores(logits).text.split() == said.replace("▁", " ").replace("|", " ").split()


@pytest.mark.parametrize("spread", [0, 1])
def test_alternatives_stay_cheap_where_every_spelling_is_close(spread, ngram):
    logits = np.random.default_rng(0).normal(0, spread, (25, len(LETTERS))) + np.eye(len(LETTERS))[3] / 100
    result = decoder(ngram, max_active=20).decode_scores(logits, nbest=5, lattice=True)
    assert len({own.text for own in result.alternatives}) == len(result.alternatives) > 1


@pytest.mark.parametrize(
    ("word", "letters"), [("Straße", "STRAßE"), ("Isparta", "ısparta"), ("İzmir", "izmir")]
)
def test_letters_that_change_with_their_case(word, letters):
    tokens = ["<pad>", "|", *sorted(set(letters) | ({"ı"} if letters.islower() else set()))]
    assert decoder(f"start = {word};", tokens).decode_scores(peaky(spoken(letters), tokens)).score > -1
