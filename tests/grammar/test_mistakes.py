"""Each mistake is reported at its place, in words, with a fix."""

import contextlib
import random
import re

import pytest

from hsearch.errors import GrammarError
from hsearch.grammar.grammar import Grammar

# ‸ marks where the error must point.
MISTAKES = [
    ("start = a b‸", "';' is missing"),
    ("start = a‸\nlevel w { a = b; }", "';' is missing"),
    ("level w {\n a = b‸\n c when x _ = d; }", "after 'b'"),
    ("level w { a = b‸ c = d; }", "after 'b'"),
    ("level w { scale 3‸\n a = b; }", "after '3'"),
    ("level w { a = graph { final 0; }‸ }", "after '}'"),
    ("level w ‸{ a = b;\nlevel p;", "add '}' before 'level' on line 2"),
    ("start = ‸(a | b;", "never closed"),
    ("start = (a | b‸];", "close the '(' with ')'"),
    ("‸}", "closes nothing"),
    ('start = ‸"a;\n', "string is never closed"),
    ("start = ‸“a”;", "straight double quotes"),
    ("start = a | b‸\u200b | c;", "U+200B"),
    ("start = a‸?;", "square brackets"),
    ("start = ‸2.5;", "double quotes"),
    ('start = ‸"";', "cannot be empty"),
    ("start = a; ‸// remark", "starts with '#'"),
    ("start = a | b ‸| ;", "something must follow"),
    ("levle ‸w { }", "did you mean 'level'"),
    ("filler hush‸;", "filler hush /0.1/;"),
    ("a when b ‸= c;", "one '_'"),
    ("start = graph { 0 ‸1 a; };", "a graph holds arcs"),
    ("start = graph { ‸x -> 1; final 1; };", "not a node"),
    ("start = ‸graph { 0 -> 1 a; };", "no final node"),
    ("start = graph { final 0; final ‸0; };", "already final"),
    ("start = a | b -> ‸on | c;", 'quote it: "on"'),
    ("start = a | b -> ‸007 | c;", "leading zeros"),
    ("start = a ‸-> ;", "a value must follow"),
    ("start = ‸/3/ a;", "no alternative"),
    ("start = a | ‸/3/;", "no alternative"),
    ("start = a ‸/3/ | b;", "a weight starts an alternative"),
    ("start = ‸/0/ a | /0/ b;", "every weight"),
    ("start = a | ‸/-1/ b | c;", "negative"),
    ("start = [a]‸/0,5/;", "not a number"),
    ("start = [a]‸/1.5/;", "not a probability"),
    ("start = a+‸/1/;", "never ends"),
    ("filler a ‸/2/;", "not a probability"),
    ("penalty ‸1e999;", "too large"),
    ("scale ‸-1;", "negative"),
    ("beam ‸0;", "above 0"),
    ("max_active ‸2.5;", "whole number"),
    ("start = a‸{4,2};", "write {2,4}"),
    ("a = b; level w { ‸a = c; }", "a rule for 'a' is already defined, at <grammar>:1:1"),
    ("* when a _ /0.1/; ‸* when a _ /0.2/;", "a weight for '*' in this context"),
    ("start = a; ‸start = b;", "'start' is already"),
    ("<h> = a; ‸<h> = b;", "helper 'h' is already"),
    ("list x; level w { list ‸x; }", "list 'x' is already"),
    ("class c = a; class ‸c = b;", "class 'c' is already"),
    ("level w; level ‸w;", "level 'w' is already"),
    ("beam 1; ‸beam 2;", "setting 'beam' is already"),
    ("start = ‸<digt>; <digit> = a;", "did you mean 'digit'"),
    ("start = ‸<h>; level w { <h> = a; }", "belongs to level w"),
    ("level w { <h> = a; } level p { a = $x; } list x = ‸<h>;", "belongs to level w"),
    ("start = ‸$room; list rooms;", "did you mean 'rooms'"),
    ("level w { class v = a; } level p { a when ‸@v _ = b; }", "no class @v"),
    ("start = a | ‸SELF | b;", "outside a rule"),
    ("start = <h>; <h> = ‸SELF;", "outside a rule"),
    ('lexicon ‸"absent.dict";', "no file"),
    ('start = ngram(‸"absent.arpa");', "no file"),
    ("start = " + "(" * 100 + "‸" + "(" * 5000, "more than 100 deep"),
    ("‸start = a" + "+" * 5000 + ";", "more than 100 deep"),
    ("‸a = " + "x:" * 5000 + "a;", "more than 100 deep"),
    ("start = a" + "{2,}" * 11 + "‸" + "{2,}" * 50 + ";", "too many counts"),
    ("start = a‸{10001};", "at most 10000"),
    ("start = a ‸" + "& a " * 12 + ";", "limit is 12"),
    ("a when _ " + "b " * 16 + "‸b = c;", "at most 16"),
    ("".join(f"level l{n};" for n in range(64)) + "level ‸more;", "at most 64"),
]


@pytest.mark.parametrize(("marked", "words"), MISTAKES, ids=[text[:40] for text, _ in MISTAKES])
def test_mistake(marked, words):
    with pytest.raises(GrammarError, match=re.escape(words)) as caught:
        Grammar.parse(marked.replace("‸", ""))
    lines_before = marked.partition("‸")[0].split("\n")
    place = caught.value.place
    assert (place.line, place.column) == (len(lines_before), len(lines_before[-1]) + 1)
    assert "\n  fix: " in str(caught.value)


def test_the_whole_message(tmp_path):
    path = tmp_path / "door.hsg"
    path.write_text("list doors;\nstart = open $door;\n")
    with pytest.raises(GrammarError) as caught:
        Grammar.load(path)
    assert str(caught.value).split("\n") == [
        f"{path}:2:14: there is no list $door",
        "    start = open $door;",
        "                 ^",
        "  fix: did you mean 'doors'?",
    ]


def test_unreadable_files(tmp_path):
    with pytest.raises(GrammarError, match=r"cannot read .*absent\.hsg"):
        Grammar.load(tmp_path / "absent.hsg")
    (tmp_path / "latin.hsg").write_bytes("\nstart = café;".encode("latin-1"))
    with pytest.raises(GrammarError, match=r"latin\.hsg:2: this is not UTF-8"):
        Grammar.load(tmp_path / "latin.hsg")


def test_typing_slips_raise_only_grammar_errors():
    text = """start = x: ( a | /2/ b c -> 1 | d ) [ $l ] /0.5/ & sum( <h> {2,} ) ;
        list l ; <h> = a + ; level w { class v = a ; beam 2.5 ;
        * when @v _ ^ at last of w = graph { 0 -> 1 SELF ; final 1 ; } ; }"""
    pieces = text.split()
    Grammar.parse(" ".join(pieces))
    chance = random.Random(1)
    for _ in range(2000):
        slipped = list(pieces)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(slipped) + 1)
            slipped[at : at + chance.choice([0, 1, 1, 100])] = chance.choices(pieces, k=chance.randint(0, 1))
        with contextlib.suppress(GrammarError):
            Grammar.parse("".join(piece + chance.choice("   \n") for piece in slipped))
