"""The engine against the reference on random grammars. `python -m tests.reference SEED` shows one case."""

from contextlib import contextmanager
from math import inf

import pytest

import hsearch
from tests.reference.generator import random_case
from tests.reference.tree_score import score_tree

BATCH = 100
BATCH_STARTS = [
    *range(0, 1_000, BATCH),
    *(pytest.param(first, marks=pytest.mark.slow) for first in range(1_000, 5_000, BATCH)),
]


def tolerance(score):
    return 1e-3 + 1e-5 * abs(score)


@contextmanager
def reporting(case):
    try:
        yield
    except Exception as error:
        error.add_note(case.describe())
        raise


def decode(case, **options):
    model = hsearch.Model(labels=case.labels)
    return hsearch.Decoder(hsearch.Grammar.parse(case.text), model=model, **options).decode_scores(
        case.matrix
    )


def decode_in_blocks(case, **options):
    model = hsearch.Model(scorer=lambda block: -block, labels=case.labels)
    decoder = hsearch.Decoder(hsearch.Grammar.parse(case.text), model=model, **options)
    return decoder.decode_features(-case.matrix)


@pytest.mark.parametrize("first_seed", BATCH_STARTS)
def test_exact_search_finds_the_best_score_and_a_tree_that_earns_it(first_seed):
    with_path = with_context = 0
    for seed in range(first_seed, first_seed + BATCH):
        case = random_case(seed)
        with reporting(case):
            result = decode(case, exact=True)
            if case.best_score == -inf:
                assert result.status == "no_match"
                continue
            assert result.status == "match"
            assert result.score == pytest.approx(case.best_score, abs=tolerance(case.best_score))
            tree = score_tree(case.grammar, case.frames, result.tree)
            assert tree.score == pytest.approx(case.best_score, abs=tolerance(case.best_score))
        with_path += 1
        with_context += tree.uses_context
    assert with_path > 0.8 * BATCH
    assert with_context > 0.5 * BATCH


@pytest.mark.parametrize("first_seed", BATCH_STARTS)
def test_cache_and_block_size_change_nothing(first_seed):
    for seed in range(first_seed, first_seed + BATCH, 10):
        case = random_case(seed)
        with reporting(case):
            for pruning in ({"exact": True}, {"beam": 3.0}, {"beam": 8.0, "max_active": 3}):
                expected = decode(case, **pruning).to_dict()
                assert decode(case, cache_bytes=1, **pruning).to_dict() == expected, pruning
                assert decode(case, block_frames=1, **pruning).to_dict() == expected, pruning
                assert decode(case, cache_bytes=2_000, block_frames=3, **pruning).to_dict() == expected, (
                    pruning
                )


@pytest.mark.parametrize("block_frames", [1, 2, 5, 1_000])
def test_a_scorer_gives_the_result_of_its_matrix(block_frames):
    cases = [case for case in map(random_case, range(20)) if case.matrix.min() > -inf]
    assert len(cases) >= 10
    for case in cases:
        with reporting(case):
            result = decode_in_blocks(case, exact=True, block_frames=block_frames)
            assert result.to_dict() == decode(case, exact=True).to_dict()


def test_pruned_search_returns_real_paths():
    matches = 0
    for case in map(random_case, range(2 * BATCH)):
        with reporting(case):
            result = decode(case, beam=4.0, max_active=5)
            if result.status == "match":
                matches += 1
                # Pruning may have lost the best way to derive this very tree.
                tree = score_tree(case.grammar, case.frames, result.tree)
                assert result.score <= tree.score + tolerance(tree.score)
    assert matches > BATCH
