import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

GRAMMARS = Path(__file__).resolve().parents[2] / "grammars"


@pytest.fixture
def drawn(hsearch):
    """The lines of text that a picture shows."""
    if not shutil.which("dot"):
        pytest.skip("Graphviz is not installed")

    def draw(*arguments):
        outcome = hsearch("draw", *arguments, "-o", "picture.svg")
        assert outcome.status == 0, outcome.err
        return [node.text for node in ElementTree.parse("picture.svg").findall(".//{*}text")]

    return draw


def test_the_top_level_shows_rules_helpers_slots_values_and_lists(drawn):
    shown = set(drawn(GRAMMARS / "home.hsg"))
    assert {"start", "timer", "<tens>", "seconds:", "twenty → 20", "$rooms", "in any order"} <= shown


def test_a_symbol_shows_its_contexts_and_probabilities(drawn):
    shown = drawn(GRAMMARS / "elevator.hsg", "--symbol", "P")
    assert {"P when _ ^", "P", "0.3", "0.7"} <= set(shown)
    assert "hiss" not in shown


def test_the_models_levels_are_limited_to_what_is_used(drawn):
    Path("go.hsg").write_text("start = go;")
    assert "G OW" in drawn("go.hsg", "--level", "word")
    phones = {line.split()[0] for line in drawn("go.hsg", "--level", "phone") if "in context" in line}
    assert phones == {"G", "OW", "SIL", "+NSN+", "+SPN+"}


def test_symbols_stay_text(drawn):
    symbols = ["<b>x</b>", 'say "hi"', "a\\nb\\", "&amp;", "\\N", "a:b"]
    quoted = ['"{}"'.format(symbol.replace("\\", "\\\\").replace('"', '\\"')) for symbol in symbols]
    Path("odd.hsg").write_text(f"start = {' '.join(quoted)}; level sign {{ * = x; }} level state;")
    assert set(symbols) <= set(drawn("odd.hsg"))


def test_a_large_level_is_cut_with_a_note(drawn):
    words = [f"w{number}" for number in range(100)]
    rules = " ".join(f"{word} = x;" for word in words)
    Path("big.hsg").write_text(f"start = {' | '.join(words)}; level word {{ {rules} }} level state;")
    shown = drawn("big.hsg")
    assert "… and 81 more" in shown
    assert "41 more are not shown; choose a rule with --symbol" in shown


def test_only_dot_files_do_without_graphviz(hsearch, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert hsearch("draw", GRAMMARS / "song.hsg", "-o", "song.dot").status == 0
    outcome = hsearch("draw", GRAMMARS / "song.hsg", "-o", "song.png")
    assert outcome.status == 2
    assert "install Graphviz" in outcome.err
    assert [path.name for path in tmp_path.iterdir()] == ["song.dot"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "a.jpg"], ".dot, .svg, .png or .pdf"),
        (["-o", "missing/a.dot"], "cannot write missing/a.dot"),
        (["-o", "a.dot", "--level", "motive"], "did you mean 'motif'?"),
        (["-o", "a.dot", "--symbol", "clim"], "did you mean 'climb'?"),
    ],
)
def test_bad_requests_exit_2(hsearch, options, message):
    outcome = hsearch("draw", GRAMMARS / "song.hsg", *options)
    assert outcome.status == 2
    assert message in outcome.err
