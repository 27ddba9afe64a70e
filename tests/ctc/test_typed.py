import string

import pytest

import hsearch


@pytest.fixture(scope="module")
def model():
    return hsearch.CtcModel(["<blank>", "|", *string.ascii_lowercase])


@pytest.mark.parametrize("is_free", [False, True])
def test_typed_words_outside_an_ngram_are_spelled_out(model, ngram, is_free):
    grammar = "dictation" if is_free else ngram
    result, _ = hsearch.check_sentence(grammar, "the zebra is purple.", model)
    assert result.text == "the zebra is purple"
    assert [word.symbol for word in result.segments("word", fillers=False)] == result.text.split()

    result, unknown = hsearch.check_sentence(grammar, "the zebra is 猫", model)
    assert (result.status, unknown) == ("no_match", ["猫"])


def test_a_grammar_without_an_ngram_stays_closed(model):
    result, unknown = hsearch.check_sentence(hsearch.Grammar.parse("start = the cat;"), "the zebra", model)
    assert (result.status, unknown) == ("no_match", ["zebra"])
