import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import hsearch
from hsearch.cli.main import main
from hsearch.errors import HsearchError, ModelError
from hsearch.scorers.kernel import KernelScorer
from hsearch.train import Options, Trainer, train
from hsearch.train.kernel.fitting import fit_interruptibly

pytest.importorskip("sklearn")

WITHOUT_LIBRARIES = (
    "import sys; sys.modules.update(sklearn=None, scipy=None); "
    "from hsearch.cli.main import main; sys.exit(main(sys.argv[1:]))"
)


def run_without_libraries(*arguments):
    return subprocess.run(
        [sys.executable, "-c", WITHOUT_LIBRARIES, *arguments], capture_output=True, text=True
    )


def small(language, **changes):
    return replace(language.options, **{"samples": 40, "vectors": 150} | changes)


@pytest.fixture(scope="module")
def svm(language, tmp_path_factory):
    output = tmp_path_factory.mktemp("models") / "svm"
    train(language.training, output, "svm", small(language))
    return output


def test_an_svm_recognizes_new_speakers(language, svm):
    assert isinstance(hsearch.load_model(svm).scorer, KernelScorer)
    assert language.error_rate(svm) < 0.05
    assert (svm / "training.tsv").read_text().count("classifier\t") == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        "--recipe rvm",
        "--recipe svm --splice 0 --cost 1 --iterations 1",
        "--recipe svm --kernel poly --gamma 0.002 --iterations 3",
        "--recipe svm --kernel linear --splice 1",
    ],
)
def test_the_command_trains_each_kind(language, tmp_path, capsys, arguments):
    common = ["-o", str(tmp_path / "m"), "--lexicon", str(language.lexicon), "--samples=60", "--vectors=150"]
    assert main(["train", str(language.training), *common, *arguments.split()]) == 0
    assert "vectors" in capsys.readouterr().err
    assert language.error_rate(tmp_path / "m") < 0.1
    kind = hsearch.load_model(tmp_path / "m").scorer.machine.kernel.kind
    assert kind in arguments if "--kernel" in arguments else kind == "rbf"


@pytest.mark.slow
def test_a_phone_that_was_never_heard_is_never_guessed(language, tmp_path):
    lexicon = tmp_path / "words.dict"
    lexicon.write_text(language.lexicon.read_text() + "ox O X\n")
    with pytest.warns(hsearch.HsearchWarning, match="no frame was aligned"):
        train(language.training, tmp_path / "m", "svm", small(language, lexicon=lexicon, iterations=1))
    decoder = hsearch.Decoder(hsearch.Grammar.parse("start = (ma|mis|sum|usa|ami|si|ox)+;"), tmp_path / "m")
    texts = [decoder.decode(path).text for path in language.test.glob("*.wav")]
    assert all(texts) and "ox" not in " ".join(texts)


@pytest.mark.slow
def test_a_classifier_comes_back_from_the_checkpoint(language, svm, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "save", interrupt)
        train(language.training, tmp_path / "m", "svm", small(language))
    reports = []
    train(language.training, tmp_path / "m", "svm", small(language), report=reports.append)
    assert not reports
    with np.load(svm / "classifier.npz") as first, np.load(tmp_path / "m/classifier.npz") as second:
        np.testing.assert_equal(dict(first), dict(second))


def test_only_training_needs_scikit_learn(language, svm, tmp_path):
    decoded = run_without_libraries("decode", language.grammar, language.test, "--model", svm)
    assert decoded.returncode == 0 and len(decoded.stdout.splitlines()) == 16
    trained = run_without_libraries("train", language.test, "--recipe=rvm", "-o", tmp_path / "m")
    assert trained.returncode == 2 and "pip install" in trained.stderr and "flat" not in trained.stderr


def test_a_classifier_cannot_be_adapted(language, svm, tmp_path, capsys):
    assert main(["adapt", str(language.test), "--model", str(svm), "-o", str(tmp_path / "m")]) == 2
    assert "has a kernel classifier" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("recipe", "options", "message"),
    [
        ("tri", {"gamma": 0.1}, "tri has no use for gamma"),
        ("svm-hybrid", {"splice": 2}, "has no use for splice"),
        ("rvm", {"cost": 1}, "rvm has no use for cost"),
        ("svm", {"splice": 500}, "splice must be"),
        ("svm", {"gamma": float("inf")}, "gamma must be"),
        ("svm", {"iterations": 0}, "iterations must be"),
        ("svm", {"kernel": "sigmoid"}, "kernel must be"),
        ("svn", {}, "did you mean 'svm'"),
    ],
)
def test_wrong_options_are_refused_at_once(language, tmp_path, recipe, options, message):
    with pytest.raises(HsearchError, match=message):
        train(language.test, tmp_path / "m", recipe, Options(**options))
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [('"frames",', '"os",', "use is one of"), ('"softmax"', '"max"', "link must be")],
)
def test_damaged_settings_are_refused(svm, tmp_path, old, new, message):
    settings = shutil.copytree(svm, tmp_path / "m") / "model.json"
    settings.write_text(settings.read_text().replace(old, new))
    with pytest.raises(ModelError, match=message):
        hsearch.load_model(settings.parent)


def test_a_missing_classifier_is_named(svm, tmp_path):
    (shutil.copytree(svm, tmp_path / "m") / "classifier.npz").unlink()
    with pytest.raises(ModelError, match=r"cannot read classifier\.npz"):
        hsearch.load_model(tmp_path / "m")


def test_a_kernel_that_overflows_is_explained():
    from hsearch.classifiers import make_classifier

    estimator = make_classifier("svm", kernel="poly", gamma=1e9)
    with pytest.raises(HsearchError, match="cannot be fitted: the kernel overflows"):
        fit_interruptibly(estimator, np.eye(4), [0, 0, 1, 1])
