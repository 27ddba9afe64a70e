import math
from collections import Counter
from itertools import pairwise

import pytest

import hsearch
from tests.reference.generator import random_case

SPELLED = "level word { * = SELF+; } level state;"
BIGRAM = r"""\data\
ngram 1=4
ngram 2=3
\1-grams:
-99 <s> 0
-0.69897 </s>
-0.39794 a -1
-0.39794 b
\2-grams:
-0.39794 <s> a
-0.09691 a a
-0.79588 a </s>
\end\
"""


def check(text, **options):
    return hsearch.check_grammar(hsearch.Grammar.parse(text), **options)


@pytest.mark.parametrize(
    ("start", "sentences", "perplexity"),
    [
        ("a | b | c", 3, 3),
        ("(a | b) (a | b | c)", 6, math.sqrt(6)),
        ("a b | a c | d e", 3, math.sqrt(3)),
        ("x:a | y:a | a", 1, 1),
        ("a & b & c", 6, 6 ** (1 / 3)),
        ("(a | b)+", math.inf, 4),
        ("a | b | $nobody; list nobody", 2, 2),
    ],
)
def test_sentences_and_perplexity_are_exact(start, sentences, perplexity):
    report = check(f"start = {start}; {SPELLED}")
    assert (report.sentences, report.sentences_exact, report.perplexity_exact) == (sentences, True, True)
    assert report.perplexity == pytest.approx(perplexity)


def test_weights_in_context_shape_the_estimate_and_the_samples():
    report = check("start = a | b; level word { * = SELF; a when ^ _ /0.25/; } level state;", samples=2000)
    assert not report.perplexity_exact
    assert report.perplexity == pytest.approx(0.2**-0.2 * 0.8**-0.8, rel=0.05)
    assert report.samples.count("a") == pytest.approx(400, rel=0.2)


def test_centre_embedding_is_infinite_and_its_samples_balance():
    report = check(f"start = <s>; <s> = a <s> b | c; {SPELLED}", samples=50)
    assert (report.sentences, report.perplexity_exact) == (math.inf, False)
    assert report.perplexity == pytest.approx(4 ** (1 / 3), rel=0.05)
    assert all(sample.count("a") == sample.count("b") for sample in report.samples)


def test_samples_follow_the_probabilities_and_the_seed():
    text = f"start = a b | a c | /2/ d; {SPELLED}"
    counts = Counter(check(text, samples=2000).samples)
    assert counts == pytest.approx({"a b": 500, "a c": 500, "d": 1000}, rel=0.15)
    first, again, other = (check(text, samples=30, seed=seed).samples for seed in (1, 1, 2))
    assert first == again != other


def test_samples_of_random_grammars_are_in_them():
    sample_count = 0
    for case in map(random_case, range(40)):
        grammar, model = hsearch.Grammar.parse(case.text), hsearch.Model(labels=case.labels)
        parser = hsearch.SentenceParser(grammar, model)
        for sample in hsearch.check_grammar(grammar, model, samples=4).samples:
            assert parser.parse(sample).status == "match", f"{sample}\n{case.text}"
            sample_count += 1
    assert sample_count > 80


def test_an_ngram_is_sampled_under_true_back_off(tmp_path):
    (tmp_path / "ab.arpa").write_text(BIGRAM)
    (tmp_path / "text").write_text("a a\n\nb\n")
    report = check(
        f'start = ngram("{tmp_path}/ab.arpa"); {SPELLED}', samples=1500, text_file=tmp_path / "text"
    )
    pairs = pairwise(" ".join(f"{sample} ." for sample in report.samples).split())
    after_a = Counter(following for word, following in pairs if word == "a")
    shares = {word: count / after_a.total() for word, count in after_a.items()}
    assert shares == pytest.approx({"a": 0.8, ".": 0.16, "b": 0.04}, abs=0.012)
    (ngram,) = report.ngrams
    assert (ngram.order, ngram.words, report.sentences) == (2, 2, math.inf)
    assert ngram.text["perplexity"] == pytest.approx((0.4 * 0.8 * 0.16 * 0.4 * 0.2) ** -0.2, rel=1e-3)


def test_sizes_count_what_is_in_use():
    report = check(
        "start = a $names; list names;"
        "level word { filler hush /0.1/; scale 2; hush = q; a when _ b b = x y; a = x; b = y; c = z; }"
        "level state;",
        lists={"names": ["b", "b b"]},
    )
    word, state = report.levels
    assert (word.symbols, word.rules, word.nodes, word.arcs, word.context) == (3, 4, 9, 5, (0, 2))
    assert (word.fillers, word.settings, state.symbols) == ({"hush": 0.1}, {"scale": 2}, 3)
    assert (report.lists, report.sentences) == ({"names": 2}, 2)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("start = a [b]; level word { a when _ b = x; b = x; }", ["no rule matches 'a when _ ^'"]),
        ("start = a b; level word { a when _ b = x; b = x; }", []),
        ("start = a b; level word { filler f /0.1/; f = x; a when _ b = x; b = x; }", []),
        (
            "start = a b; level word { filler f /0.1/; f = S; a = A; b = B; }"
            "level phone { A when _ B = x; B = x; S = x; }",
            ["no rule matches 'A when _ S'"],
        ),
        (
            "start = a | b; level word { a = A B; b = B A; }"
            "level phone { A when _ at first of word = x; B = x; }",
            ["no rule matches 'A when _ at last of word'"],
        ),
        ("start = a; level word { a = A B; } level phone { A when _ at first of word = x; B = x; }", []),
        (
            "start = a; level word { a = A; } level phone { A = x; A when _ at only of word = y; }",
            ["'A when _ at only of word' can never win"],
        ),
        ("start = a; level word { a = A; } level phone { A when _ at only of word = y; A = x; }", []),
        (
            "start = a; list l = a; level word { a = x; b = <h>; <h> = x; class c = a; }",
            ["rule 'b' is unreachable", "list $l is unreachable", "helper <h> is unreachable", "class @c"],
        ),
        ("start = $l; list l; level word { * = x; }", ["$l is empty", "the grammar matches nothing"]),
        ("start = a; level word { a when a _ = x; }", ["'a when ^ _'", "matches nothing"]),
    ],
)
def test_warnings(text, expected):
    warnings = check(f"{text} level state;").warnings
    assert len(warnings) == len(expected), warnings
    assert all(part in warning for part, warning in zip(expected, warnings, strict=True)), warnings
