"""The cache of the parsers' tables."""

import lark
import pytest

from hsearch.grammar.lalr import load_parser


@pytest.fixture
def rules(tmp_path):
    (tmp_path / "letters.lark").write_text("LETTER: /[ab]/")
    (tmp_path / "own.lark").write_text("%import .letters (LETTER)\nfile: LETTER+")
    return tmp_path / "own.lark"


def test_the_tables_are_built_once(rules, monkeypatch):
    load_parser(rules, "basic")
    monkeypatch.delattr(lark.Lark, "open")
    assert load_parser(rules, "basic").parse("ab").children == ["a", "b"]


def test_a_change_in_an_imported_file_counts(rules):
    with pytest.raises(lark.UnexpectedInput):
        load_parser(rules, "basic").parse("abc")
    rules.with_name("letters.lark").write_text("LETTER: /[abc]/")
    assert load_parser(rules, "basic").parse("abc").children == ["a", "b", "c"]
