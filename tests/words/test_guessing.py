"""Words that no dictionary has, in grammars, lists and hotwords."""

import itertools
import json
from pathlib import Path

import pytest

import hsearch
from benchmarks.pronunciations import error_rates, split_dictionary
from hsearch.cli.main import main
from hsearch.pronunciation import graphones
from hsearch.pronunciation.guesser import Guesser
from tests.ctc.synthetic import LETTERS, decoder, peaky, spoken

AUDIO = Path(__file__).parents[2] / "examples/audio"
SOME_PHONES = "AA AE AH AO AW AY CH DH EH ER EY IH IY NG OW SH TH UW B D G K N T Z"
SOUNDS = {"б": "b", "д": "d", "м": "m", "кс": "k s", "дж": "J", "а": "a", "о": "o", "я": "j a"}


@pytest.fixture(scope="module")
def model():
    return hsearch.load_model("en-us")


@pytest.fixture
def cyrillic(tmp_path):
    """A dictionary of all words of two syllables."""
    syllables = list(itertools.product(list(SOUNDS)[:5], list(SOUNDS)[5:]))
    words = [first + second for first in syllables for second in syllables]
    lines = [f"{''.join(word)} {' '.join(map(SOUNDS.get, word))}\n" for word in words]
    (tmp_path / "own.dict").write_text("".join(lines), encoding="utf-8")
    return tmp_path / "own.dict"


def test_any_language_is_learned_and_gets_no_english(cyrillic):
    lexicon = Guesser(cyrillic)(["Джаксямо", "25", "дама-мода!", "dama"])
    assert lexicon.words == ["Джаксямо", "дама-мода!"]
    assert [" ".join(lexicon.pronunciations(word)[0]) for word in (0, 1)] == [
        "J a k s j a m o",
        "d a m a m o d a",
    ]


def test_a_tiny_dictionary_reads_numerals_but_guesses_nothing(tmp_path):
    (tmp_path / "own.dict").write_text("ONE W AH N\nTWO T UW\nTHREE TH R IY\nEIGHT EY T\n")
    lexicon = Guesser(tmp_path / "own.dict")(["21", "tone"])
    assert (lexicon.words, lexicon.pronunciations(0)) == (["21"], [("T", "UW", "W", "AH", "N")])


@pytest.mark.parametrize(
    ("clip", "before", "entry", "after"),
    [
        ("kitchen_light", "turn on", "the Kitchen", "light"),
        ("kitchen_light", "turn on the", "kitchin", "light"),
        ("kitchen_light", "turn", "(on) thé kitchin,", "light"),
        ("timer", "set a timer for", "25", "minutes"),
        ("call", "call", "Grayce - Hoppur ❤️", ""),
    ],
)
def test_an_entry_scores_as_its_words_would_in_the_grammar(model, clip, before, entry, after):
    def decode(middle, entries=None):
        grammar = hsearch.Grammar.parse(f"start = {before} {middle} {after}; list it;")
        decoder = hsearch.Decoder(grammar, model, exact=True)
        decoder.set_list("it", entries or [])
        return decoder.decode(AUDIO / f"{clip}.flac")

    listed, written = decode("$it", [entry]), decode(" ".join(f'"{word}"' for word in entry.split()))
    assert listed.text == written.text == f"{before} {entry} {after}".strip()
    assert listed.score == pytest.approx(written.score, abs=0.01)
    states = [[node.symbol for node in result.segments("state")] for result in (listed, written)]
    assert states[0] == states[1]


def test_the_right_numeral_and_name_are_heard(model):
    text = "start = set a timer for $counts minutes | call $names; list counts; list names;"
    decoder = hsearch.Decoder(hsearch.Grammar.parse(text), model)
    decoder.set_list("counts", [*map(str, range(100)), "2.5"])
    decoder.set_list("names", ["Dr. Müller", "Grayce Hoppur", "Grayce Kellee", "R2D2", "AT&T", "St. John"])
    assert decoder.decode(AUDIO / "timer.flac").text == "set a timer for 25 minutes"
    assert decoder.decode(AUDIO / "call.flac").text == "call Grayce Hoppur"


def test_a_guessed_hotword_joins_an_ngram(model, tmp_path):
    (tmp_path / "said.txt").write_text("turn on the light\nturn off the garage light\n")
    grammar = hsearch.Grammar.parse('start = ngram("said.txt");', tmp_path)
    decoder = hsearch.Decoder(grammar, model, hotwords=["Kitchin"])
    assert decoder.decode(AUDIO / "kitchen_light.flac").text == "turn on the Kitchin light"


def test_a_long_list_finds_the_same_words_as_a_short_one(model):
    decoder = hsearch.Decoder(hsearch.Grammar.parse("start = call Hoppur;"), model)
    words = decoder.network.vocabularies[0]
    names = [*map(str.title, words.names[::40]), "[NOISE]", "[noise]", "hoppur", "Hoppur", "O’Brien", "qqq"]
    assert words.find_all(names).tolist() == list(map(words.find, names))


def test_known_words_need_no_guesser(model, monkeypatch):
    monkeypatch.delattr(Guesser, "__call__")
    decoder = hsearch.Decoder(hsearch.Grammar.parse("start = CALL $names; list names;"), model)
    decoder.set_list("names", ["Grace Hopper", "O’Brien"])
    assert decoder.decode(AUDIO / "call.flac").text == "CALL Grace Hopper"


@pytest.mark.parametrize("word", ["Москва", "<unk>", "ab" * 40])
def test_what_cannot_be_guessed_is_an_error(model, word):
    with pytest.raises(hsearch.GrammarError, match=f"unknown word: '{word}'"):
        hsearch.Decoder(hsearch.Grammar.parse(f'start = "{word}";'), model)


TYPED = {
    "25": "twenty five", "2.5": "two point five", "3rd": "third", "7:30": "half past seven",
    "$5": "five dollars", "50%": "fifty percent", "1984": "nineteen eighty four", "TV": "t v",
    "U.S.A.": "u s a", "R2D2": "r two d two", "AT&T": "a t and t", "Dr. Müller": "doctor muller",
    "O’Brien": "o'brien", "Jean-Luc": "jean luc", "St. John": "saint john", "(well)": "well",
    "Søren": "soren",
}  # fmt: skip


@pytest.mark.parametrize("in_pieces", [False, True])
def test_typed_words_on_ctc(in_pieces):
    tokens = ["<pad>", "▁", "▁t", "ty", *LETTERS[2:]] if in_pieces else LETTERS
    listening = decoder("start = $it; list it;", tokens)
    listening.set_list("it", list(TYPED))
    for typed, said in TYPED.items():
        frames = spoken(said)
        if in_pieces:
            frames = f"| _ {frames}".replace("|", "▁").replace("▁ _ t", "▁t").replace(" t _ y", " ty")
        assert listening.decode_scores(peaky(frames, tokens)).text == typed


def test_a_german_ctc_model_gets_no_english_numerals():
    with pytest.raises(hsearch.GrammarError, match="unknown word: '25'"):
        decoder("start = 25;", [*LETTERS, *"äöü"])


def test_check_shows_the_guesses_and_the_near_word(tmp_path, capsys):
    (tmp_path / "g.hsg").write_text("start = the kitchne | 3rd | zorp; level word { zorp = Z AO R P; }")
    main(["check", str(tmp_path / "g.hsg")])
    numeral, typo = (line for line in capsys.readouterr().out.splitlines() if line.startswith("guessed"))
    assert typo.startswith("guessed: kitchne = K IH CH") and typo.endswith("(did you mean 'kitchen'?)")
    assert numeral == "guessed: 3rd = TH ER D"
    main(["check", str(tmp_path / "g.hsg"), "--json"])
    guesses = json.loads(capsys.readouterr().out)["guesses"]
    assert guesses[0] == {"word": "3rd", "pronunciations": ["TH ER D"], "near": None}


@pytest.mark.slow
def test_held_out_words_have_few_phone_errors():
    lexicon, tuning, _ = split_dictionary()
    assert error_rates(graphones.GraphoneModel(graphones.learn(lexicon)), tuning)[0] < 0.06


def test_a_ctc_model_over_phones_guesses_too():
    tokens = ["<pad>", *SOME_PHONES.split()]
    listening = decoder("start = $it; list it;", tokens)
    listening.set_list("it", ["zigbee", "3rd", "cat"])
    heard = [listening.decode_scores(peaky(phones, tokens)).text for phones in ("Z IH G B IY", "TH ER D")]
    assert heard == ["zigbee", "3rd"]
    with pytest.raises(hsearch.GrammarError, match="'flurmp'"):  # it needs phones that the model lacks
        listening.set_list("it", ["flurmp"])
