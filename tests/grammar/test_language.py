"""What well-formed grammars parse to."""

import dataclasses
import gc
import random

import pytest

from hsearch.grammar import syntax
from hsearch.grammar.grammar import Grammar


def shape(node):
    """A node as nested tuples without places; a symbol is its name, and a sequence a list."""
    match node:
        case syntax.Symbol():
            return node.name
        case syntax.Sequence():
            return shape(node.items)
        case syntax.Wildcard():
            return node
        case list() | tuple():
            return type(node)(map(shape, node))
        case float():
            return round(node, 10)
    if dataclasses.is_dataclass(node):
        fields = (getattr(node, field.name) for field in dataclasses.fields(node) if field.name != "place")
        return (type(node).__name__, *map(shape, fields))
    return node


def start(expression):
    return Grammar.parse(f"start = {expression};").syntax.start


def level(statements):
    return Grammar.parse(f"level word {{ {statements} }}").syntax.levels[0]


def plus(body):
    return ("Loop", body, 0.5, False)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("((a))", "a"),
        ("()", []),
        ("a (b c)", ["a", ["b", "c"]]),
        ("/3/ a | b | /0/ c", ("Choice", [(0.75, "a"), (0.25, "b"), (0, "c")])),
        ("a | (b | c)", ("Choice", [(0.5, "a"), (0.5, ("Choice", [(0.5, "b"), (0.5, "c")]))])),
        ("/1e308/ a | /1e308/ b", ("Choice", [(0.5, "a"), (0.5, "b")])),
        ("[a]", ("Choice", [(0.5, "a"), (0.5, [])])),
        ("[a]/1e-8/ b", [("Choice", [(1e-8, "a"), (0.99999999, [])]), "b"]),
        ("a+/ .9 / b*", [("Loop", "a", 0.9, False), ("Loop", "b", 0.5, True)]),
        ("a{8} b{ 0 , 4 }", [("Count", "a", 8, 8), ("Count", "b", 0, 4)]),
        ("a{0,}", ("Loop", "a", 0.5, True)),
        ("a{1,}", plus("a")),
        ("a{2,}", ["a", plus("a")]),
        ("a{4,}", [("Count", "a", 3, 3), plus("a")]),
        ("x:a+ b", [("Slot", "x", plus("a")), "b"]),
        (
            "/3/ a b -> 1 & c | d",
            ("Choice", [(0.75, ("AnyOrder", [("Valued", ["a", "b"], 1), "c"])), (0.25, "d")]),
        ),
        ("sum(a) join (b)", [("Combined", "sum", "a"), "join", "b"]),
        ("graph{2} ngram (a)", [("Count", "graph", 2, 2), "ngram", "a"]),
        (
            "graph { 0->1 final /0.8/; 1 -> 0; 1 -> 2 2; final 1 /0.2/; final 2; }",
            ("Graph", [(0, 1, "final", 0.8), (1, 0, [], 1), (1, 2, "2", 1)], {1: 0.2, 2: 1}),
        ),
        ("a-b c- it's l’eau _x x_ 42 SELFIE", ["a-b", "c-", "it's", "l’eau", "_x", "x_", "42", "SELFIE"]),
        ("свет नमस्ते cafe\u0301 灯 می\u200cروم", ["свет", "नमस्ते", "cafe\u0301", "灯", "می\u200cروم"]),
        (r'"a b" "\"#\\" "_" "SELF" "*"', ["a b", '"#\\', "_", "SELF", "*"]),
        ('a # "remark; (\n b', ["a", "b"]),
    ],
)
def test_expression(text, expected):
    assert shape(start(text)) == expected


@pytest.mark.parametrize(
    ("text", "value"),
    [("5 -> 5", 5), ("a->-2.5", -2.5), ("a -> 1e3", 1000.0), ('a -> "007"', "007"), ("true -> false", False)],
)
def test_value(text, value):
    found = start(text).value
    assert (found, type(found)) == (value, type(value))


KEYWORDS = "list level when at of first start sum join ngram graph final true filler class scale beam include"


@pytest.mark.parametrize("word", KEYWORDS.split())
def test_keywords_are_also_words(word):
    assert shape(start(f"{word} {word}:{word} | {word} | a"))[1][0][1] == [word, ("Slot", word, word)]
    parsed = level(
        f"{word} = {word}; {word} when {word} _ {word} = a; {word} when _ {word} at last of {word} /0.5/;"
        f"filler {word} /0.1/; class {word} = {word}; list {word} = {word};"
    )
    assert shape(parsed.rules) == [
        ("Rule", word, ("Context", [], [], None, None), word),
        ("Rule", word, ("Context", [word], [word], None, None), "a"),
    ]
    assert shape(parsed.weight_rules) == [("WeightRule", word, ("Context", [], [word], "last", word), 0.5)]
    assert list(parsed.fillers) == list(parsed.classes) == [word]


def test_contexts():
    first, second, third = level(
        'class v = a; * when ^ @v _ SELF * = SELF; "*" when _ at first of word = a; a when _ at "^" = a;'
    ).rules
    left, right = [syntax.Wildcard.EDGE, ("ClassName", "v")], [("Self",), syntax.Wildcard.ANY]
    assert shape(first) == ("Rule", None, ("Context", left, right, None, None), ("Self",))
    assert shape(second) == ("Rule", "*", ("Context", [], [], "first", "word"), "a")
    assert shape(third.context.right) == ["at", "^"]


def test_statements_land_in_their_scopes():
    tree = Grammar.parse("""
        start = <any> $late;  <any> = a;  beam 60;  hush = SIL;
        level word { scale 6.5; penalty -2.8; max_active 2000; start = <any> <own>; <own> = SELF; list late; }
        level state;
    """).syntax
    assert [level.name for level in tree.levels] == ["word", "state"]
    assert tree.levels[0].settings == {"scale": 6.5, "penalty": -2.8, "max_active": 2000}
    assert [rule.head for rule in tree.outer.rules + tree.levels[0].rules] == ["hush", "start"]
    assert (tree.outer.settings, list(tree.outer.helpers), tree.lists) == (
        {"beam": 60},
        ["any"],
        {"late": None},
    )


@pytest.mark.parametrize("text", ["", "# nothing", "level state;"])
def test_start_may_be_missing(text):
    assert Grammar.parse(text).syntax.start is None


def test_file_saved_on_windows(tmp_path):
    path = tmp_path / "saved.hsg"
    path.write_bytes("\ufeff# lights\r\nstart\u00a0= on\r\n  |\u00a0off | dim;\r\n".encode())
    symbols = syntax.parts(Grammar.load(path).syntax.start)
    assert [(s.name, s.place.line, s.place.column) for s in symbols] == [
        ("on", 2, 9),
        ("off", 3, 5),
        ("dim", 3, 11),
    ]


def test_the_short_cut_for_lists_changes_nothing():
    chance = random.Random(1)
    words = ["a", "b-c", "it's", "é", "e\u0301", "7", "sum", "graph", "SELF", "_x", '"q r"', "[o]", "x+"]
    options = [
        chance.choice(["", "", "/2/ ", "/0.5/"])
        + " ".join(chance.choices(words, k=chance.randint(1, 3)))
        + chance.choice(["", "", "->1", " -> 2.5", " -> 1e3", " -> -1", r' -> "a|\"b"', " -> true"])
        for _ in range(500)
    ]
    # A comment before each bar keeps the tokenizer from taking the short cut.
    quick, slow = (level(f"a = {bar.join(options)};").rules[0].body for bar in (" \n|", "#\n|"))
    assert shape(quick) == shape(slow)
    assert [str(getattr(node, "place", None)) for node in syntax.walk(quick)] == [
        str(getattr(node, "place", None)) for node in syntax.walk(slow)
    ]


def test_grammars_at_the_limits_parse():
    assert len(syntax.walk(start("[a " * 100 + "]" * 100))) == 399
    assert start("a{10000}").most == 10_000
    assert len(start(" & ".join("a" * 12)).items) == 12
    assert len(level(f"a when {'b ' * 16} _ = c;").rules[0].context.left) == 16
    assert len(Grammar.parse("".join(f"level l{n};" for n in range(64))).syntax.levels) == 64


def test_the_collector_is_left_running():
    Grammar.parse("start = a;")
    assert gc.isenabled()
