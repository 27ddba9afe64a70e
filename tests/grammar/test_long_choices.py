"""Long choices, whose strings of words are kept in bulk."""

import itertools
import math

import pytest

import hsearch
from hsearch.grammar import syntax

PHRASES = [" ".join(words) for words in itertools.product("abcdefgh", repeat=4)][:2600]
COUNT = len(PHRASES)
JSGF, ABNF = "#JSGF V1.0; grammar g; public <top> =", "#ABNF 1.0;\nlanguage en; root $top; $top ="


def parse(text, sentence):
    return hsearch.SentenceParser(hsearch.Grammar.parse(text), None).parse(sentence)


@pytest.mark.parametrize("head", ["start =", JSGF, ABNF])
@pytest.mark.parametrize("bar", ["|", "  \n\t| "])
def test_every_option_has_its_share(head, bar):
    options = [*PHRASES[:700], "/3/ x [y]", *PHRASES[700:]]
    parser = hsearch.SentenceParser(hsearch.Grammar.parse(f"{head} {bar.join(options)};"), None)
    for sentence in *PHRASES[::50], *PHRASES[698:702], *PHRASES[-3:]:
        assert parser.parse(sentence).score == pytest.approx(-math.log(COUNT + 3), abs=1e-4)
    assert parser.parse("x y").score == pytest.approx(math.log(1.5 / (COUNT + 3)), abs=1e-4)
    assert parser.parse("a a a").status == "no_match"


def test_check_counts_the_entries_of_a_long_list():
    text = f"start = $long; list long = [x] ({'|'.join(PHRASES)}) | y;"
    assert hsearch.check_grammar(hsearch.Grammar.parse(text)).lists == {"long": 2 * COUNT + 1}


def test_its_words_have_no_nodes():
    assert len(syntax.walk(hsearch.Grammar.parse(f"start = {'|'.join(PHRASES)};").syntax.start)) == 2


def test_weights_and_values():
    options = (f"/{number}/ {phrase} -> {number}" for number, phrase in enumerate(PHRASES))
    text = f"start = n:({' | '.join(options)});"
    result = parse(text, PHRASES[900])
    assert result.slots == {"n": 900}
    assert result.score == pytest.approx(math.log(900 / sum(range(COUNT))), abs=1e-4)
    assert parse(text, PHRASES[0]).status == "no_match"


def test_its_values_are_checked_like_any_others():
    choice = " | ".join(f'{phrase} -> "text"' for phrase in PHRASES)
    with pytest.raises(hsearch.GrammarError, match="meets a value that is not a number"):
        parse(f"start = n:sum({choice});", "")


def test_slots_of_the_level_below_repeat_in_it():
    rules = "".join(f"{letter} = said:{letter};" for letter in "abcdefgh")
    result = parse(f"start = all:({'|'.join(PHRASES)}); level upper {{ {rules} }}", "a b c d")
    assert result.slots == {"all": {"said": ["a", "b", "c", "d"]}}


@pytest.mark.parametrize("head", ["start =", JSGF])
def test_an_unknown_word_is_shown_where_it_is_written(head):
    options = "\n| ".join([*PHRASES[:800], "a z", *PHRASES[800:]])
    text = f"{head} {options};"
    model = hsearch.CtcModel(["<pad>", "|", *"abcdefgh"])
    with pytest.raises(hsearch.GrammarError, match=r"<grammar>:801:5: unknown word: 'z'"):
        hsearch.Decoder(hsearch.Grammar.parse(text), model)


def test_its_words_stay_in_a_slot_beside_script(tmp_path):
    (tmp_path / "g.jsgf").write_text(f"{JSGF} ({'|'.join(PHRASES)}) {{out = 1;}};")
    grammar = hsearch.Grammar.parse('include "g.jsgf"; start = said:<top>;', tmp_path)
    assert hsearch.SentenceParser(grammar, None).parse(PHRASES[9]).slots == {"said": PHRASES[9]}
