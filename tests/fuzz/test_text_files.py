"""A damaged text file gives a result or an error of ours; one saved another way, the same result.

HSEARCH_FUZZ_ROUNDS=2000 makes a longer run.
"""

import os
import random
import re
import warnings

import pytest

import hsearch
from hsearch.errors import HsearchError, HsearchWarning
from hsearch.search.sentences import SentenceParser
from tests.fuzz.text_samples import FILES, meaning

ROUNDS = int(os.environ.get("HSEARCH_FUZZ_ROUNDS", "40"))
NUMBERS = [
    "0",
    "1",
    "-1",
    "3",
    "99",
    "1e-320",
    "1e30",
    "1e308",
    "-1e308",
    "nan",
    "inf",
    "9" * 20,
    "9" * 5000,
    "٣",
]
SIGNS = [
    *"\0\x01\t\n\r\x0c\x1c\x85\u2028\ufeff\\\"'’#=;|*+&^_<>(){}[]/$",
    '""',
    "()",
    "SELF",
    "<garbage>",
    "İ",
    "²",
]
SAVINGS = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "trailing spaces": lambda text: text.replace("\n", " \t\n"),
    "no final newline": str.rstrip,
    "tabs": lambda text: re.sub(r" (?=[ab]\s)", "\t", text) if "\t" not in text else text,
    "no-break spaces": lambda text: text.replace("a b", "a\xa0b"),
}


def mutated(text, rng):
    pieces = re.findall(r"-?[0-9.]+|[\w']+|\s+|.", text)
    for _ in range(rng.choice([1, 1, 2, 3])):
        place, other = rng.randrange(len(pieces)), rng.randrange(len(pieces))
        numbers = [index for index, piece in enumerate(pieces) if piece[-1:].isdigit()]
        match rng.randrange(7):
            case 0:
                pieces[place] = ""
            case 1:
                pieces[place] = pieces[other]
            case 2:
                pieces.insert(place, rng.choice(SIGNS))
            case 3 | 4:
                pieces[rng.choice(numbers or [place])] = rng.choice(NUMBERS)
            case 5:
                lines = "".join(pieces).split("\n")
                lines[place % len(lines)] = lines[other % len(lines)]
                pieces = re.findall(r"-?[0-9.]+|[\w']+|\s+|.", "\n".join(lines)) or [""]
            case 6:
                pieces = pieces[: place + 1] if rng.random() < 0.3 else pieces + pieces[place:other]
    return "".join(pieces)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "my files").mkdir()
    return tmp_path / "my files"


def meaning_of(text, path, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return meaning(path)


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_gives_a_result_or_an_error(name, folder):
    faults = {}
    for seed in range(ROUNDS):
        text = mutated(FILES[name], random.Random(f"{name} {seed}"))
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            warnings.simplefilter("ignore", HsearchWarning)
            try:
                meaning_of(text, folder / name)
            except HsearchError:
                pass
            except Exception as error:
                faults.setdefault(f"{error!r:.100}", (seed, text[:600]))
    assert not faults


@pytest.mark.parametrize("name", FILES)
def test_a_file_means_the_same_however_it_is_saved(name, folder):
    clean = meaning_of(FILES[name], folder / name)
    assert "no_match" not in clean
    for saving, save in SAVINGS.items():
        if (name, saving) != ("g.arpa", "no-break spaces"):  # a word of an n-gram may hold one
            assert meaning_of(save(FILES[name]), folder / name) == clean, saving


@pytest.mark.parametrize("name", ["g.fsg", "g.arpa", "names.list", "hot.words"])
@pytest.mark.parametrize("spelling", ["it’s", "IT'S"])
def test_words_meet_whatever_their_case_and_apostrophe(name, spelling, folder):
    clean = meaning_of(FILES[name], folder / name)
    assert meaning_of(FILES[name].replace("it's", spelling), folder / name)[-1] == clean[-1]


@pytest.mark.parametrize("name", ["g.gram", "g.abnf", "g.grxml"])
def test_a_rule_meets_words_whatever_their_case_and_apostrophe(name, folder):
    (folder / name).write_text(FILES[name].replace("it's", "IT’S"), encoding="utf-8")
    assert SentenceParser(folder / name, None).parse("a it's").text == "a IT’S"


@pytest.mark.parametrize("name", sorted(FILES.keys() - {"g.gram", "g.abnf", "g.grxml", "g.fsg"}))
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_utf16_is_named(name, encoding, folder):
    with pytest.raises(HsearchError, match="UTF-8"):
        meaning_of(FILES[name], folder / name, encoding)


def test_tags_are_among_the_alternatives(folder):
    (folder / "g.gram").write_text("#JSGF V1.0; grammar g; public <r> = a {one}; public <s> = b;")
    decoder = hsearch.Decoder(folder / "g.gram", hsearch.Model(labels=["a", "b"]), nbest=2)
    alternatives = decoder.decode_scores([[0.0, -1.0]]).to_dict()["alternatives"]
    assert [other.get("tags") for other in alternatives] == [["one"], None]


def test_a_command_in_wav_scp_is_not_run(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert meaning_of(FILES["wav.scp"], folder / "wav.scp") == [("one", True), ("two", False)]
    assert not (folder / "ran").exists()
