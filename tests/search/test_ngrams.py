"""N-grams in the search, against the reference decoder and KenLM."""

from itertools import product
from math import inf, log
from random import Random

import numpy as np
import pytest

import hsearch
from tests.lattice.paths import all_paths, text_of, total
from tests.reference.automaton import Automaton
from tests.reference.brute_force import sentences
from tests.reference.generator import random_case
from tests.reference.ngram import BEGINNING, ENDING, NGram, random_ngram
from tests.reference.random_bodies import BodyMaker
from tests.reference.tree_score import score_tree
from tests.search.test_exactness import reporting, tolerance

BATCH = 40
LETTERS = "abcdefgh"


def test_back_off_by_hand():
    entries = {("<s>",): (-99, -1), ("a",): (-1, None), ("</s>",): (-2, None), ("a", "a"): (-3, None)}
    assert Automaton(NGram("", ["a"], entries), None, 1).score("aa") == pytest.approx(-7 * log(10))
    assert Automaton(NGram("", ["a"], entries), None, 1).score("") == -inf


def test_the_reference_automaton_agrees_with_enumeration():
    for seed in range(40):
        ngram = BodyMaker(Random(seed), list("abc"), [], lambda stem: stem).ngram()
        automaton = Automaton(ngram, None, max_nesting=1)
        for symbols, score in sentences(ngram, 4).items():
            assert automaton.score(symbols) == pytest.approx(score)


@pytest.mark.parametrize(
    "first_seed",
    [0, *(pytest.param(first, marks=pytest.mark.slow) for first in range(BATCH, 800, BATCH))],
)
def test_exact_search_backs_off_truly_at_any_level(tmp_path, first_seed):
    with_ngram = 0
    for seed in range(first_seed, first_seed + BATCH):
        case = random_case(seed, max_levels=4, max_frames=10, ngram_share=0.4)
        if case.delay > 4:
            continue
        with reporting(case):
            decoder = hsearch.Decoder(case.write(tmp_path), hsearch.Model(labels=case.labels), exact=True)
            result = decoder.decode_scores(case.matrix)
            if case.best_score == -inf:
                assert result.status == "no_match"
                continue
            expected = pytest.approx(case.best_score, abs=tolerance(case.best_score))
            assert result.score == expected
            assert score_tree(case.grammar, case.frames, result.tree).score == expected
        with_ngram += "ngram(" in case.text
    assert with_ngram > BATCH / 3


def speller(folder, ngram, start=None, weight_rules="", **options):
    """A decoder whose words are spelled by their letters."""
    (folder / ngram.name).write_text(ngram.arpa_text())
    start = start or f'ngram("{ngram.name}")'
    words = "".join(f"{word} = {' '.join(word)};" for word in ngram.words)
    (folder / "speller.hsg").write_text(
        f"start = {start}; level word {{ scale 2; penalty -0.5; filler hush /0.3/; hush = z;"
        f"{words} {weight_rules} }}"
        "level letter { * = SELF+; } level frame;"
    )
    return hsearch.Decoder(folder / "speller.hsg", hsearch.Model(labels=[*LETTERS, "z"]), **options)


def noise(seed, frame_count):
    return np.random.default_rng(seed).normal(0, 3, (frame_count, len(LETTERS) + 1))


@pytest.mark.parametrize("seed", range(5))
def test_a_bigram_as_left_contexts_decodes_as_in_arpa(tmp_path, seed):
    bigram = random_ngram(Random(seed), "bigram.arpa", ["ab", "ba", "c", "abc"], {}, order=2)
    rules = []
    for before, word in product([BEGINNING, *bigram.words], bigram.words):
        left, p = "^" if before == BEGINNING else before, bigram.probability((before,), word)
        closing = p * bigram.probability((word,), ENDING)
        rules += [f"{word} when {left} _ /{p:.12f}/;", f"{word} when {left} _ ^ /{closing:.12f}/;"]
    arcs = "".join(f"{node} -> 1 {word};" for node in (0, 1) for word in bigram.words)
    by_file, by_rules = (
        speller(tmp_path, bigram, *grammar, exact=True).decode_scores(noise(seed, 20), nbest=20).alternatives
        for grammar in ([], [f"graph {{ {arcs} final 1; }}", "".join(rules)])
    )
    assert len(by_file) == 20
    for name in ("text", "score", "language_score"):
        assert [getattr(one, name) for one in by_rules] == pytest.approx(
            [getattr(one, name) for one in by_file], abs=1e-3
        )


@pytest.mark.parametrize("order", [2, 3, 4])
@pytest.mark.parametrize(("word_count", "share"), [(20, 0.5), (400, 0.06)])
def test_every_language_score_is_kenlms(tmp_path, order, word_count, share):
    kenlm = pytest.importorskip("kenlm")
    random = Random(order)
    words = random.sample(["".join(letters) for letters in product(LETTERS, repeat=3)], word_count)
    ngram = random_ngram(random, "model.arpa", words, {}, order, share)
    decoder = speller(tmp_path, ngram, beam=25, nbest=30, lattice=True, lattice_beam=4)
    peer = kenlm.Model(str(tmp_path / ngram.name))
    checked = 0
    for seed in range(5):
        result = decoder.decode_scores(noise(seed, 18))
        scores = [(other.text, other.language_score) for other in [result, *result.alternatives]]
        scores += [(text_of(path), total(path, "language_score")) for path in all_paths(result.lattice)]
        plain = decoder.decode_scores(noise(seed, 18), nbest=0, lattice=False)
        for text, score in [*scores, (plain.text, plain.language_score)]:
            assert score == pytest.approx(peer.score(text) * log(10), abs=1e-3)
        assert result.score >= plain.score - 1e-3
        assert total(result.lattice.best_path()) == pytest.approx(result.score, abs=1e-3)
        checked += len(result.alternatives)
    assert checked > 20
