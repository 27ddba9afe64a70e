"""Grammars that strain the compiler, and what it refuses."""

import math

import numpy as np
import pytest

import hsearch

LABELS = ["a", "b", "c"]


def decoder(text, **options):
    return hsearch.Decoder(hsearch.Grammar.parse(text), hsearch.Model(labels=LABELS), **options)


def frames(letters):
    return np.where(np.array([*letters])[:, None] == LABELS, 0, -np.inf)


def test_doubling_rules_are_not_written_out():
    helpers = "".join(f"<h{level}> = <h{level + 1}> [<h{level + 1}>];" for level in range(19))
    assert decoder(f"start = a | b <h0>; {helpers} <h19> = c;").decode_scores(frames("a")).status == "match"


def test_a_long_chain_of_helpers():
    helpers = "".join(f"<h{link}> = a <h{link + 1}>;" for link in range(1100))
    assert decoder(f"start = <h0>; {helpers} <h1100> = b;").decode_scores(frames("a" * 1100 + "b")).score == 0


def test_counts_within_counts():
    assert decoder("start = (a{1000}){1,1000};").decode_scores(frames("a" * 3000)).score == pytest.approx(
        -math.log(1000)
    )


def test_a_long_choice_becomes_a_trie():
    words = [np.base_repr(number, 3).translate(str.maketrans("012", "abc")) for number in range(1, 1001)]
    options = " | ".join(f"{' '.join(word)} -> {number}" for number, word in enumerate(words, 1))
    compiled = decoder(f"start = n:({options} | /1000/ a+ -> 0);")
    result = compiled.decode_scores(frames(words[776]))
    assert len(compiled.network.part_blobs) == 1
    assert (result.slots, result.score) == ({"n": 777}, pytest.approx(-math.log(2000)))
    assert compiled.decode_scores(frames("aa")).slots == {"n": 0}


@pytest.mark.parametrize(("depth", "status"), [(3, "match"), (2, "no_match")])
def test_centre_embedding_stops_at_max_depth(depth, status):
    assert (
        decoder("start = <s>; <s> = a <s> b | c;", max_depth=depth).decode_scores(frames("aaacbbb")).status
        == status
    )


def test_equal_rules_share_a_subgraph():
    def size(last):
        return len(
            decoder(f"start = x y; level word {{ x = a+ b+ c+ a+; y = a+ b+ c+ {last}+; }}").network.blob
        )

    assert size("a") < size("b")


def test_a_list_can_bring_new_symbols_to_a_wildcard_rule():
    compiled = decoder("start = $names; list names = a; level word { * = SELF+; }")
    compiled.set_list("names", ["b c"])
    assert compiled.decode_scores(frames("bbc")).text == "b c"


def test_summed_lists_need_numbers():
    with pytest.raises(hsearch.GrammarError, match="'one', is not a number"):
        decoder("start = n:sum($digits+); list digits;").set_list("digits", {"a": "one"})


def test_a_sum_that_overflows_is_an_error():
    with pytest.raises(hsearch.InputError, match="too large"):
        decoder("start = n:sum((a -> 1e308)+);").decode_scores(frames("aa"))


@pytest.mark.parametrize("setting", ["beam 1;", "max_active 1;"])
def test_a_levels_own_pruning_applies_where_its_symbols_end(setting):
    grammar = (
        "start = x z | y y; level word {{ {} x = p; y = q; z = r; }} level phone {{ p = a; q = b; r = c; }}"
    )
    scores = np.array([[0, -2, -9], [-9, 0, -9]])
    assert decoder(grammar.format("")).decode_scores(scores).text == "y y"
    assert decoder(grammar.format(setting)).decode_scores(scores).text == "x z"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("start = x*; level word { penalty 3; x = [a]; }", "consumes no frame and gains score"),
        ("start = x+; level top { x = y; x when _ * /50/; } level word { y = [a]; }", "consumes no frame"),
        ("start = x; level word { x when _ at first of phrase = a; }", "no level 'phrase' above 'word'"),
        ("start = x; level word { filler f /0.1/; x = a; f when x _ = b; }", "no rule without a context"),
        ("start = x; level word { x = a d e; }", "unknown state symbols: 'd', 'e'"),
        ("level word { x = a; }", "no start"),
        ("start = $l; list l = a $l | b;", "holds itself"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(hsearch.GrammarError, match=message):
        decoder(text)


def test_rules_that_take_turns_decide_as_those_that_share_questions(monkeypatch):
    text = """start = (a | b | c)+;
    level l { class x = a b;  * = SELF;  a when @x _ b = c;
              a when @x _ @x = b;  a when b _ = a a;  * when c _ c = a; }"""
    scores = np.random.default_rng(0).normal(size=(20, 6, len(LABELS)))
    shared = [result.score for result in decoder(text).decode_batch(scores)]
    monkeypatch.setattr("hsearch.network.decisions._MOST_SHARED", -math.inf)
    assert [result.score for result in decoder(text).decode_batch(scores)] == pytest.approx(shared)
