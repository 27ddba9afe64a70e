"""Finding the symbols of a large dictionary."""

import os
import pickle
import subprocess
import sys

import pytest

from hsearch.network.vocabulary import Vocabulary

SOUGHT = ["early", "w7", "W7", "paris", "Paris", "late", "LATE", "absent"]
SYMBOLS = [0, 8, 8, 30_001, 30_001, 30_002, 30_002, -1]


@pytest.fixture
def words():
    vocabulary = Vocabulary("word", is_open=False)
    for names in ["early"], [*(f"w{number}" for number in range(30_000)), "Paris"], ["late", "w7", "W8"]:
        vocabulary.define(names)
    return vocabulary


def test_words_are_found_before_in_and_after_a_dictionary(words):
    assert words.find_all(SOUGHT).tolist() == list(map(words.find, SOUGHT)) == SYMBOLS
    assert len(words.names) == 30_003


def test_a_process_with_other_hashes_finds_them_too(words):
    script = f"import pickle, sys; print(pickle.load(sys.stdin.buffer).find_all({SOUGHT}).tolist())"
    printed = subprocess.check_output(
        [sys.executable, "-c", script], input=pickle.dumps(words), env=os.environ | {"PYTHONHASHSEED": "7"}
    )
    assert printed.decode().strip() == str(SYMBOLS)
