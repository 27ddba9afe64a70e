import itertools

import numpy as np
import pytest

import hsearch
from hsearch.errors import HsearchError, InputError
from hsearch.scorers.gaussians import Gaussians
from hsearch.scorers.gmm import GmmScorer
from hsearch.train.estimation.inner_loops import OCCUPANCY, Accumulator, Search, Trellis
from hsearch.train.estimation.maximization import reestimated, split
from hsearch.train.transcripts import Transcripts

LEVELS = """
level word { filler hush /0.25/;  hush = SIL;  go = /3/ G O | /1/ G SP; }
level phone {
  G = g+/0.6/;  O = o+/0.3/;  O when _ G = g o+/0.3/;  SP = [s+/0.5/]/0.4/;
  SIL = graph { 0 -> 1 s;  1 -> 1 s /0.5/;  1 -> 2 o /0.5/;  2 -> 1 s /0.2/;  final 2 /0.8/; };
}
level state;
"""
LABELS = "gos"
EVERYTHING = Search(beam=600)


@pytest.fixture(scope="module")
def graph():
    model = hsearch.Model(labels=LABELS, levels=hsearch.Grammar.parse(LEVELS).syntax.levels)
    return Transcripts(model).graph("go go")


def loop(label, again, most):
    return [(label * count, again ** (count - 1) * (1 - again)) for count in range(1, most + 1)]


def joined(parts, most):
    ways = [("", 1.0)]
    for part in parts:
        ways = [(a + b, p * q) for a, p in ways for b, q in part if len(a + b) <= most]
    return ways


def every_path(length):
    """The states and the probability of each way to say 'go go', worked out from LEVELS by hand."""
    lap = [(text + "o", p) for text, p in loop("s", 0.5, length)]
    laps = [joined([lap] * count, length) for count in range(1, length)]
    silence = [(text, p * 0.2**extra * 0.8) for extra, ways in enumerate(laps) for text, p in ways]
    pause = [("", 0.6), *((text, 0.4 * p) for text, p in loop("s", 0.5, length))]
    for hushes in itertools.product(range(3), repeat=3):
        for vowels in itertools.product([True, False], repeat=2):
            phones = ["SIL"] * hushes[0]
            for vowel, count in zip(vowels, hushes[1:], strict=True):
                phones += ["G", "O" if vowel else "SP", *["SIL"] * count]
            parts = []
            for phone, following in zip(phones, [*phones[1:], None], strict=True):
                parts += [[("g", 1)]] if (phone, following) == ("O", "G") else []
                ways = {"G": loop("g", 0.6, length), "O": loop("o", 0.3, length), "SP": pause, "SIL": silence}
                parts.append(ways[phone])
            weight = 0.25 ** sum(hushes) * np.prod([0.75 if vowel else 0.25 for vowel in vowels])
            yield from ((text, weight * p) for text, p in joined(parts, length) if len(text) == length)


@pytest.mark.parametrize("length", [2, 5, 7])
def test_forward_backward_and_viterbi_match_brute_force(graph, length):
    scores = np.random.default_rng(length).normal(0, 1.5, (length, 3)).astype(np.float32)
    paths = [(np.eye(3)[[LABELS.index(label) for label in text]], p) for text, p in every_path(length)]
    masses = np.array([p * np.exp((scores * states).sum()) for states, p in paths])
    shares = np.tensordot(masses / masses.sum(), [states for states, _ in paths], 1)
    for viterbi, mass, expected in (
        (False, masses.sum(), shares),
        (True, masses.max(), paths[masses.argmax()][0]),
    ):
        score, occupancies = Trellis().align(graph, scores, None, Search(viterbi, 600))
        found = np.zeros((length, 3))
        np.add.at(found, (occupancies["frame"], occupancies["output"]), occupancies["share"])
        assert score == pytest.approx(np.log(mass), abs=1e-4)
        assert found == pytest.approx(expected, abs=1e-3)


def test_what_cannot_be_aligned_is_said(graph):
    for frames in np.zeros((0, 3)), np.zeros((1, 3)), np.full((9, 3), -np.inf):
        score, occupancies = Trellis().align(graph, frames, None, Search())
        assert (score, len(occupancies)) == (-np.inf, 0)
    with pytest.raises(InputError, match="NaN"):
        Trellis().align(graph, np.full((9, 3), np.nan), None, Search())
    with pytest.raises(HsearchError, match="do not fit"):
        Trellis().align(graph, np.zeros((9, 2)), None, Search())


def random_gaussians(sizes, width, random):
    weights = np.concatenate([random.dirichlet(np.full(size, 5)) for size in sizes])
    shape = (sum(sizes), width)
    return Gaussians(random.normal(0, 2, shape), random.uniform(0.5, 2, shape), weights, np.array(sizes))


def component_scores(gaussians, features):
    distances = (features[:, None] - gaussians.means) ** 2 / gaussians.variances
    return np.log(gaussians.weights) - 0.5 * (np.log(2 * np.pi * gaussians.variances) + distances).sum(axis=2)


@pytest.mark.parametrize("width", [1, 39])
def test_scores_and_sums_match_numpy(simd, graph, width):
    random = np.random.default_rng(0)
    gaussians, features = random_gaussians([1, 6, 19, 3], width, random), random.normal(0, 2, (37, width))
    components = component_scores(gaussians, features)
    scores = np.logaddexp.reduceat(components, gaussians.starts, axis=1)
    scorer = GmmScorer(gaussians.blob())
    assert scorer(features) == pytest.approx(scores, abs=1e-3)
    assert np.array_equal(scorer(features)[5:8], scorer(features[5:8]))

    accumulator = Accumulator(gaussians)
    score, occupancies = Trellis().align(graph, features, accumulator, EVERYTHING)
    assert score == pytest.approx(Trellis().align(graph, scores, None, EVERYTHING)[0], abs=0.01)
    shares = np.zeros_like(scores)
    np.add.at(shares, (occupancies["frame"], occupancies["output"]), occupancies["share"])
    shares = shares[:, gaussians.outputs] * np.exp(components - scores[:, gaussians.outputs])
    pulls = accumulator.add(features, occupancies, with_pulls=True)
    assert accumulator.sums.counts == pytest.approx(shares.sum(axis=0), abs=0.01)
    assert accumulator.sums.moments[:, 1] == pytest.approx(shares.T @ features**2, abs=0.02)
    assert pulls[:, 1] == pytest.approx(shares @ (gaussians.means / gaussians.variances), abs=0.01)
    with pytest.raises(HsearchError, match="names no frame"):
        accumulator.add(features, np.array([(37, 0, 1, 0)], OCCUPANCY))


def test_known_parameters_are_recovered():
    random = np.random.default_rng(0)
    levels = hsearch.Grammar.parse("level word { w = a+/0.8/ b+/0.95/; } level state;").syntax.levels
    graph = Transcripts(hsearch.Model(labels="ab", levels=levels)).graph("w")
    means, deviations = np.array([[0, 4], [-4, -2], [3, -1]]), np.array([[1, 0.5], [0.7, 1], [1, 1.5]])
    utterances = []
    for _ in range(300):
        sources = [0] * random.geometric(0.2) + list(
            random.choice([1, 2], random.geometric(0.05), p=[0.3, 0.7])
        )
        utterances.append(random.normal(means[sources], deviations[sources]))

    gaussians = Gaussians(np.zeros((2, 2)), np.full((2, 2), 9.0), np.ones(2), np.ones(2, int))
    for iteration in range(25):
        if iteration == 5:
            gaussians = split(gaussians, np.array([30, 6000]), 2, random)
        trellis, accumulator = Trellis(), Accumulator(gaussians)
        found = [trellis.align(graph, features, accumulator, EVERYTHING)[1] for features in utterances]
        for features, occupancies in zip(utterances, found, strict=True):
            accumulator.add(features, occupancies)
        gaussians = reestimated(gaussians, accumulator.sums, np.zeros(2), 0)
    order = [0, *(1 + np.argsort(gaussians.means[1:, 0]))]
    assert gaussians.means[order] == pytest.approx(means, abs=0.1)
    assert np.sqrt(gaussians.variances[order]) == pytest.approx(deviations, abs=0.1)
    assert gaussians.weights[order] == pytest.approx([1, 0.3, 0.7], abs=0.03)
    found = np.concatenate(found)
    stays = np.bincount(found["output"], found["staying"]) / np.bincount(found["output"], found["share"])
    assert stays == pytest.approx([0.8, 0.95], abs=0.02)
