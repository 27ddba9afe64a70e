"""The reference against sums done by hand and against brute force. None of this runs the engine."""

import re
from dataclasses import replace
from math import inf, log

import pytest

from tests.reference.automaton import Automaton
from tests.reference.brute_force import derivations, sentences
from tests.reference.derivation import Node, set_times, tree_of
from tests.reference.generator import random_case
from tests.reference.model import (
    ANY,
    EDGE,
    SELF,
    AnyOrder,
    Choice,
    Count,
    Grammar,
    Graph,
    Helper,
    Level,
    Loop,
    Option,
    Position,
    Rule,
    Sequence,
    SymbolClass,
)
from tests.reference.search import best_score
from tests.reference.tree_score import IllegalTree, score_tree


def string(letters):
    return Sequence(list(letters))


def only(letters):
    """Frames that allow these letters, at no cost, and no others."""
    return [dict.fromkeys("abcxyz", -inf) | {letter: 0.0} for letter in letters]


def recursive(items_around, **options):
    helper = Helper("self", **options)
    helper.body = Choice([Sequence(items_around(helper)), "c"], [1, 3])
    return helper


def sample_cases():
    return [random_case(seed) for seed in range(200)]


@pytest.mark.parametrize(
    ("expression", "letters", "p"),
    [
        (Choice(["a", Choice(["b", "c"], [None, None])], [3, None]), "b", 1 / 8),
        (Sequence([Option("a", 0.2), Option("b")]), "b", 0.8 * 0.5),
        (Loop("a", 1, 0.6), "aaa", 0.6**2 * 0.4),
        (Loop("a", 0, 0.6), "aaa", 0.6**3 * 0.4),
        (Loop(Option("a"), 0), "a", 0.5**3),
        (Count("a", 2, 4), "aaa", 1 / 3),
        (Count("a", 2, None), "aaa", 1 / 4),
        (AnyOrder(["a", "b", Option("c")]), "ba", 0.5),
        (Graph([(0, 1, "a", 0.9), (1, 0, None, 0.3)], {1: 0.5}), "aa", 0.9 * 0.3 * 0.9 * 0.5),
        (recursive(lambda call: [call, "a"], is_left_recursive=True), "caa", 3 / 64),
        (recursive(lambda call: ["a", call]), "aac", 3 / 64),
        (recursive(lambda call: ["a", call, "b"]), "aacbb", 3 / 64),
    ],
)
def test_expressions_by_hand(expression, letters, p):
    assert best_score(Grammar(expression, [Level("top")]), only(letters)) == pytest.approx(log(p))
    assert sentences(expression, 5)[tuple(letters)] == pytest.approx(log(p))


def test_centre_recursion_stays_balanced():
    grammar = Grammar(recursive(lambda call: ["a", call, "b"]), [Level("top")])
    assert best_score(grammar, only("aacb")) == -inf


def test_scales_penalties_weights_and_fillers_by_hand():
    word = Level("word", [Rule("a", Loop("x", 1, 0.8)), Rule("b", string("")), Rule("z", "y")], scale=2)
    word.penalty, word.fillers = -1, {"z": 0.1}
    word.weight_rules = [Rule("b", left=("a",), p=0.7), Rule(ANY, right=(EDGE,), p=0.01)]
    frame = Level("frame", scale=3, penalty=-0.25, fillers={"z": 0.5})
    grammar = Grammar(Sequence(["a", Option("b", 0.4)]), [word, frame])
    words = 2 * log(0.4 * 0.7 * 0.1) - 2
    frames = 3 * log(0.8 * 0.2 * 0.5) - 0.25 * 3
    assert best_score(grammar, only("xzxy")) == pytest.approx(words + frames)


@pytest.mark.parametrize(
    ("loser", "winner"),
    [
        (Rule("b", left=("a",)), Rule(ANY, left=(EDGE, SymbolClass("any_a", ("a",))))),
        (Rule("b", left=(SymbolClass("any_a", ("a",)),)), Rule(ANY, right=(SELF,))),
        (Rule("b", right=(ANY, EDGE)), Rule(ANY, left=(ANY, "a"))),
        (Rule(ANY, left=("a",)), Rule("b", right=("b", ANY, ANY))),
    ],
)
def test_rule_priority_by_hand(loser, winner):
    rules = [replace(loser, body="x"), replace(winner, body="y"), Rule(ANY, "c")]
    grammar = Grammar(string("abb"), [Level("top", rules), Level("frame")])
    assert max(best_score(grammar, only(f"cy{last}")) for last in "cx") == 0
    assert max(best_score(grammar, only(f"cx{last}")) for last in "cx") == -inf


def test_positions_skip_their_own_levels_fillers_and_count_those_above():
    places = {"first": 0.2, "inside": 0.3, "last": 0.5, "only": 0.7}
    weights = [Rule(ANY, position=Position(place, 0), p=p) for place, p in places.items()]
    grammar = Grammar(
        string("a"),
        [
            Level("word", [Rule("a", string("bb"))]),
            Level("phone", [Rule("b", "x"), Rule("z", "y")], fillers={"z": 1}),
            Level("frame", weight_rules=weights, fillers={"z": 1}),
        ],
    )
    assert best_score(grammar, only("zxzx")) == pytest.approx(log(0.2 * 0.5))
    assert best_score(grammar, only("xyxyy")) == pytest.approx(log(0.2 * 0.3 * 0.5 * 0.7 * 0.7))


@pytest.mark.slow
def test_search_and_tree_scorer_agree_with_brute_force():
    for seed in range(400):
        case = random_case(seed, max_levels=4, max_frames=3 + seed % 2, empty_symbols=False)
        score, layers = best_derivation(case, max_length=len(case.frames))
        assert case.best_score == pytest.approx(score), case.describe()
        if score > -inf:
            tree = tree_of(case.grammar, layers)
            assert score_tree(case.grammar, case.frames, tree).score == pytest.approx(score), case.describe()


@pytest.mark.slow
def test_search_agrees_with_brute_force_on_empty_symbols():
    """With empty symbols a layer can outgrow brute force's bound, which then misses the best path."""
    cases = [random_case(seed, max_levels=3, max_frames=3) for seed in range(300)]
    missed = with_empty_node = 0
    for case in cases:
        score, layers = best_derivation(case, max_length=4)
        assert score <= case.best_score + 1e-9, case.describe()
        missed += score < case.best_score - 1e-9
        if score > -inf:
            tree = tree_of(case.grammar, layers)
            assert score_tree(case.grammar, case.frames, tree).score >= score - 1e-9, case.describe()
            with_empty_node += any(node.start_frame == node.end_frame for node in tree)
    assert missed <= 3
    assert with_empty_node >= 10


def best_derivation(case, max_length):
    found = derivations(case.grammar, case.frames, max_length)
    return max(found, key=lambda derivation: derivation[0], default=(-inf, None))


@pytest.mark.slow
def test_automata_agree_with_enumeration():
    for case in sample_cases()[:100]:
        automaton = Automaton(case.grammar.start, None, max_nesting=3)
        for symbols, score in sentences(case.grammar.start, 3).items():
            assert automaton.score(symbols) == pytest.approx(score), case.describe()


def test_no_sampled_derivation_beats_the_search():
    cases = [case for case in sample_cases() if len(case.sampled_layers[-1]) == len(case.frames)]
    scores = [score_tree(c.grammar, c.frames, tree_of(c.grammar, c.sampled_layers)).score for c in cases]
    assert all(score <= case.best_score + 1e-9 for score, case in zip(scores, cases, strict=True))
    # The search must have work to do: the sampled path is often not the best.
    assert sum(score < case.best_score - 1e-3 for score, case in zip(scores, cases, strict=True)) > 40


def test_most_cases_have_a_path_that_depends_on_context():
    def without_contexts(grammar):
        levels = [
            replace(level, rules=[rule for rule in level.rules if not rule.has_context], weight_rules=[])
            for level in grammar.levels
        ]
        return Grammar(grammar.start, levels)

    cases = [case for case in sample_cases() if case.best_score > -inf]
    changed = [
        best_score(without_contexts(c.grammar), c.frames) != pytest.approx(c.best_score) for c in cases
    ]
    assert 170 < len(cases) < 200
    assert sum(changed) > 140


@pytest.mark.parametrize(
    "pattern",
    [
        *(
            "level level5",
            "filler",
            "scale",
            "penalty",
            "graph",
            "&",
            r"\{\d",
            r"\$",
            "<helper",
            "slot",
            r"\(\)",
        ),
        *("at first", "at last", "at only", "at inside", "@", r"\^", r"\* when", "SELF _", "= SELF"),
        *(r"when \S+ \S+ \S+ _", r"_ \S+ \S+ \S+ =", r"when [^=\n]* /[\d.]+/;"),
    ],
)
def test_the_generator_covers_the_language(pattern):
    assert sum(bool(re.search(pattern, case.text)) for case in sample_cases()) >= 5


TWO_WORDS = Grammar(
    string("aa"), [Level("word", [Rule("a", Loop("x", 1))]), Level("frame", fillers={"z": 0.5})]
)


def word(letters):
    return Node("word", "a", [frame(letter) for letter in letters])


def frame(letter):
    return Node("frame", letter, filler=letter == "z")


def score_of(tree, frame_count):
    return score_tree(TWO_WORDS, [dict.fromkeys("xyz", -1.0)] * frame_count, tree).score


def test_tree_score_by_hand():
    tree = [word("xzx"), frame("z"), word("x")]
    assert score_of(tree, set_times(tree, "frame")) == pytest.approx(5 * log(0.5) - 5)


@pytest.mark.parametrize(
    ("tree", "complaint"),
    [
        ([word("xz"), word("x")], "wrong node"),
        ([word("zx"), word("x")], "wrong node"),
        ([word("x"), word("y")], "cannot expand"),
        ([word("xx")], "cannot expand"),
        ([word("x"), frame("x"), word("x")], "skips a level"),
        ([word("x"), Node("frame", "y", filler=True), word("x")], "no filler"),
    ],
)
def test_illegal_trees_are_refused(tree, complaint):
    with pytest.raises(IllegalTree, match=complaint):
        score_of(tree, set_times(tree, "frame"))


def test_times_must_tile_the_input():
    tree = [word("x"), word("x")]
    set_times(tree, "frame")
    with pytest.raises(IllegalTree, match="covers 2 of 3"):
        score_of(tree, 3)
    tree[1].start_frame = 0
    with pytest.raises(IllegalTree, match="spans"):
        score_of(tree, 2)
