import bz2
import gzip
import math
import re

import numpy as np
import pytest

from hsearch import GrammarError, HsearchError, HsearchWarning
from hsearch.lm import is_ngram_file, read_ngram, write_arpa
from hsearch.network.ngrams import load_ngram
from tests.lm.models import (
    LN_10,
    TRIGRAM,
    arpa_text,
    listed_ngrams,
    plain_score,
    random_ngrams,
    sentences_from,
)  # fmt: skip

SAME_MODEL = {
    "gzip": gzip.compress(TRIGRAM.encode()),
    "bzip2": bz2.compress(TRIGRAM.encode()),
    "BOM and CRLF": "\ufeff" + TRIGRAM.replace("\n", "\r\n"),
    "CR": TRIGRAM.replace("\n", "\r"),
    "preamble": b"By Andr\xe9. Starts at \\data\\\n\\1-grams:\n\\end\\\n" + TRIGRAM.encode(),
    "afterword": TRIGRAM + "Thanks\n",
    "no last newline": TRIGRAM.rstrip(),
    "no blank lines": TRIGRAM.replace("\n\n", "\n"),
    "padding": TRIGRAM.replace(" ", " \t ").replace("\n", " \n  ").replace("=", " = "),
    "capital marks": TRIGRAM.replace("s>", "S>"),
    "exponents": TRIGRAM.replace("-0.02", "-2E-2"),
    "-inf": TRIGRAM.replace("-99", "-inf"),
    "back-off on the last order": TRIGRAM.replace("a b c", "a b c -5"),
    "repeat": TRIGRAM.replace("3=2", "3=3").replace("a b c", "a b c\n-7 a b c"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", SAME_MODEL)
def test_ways_to_write_one_model(write, form):
    path = write(SAME_MODEL[form])
    assert is_ngram_file(path)
    assert np.array_equal(load_ngram(path).blob, load_ngram(write(TRIGRAM, "plain")).blob)


def test_no_sentence_marks(write):
    tables = load_ngram(write(arpa_text({("a",): (-1, -0.5), ("b",): (-2, 0), ("a", "b"): (-0.25, 0)})))
    assert tables.score("a b a") == pytest.approx((-1 - 0.25 - 1 - 0.5) * LN_10)


@pytest.mark.parametrize("never", ["-99", "-inf", "-1e300"])
def test_an_impossible_ngram_blocks_back_off(write, never):
    assert -math.inf < load_ngram(write(TRIGRAM.replace("-0.02", never))).score("a b") < -99 * LN_10


def test_a_word_without_a_unigram_occurs_only_where_listed(write):
    tables = load_ngram(write(TRIGRAM.replace("a b c", "a b d")))
    assert tables.score("a b d") == pytest.approx(-1.15 * LN_10)
    assert tables.score("d") < -99 * LN_10


def test_odd_words(write):
    words = sorted(["1", "-2.5", "\\", "\\end\\", "10\u00a0000", "да", "%s"])
    path = write(arpa_text({(word,): (-1, 0) for word in words}))
    write_arpa(read_ngram(path), path)
    assert load_ngram(path).words == words


def test_wrong_counts_only_warn(write):
    with pytest.warns(HsearchWarning, match="1000000000000 2-grams, but 4 are listed"):
        assert read_ngram(write(TRIGRAM.replace("2=4", "2=1000000000000"))).counts == [5, 4, 2]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"-0.7", b"-0,7", ":9: expected a base-10 logarithm such as -1.25, not '-0,7'"),
        (b"-0.15", b"nan", ":14: expected a base-10 logarithm"),
        (b"-0.15", b"inf", ":14: expected a base-10 logarithm"),
        (b"a b c", b"a b", ":21: expected a log probability, 3 words"),
        (b"a b c", b"a b \xe9", ":21: this is not UTF-8"),
        (b"a b c", b"a b \0", ":21: this is not UTF-8"),
        (b"2=4", b"2=four", ":3: expected a count"),
        (b"\\3-", b"\\999999999-", ":19: expected \\3-grams:"),
        (b"\\end\\\n", b"", ":23: the file is cut short"),
        (b"\\data\\", b"", ": this is no ARPA file"),
        (b"\\1-grams:", b"\\end\\", ": the model lists no 1-grams"),
    ],
)
def test_mistakes(write, old, new, message):
    path = write(TRIGRAM.encode().replace(old, new))
    with pytest.raises(GrammarError, match=re.escape(f"{path}{message}")):
        read_ngram(path)


def test_line_numbers_deep_in_a_large_file(write):
    text = arpa_text({(f"word{number}",): (-4, 0) for number in range(50_000)})
    with pytest.raises(GrammarError, match=":49004: "):
        read_ngram(write(text.replace("-4 word49000", "x word49000")))


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress])
def test_a_file_cut_anywhere(write, compress):
    content = compress(TRIGRAM.encode())
    for length in range(8, len(content) - 10):
        with pytest.raises(GrammarError, match="cut short"):
            read_ngram(write(content[:length]))


def test_other_files(write, tmp_path):
    assert not is_ngram_file(write("start = ngram | data;"))
    assert not is_ngram_file(tmp_path)
    assert not is_ngram_file(tmp_path / "absent")
    with pytest.raises(GrammarError, match="cannot read"):
        read_ngram(tmp_path / "absent")
    with pytest.raises(GrammarError, match="no ARPA file"):
        read_ngram(write("404 Not Found", "download.arpa"))
    with pytest.raises(GrammarError, match="KenLM's binary"):
        read_ngram(write("mmap lm http://kheafield.com/code format version 5\n\0"))


@pytest.mark.parametrize("seed", range(18))
def test_writing_keeps_scores_and_fills_gaps(write, tmp_path, seed):
    listed = random_ngrams(seed)
    write_arpa(read_ngram(write(arpa_text(listed))), tmp_path / "copy.gz")
    written = listed_ngrams(gzip.decompress((tmp_path / "copy.gz").read_bytes()).decode())
    assert all(words[1:] in written and words[:-1] in written for words in written if len(words) > 1)
    order = max(map(len, listed))
    for sentence in sentences_from(listed):
        expected = plain_score(listed, order, sentence)
        assert plain_score(written, max(order, 2), sentence) == pytest.approx(expected, abs=1e-4)


def test_writing_to_no_folder(write, tmp_path):
    with pytest.raises(HsearchError, match=r"cannot write .*copy\.arpa: "):
        write_arpa(read_ngram(write(TRIGRAM)), tmp_path / "absent" / "copy.arpa")
