import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from hsearch.cli.main import main
from hsearch.errors import HsearchError, HsearchWarning
from hsearch.lattice.lattice import ARC, NO_SYMBOL, Lattice, Symbol
from hsearch.scorers.gaussians import Gaussians
from hsearch.train import Trainer, stages, train
from hsearch.train import competitors as competing
from hsearch.train.competitors import Competitors, Criterion, signed_occupancies
from hsearch.train.discriminative import passes as discriminative
from hsearch.train.discriminative.lattices import Lattices
from hsearch.train.discriminative.omission import Omission
from hsearch.train.estimation.inner_loops import OCCUPANCY, Accumulator, GaussianSums, Trellis
from hsearch.train.estimation.maximization import extended_baum_welch

LABELS = {"A_1": 0, "A_2": 1, "B_1": 2, "C_1": 3}
PHONES = np.array([0, 0, 1, 2])
SAID, WORTH = np.array([0, 1, 1, 2, 3]), [1 / 3, 1 / 3, 1 / 3, 1, 1]
CRITERION = Criterion("mpe", acoustic_scale=0.4, boost=0.3, smoothing=0)


def random_lattice(random):
    """Two nodes after each frame, and last an arc that takes no frame."""
    layers = [[0], *([2 * frame + 1, 2 * frame + 2] for frame in range(len(SAID)))]
    rows = [
        (random.normal(), random.normal(), source, target, random.integers(len(LABELS)))
        for frame in range(len(SAID))
        for source in layers[frame]
        for target in layers[frame + 1]
    ]
    rows += [(0, random.normal(), source, layers[-1][-1] + 1, len(LABELS)) for source in layers[-1]]
    times = [frame / 100 for frame, layer in enumerate(layers) for _ in layer] + [len(SAID) / 100]
    return Lattice(np.array(rows, ARC), [*map(Symbol, LABELS), NO_SYMBOL], np.array(times))


def paths(lattice, node=0):
    onward = [arc for arc in lattice.arcs if arc.source == node]
    return [[arc, *rest] for arc in onward for rest in paths(lattice, arc.target)] if onward else [[]]


def slope(function, point, index, step):
    shift = np.zeros_like(point)
    shift[index] = step
    return (function(point + shift) - function(point - shift)) / (2 * step)


@pytest.mark.parametrize("seed", range(4))
def test_expected_accuracy_and_its_derivative_match_enumeration_and_finite_differences(seed):
    random = np.random.default_rng(seed)
    lattice, scores = random_lattice(random), random.normal(size=(len(SAID), len(LABELS)))
    every = paths(lattice)
    outputs = np.array([[LABELS[arc.symbol] for arc in path[:-1]] for path in every])
    accuracies = (PHONES[outputs] == PHONES[SAID]) @ WORTH
    visits = np.eye(len(LABELS))[outputs]
    totals = [sum(arc.score for arc in path) for path in every] + (visits * scores).sum(axis=(1, 2))
    shares = np.exp(CRITERION.acoustic_scale * totals - CRITERION.boost * accuracies)
    shares /= shares.sum()

    competitors = Competitors.of(lattice, 100, LABELS, PHONES, SAID)
    cells = competitors.cells["frame"], competitors.cells["output"]
    expected, posteriors, derivatives = competitors.weigh(scores[cells], CRITERION)
    assert competitors.phone_count == 3
    assert expected == pytest.approx(shares @ accuracies)
    assert posteriors == pytest.approx(np.tensordot(shares, visits, 1)[cells])
    assert derivatives == pytest.approx(np.tensordot(shares * (accuracies - expected), visits, 1)[cells])
    slopes = [
        slope(lambda own: competitors.weigh(own, CRITERION)[0], scores[cells], cell, 1e-5)
        for cell in range(len(derivatives))
    ]
    assert CRITERION.acoustic_scale * derivatives == pytest.approx(slopes, abs=1e-8)


@pytest.fixture(scope="module")
def trainer(language, tmp_path_factory):
    """With one Gaussian for each state, so there is much to gain."""
    trainer = Trainer(language.training, tmp_path_factory.mktemp("work"), language.options)
    stages.flat(trainer)
    return trainer


@pytest.fixture(scope="module")
def lattices(trainer):
    return discriminative.Discrimination(trainer)


@pytest.mark.parametrize("criterion", [discriminative.MMI, discriminative.MPE], ids=["mmi", "mpe"])
def test_signed_occupancies_give_the_derivative_by_the_means(trainer, lattices, criterion):
    shard, features = next(trainer.features())
    _, span, competitors = lattices._lattices.lessons(shard)[0]
    features = features[span]
    start, scale = trainer.parameters.gaussians, criterion.acoustic_scale

    def log_total(scores, boost):
        forward = np.full(competitors.arcs["target"].max() + 1, -np.inf)
        forward[0] = 0
        terms = np.append(scale * scores.astype(float) - boost * competitors.accuracies, 0)
        for rest, _, source, target, cell in competitors.arcs.tolist():
            forward[target] = np.logaddexp(forward[target], forward[source] + scale * rest + terms[cell])
        return forward[-1]

    def objective(means):
        mixtures = Accumulator(replace(start, means=means))
        scores = Trellis().score(competitors.cells, features, mixtures)
        if criterion.name == "mpe":
            return competitors.weigh(scores, criterion)[0] / scale
        return (log_total(scores, -competing._STRICTNESS) - log_total(scores, criterion.boost)) / scale

    mixtures = Accumulator(start)
    mixtures.add(features, signed_occupancies(competitors, features, mixtures, criterion)[1])
    pulls = (mixtures.sums.moments[:, 0] - mixtures.sums.counts[:, None] * start.means) / start.variances
    deviations = np.sqrt(start.variances)
    for steepest in np.argsort(-np.abs(pulls * deviations), axis=None)[:3]:
        index = np.unravel_index(steepest, pulls.shape)
        assert slope(objective, start.means, index, 0.01 * deviations[index]) == pytest.approx(
            pulls[index], 0.02
        )


def test_scores_are_the_mixtures_likelihoods_and_cells_are_checked():
    random = np.random.default_rng(0)
    gaussians = Gaussians(random.normal(size=(2, 3)), np.ones((2, 3)), np.ones(2), np.ones(2, int))
    features, cells = random.normal(size=(70, 3)), np.zeros(50, OCCUPANCY)
    cells["frame"], cells["output"] = random.integers(70, size=50), random.integers(2, size=50)
    gaps = features[cells["frame"]] - gaussians.means[cells["output"]]
    expected = -0.5 * (gaps**2 + np.log(2 * np.pi)).sum(axis=1)
    assert Trellis().score(cells, features, Accumulator(gaussians)) == pytest.approx(expected, abs=1e-3)
    with pytest.raises((HsearchError, ValueError), match="no frame"):
        Trellis().score(cells, features[:5], Accumulator(gaussians))


def test_the_update_follows_its_formula_and_keeps_variances_positive():
    def sums(count, mean, variance):
        return GaussianSums(np.array([count]), count * np.array([[[mean], [mean**2 + variance]]]))

    old = Gaussians(np.array([[1.0]]), np.array([[2.0]]), np.ones(1), np.ones(1, int))
    prior, floor = replace(old, means=np.array([[0.5]])), np.array([1e-9])
    new = extended_baum_welch(old, sums(10.0, 2, 1), sums(4.0, 0, 1), prior, floor, 6)
    mean = (10 * 2 - 4 * 0 + 6 * 0.5 + 8 * 1) / 20
    assert new.means.item() == pytest.approx(mean, abs=1e-3)
    assert new.variances.item() == pytest.approx((10 * 5 - 4 + 6 * 2.25 + 8 * 3) / 20 - mean**2, abs=1e-3)
    repelled = extended_baum_welch(old, sums(0.0, 0, 1), sums(4.0, 9, 5), prior, floor, 0)
    assert repelled.means.item() < 1 and 0.1 < repelled.variances.item() < 2


def sums_of(*groups):
    """A group of frames for each Gaussian."""
    moments = [[own.sum(axis=0), np.square(own).sum(axis=0)] for own in groups]
    return GaussianSums(np.array([len(own) for own in groups], float), np.array(moments))


def test_an_omission_gives_the_gaussians_of_the_other_frames_and_can_be_undone():
    first, second, third = np.split(np.random.default_rng(0).normal(size=(85, 2)), [40, 80])
    means = np.array([own.mean(axis=0) for own in (first, second, third)])
    start = Gaussians(means, np.ones((3, 2)), np.array([0.5, 0.5, 1]), np.array([2, 1]))
    part = first[:25], second[:5], third
    omission = Omission.of(start, sums_of(first, second, third), sums_of(*part))
    rest = omission.applied(start)
    expected = np.array([first[25:].mean(axis=0), second[5:].mean(axis=0), means[2]])
    assert rest.means == pytest.approx(expected, abs=1e-3)
    assert rest.weights == pytest.approx([0.3, 0.7, 1], abs=1e-3)
    moved_back = sums_of(*(own - shift for own, shift in zip(part, omission.shifts, strict=True)))
    assert omission.undone(sums_of(*part)).moments == pytest.approx(moved_back.moments)


def test_a_shard_is_omitted_only_if_it_was_heard_and_is_not_most_of_the_data(language, tmp_path):
    trainer = Trainer(language.training, tmp_path, language.options)
    stages.flat(trainer)
    shards = trainer.data.training_shards + trainer.data.held_out_shards
    for holding_out, omitted in (True, [False, False]), (False, [False, True]):
        trainer.parameters.holding_out = holding_out
        lattices = Lattices(trainer)
        assert [lattices.omission(shard).shifts.any() for shard in shards] == omitted


def test_a_rehearsal_refuses_iterations_that_add_word_errors(trainer, lattices, monkeypatch):
    start = trainer.parameters.gaussians
    assert lattices.rehearse(discriminative.MPE) > 0
    monkeypatch.setattr(lattices._lattices, "held_out_errors", lambda gaussians: gaussians is not start)
    assert lattices.rehearse(discriminative.MPE) == 0
    assert trainer.parameters.gaussians is start


@pytest.mark.parametrize("recipe", ["mmi", "mpe"])
def test_the_command_raises_the_held_out_objective(language, triphones, tmp_path, capsys, recipe):
    arguments = ["--recipe", recipe, "--lexicon", str(language.lexicon), "--gaussians=100"]
    arguments += ["--split=100", "--merge=100", "--occupancy=30"]
    assert main(["train", str(language.training), "-o", str(tmp_path / "m"), *arguments]) == 0
    assert "expected phone accuracy" in capsys.readouterr().err
    rows = [line.split("\t") for line in (tmp_path / "m/training.tsv").read_text().splitlines()]
    before, *after = (float(row[-1]) for row in rows if row[0] == "rehearsal")
    assert max(after) > before and rows[-1][0] == recipe
    assert language.error_rate(tmp_path / "m") <= language.error_rate(triphones)


def test_a_failed_rehearsal_leaves_the_model_of_tri(language, triphones, tmp_path, monkeypatch):
    def harmful(old, *_):
        return replace(old, means=old.means[::-1].copy())

    monkeypatch.setattr(discriminative, "extended_baum_welch", harmful)
    with pytest.warns(HsearchWarning, match="did not help"):
        train(language.training, tmp_path / "m", "mpe", language.options)
    assert (tmp_path / "m/mixtures.npz").read_bytes() == (triphones / "mixtures.npz").read_bytes()


@pytest.mark.slow
def test_resuming_on_other_processes_gives_the_same_model(language, tmp_path):
    def interrupt(iteration):
        if iteration.stage == "mpe":
            raise KeyboardInterrupt

    options = replace(language.options, perturb=True)
    train(language.training, tmp_path / "whole", "mpe", options)
    with pytest.raises(KeyboardInterrupt):
        train(language.training, tmp_path / "resumed", "mpe", options, report=interrupt)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        train(language.training, tmp_path / "resumed", "mpe", options, executor=executor)
    for name in "mixtures.npz", "training.tsv":
        assert (tmp_path / "resumed" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


def test_lenient_accuracy_takes_any_plausible_alignment_as_right():
    strict = Competitors.of(random_lattice(np.random.default_rng(0)), 100, LABELS, PHONES, SAID)
    rows = [(frame, output, 0.9, 0) for frame, output in enumerate(SAID)] + [(2, 2, 0.1, 0), (4, 0, 1e-4, 0)]
    lenient = strict.lenient(PHONES, np.array(rows, OCCUPANCY))
    gained = strict.cells[(lenient.accuracies > 0) != (strict.accuracies > 0)]
    assert gained[["frame", "output"]].tolist() == [(2, 2)]
    assert lenient.phone_count == len(SAID) * lenient.accuracies.max()


@pytest.mark.parametrize("recipe", ["mpe", "rdt"])
def test_data_with_nothing_to_hold_out_is_told_so(language, tmp_path, recipe):
    (data := tmp_path / "data").mkdir()
    (data / "wav.scp").write_text(f"u0-0 {language.training / 'u0-0.wav'}\n")
    (data / "text").write_text((language.training / "text").read_text().splitlines()[0])
    with pytest.warns(HsearchWarning) as caught:
        trainer = train(data, tmp_path / "model", recipe, language.options)
    assert any("too few usable utterances" in str(own.message) for own in caught)
    assert not any(iteration.is_discriminative for iteration in trainer.parameters.history)
