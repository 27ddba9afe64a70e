"""The segmental search and the stack decoder, against the reference and against brute force."""

from itertools import combinations, pairwise, product
from math import inf, log

import numpy as np
import pytest

import hsearch
from hsearch.blob import unpack
from hsearch.network.records import NETWORK
from tests.reference.generator import random_case
from tests.reference.tree_score import score_tree

SEARCHES = ["segmental", "stack"]
LABELS = ["a", "b", "c"]
WORDS = {"one": "a", "two": "ab", "three": "cbc"}
GRAMMAR = hsearch.Grammar.parse("""
    start = (/3/ one | /2/ two | /1/ three)+/0.4/;
    level word { penalty -0.5; one = a; two = a b; three = c b c; }
    level phone;
""")
PRIORS = {"one": 3 / 6, "two": 2 / 6, "three": 1 / 6}


def segment_model(table, heard=None):
    """table[start, duration - 1, label]"""

    def score(features, start, ends):
        if heard is not None:
            heard.append(start)
        return table[start, ends - start - 1]

    return hsearch.Model(hsearch.SegmentScorer(score, len(LABELS), table.shape[1]), LABELS)


def brute_force(table):
    """The best score of each sentence, over all its segmentations."""
    frame_count, longest, _ = table.shape
    best = {}
    for words in (words for count in range(1, frame_count + 1) for words in product(WORDS, repeat=count)):
        phones = [LABELS.index(phone) for word in words for phone in WORDS[word]]
        prior = sum(log(0.4 * PRIORS[word]) - 0.5 for word in words) + log(0.6 / 0.4)
        for cuts in combinations(range(1, frame_count), len(phones) - 1):
            spans = list(pairwise([0, *cuts, frame_count]))
            if all(end - start <= longest for start, end in spans):
                heard = sum(table[s, e - s - 1, phone] for (s, e), phone in zip(spans, phones, strict=True))
                best[" ".join(words)] = max(best.get(" ".join(words), -inf), prior + heard)
    return {text: score for text, score in best.items() if score > -inf}


def random_table(seed, frame_count=6):
    random = np.random.default_rng(seed)
    table = random.normal(0, 2, (frame_count, random.integers(1, 5), len(LABELS)))
    return np.where(random.random(table.shape) < 0.15, -inf, table)


@pytest.mark.parametrize(
    "first_seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (200, 400))]
)
def test_frame_scores_give_the_viterbi_score_on_random_networks(first_seed):
    best_first = 0
    for case, search in product(map(random_case, range(first_seed, first_seed + 200)), SEARCHES):
        grammar, model = hsearch.Grammar.parse(case.text), hsearch.Model(labels=case.labels)
        decoder = hsearch.Decoder(grammar, model, search=search, exact=True)
        result = decoder.decode_scores(case.matrix)
        if case.best_score == -inf:
            assert result.status == "no_match", case.describe()
            continue
        expected = pytest.approx(case.best_score, abs=1e-3, rel=1e-5)
        assert result.score == expected, case.describe()
        assert score_tree(case.grammar, case.frames, result.tree).score == expected, case.describe()
        settings = unpack(decoder.network.blob)["settings"].view(NETWORK)
        best_first += search == "stack" and not settings["can_gain"][0]
    assert best_first > 40


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("seed", range(15))
def test_segment_scores_match_brute_force(search, seed):
    table = random_table(seed)
    ranked = sorted(brute_force(table).items(), key=lambda pair: -pair[1])[:5]
    decoder = hsearch.Decoder(GRAMMAR, segment_model(table), search=search, exact=True)
    result = decoder.decode_features(np.zeros((len(table), 1)))
    if not ranked:
        assert result.status == "no_match"
        return
    assert (result.text, result.score) == (ranked[0][0], pytest.approx(ranked[0][1], abs=1e-4))
    phones = result.segments("phone")
    assert [node.start_frame for node in phones[1:]] == [node.end_frame for node in phones[:-1]]
    for node in phones:
        heard = table[node.start_frame, node.end_frame - node.start_frame - 1, LABELS.index(node.symbol)]
        assert node.score == pytest.approx(heard, abs=1e-4)
    alternatives = decoder.decode_features(np.zeros((len(table), 1)), nbest=5).alternatives
    assert [other.score for other in alternatives] == pytest.approx([score for _, score in ranked], abs=1e-4)


def test_the_stack_decoder_leaves_hopeless_paths_alone():
    """With no cache it scores a start again whenever it turns to it, which shows where it went."""
    table = np.full((40, 4, len(LABELS)), -30.0)
    table[::4, 3, 0] = 0
    heard = []
    decoder = hsearch.Decoder(GRAMMAR, segment_model(table, heard), search="stack", exact=True, cache_bytes=1)
    assert decoder.decode_features(np.zeros((40, 1))).text.split() == ["one"] * 10
    assert heard[:40] == list(range(40))
    assert set(heard[40:]) == set(range(0, 40, 4))


@pytest.mark.parametrize("search", SEARCHES)
def test_cache_size_changes_nothing(search):
    for seed in range(10):
        model, features = segment_model(random_table(seed, 60)), np.zeros((60, 1))
        results = [
            hsearch.Decoder(GRAMMAR, model, search=search, beam=3, max_active=4, cache_bytes=size)
            .decode_features(features)
            .to_dict()
            for size in (1, 500, 10**7)
        ]
        assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("search", SEARCHES)
def test_real_speech_through_a_frame_scorer(search, unsparing_model):
    audio = "examples/audio/kitchen_light.flac"
    expected = hsearch.Decoder("grammars/home.hsg", unsparing_model).decode(audio)
    result = hsearch.Decoder("grammars/home.hsg", search=search).decode(audio)
    assert (result.text, result.slots) == (expected.text, expected.slots)
    assert result.score == pytest.approx(expected.score, abs=0.1)


def test_mistakes_are_named():
    model, features = segment_model(np.zeros((3, 2, 3))), np.zeros((3, 1))
    with pytest.raises(hsearch.HsearchError, match="needs the segmental or the stack search"):
        hsearch.Decoder(GRAMMAR, model, search="viterbi")
    with pytest.raises(hsearch.HsearchError, match=r"no search 'stak'.*stack"):
        hsearch.Decoder(GRAMMAR, model, search="stak")
    with pytest.raises(hsearch.InputError, match="scores segments"):
        hsearch.Decoder(GRAMMAR, model).decode_scores(np.zeros((3, 3)))
    with pytest.raises(hsearch.InputError, match="NaN"):
        hsearch.Decoder(GRAMMAR, segment_model(np.full((3, 2, 3), np.nan))).decode_features(features)
    with pytest.raises(IndexError):
        hsearch.Decoder(GRAMMAR, model).decode_features(np.zeros((9, 1)))
    assert hsearch.Decoder(GRAMMAR, model).decode_features(features[:0]).status == "no_input"
