import numpy as np
import pytest

import hsearch
from tests.ctc.synthetic import decoder, peaky, spoken

CARS = "start = (car | card | cart | new | york | shoes)+;"


@pytest.mark.parametrize("weight", [5, 30, 1000])
@pytest.mark.parametrize("grammar", [CARS, "dictation", "ngram"])
def test_an_unfinished_hotword_keeps_no_bonus(grammar, weight, ngram):
    own = decoder(ngram if grammar == "ngram" else grammar, hotwords={"card": weight})
    assert own.decode_scores(peaky("c a r t")).text in (["cart"] if weight == 5 else ["cart", "card"])


@pytest.mark.parametrize(
    ("text", "bonus"),
    [
        ("new york", 2 * 3),
        ("new", 1),
        ("new shoes", 1),
        ("york new", 1),
        ("new new york car", 1 + 2 * 3),
        ("car card cart", 3 * 2),
        ("car card", 0),
        ("car card car card cart shoes", 3 * 2),
    ],
)
def test_each_word_of_a_whole_hotword_earns_its_weight(text, bonus):
    own, logits = decoder(CARS, exact=True, scale=2), peaky(spoken(text), margin=30)
    plain = own.decode_scores(logits)
    boosted = own.decode_scores(logits, hotwords={"New York": 3, "new": 1, "car card cart": 2})
    assert (plain.text, boosted.text) == (text, text)
    assert boosted.score == pytest.approx(plain.score + 2 * bonus, abs=1e-3)


@pytest.mark.parametrize("grammar", ["dictation", "ngram"])
def test_hotwords_outside_the_vocabulary_change_with_each_utterance(grammar, ngram):
    own = decoder(ngram if grammar == "ngram" else grammar)
    logits = peaky("t h e | z i g b i/e _ e | c a r")
    assert own.decode_scores(logits).text == "the zigbie car"
    assert own.decode_scores(logits, hotwords=["Zigbee"]).text == "the Zigbee car"
    assert own.decode_scores(logits, hotwords=["Zagbie"]).text == "the zigbie car"
    own.set_hotwords(["ZigBee car"])
    assert own.copy().decode_scores(logits).text == "the ZigBee car"
    assert own.decode_scores(logits, hotwords=[]).text == "the zigbie car"
    assert own.decode_scores(logits, nbest=2).text == "the ZigBee car"


def test_a_list_that_is_changed_in_place_is_noticed(ngram):
    own, logits, hotwords = decoder(ngram), peaky("z o/u r b"), ["zarb"]
    assert own.decode_scores(logits, hotwords=hotwords).text == "zorb"
    hotwords[0] = "zurb"
    assert own.decode_scores(logits, hotwords=hotwords).text == "zurb"


def test_a_weight_below_zero_keeps_a_word_away():
    assert decoder(CARS).decode_scores(peaky("c a r t/d"), hotwords={"cart": -20}).text == "card"


@pytest.mark.parametrize("grammar", ["dictation", "ngram"])
@pytest.mark.parametrize("shunned", ["cart", "Cart"])
def test_a_word_with_a_weight_below_zero_is_not_spelled_out(grammar, shunned, ngram):
    own, logits = decoder(ngram if grammar == "ngram" else grammar), peaky("t h e | c a r t/d")
    assert own.decode_scores(logits, hotwords={shunned: -100}).text == "the card"
    assert own.decode_scores(logits).text == "the cart"


def test_the_words_around_a_shunned_one_are_spelled_as_before(ngram):
    own, logits = decoder(ngram), peaky("z o r | z o r b s | z a r b")
    plain, shunning = own.decode_scores(logits), own.decode_scores(logits, hotwords={"zorb": -100})
    assert (shunning.text, shunning.score) == ("zor zorbs zarb", pytest.approx(plain.score))


def test_hotwords_on_gaussian_mixtures():
    own, audio = (
        hsearch.Decoder(hsearch.Grammar.parse("start = turn on the (kitchen | chicken) light;"), reject=0),
        "examples/audio/kitchen_light.flac",
    )
    assert "kitchen" in own.decode(audio).text
    assert "chicken" in own.decode(audio, hotwords={"chicken": 60}).text


def test_a_file_of_hotwords_and_its_mistakes(tmp_path):
    own, path = decoder(CARS), tmp_path / "hot.txt"
    path.write_text("\ufeffCard\t8.50\r\n\r\nnew york \r\n")
    assert own.decode_scores(peaky("c a r t/d"), hotwords=path).text == "card"
    path.write_text("card\tvery\n")
    with pytest.raises(hsearch.GrammarError, match="'very', is not a number"):
        own.set_hotwords(path)
    with pytest.raises(hsearch.GrammarError, match="within"):
        own.set_hotwords({"card": 1e9})
    with pytest.raises(TypeError, match="collection"):
        own.set_hotwords("card")
    with pytest.warns(hsearch.HsearchWarning, match="Мир"):
        own.set_hotwords(["Мир", "card"])
    assert own.decode_scores(np.array(peaky("c a r t/d"))).text == "card"


def test_the_stack_decoder_does_not_stop_before_a_bonus():
    own = decoder("dictation", exact=True, search="stack", hotwords=["b"])
    assert own.decode_scores(peaky("a | _/b")).text == "a b"


def test_a_script_with_no_border():
    tokens = ["<pad>", *"你好世界我"]
    own, logits = decoder("dictation", tokens), peaky("你 好 我/世 界 好", tokens)
    assert own.decode_scores(logits).text == "你好我界好"
    assert own.decode_scores(logits, hotwords=["世界"]).text == "你好 世界 好"


@pytest.mark.parametrize(
    ("text", "bonus"),
    [
        ("a b", -10),
        ("c a b a", -10),
        ("a c", 0),
        ("a a b", -10),
        ("a", 0),
        ("b a c", 0),
        ("c c b", -9),
        ("c c a", 12),
        ("c c c", 0),
        ("c c", 0),
    ],
)
def test_only_a_whole_phrase_pays_a_weight_below_zero(text, bonus):
    own, logits = decoder("start = (a | b | c)+; level word { scale 1; }"), peaky(spoken(text), margin=30)
    plain = own.decode_scores(logits)
    shunning = own.decode_scores(logits, hotwords={"a b": -5, "c c b": -3, "c c a": 4})
    assert (shunning.text, shunning.score) == (text, pytest.approx(plain.score + bonus, abs=0.01))
