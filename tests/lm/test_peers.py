"""Other tools' files, and other tools' scores."""

import bz2
import gzip
import math
import random
from pathlib import Path

import pocketsphinx
import pytest

from hsearch import GrammarError
from hsearch.lm import is_ngram_file, read_ngram, write_arpa
from hsearch.network.ngrams import load_ngram
from tests.lm.models import LN_10, arpa_text, listed_ngrams, plain_score, random_ngrams, sentences_from

KENLM_FILES = ["kenlm/test.arpa", "kenlm/test_nounk.arpa", "kenlm/toy0.arpa", "kenlm/toy1.arpa"]
ARPA_FILES = [
    *KENLM_FILES,
    "generated/austen.irstlm.arpa",
    *(
        f"kaldi/{name}.arpa"
        for name in ("0.1k_3gram_unpruned", "input", "missing_backoffs", "missing_bos", "unused_backoffs")
    ),
    *(
        f"pocketsphinx/{name}"
        for name in ("100.lm.bz2", "100.lm.gz", "102.lm.gz", "104.lm.gz", "turtle.lm", "turtle.ug.lm")
    ),
    *(f"sphinx4/an4_words.{name}.lm" for name in ("bigram", "flat_unigram", "trigram")),
    "sphinx4/hellongram.trigram.lm",
    "sphinx4/test.lm",
]
EN_US = Path(pocketsphinx.get_model_path("en-us"))


@pytest.fixture
def folder(shared):
    return shared / "formats" / "arpa"


@pytest.fixture
def kenlm():
    return pytest.importorskip("kenlm")


def ngrams_in(path):
    decompress = {".gz": gzip.decompress, ".bz2": bz2.decompress}.get(path.suffix, bytes)
    return listed_ngrams(decompress(path.read_bytes()).decode())


def assert_scores_as_kenlm(tables, peer, sentences):
    for sentence in sentences:
        expected = sum(log10 for log10, _, _ in peer.full_scores(" ".join(sentence))) * LN_10
        assert tables.score(sentence) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("name", ARPA_FILES)
def test_arpa_files(folder, name):
    tables, listed = load_ngram(folder / name), ngrams_in(folder / name)
    assert is_ngram_file(folder / name)
    for sentence in sentences_from(listed):
        assert tables.score(sentence) == pytest.approx(plain_score(listed, tables.order, sentence), abs=1e-3)


@pytest.mark.parametrize("name", KENLM_FILES)
def test_kenlm_agrees_on_its_own_files(folder, kenlm, name):
    path = folder / name
    sentences = [words for words in sentences_from(ngrams_in(path)) if "<unk>" not in words]
    assert_scores_as_kenlm(load_ngram(path), kenlm.Model(str(path)), sentences)


@pytest.mark.parametrize("name", ARPA_FILES)
def test_kenlm_reads_converted_files(folder, kenlm, tmp_path, name):
    write_arpa(read_ngram(folder / name), tmp_path / "copy.arpa")
    peer = kenlm.Model(str(tmp_path / "copy.arpa"))
    assert_scores_as_kenlm(load_ngram(folder / name), peer, sentences_from(ngrams_in(folder / name)))


@pytest.mark.parametrize("seed", range(12))
def test_kenlm_reads_converted_models_with_gaps(kenlm, write, tmp_path, seed):
    listed = {**random_ngrams(seed), ("<unk>",): (-2, 0)}
    path = write(arpa_text(listed))
    write_arpa(read_ngram(path), tmp_path / "copy.arpa")
    sentences = [*sentences_from(listed), ["a", "zebra", "b"]]
    assert_scores_as_kenlm(load_ngram(path), kenlm.Model(str(tmp_path / "copy.arpa")), sentences)


def assert_scores_as_pocketsphinx(path, sentences):
    tables, peer = load_ngram(path), pocketsphinx.NGramModel.readfile(str(path))
    assert is_ngram_file(path)
    for sentence in sentences:
        words = ["<s>", *sentence, "</s>"]
        ticks = sum(peer.prob(words[:end][::-1][: tables.order]) for end in range(2, len(words) + 1))
        assert tables.score(sentence) == pytest.approx(ticks * math.log(1.0001), abs=2e-4 * len(words))


def test_a_sphinx_binary(folder):
    listed = ngrams_in(folder / "pocketsphinx/100.lm.gz")
    sentences = [words for words in sentences_from(listed) if "<unk>" not in words]
    assert_scores_as_pocketsphinx(folder / "pocketsphinx/100.lm.bin", sentences)


def test_the_phone_trigram():
    path, rng = EN_US / "en-us-phone.lm.bin", random.Random(0)
    phones = [word for word in load_ngram(path).words if word != "<unk>"]
    assert_scores_as_pocketsphinx(path, [rng.choices(phones, k=8) for _ in range(100)])


@pytest.mark.slow
def test_en_us(kenlm, tmp_path):
    path, rng = EN_US / "en-us.lm.bin", random.Random(0)
    common = "i you it the a of to and is was not that in have so what know think".split()  # noqa: SIM905
    tables = load_ngram(path)
    sentences = [[*rng.choices(common, k=8), *rng.choices(tables.words, k=2)] for _ in range(300)]
    assert_scores_as_pocketsphinx(path, sentences)
    write_arpa(read_ngram(path), tmp_path / "en-us.arpa")
    peer = kenlm.Model(str(tmp_path / "en-us.arpa"))
    assert_scores_as_kenlm(tables, peer, sentences)
    assert_scores_as_kenlm(load_ngram(tmp_path / "en-us.arpa"), peer, sentences)


def test_a_damaged_sphinx_binary(write):
    content = (EN_US / "en-us-phone.lm.bin").read_bytes()
    billions = content[:20] + b"\xff" * 4 + content[24:]
    for damaged in (content[:19], content[:1000], content[:-1], billions):
        with pytest.raises(GrammarError, match="cut short"):
            read_ngram(write(damaged))


def test_the_old_sphinx_format_is_refused(folder):
    with pytest.raises(GrammarError, match="old Sphinx DMP format"):
        read_ngram(folder / "pocketsphinx/100.lm.dmp")
