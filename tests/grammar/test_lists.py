from pathlib import Path

import numpy as np
import pytest

from hsearch.errors import GrammarError
from hsearch.grammar.lists import Entries, as_entries, read_list


@pytest.fixture
def read(tmp_path):
    def write_and_read(text):
        (tmp_path / "names.txt").write_bytes(text.encode())
        return read_list(tmp_path / "names.txt")

    return write_and_read


def test_plain_file(read):
    assert read("\ufeffAda\u00a0 Lovelace \r\n\r\n Zoë") == Entries(
        ["Ada Lovelace", "Zoë"], [None, None], [1, 1]
    )
    assert read("\n") == Entries()


def test_columns(read):
    assert read("a\tx y\t2.5\n\t\t\nb\t\t0\nc\t\n") == Entries(
        ["a", "b", "c"], ["x y", None, None], [2.5, 0, 1]
    )


@pytest.mark.parametrize("value", [7, -2.5, 1e-08, "007", "1.50", "+1", "-0", "1e3", "nan", "1_000", "True"])
def test_only_numbers_that_print_back_change_type(read, value):
    (found,) = read(f"a\t{value}").values
    assert (found, type(found)) == (value, type(value))


def test_truth_values(read):
    assert list(map(repr, read("a\ttrue\nb\tfalse").values)) == ["True", "False"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("\tx", "empty"),
        ("b\tx\t1,5", "not a number"),
        ("b\tx\t-1", "0 or more"),
        ("b\tx\t1\ty", "three columns"),
    ],
)
def test_mistakes_in_a_file(read, line, message):
    with pytest.raises(GrammarError, match=rf"names\.txt:3:1: .*{message}"):
        read(f"a\n\n{line}\n")


def test_python_forms():
    assert as_entries(name for name in [" a", "b c"]) == Entries(["a", "b c"], [None, None], [1, 1])
    assert as_entries({"a": False, "b": "7"}) == Entries(["a", "b"], [False, "7"], [1, 1])
    mixed = as_entries(["a", ("b", np.int64(2)), ("c", None, 3)])
    assert mixed == Entries(["a", "b", "c"], [None, 2, None], [1, 1, 3])
    assert type(mixed.values[1]) is int


@pytest.mark.parametrize(
    "items", ["Ada", Path("names.txt"), None, [1], [["a", "b"]], {"a": []}, [("a", 1, "2")]]
)
def test_wrong_types(items):
    with pytest.raises(TypeError, match="list"):
        as_entries(items)


@pytest.mark.parametrize(
    ("items", "message"),
    [(["a", " "], "item 1 .* empty"), ({"a": float("nan")}, "finite"), ([("a", 1, 0)], "every weight")],
)
def test_wrong_entries(items, message):
    with pytest.raises(GrammarError, match=message):
        as_entries(items)
