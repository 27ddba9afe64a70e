import filecmp
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import hsearch
from hsearch.cli.main import main
from hsearch.errors import HsearchWarning
from hsearch.frontend.parts import Mixing, Posteriors
from hsearch.scorers.gaussians import Gaussians
from hsearch.train import TRANSFORMS, Regions, Trainer, data, stages, train
from hsearch.train.discriminative.lattices import Lattices
from hsearch.train.estimation.inner_loops import OCCUPANCY, Accumulator, Trellis
from hsearch.train.projection_steps import estimate_lda
from hsearch.train.rdt import recipe as rdt
from hsearch.train.rdt.feature_accuracy import FeatureAccuracy, _Passes
from hsearch.train.rdt.refitting import Refit, feature_slopes, memberships, sums_of

SMALL = ["--gaussians=100", "--split=100", "--merge=100", "--occupancy=30"]


@pytest.mark.parametrize("smoothing", [0, 30])
def test_the_derivative_through_the_refit_matches_finite_differences(smoothing):
    random = np.random.default_rng(0)
    start = Gaussians(random.normal(size=(5, 3)), np.ones((5, 3)), np.full(5, 0.4), np.array([2, 3]))
    features, trials = random.normal(size=(2, 60, 3))
    members = memberships(start, features, random.integers(-1, 2, 60))
    cells = np.zeros(60, OCCUPANCY)
    cells["frame"], cells["output"], cells["share"] = (
        range(60),
        random.integers(2, size=60),
        random.normal(size=60),
    )

    def refit(rows):
        return Refit(start, sums_of(members, rows), np.array([0.01, 0.01, 5]), smoothing)

    def objective(rows):
        return Trellis().score(cells, trials, Accumulator(refit(rows).gaussians)) @ cells["share"].astype(
            float
        )

    signed = Accumulator(refit(features).gaussians)
    signed.add(trials, cells)
    slopes = feature_slopes(members, features, refit(features).moment_slopes(signed.sums))
    for step in random.normal(0, 0.01, (5, 60, 3)):
        difference = (objective(features + step) - objective(features - step)) / 2
        assert np.vdot(slopes, step) == pytest.approx(difference, abs=1e-4 * np.linalg.norm(slopes))


@pytest.fixture(scope="module")
def system(language, tmp_path_factory):
    """Weak enough to make errors, and with several shards, so that each is left out in turn."""
    options = replace(
        language.options, regions=Regions(count=6, reach=4, projections=2, offsets=3, long=True)
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(data, "_SHARD_UTTERANCES", 20)
        trainer = Trainer(language.noisy, tmp_path_factory.mktemp("work"), options)
        stages.flat(trainer)
        alignment = trainer.align()
        estimate_lda(trainer, alignment, splice=1, width=4)
        trainer.tie(alignment)
    trainer.split(60)
    trainer.reestimate()
    assert len(trainer.shards()) > 2
    return trainer


@pytest.mark.parametrize("adapted", [False, True])
def test_the_whole_derivative_matches_finite_differences_and_needs_its_indirect_part(
    system, adapted, monkeypatch
):
    random, lattices = np.random.default_rng(1), Lattices(system)
    speakers = {f"s{number}": np.eye(4, 5) + random.normal(0, 0.1, (4, 5)) for number in range(4 * adapted)}
    monkeypatch.setattr(system.parameters, "speakers", speakers)
    objective, units = FeatureAccuracy(system, lattices, rdt.CRITERION), rdt._units(system)
    point = random.normal(0, 0.1, units.size)

    def slopes():
        return units.slopes(objective(units.transform(point), units.trained)[1])

    whole = slopes()
    with monkeypatch.context() as patch:
        patch.setattr(_Passes, "indirect", lambda *_: {})
        direct = slopes()
    sizes = [units.transform(point).weights(name).size for name in units.trained]
    assert len(sizes) == 3
    for part in range(3):
        step = np.where(np.repeat(range(3), sizes) == part, whole - direct, 0)
        step *= 0.01 / np.linalg.norm(step)
        ahead, behind = (objective(units.transform(point + own), ())[0] for own in (step, -step))
        assert whole @ step == pytest.approx((ahead - behind) / 2, abs=0.02 * abs((whole - direct) @ step))


@pytest.mark.parametrize(
    ("name", "trained", "kinds"),
    [
        ("rdt", ["shared", "projections", "offsets"], {Posteriors, Mixing}),
        ("mpe-hlda", ["shared"], set()),
        ("splice", ["offsets"], {Posteriors}),
        ("fmpe", ["projections", "offsets"], {Posteriors, Mixing}),
    ],
)
def test_the_named_transforms_are_settings_that_start_from_the_linear_one(
    system, monkeypatch, name, trained, kinds
):
    monkeypatch.setattr(system, "options", replace(system.options, regions=TRANSFORMS[name]))
    units, shard = rdt._units(system), system.shards()[0]
    start = units.transform(np.zeros(units.size))
    assert units.trained == trained
    assert {type(node.part) for node in start.nodes.values()} & {Posteriors, Mixing} == kinds
    assert np.array_equal(shard.transformed(start), shard.transformed(system.parameters.transform))


def test_an_iteration_that_adds_word_errors_is_refused(system, monkeypatch):
    own = system.parameters
    before = own.transform, own.gaussians
    monkeypatch.setattr(rdt, "_MOST_ITERATIONS", 2)
    monkeypatch.setattr(Lattices, "held_out_errors", lambda _, gaussians: gaussians is not before[1])
    with pytest.warns(HsearchWarning, match="did not help"):
        rdt.rdt(system)
    assert own.history[-1].likelihood > own.history[-3].likelihood
    assert (own.transform, own.gaussians) == before


def test_an_iteration_is_judged_on_the_sums_that_it_made(system, monkeypatch):
    summed, plain = [], _Passes.sums
    monkeypatch.setattr(_Passes, "sums", lambda own, *rest: summed.append(own.transform) or plain(own, *rest))
    monkeypatch.setattr(rdt, "_MOST_ITERATIONS", 1)
    found = rdt._candidates(system, FeatureAccuracy(system, Lattices(system), rdt.CRITERION))
    weights = [transform.weights("shared").tobytes() for transform in summed]
    assert len(found) == 2 and len(weights) == len(set(weights)) * len(system.shards())


@pytest.fixture(scope="module")
def model(language, tmp_path_factory):
    output = tmp_path_factory.mktemp("models") / "rdt"
    arguments = [
        "--recipe=rdt",
        "--lexicon",
        str(language.lexicon),
        "--regions=4",
        "--span=5",
        "--hlda",
        *SMALL,
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rdt, "_MOST_ITERATIONS", 3)
        assert main(["train", str(language.noisy), "-o", str(output), *arguments]) == 0
    return output


def test_the_command_raises_the_held_out_objective(language, model):
    rows = [line.split("\t") for line in (model / "training.tsv").read_text().splitlines()]
    before, *after = (float(row[-1]) for row in rows if row[0] == "rdt")
    transform = hsearch.load_model(model).front_end.transform
    assert max(after) > before
    assert transform.reach == 5 and transform.weights("projections").shape == (4, 40, 40)
    assert transform.weights("projections").any() and language.error_rate(model, language.noisy_test) < 0.15


def test_the_transform_works_in_compiled_files_streams_and_adaptation(language, model, tmp_path):
    clip, decoder = min(language.noisy_test.glob("*.wav")), hsearch.Decoder(language.grammar, model)
    assert main(["compile", str(language.grammar), "--model", str(model), "-o", str(tmp_path / "x.hsc")]) == 0
    compiled, expected = hsearch.Decoder(tmp_path / "x.hsc"), decoder.decode(clip)
    assert expected.text and compiled.decode(clip).to_dict() == expected.to_dict()
    samples, rate = soundfile.read(clip)
    with compiled.stream(rate=rate) as stream:
        results = [result for chunk in np.array_split(samples, 17) for result in stream.feed(chunk)]
        results += stream.finish()
    assert " ".join(result.text for result in results) == expected.text
    hsearch.train.adapt(language.noisy_test, model, tmp_path / "own")
    assert language.error_rate(tmp_path / "own", language.noisy_test) < 0.1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("procedure", "expected"),
    [("fixed", {"rdt"}), ("alternating", {"rdt", "adapted_rdt"}), ("simplified", {"adapted_rdt"})],
)
@pytest.mark.filterwarnings("ignore:training the transform did not help")
def test_each_procedure_gives_a_speaker_adaptive_model(language, tmp_path, procedure, expected):
    options = replace(language.options, procedure=procedure, regions=Regions(count=4))
    history = train(language.training, tmp_path / "m", "sat-rdt", options).parameters.history
    assert {iteration.stage for iteration in history if iteration.is_held_out} == expected
    assert (
        hsearch.load_model(tmp_path / "m").is_speaker_adaptive and language.error_rate(tmp_path / "m") < 0.05
    )


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:training the transform did not help")
def test_resuming_on_other_processes_gives_the_same_model(language, tmp_path):
    def interrupt(iteration):
        if iteration.stage == "adapted_rdt":
            raise KeyboardInterrupt

    options = replace(language.options, procedure="alternating", regions=Regions(count=4))
    train(language.training, tmp_path / "whole", "sat-rdt", options)
    with pytest.raises(KeyboardInterrupt):
        train(language.training, tmp_path / "resumed", "sat-rdt", options, report=interrupt)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        train(language.training, tmp_path / "resumed", "sat-rdt", options, executor=executor)
    for name in "transform.npz", "speaker_mixtures.npz", "training.tsv":
        assert filecmp.cmp(tmp_path / "resumed" / name, tmp_path / "whole" / name, shallow=False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--recipe=tri", "--regions=8"], "no use for regions"),
        (["--recipe=tri", "--hlda"], "no use for hlda"),
        (["--recipe=rdt", "--procedure=simplified"], "no use for procedure"),
        (["--recipe=rdt", "--projections=33"], "from 0 to 32"),
        (["--recipe=rdt", "--transform=splice", "--offsets=0"], "nothing to train"),
    ],
)
def test_bad_settings_are_refused(language, tmp_path, capsys, arguments, message):
    assert main(["train", str(language.training), "-o", str(tmp_path / "m"), *arguments]) == 2
    assert message in capsys.readouterr().err
