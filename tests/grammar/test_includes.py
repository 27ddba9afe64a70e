import pytest

from hsearch.errors import GrammarError
from hsearch.grammar.grammar import Grammar


@pytest.fixture
def load(tmp_path):
    def write_and_load(main, **others):
        for name, text in {"main": main, **others}.items():
            (tmp_path / name).write_text(text)
        return Grammar.load(tmp_path / "main").syntax

    return write_and_load


def heads(tree):
    return [(level.name, [rule.head for rule in level.rules]) for level in tree.levels]


def test_outer_statements_land_in_the_including_level(load):
    tree = load('level top { include "part"; } level word { a = A; }', part="x = a; level word { b = B; }")
    assert heads(tree) == [("top", ["x"]), ("word", ["b", "a"])]


def test_levels_keep_the_order_of_each_file(load):
    tree = load('include "part"; level phrase; level word;', part="level word; level phone;")
    assert [level.name for level in tree.levels] == ["phrase", "word", "phone"]


@pytest.mark.parametrize(
    "main", ['start = own; beam 1; include "part";', 'include "part"; start = own; beam 1;']
)
def test_the_includer_has_the_last_word(load, main):
    tree = load(main, part="start = other; beam 2; scale 3;")
    assert (tree.start.name, tree.outer.settings) == ("own", {"beam": 1, "scale": 3})


def test_an_included_start_fills_in(load):
    assert load('include "a"; include "b";', a="start = a;", b="start = b;").start.name == "a"


def test_including_twice_is_harmless(load):
    tree = load(
        'level a { include "part"; include "./part"; } level c { x = y; } level b { include "part"; }',
        part="<h> = a; r = <h>; list names; level c { z = y; }",
    )
    assert heads(tree) == [("a", ["r"]), ("c", ["z", "x"]), ("b", ["r"])]


def test_file_names_start_from_the_file_that_holds_them(tmp_path, monkeypatch):
    folder = tmp_path / "parts"
    folder.mkdir()
    (folder / "words.dict").touch()
    (folder / "part.hsg").write_text('lexicon "words.dict";')
    text = 'include "parts/part.hsg";'
    assert Grammar.parse(text, tmp_path).syntax.outer.lexicons[0].path == folder / "words.dict"
    monkeypatch.chdir(tmp_path)
    assert Grammar.parse(text).syntax.outer.lexicons[0].path == folder / "words.dict"


@pytest.mark.parametrize(
    ("main", "part", "message"),
    [
        ('include "part";', 'include "main";', "main -> part -> main"),
        ('include "part"; <h> = a;', "<h> = b;", "already defined, at .*part:1:1"),
        ('level w; include "part"; level w;', "level w;", "already defined, at .*main:1:7"),
        ('include "part"; level a; level b;', "level b; level a;", "disagree on the order"),
        ('include "part";', "\na = (b;", "part:2:5"),
    ],
)
def test_mistakes_across_files(load, main, part, message):
    with pytest.raises(GrammarError, match=message):
        load(main, part=part)
