"""N-best lists and lattices against brute force and the reference decoder, on random grammars."""

from collections import Counter
from math import exp, inf

import pytest

import hsearch
from tests.lattice.paths import all_paths, best_of, contents, total
from tests.reference.brute_force import derivations
from tests.reference.derivation import tree_of
from tests.reference.generator import random_case
from tests.reference.tree_score import score_tree
from tests.search.test_exactness import reporting

BATCH = 40
BATCH_STARTS = [
    *range(0, 80, BATCH),
    *(pytest.param(first, marks=pytest.mark.slow) for first in range(80, 800, BATCH)),
]


@pytest.fixture
def decoder_of(tmp_path):
    return lambda case, **options: hsearch.Decoder(
        case.write(tmp_path), hsearch.Model(labels=case.labels), **options
    )


def cases_from(first_seed, **limits):
    """Every third has n-grams."""
    for seed in range(first_seed, first_seed + BATCH):
        case = random_case(seed, ngram_share=0 if seed % 3 else 0.3, **limits)
        if case.best_score > -inf and case.delay <= 4:
            yield case


def nodes_of(tree, level):
    for node in tree:
        yield from [node] if node.level == level else nodes_of(node.children, level)


def timed(nodes):
    return tuple((node.symbol, node.filler, node.start_frame, node.end_frame) for node in nodes)


def timed_arcs(arcs):
    return tuple(
        (arc.symbol, arc.filler, round(100 * arc.start), round(100 * arc.end)) for arc in arcs if arc.symbol
    )


def levels_with_sharp_borders(case):
    """A filler of a lower level between two symbols belongs to neither in a tree, but to one in a lattice."""
    levels = case.grammar.levels
    return [
        level.name for at, level in enumerate(levels) if not any(lower.fillers for lower in levels[at + 1 :])
    ]


@pytest.mark.parametrize("first_seed", BATCH_STARTS)
def test_lists_lattices_and_posteriors_are_those_of_brute_force(decoder_of, first_seed):
    with_rivals = 0
    for case in cases_from(first_seed, max_levels=3, max_frames=4, empty_symbols=False):
        found = [pair for pair in derivations(case.grammar, case.frames, len(case.frames)) if pair[0] > -inf]
        if len(found) > 3_000:
            continue
        with reporting(case):
            decoder = decoder_of(case, exact=True)
            texts = best_of((" ".join(o.symbol for o in layers[0] if not o.filler), s) for s, layers in found)
            listed = decoder.decode_scores(case.matrix, nbest=10_000).alternatives
            assert {result.text: result.score for result in listed} == pytest.approx(texts, abs=1e-3)
            assert [result.score for result in listed] == pytest.approx(
                sorted(texts.values())[::-1], abs=1e-3
            )
            with_rivals += len(texts) > 1

            trees = [(tree_of(case.grammar, layers), score) for score, layers in found]
            for level in levels_with_sharp_borders(case):
                lattice = decoder.decode_scores(case.matrix, lattice=level).lattice
                check_lattice(lattice, best_of((timed(nodes_of(tree, level)), s) for tree, s in trees))
    assert with_rivals > BATCH / 4


def check_lattice(lattice, sequences):
    paths = all_paths(lattice)
    assert len(paths) == len(sequences)
    assert {timed_arcs(path): total(path) for path in paths} == pytest.approx(sequences, abs=2e-3)

    expected, posteriors = Counter(), Counter()
    mass = sum(exp(0.5 * score) for score in sequences.values())
    for sequence, score in sequences.items():
        expected.update(dict.fromkeys(sequence, exp(0.5 * score) / mass))
    for arc, posterior in zip(lattice.arcs, lattice.posteriors(0.5), strict=True):
        posteriors.update(dict.fromkeys(timed_arcs([arc]), posterior))
    assert dict(posteriors) == pytest.approx(dict(expected), abs=1e-3)


@pytest.mark.parametrize("first_seed", BATCH_STARTS)
def test_deep_grammars_give_real_paths_and_the_best_first(decoder_of, first_seed):
    for case in cases_from(first_seed, max_levels=4, max_frames=10):
        with reporting(case):
            decoder = decoder_of(case, exact=True, lattice_beam=4)
            result = decoder.decode_scores(case.matrix, nbest=4, lattice=True)
            assert result.score == pytest.approx(case.best_score, abs=2e-3)
            assert len({other.text for other in result.alternatives}) == len(result.alternatives)
            for other in result.alternatives:
                assert score_tree(case.grammar, case.frames, other.tree).score >= other.score - 2e-3
            for level in case.grammar.levels:
                lattice = decoder.decode_scores(case.matrix, lattice=level.name).lattice
                assert total(lattice.best_path()) == pytest.approx(case.best_score, abs=3e-3)
                if level.name in levels_with_sharp_borders(case):
                    assert holds(lattice, timed(nodes_of(result.tree, level.name))), level.name


def holds(lattice, sequence):
    reached = {(0, 0)}
    for arc in lattice.arcs:
        for done in range(len(sequence) + 1):
            step = timed_arcs([arc])
            if (arc.source, done) in reached and sequence[done : done + len(step)] == step:
                reached.add((arc.target, done + len(step)))
    return (len(lattice.times) - 1, len(sequence)) in reached


@pytest.mark.parametrize("first_seed", BATCH_STARTS[::2])
def test_rivals_leave_the_best_path_alone_and_do_not_depend_on_the_cache(decoder_of, first_seed):
    def outcome(case, **options):
        result = decoder_of(case, nbest=5, lattice=True, lattice_beam=3, **options).decode_scores(case.matrix)
        return result.to_dict(), contents(result.lattice)

    for case in cases_from(first_seed, max_levels=4):
        with reporting(case):
            fields, arcs = outcome(case, beam=6.0)
            assert outcome(case, beam=6.0, cache_bytes=1, block_frames=1) == (fields, arcs)
            assert outcome(case, beam=6.0, cache_bytes=2_000, block_frames=3) == (fields, arcs)
            plain = decoder_of(case, beam=6.0).decode_scores(case.matrix)
            assert (plain.text, plain.score) == (fields["text"], pytest.approx(fields["score"]))
