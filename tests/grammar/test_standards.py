"""JSGF, SRGS and FSG, from the text to the result."""

import math
from pathlib import Path

import pytest

from hsearch import Decoder, Grammar, GrammarError, HsearchWarning
from hsearch.cli.main import main
from hsearch.inspection.report import check_grammar
from hsearch.search.sentences import SentenceParser

CLIP = Path(__file__).parents[2] / "examples/audio/kitchen_light.flac"
JSGF = "#JSGF V1.0;\ngrammar test;\n"
ABNF = "#ABNF 1.0;\nlanguage en; root $a;\n"
FSG = "FSG_BEGIN\nNUM_STATES 3\nSTART_STATE 2\nFINAL_STATE 0\n"


def xml(body, attributes=""):
    return (
        f'<grammar xmlns="http://www.w3.org/2001/06/grammar" version="1.0" xml:lang="en" root="a"'
        f' {attributes}>\n<rule id="a">\n{body}</rule></grammar>'
    )


def parse(grammar, sentence):
    return SentenceParser(Grammar.parse(grammar) if isinstance(grammar, str) else grammar, None).parse(
        sentence
    )


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text, encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding)
    return Path(name)


@pytest.mark.parametrize(
    "text",
    [
        JSGF + 'public <a> = turn (on {1} | off {0}) the "kitchen light";',
        ABNF + "$a = turn (on {1} | off {0}) $GARBAGE the kitchen light;",
        xml("turn <one-of><item>on<tag>1</tag></item><item>off</item></one-of> the kitchen light"),
    ],
)
def test_speech(text):
    result = Decoder(write("grammar.txt", text)).decode(CLIP)
    assert (result.text, result.intent) == ("turn on the kitchen light", "a")
    assert (result.slots, result.tags) == ({"a": "1"}, ["1"])


@pytest.mark.parametrize(
    ("text", "sentence", "probability"),
    [
        (JSGF + "public <a> = /3/ x | /1/ y;", "x", 0.75),
        (JSGF + "public <a> = /0/ x | /1/ y;", "x", 0),
        (JSGF + "public <a> = x+ [y]; public <b> = z;", "x x", 1 / 16),
        (JSGF + "public <a> = public <NULL> import | grammar <VOID>;", "public import", 0.5),
        (JSGF + "public <a> = <a> x | y;", "y x x", 1 / 8),
        (JSGF + "public <a> = x | <b>; <b> = z; <c> = y;", "y", 0),
        (ABNF + "$a = x<2-4>;", "x x x", 1 / 3),
        (ABNF + "$a = x<2-4 /.8/>;", "x x x", 0.8 * 0.2),
        (ABNF + "$a = x<2-4 /.8/>;", "x x x x", 0.8 * 0.8),
        (ABNF + "$a = x<2-4 /.8/>;", "x", 0),
        (ABNF + "$a = x<2- /.8/>;", "x x x x", 0.8 * 0.8 * 0.2),
        (ABNF + "$a = x; public $b = y;", "y", 0),
        (xml('<one-of><item weight="4">x</item><item>y</item></one-of>'), "x", 0.8),
        (xml('x<item repeat="0-1" repeat-prob=".1">y</item>'), "x", 0.9),
        (FSG + "# short keywords\nT 2 1 0.25 x(2)\nT 1 1 0.1 <sil>\nT 1 0 0.5\nFSG_END", "x", 0.125),
    ],
)
def test_probabilities(text, sentence, probability):
    result = parse(text, sentence)
    assert (math.exp(result.score) if result.status == "match" else 0) == pytest.approx(probability, 1e-4)


@pytest.mark.parametrize(
    ("text", "sentence", "slots", "tags"),
    [
        (JSGF + "public <a> = <d>+; <d> = x { 1 } | y {2};", "x y", {"d": ["1", "2"]}, [" 1 ", "2"]),
        (JSGF + "public <a> = <d>+; <d> = x {1};", "x", {"d": ["1"]}, ["1"]),
        (JSGF + "public <a> = <a> x {1} | y {2};", "y x", {"a": ["2", "1"]}, ["2", "1"]),
        (JSGF + "public <a> = x <a> {1} | y {2};", "x y", {"a": ["2", "1"]}, ["2", "1"]),
        (JSGF + r"public <a> = x {if (b) \{c\}; } {};", "x", {"a": ""}, ["if (b) {c}; ", ""]),
        (ABNF + "tag-format <semantics/1.0>; $a = x {out};", "x", {}, ["out"]),
        (ABNF + "$a = x {!{ out = {b: 1} }!};", "x", {}, [" out = {b: 1} "]),
        (xml("x<tag>b=&lt;</tag>", 'tag-format="semantics/1.0-literals"'), "x", {"a": "b=<"}, ["b=<"]),
    ],
)
def test_tags(text, sentence, slots, tags):
    result = parse(text, sentence)
    assert (result.slots, result.tags) == (slots, tags)


def test_imports_follow_packages_and_may_go_in_a_circle():
    write(
        "com/b/polite.gram",
        "#JSGF V1.0;\ngrammar com.b.polite; public <p> = <q> | x <com.a.main.a>; <q>=please;",
    )
    path = write(
        "com/a/main.gram",
        "#JSGF V1.0;\ngrammar com.a.main; import <com.b.polite.*>; public <a> = <p> <q> <polite.p>; <q>=go;",
    )
    assert parse(Grammar.load(path), "please go please").intent == "a"
    assert parse(Grammar.load(path), "x please go please go please").intent == "a"
    assert parse(Grammar.load(path), "go go go").status == "no_match"


def test_an_imported_name_must_be_public_and_unambiguous():
    for name in "bc":
        write(f"{name}.gram", f"#JSGF V1.0;\ngrammar {name}; public <p> = {name}; <q> = x;")
    with pytest.raises(GrammarError, match=r"write <b\.p> or <c\.p>"):
        Grammar.parse(JSGF + "import <b.*>; import <c.*>; public <a> = <p>;")
    with pytest.raises(GrammarError, match="is private"):
        Grammar.parse(JSGF + "import <b.q>; public <a> = <q>;")


def test_the_forms_of_srgs_refer_to_each_other():
    path = write("my rules/b.grxml", xml("x"))
    grammar = ABNF + f"$a = $<my%20rules/b.grxml> $<{path.absolute().as_uri()}>;"
    assert parse(grammar, "x x").status == "match"


def test_rules_are_chosen_after_the_file_name():
    write("g.gram", ABNF + "$a = x; public $b = y; $c = z;")
    assert parse(Grammar.load("g.gram#a,b"), "y").intent == "b"
    assert parse(Grammar.load("g.gram#b"), "x").status == "no_match"
    with pytest.raises(GrammarError, match="is private"):
        Grammar.load("g.gram#c")


def test_includes():
    write("size.gram", JSGF + "public <size> = <own>; <own> = small {S} | large {L} | plain;")
    write("city.gram", ABNF + "$a = $own {out = 1}; $own = new york;")
    write("moves.fsg", FSG + "T 2 0 1 go\nFSG_END")
    grammar = (
        'include "size.gram"; include "city.gram"; include "moves.fsg"; start = <moves> s:<size> to:<a>;'
    )
    result = parse(grammar, "go large new york")
    assert (result.slots, result.tags) == ({"s": "L", "to": "new york"}, ["L", "out = 1"])
    assert parse(grammar, "go plain new york").slots == {"s": "plain", "to": "new york"}
    assert parse('include "size.gram";', "small").slots == {"own": "S"}
    with pytest.raises(GrammarError, match="rule with tags"):
        parse('include "size.gram"; start = s:join(<size>+);', "small")


def test_a_long_repeat_with_a_probability_is_not_copied_out():
    parser = SentenceParser(Grammar.parse(ABNF + "$a = ((x | y)<1-50>)<1-2000 /.5/>;"), None)
    assert parser.parse("x y x").status == "match"
    assert parser.network.blob.nbytes < 1e6


def test_an_unknown_name_of_the_library():
    with pytest.raises(GrammarError, match="the library has no <klingon>"):
        Grammar.parse('include "<klingon>";')


@pytest.mark.parametrize("text", ["<grammar> = x; start = <grammar>;", "# JSGF 1.0 once\nstart = x;"])
def test_hsg_that_looks_like_another_format(text):
    assert parse(text, "x").status == "match"


@pytest.mark.parametrize(
    ("declared", "actual", "word"),
    [
        ("ISO8859-5", "iso8859-5", "да"),
        ("ISO8859-5", "utf-8", "да"),
        ("ISO8859-1", "utf-8-sig", "blå"),
        ("GB2312", "gb2312", "微博"),
        ("JIS", "iso2022_jp", "はい"),
        ("UTF-16", "utf-16", "예"),
    ],
)
def test_encodings(declared, actual, word):
    for text in (
        f"#JSGF V1.0 {declared} xx;\ngrammar g; public <a> = {word};",
        f"#ABNF 1.0 {declared};\nlanguage xx; public $a = {word};",
        f'<?xml version="1.0" encoding="{declared}"?>' + xml(word),
    ):
        assert parse(Grammar.load(write("g.txt", text, actual)), word).text == word


def test_wrong_encodings():
    with pytest.warns(HsearchWarning, match="read as ISO-8859-1"):
        assert (
            parse(Grammar.load(write("g.gram", JSGF + "public <a> = blå;", "latin-1")), "blå").text == "blå"
        )
    with pytest.raises(GrammarError, match=r"g\.gram:2: this is not UTF-8"):
        Grammar.load(write("g.gram", "#JSGF V1.0 UTF-8;\ngrammar å;", "latin-1"))


def test_check_takes_any_words_unless_a_model_is_named(capsys):
    write("g.gram", ABNF + "$a = 예 {yes} {b = 1};")
    assert main(["check", "g.gram", "--text", "예"]) == 0
    assert 'a = "yes"' in capsys.readouterr().out
    assert main(["check", "g.gram", "--text", "예", "--model", "en-us"]) == 2
    with pytest.warns(HsearchWarning, match="en-us cannot decode"):
        assert check_grammar("g.gram").sentences == 1


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        (JSGF + "public <a> = x\npublic <b> = y;", "3:15", "a ';' is missing"),
        (JSGF + "public <a> = x", "3:15", "a ';' is missing"),
        ("#JSGF V1.0;\ngrammar g\npublic <a> = x;", "2:10", "a ';' is missing"),
        (JSGF + "public <a> = (x | y;", "3:14", "this '(' is never closed"),
        (JSGF + "public <a> = x ];", "3:16", "closes nothing"),
        (JSGF + "public <a> = x | ;", "3:16", "something must follow"),
        (JSGF + "public <a> = x {y;", "3:16", "this tag is never closed"),
        (JSGF + "public <a> = /-1/ x | y;", "3:14", "not a weight"),
        (JSGF + "public <a> = <nmae>; <name> = x;", "3:14", "did you mean 'name'"),
        (JSGF + "public <a> = x; <a> = y;", "3:17", "already defined"),
        (JSGF + "<a> = x;", "1:1", "make a rule public"),
        (JSGF + "import <lost.*>;", "3:8", "no JSGF grammar 'lost'"),
        (JSGF + "public <a> = " + "(" * 5000 + "x" + ")" * 5000 + ";", "3:114", "nested more than"),
        (JSGF + "public <a> = x" + "*" * 5000 + ";", "3:116", "nested more than"),
        (ABNF + "$a = x*;", "3:7", "<0->"),
        (ABNF + "$a = x<4-2>;", "3:7", "write 2-4"),
        (ABNF + "$a = x<0-99999999999>;", "3:7", "at most 10000"),
        (ABNF + "$a = ((x<999>)<999>)<999>;", "3:1", "1,000,000 symbols"),
        (ABNF + "$a = $<https://grammars.invalid/b.gram>;", "3:6", "nothing is loaded from a network"),
        (ABNF + "$a = $<file://grammars.invalid/b.gram>;", "3:6", "nothing is loaded from a network"),
        (
            ABNF + "base <http://grammars.invalid/>;\n$a = $<b.gram>;",
            "4:6",
            "nothing is loaded from a network",
        ),
        (ABNF + "mode dtmf; $a = 12;", "3:17", "not a DTMF key"),
        (xml("<item>x"), "3:10", "the <item> of line 3 is still open"),
        (xml("<oneof/>"), "3:1", "did you mean 'one-of'"),
        (xml('<item repeats="2"/>'), "3:1", "did you mean 'repeat'"),
        (xml("<one-of> x</one-of>"), "3:10", "put it in an <item>"),
        (xml("<item>" * 5000 + "</item>" * 5000), "3:589", "nested more than"),
        ('<!DOCTYPE g [<!ENTITY b "x">]>' + xml("&b;"), "1:25", "the entity 'b' is refused"),
        ('<!DOCTYPE g [<!ENTITY b SYSTEM "b.txt">]>' + xml("&b;"), "1:39", "the entity 'b' is refused"),
        ('<!DOCTYPE g SYSTEM "g.dtd">' + xml("&b;"), "3:1", "the entity 'b' is refused"),
        (FSG + "T 2 3 1 x\nFSG_END", "5:5", "no state 3"),
        (FSG + "T 2 0 1.5 x\nFSG_END", "5:7", "not a probability"),
        (FSG + "T 2 0 1 x y\nFSG_END", "5:1", "too many fields"),
        (FSG + "T 2 0 1 x\n", "5:10", "FSG_END was expected"),
    ],
    ids=lambda value: value[-30:],
)
def test_mistakes(text, place, message):
    with pytest.raises(GrammarError) as caught:
        Grammar.parse(text)
    assert str(caught.value).startswith(f"<grammar>:{place}: ")
    assert message in str(caught.value)
