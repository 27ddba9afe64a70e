import json
import multiprocessing
import shutil
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import soundfile

import hsearch
from hsearch.cli.main import main
from hsearch.errors import HsearchWarning, ModelError
from hsearch.network.trees import questions, read_trees
from hsearch.train import Search, Trainer, Tying, train


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_triphones_recognize_new_speakers(language, triphones):
    assert language.error_rate(triphones) < 0.05
    assert len(hsearch.load_model(triphones).labels) > 25
    assert [path.name for path in triphones.parent.iterdir()] == ["tri"]
    assert main(["check", str(language.grammar), "--model", str(triphones)]) == 0


@pytest.mark.parametrize(
    "arguments",
    [["--recipe", "word", "--perturb"], ["--recipe", "mono", "--features=mfcc", "--viterbi", "--jobs", "2"]],
    ids=["whole words", "letters"],
)
def test_the_command_needs_no_lexicon(language, tmp_path, capsys, arguments):
    assert (
        main(["train", str(language.training), "-o", str(tmp_path / "m"), "--gaussians", "90", *arguments])
        == 0
    )
    output = capsys.readouterr()
    assert not output.out and "log likelihood" in output.err and "60 utterances (0 skipped)" in output.err
    assert language.error_rate(tmp_path / "m") < 0.05


def test_the_plot_is_drawn(language, tmp_path):
    pytest.importorskip("matplotlib")
    plot = tmp_path / "likelihood.svg"
    assert (
        main(["train", str(language.test), "-o", str(tmp_path / "m"), "--recipe=mono", f"--plot={plot}"]) == 0
    )
    assert "Log likelihood" in plot.read_text()


@pytest.mark.parametrize("viterbi", [False, True])
def test_no_iteration_lowers_the_likelihood(language, tmp_path, viterbi):
    trainer = Trainer(language.test, tmp_path, language.options)
    trainer.flat_start()
    for step in trainer.unfold, lambda: trainer.split(40), lambda: trainer.tie(trainer.align()):
        step()
        likelihoods = []
        for _ in range(5):
            likelihoods.append(trainer.reestimate(Search(viterbi, beam=600)))
            trainer.unfold()
        assert all(later > earlier - 1e-4 for earlier, later in pairwise(likelihoods))
        assert likelihoods[-1] > likelihoods[0] + 0.01


def test_any_levels_topologies_questions_and_width(language, tmp_path):
    files = {
        "words.dict": "ma MA\nmis MI S\nsum SUM\nusa U SA\nami A MI\nsi S I\n",
        "upper.hsg": """<pause> = PAUSE;  level word { filler hush /0.5/; hush = <pause>; }
            level syllable { PAUSE = SIL; MA = M A; MI = M I; SUM = S U M SP; SA = S A;
                             A = A; I = I; S = S; U = U; }""",
        "topology.hsg": "<two> = 1+ 2+;  level phone { * = 1+ [2+] 3+ 4+; SIL = <two>; SP = [SIL_2+]; }",
        "questions.hsg": "class vowel = A I U;",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    lexicon, levels, topology, classes = (tmp_path / name for name in files)
    options = replace(
        language.options,
        lexicon=lexicon,
        levels=levels,
        topology=topology,
        questions=classes,
        tying=Tying(10, 10, 10, states=70),
        context=2,
    )
    train(language.training, tmp_path / "m", "tri", options)

    asked = {own for tree in read_trees(tmp_path / "m/states.trees").values() for own in questions(tree)}
    assert {-2, 2} & {own.about for own in asked}
    assert {own.symbols for own in asked if len(own.symbols - {""}) > 1} == {frozenset("AIU")}
    labels = hsearch.load_model(tmp_path / "m").labels
    assert len(labels) <= 70 and "A_4" in labels and not any(label.startswith("SP") for label in labels)
    assert language.error_rate(tmp_path / "m") < 0.1
    results = language.results(tmp_path / "m", reject=0)
    assert all(result.segments("syllable") for result in results.values())


def test_an_interrupted_run_spares_the_old_model_and_resumes_to_the_same(language, triphones, tmp_path):
    def interrupt(iteration):
        if iteration.stage == "mixtures":
            raise KeyboardInterrupt

    output, stages = shutil.copytree(triphones, tmp_path / "m"), []
    (output / "labels.txt").write_text("old")
    (output / "notes.txt").write_text("mine")
    before = contents(output)
    with pytest.raises(KeyboardInterrupt):
        train(language.training, output, "tri", language.options, report=interrupt)
    assert contents(output) == before
    executor = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    with executor, pytest.warns(HsearchWarning, match="earlier labels.txt is kept"):
        train(language.training, output, "tri", language.options, executor=executor, report=stages.append)
    assert stages[0].stage == "mixtures"
    [edited] = output.glob("labels.txt.*.old")
    assert contents(output) == contents(triphones) | {"notes.txt": b"mine", edited.name: b"old"}


def test_bad_utterances_are_named_and_skipped(language, tmp_path):
    data = shutil.copytree(language.test, tmp_path / "data")
    soundfile.write(data / "short.wav", np.linspace(0, 0.5, 400), 8000)
    soundfile.write(data / "flat.wav", np.zeros(8000), 8000)
    with (data / "wav.scp").open("a") as recordings, (data / "text").open("a") as texts:
        recordings.write("short short.wav\ngone gone.wav\nbroken text\nodd u0-0.wav\nmute u0-0.wav\n")
        recordings.write("flat flat.wav\n")
        texts.write("short sum sum\ngone ma\nbroken ma\nodd ma zebra\nunheard ma\nflat ma\n")
    with pytest.warns(HsearchWarning) as caught:
        trainer = train(data, tmp_path / "m", "mono", language.untied_options)
    reasons = {
        "short": "does not fit", "gone": "found no file", "broken": "as audio", "odd": "lacks zebra",
        "mute": "no transcript", "unheard": "no recording", "flat": "silent",
    }  # fmt: skip
    assert len(caught) == len(trainer.data.skipped) == len(reasons)
    assert all(reason in trainer.data.skipped[name] for name, reason in reasons.items())


@pytest.mark.filterwarnings("ignore::hsearch.HsearchWarning")
@pytest.mark.parametrize(
    ("arguments", "text", "status", "message"),
    [
        (["--recipe", "try"], "", 2, "did you mean 'tri'"),
        (["--vtln"], "", 2, "needs the recipe sat"),
        (["--recipe", "mono", "--context", "2", "--states", "9"], "", 2, "no use for context or tying"),
        (["--seed", str(2**32)], "", 2, "seed must be a whole number"),
        (["--context", "17"], "", 2, "context must be a whole number from 1 to 16"),
        (["--gaussians", "9" * 30], "", 2, "gaussians must be a whole number"),
        (["--topology", "file"], "level phone { * = $a; } list a;", 2, "can have no list"),
        (["--levels", "file"], "level word { hush = SIL; } scale 3;", 2, "settings only in a level"),
        (["-o", "."], "", 2, "is not an hsearch model"),
        (["--lexicon", "missing"], "", 2, "cannot read missing"),
        (["--lexicon", "file"], "other O\n", 1, "is left to train on"),
        (["--topology", "file"], "level phone { a = 1+; }", 2, "has no rule for 'SIL'"),
        (["--topology", "file"], "level phone { * when _ * = 1+; }", 2, "cannot be the topology"),
        (["--levels", "file"], 'level word { lexicon "file"; }', 2, "cannot name other files"),
        (["--questions", "file"], "", 2, "has no questions"),
        (["--grammar", "missing.hsg"], "", 2, "missing.hsg"),
        (["--plot", "file.txt"], "", 2, ".png, .svg or .pdf"),
    ],
)
def test_mistakes_are_explained_at_once(
    language, tmp_path, monkeypatch, capsys, arguments, text, status, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").write_text(text)
    assert main(["train", str(language.test), "-o", "m", *arguments]) == status
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.json", json.dumps({"hsearch_format": 4}), "format 4"),
        ("model.json", json.dumps({"hsearch_format": 3}), "lacks 'front_end'"),
        ("model.json", "{", "not JSON"),
        ("mixtures.npz", "PK", "cannot read mixtures.npz"),
        ("labels.txt", "A_1", "labels"),
    ],
)
def test_a_damaged_folder_is_refused(triphones, tmp_path, name, content, message):
    folder = shutil.copytree(triphones, tmp_path / "m")
    (folder / name).write_text(content)
    with pytest.raises(ModelError, match=message):
        hsearch.load_model(folder)
