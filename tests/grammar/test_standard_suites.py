"""Other people's grammars: the W3C's test set for SRGS 1.0, and JSGF and FSG files from open projects."""

import html
import json
import re

import pytest

from hsearch import Grammar, GrammarError
from hsearch.cli.main import main

pytestmark = pytest.mark.filterwarnings("ignore::hsearch.HsearchWarning")

INAPPLICABLE = {
    ("lang-ruleref.gram", "1"): "its rules are at www.example.com, and nothing is loaded from a network",
    ("lang-ruleref.grxml", "1"): "the same",
    ("conformance-5.grxml", "1"): "it needs a vendor's own element, which the case lets a processor skip",
}
IN_PARALLEL = {
    f"conformance-{number}.{form}": "#main,parallel" for number in "34" for form in ("gram", "grxml")
}
"""These cases say that two rules must be activated."""
MISPRINTS = {("repeat-abnf-symbols.gram", "3"): '$main["but",$goodrule["multiple"]]'}
"""Its parse has a word more than its input."""
VALID_BUT_REJECTING = ("abnf-precedence", "repeat-", "special-void")

BROKEN_JSGF = {
    "jsgfdeducer/music.gram": "no rule <play_music>",
    "jsgfdeducer/system_settings_min.gram": "no JSGF grammar 'fuzzy'",
    "jsgfdeducer/test9.gram": "no rule <WILDCARD>",
    "jsgfdeducer/weather_min.gram": "no JSGF grammar 'USER'",
    "jsgfdeducer/weather_mini.gram": "no JSGF grammar 'USER'",
    "jsgfkit/buckey/sphinx_mode.gram": "was not expected",  # each line ends in a backslash
    "sphinx4-2013-demos/live/jsgf/importtest.gram": "no rule <other>",
    "sphinx4-2013-demos/live/jsgf/jsgf.gram": "no rule <simple>",
}


def cases_in(path):
    data = path.read_bytes()
    text = data.decode("utf-16" if data[0] >= 0xFE else "utf-8", "replace")
    found = re.findall(r"""(?s)["'](in|out)\.(\d+)["']\s*(?:is|content\s*=)\s*(["'])(.*?)\3""", text)
    fields = {
        (kind, n): html.unescape(value) if path.suffix == ".grxml" else value for kind, n, _, value in found
    }
    return [(n, sentence, fields["out", n]) for (kind, n), sentence in fields.items() if kind == "in"]


def meaning(parse):
    """The top rule, the words and the tags of a parse in the suite's notation."""
    tag = r"(?s)\{!\{(.*?)\}!\}"
    words = " ".join(re.findall(r'"([^"]*)"', re.sub(tag, "", parse)))
    return parse[1 : parse.index("[")], words, re.findall(tag, parse)


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["gram", "grxml"])
def test_the_w3c_suite(shared, capsys, suffix):
    wrong, count = [], 0
    for path in sorted((shared / "formats/srgs/w3c-ir-20021017/test").rglob(f"*.{suffix}")):
        for number, sentence, parse in cases_in(path):
            if (path.name, number) in INAPPLICABLE:
                continue
            status = main(["check", f"{path}{IN_PARALLEL.get(path.name, '')}", "--text", sentence, "--json"])
            output = capsys.readouterr()
            if parse == "REJECT":
                found, expected = status, 1 if path.name.startswith(VALID_BUT_REJECTING) else 2
            else:
                result = json.loads(output.out or "{}")
                found = result.get("intent"), result.get("text"), result.get("tags", [])
                expected = meaning(MISPRINTS.get((path.name, number), parse))
            count += 1
            if found != expected:
                wrong.append((path.name, number, found, expected, output.err))
    assert wrong == []
    assert count > 120


def test_real_files_load_or_say_what_they_lack(shared):
    folder = shared / "formats"
    paths = [
        *folder.glob("jsgf/**/*.gram"),
        *folder.glob("*/**/*.fsg"),
        *folder.glob("*/unimrcp/grammar.[jsx]*"),
    ]
    assert len(paths) > 90
    errors = {}
    for path in paths:
        try:
            assert Grammar.load(path).syntax.start
        except GrammarError as error:
            errors[path.as_posix().partition("/jsgf/")[2]] = str(error)
    assert errors.keys() == BROKEN_JSGF.keys(), errors
    for name, reason in BROKEN_JSGF.items():
        assert reason in errors[name]
