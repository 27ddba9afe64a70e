"""Every grammar in grammars/ and every script in examples/ does what it says."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest

import hsearch

CHECKOUT = Path(__file__).parents[1]
GRAMMARS = CHECKOUT / "grammars"
EXAMPLES = CHECKOUT / "examples"
SERVER = EXAMPLES / "wyoming_server.py"  # it never ends, and has tests of its own

# What each script prints, as a regular expression.
SCRIPTS = {
    "handwriting.py": r"mat_0 as seen: +The\nmat_0 as English: the\n",
    "home_assistant.py": (
        r"turn on the kitchen light: lights {'state': 'on', 'room': 'kitchen'}\n"
        r"set a timer for twenty five minutes: timer {'seconds': 1500}\n"
        r"call Grace Hopper: call {'contact': '555-0102'}\n"
    ),
    "live_commands.py": (
        r"(?s).*\.\.\. turn on.*\n[ .\d]+s  complete: lights {'state': 'on', 'room': 'kitchen'}\n"
        r".*s  complete: timer {'seconds': 1500}\n[ .\d]+s  no_input: .*"
    ),
    "name_that_tune.py": r"three_blind_mice\n0.0 s  fall\n1.5 s  fall\n3.0 s  high_fall\n5.0 s  high_fall\n",
    "score_matrix.py": r"go up: move {'direction': 'up'}\n.*\nG +from frame 3\nOW .* 9\nAH .* 18\nP .* 24\n",
    "timed_tree.py": r"(?s).* word banana\n[ .\d]+syllable ba\n[ .\d]+phone B\n.*",
}


def decode(grammar, clip):
    return hsearch.Decoder(GRAMMARS / grammar).decode(EXAMPLES / "audio" / clip)


def symbols(nodes):
    return " ".join(node.symbol for node in nodes if not node.filler)


@pytest.mark.parametrize("script", sorted(set(EXAMPLES.glob("*.py")) - {SERVER}), ids=lambda path: path.name)
def test_script(script, capsys, monkeypatch, tmp_path):
    (tmp_path / "chars.txt").write_text(" Tehlyo")
    np.savetxt(tmp_path / "mat_0.csv", 9 * np.eye(8)[[1, 3, 7, 2, 7]], delimiter=";")
    monkeypatch.setattr("sys.argv", [script.name, str(tmp_path)])
    runpy.run_path(str(script), run_name="__main__")
    assert re.fullmatch(SCRIPTS[script.name], capsys.readouterr().out)


def test_digits_are_joined():
    assert decode("digits.hsg", "digits.flac").slots == {"number": "415926"}


def test_syllables_lie_between_words_and_phones():
    result = decode("syllables.hsg", "groceries.flac")
    assert result.slots == {"item": ["onion", "banana"]}
    assert symbols(result.segments("syllable")) == "un yon ba na nuh"
    assert symbols(result.segments("syllable")[1].children) == "Y AH N"


def test_the_sentence_decides_the_part_of_speech():
    result = decode("parts_of_speech.hsg", "sentence.flac")
    assert result.text == "we watch the small duck"
    assert symbols(result.segments("part_of_speech")) == "pronoun verb determiner adjective noun"


def test_the_next_word_decides_how_the_is_said():
    result = decode("articles.hsg", "groceries.flac")
    assert result.text == "add the onion and the banana"
    articles = [word for word in result.segments("word") if word.symbol == "the"]
    assert [symbols(word.children) for word in articles] == ["DH IY", "DH AH"]


@pytest.mark.parametrize(
    ("states", "text"),
    [
        ("hiss closure t_soft aa1 aa2 closure", "stop"),
        ("hiss closure t_burst aa1 aa2 closure", ""),
        ("voicing g_burst ow1 ow2 voicing d_burst aa1 ow2 hum", "go down"),
        ("voicing g_burst ow1 ow2 glide ah1 ah2 closure p_burst quiet", "go up"),
        ("voicing g_burst ow1 ow2 ah1 ah2 closure p_burst", ""),
    ],
)
def test_the_elevator_keeps_to_its_contexts(states, text):
    labels = GRAMMARS / "elevator.labels"
    scores = np.where(np.array(states.split())[:, np.newaxis] == labels.read_text().split(), 0.0, -np.inf)
    assert hsearch.Decoder(GRAMMARS / "elevator.hsg", f"scores:{labels}").decode_scores(scores).text == text
