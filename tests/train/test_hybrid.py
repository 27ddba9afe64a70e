import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

import hsearch
from hsearch.cli.main import main
from hsearch.errors import ModelError
from hsearch.evaluation import read_transcripts
from hsearch.models.hybrid import PhoneClassifier, with_rescorer
from hsearch.result.phones import Phones, phones_of
from hsearch.scorers.kernel_machine import Kernel, KernelMachine
from hsearch.train import adapt, train
from hsearch.train.corpus import read_speech, read_utterances
from hsearch.train.kernel.hybrid import best_weight, discriminants, expected_errors, false_segments
from hsearch.train.kernel.hybrid_examples import Segments, align_segments, examples_of


def phones(labels, *borders):
    return Phones(list(labels), np.array(borders[:-1], np.int32), np.array(borders[1:], np.int32))


@pytest.fixture
def by_sign():
    """The log odds of p are the mean of a segment's middle part, and those of n are their negative."""
    machine = KernelMachine(Kernel("linear"), np.array([[0, 1, 0, 0]]), np.array([[1, -1]]), np.zeros(2))
    return PhoneClassifier(machine, ["p", "n"], 0, np.eye(4))


STEP = np.repeat([2.0, -1.0], 10)[:, None]


def test_each_hypothesis_is_scored_on_its_own_segments(by_sign):
    hypotheses = [
        phones("pn", 0, 10, 20),
        phones("np", 0, 10, 20),
        phones("p", 0, 20),
        phones("p?", 0, 10, 20),
    ]
    assert by_sign.scores(hypotheses, STEP) == pytest.approx([3, -3, 0.5, 2])


def test_phones_share_a_fixed_segment_by_their_frames(by_sign):
    hypotheses = [phones("pn", 0, 10, 20), phones("p", 0, 20), phones("pn", 0, 8, 20)]
    assert by_sign.scores(hypotheses, STEP, hypotheses[0]) == pytest.approx([3, 1, 0.8 * 2 - 0.2 * 2 + 1])


def test_no_one_phone_counts_without_bound(by_sign):
    assert by_sign.scores([phones("p", 0, 10), phones("n", 0, 10)], 1000 * STEP).tolist() == [3, -8]


def test_only_spans_unlike_every_true_phone_are_false():
    true = Segments(None, STEP, *phones("pn", 0, 10, 20))
    false = false_segments(true, [phones("nn", 0, 9, 20), phones("p", 0, 20), phones("ppn", 0, 5, 9, 20)])
    assert list(zip(false.starts, false.ends, strict=True)) == [(0, 5), (0, 20), (5, 9)]


def test_the_first_discriminant_ignores_loud_noise():
    random, classes = np.random.default_rng(0), np.arange(2000) % 2
    vectors = random.normal(size=(2000, 3)) * [100, 0.1, 1] + np.outer(classes, [0, 1, 0]) + 50
    first = vectors @ discriminants(vectors, classes.astype(str).tolist())[:, 0]
    assert abs(np.corrcoef(first, classes)[0, 1]) > 0.95


def test_the_weight_follows_the_classifiers_worth():
    hmm, wrong_first = np.array([0.0, -30.0]), np.array([1, 0])
    assert best_weight(50 * expected_errors(hmm, np.array([0.0, 2.0]), wrong_first)) > 15
    assert best_weight(50 * expected_errors(hmm, np.array([0.0, 2.0]), 1 - wrong_first)) == 0
    assert best_weight(expected_errors(hmm[:1], np.zeros(1), np.zeros(1))) == 4


def test_phones_are_those_of_the_whole_tree(language, triphones):
    result = hsearch.Decoder(language.grammar, triphones, nbest=3, beam=3000, lattice_beam=3000).decode(
        language.test / "u0-0.wav"
    )
    assert len(result.alternatives) == 3
    for own in result.alternatives:
        nodes = [(node.symbol, node.start_frame, node.end_frame) for node in own.segments("phone")]
        assert list(zip(*phones_of(own), strict=True)) == nodes


def test_aligned_segments_spell_the_transcript(language, triphones):
    model, utterances = hsearch.load_model(triphones), read_utterances(language.test)[0]
    segments = list(align_segments(model, read_speech(utterances, model.front_end)))
    for own, said in zip(segments, utterances, strict=True):
        assert "".join(own.labels).replace("SIL", "").lower() == said.text.replace(" ", "")
        assert [0, *own.ends] == [*own.starts, len(own.features)]
    vectors, labels, speakers = examples_of(segments)
    assert vectors.shape == (len(labels), 3 * 39 + 1)
    assert set(speakers) == {"s0", "s1"}


@pytest.fixture(scope="module", params=["svm", pytest.param("rvm", marks=pytest.mark.slow)])
def hybrid(request, language, tmp_path_factory):
    output = tmp_path_factory.mktemp("models") / request.param
    train(language.training, output, f"{request.param}-hybrid", language.options)
    return output


@pytest.fixture
def rescore(language, hybrid, capsys):
    def run(*arguments, data=language.test, model=hybrid):
        status = main(list(map(str, ["rescore", language.grammar, data, "--model", model, *arguments])))
        out, err = capsys.readouterr()
        return status, [json.loads(line) if line[0] == "{" else line for line in out.splitlines()], err

    return run


def test_the_hybrids_hmm_is_that_of_tri(hybrid, triphones):
    for name in "levels.hsg", "states.trees":
        assert (hybrid / name).read_text() == (triphones / name).read_text()
    assert np.array_equal(*(np.load(folder / "mixtures.npz")["means"] for folder in (hybrid, triphones)))


@pytest.mark.parametrize("segmentation", ["each", "best"])
def test_the_classifier_alone_finds_the_truth_among_the_rivals(language, hybrid, segmentation):
    model = hsearch.load_model(hybrid)
    decoder = hsearch.Decoder(
        language.grammar, with_rescorer(model, None), nbest=5, beam=3000, lattice_beam=3000
    )
    rescorer, right = model.rescorer.changed(segmentation=segmentation, weight=1e6), []
    for said, features in read_speech(read_utterances(language.test)[0], model.front_end):
        first, *rivals = decoder.decode_features(features).alternatives
        assert rivals
        ranked = rescorer([first, *rivals], features)
        right.append(ranked[0].text == said.text and ranked[0].score > ranked[1].score + 1e4)
    assert np.mean(right) > 0.8


def test_rescore_agrees_with_decode_and_at_weight_0_with_the_hmm(language, hybrid, triphones, rescore):
    for model, arguments in (hybrid, []), (triphones, ["--weight", 0, "--jobs", 2]):
        status, results, _ = rescore("--json", *arguments)
        expected = language.results(model)
        assert status == 0
        assert {own["id"]: (own["text"], own["score"], own["oracle"]) for own in results} == {
            name: (own.text, own.score, False) for name, own in expected.items()
        }
    assert rescore("--json")[1][0]["score"] != results[0]["score"]
    assert dict(line.split(maxsplit=1) for line in rescore("--nbest", 1)[1]) == read_transcripts(
        language.test
    )


def test_the_oracle_says_what_it_is_and_goes_past_bad_transcripts(language, rescore, tmp_path):
    data = shutil.copytree(language.test, tmp_path / "data")
    lines = (data / "text").read_text().splitlines()
    (data / "text").write_text("\n".join(["u0-0 zebra", "u0-1" + " mis" * 200, *lines[3:]]))
    status, results, err = rescore("--oracle", "--json", data=data)
    assert status == 1
    assert "ORACLE" in err
    assert all(own["oracle"] for own in results)
    for own, reason in zip(results, ["cannot say zebra", "does not fit", "no transcript"], strict=False):
        assert reason in own["error"]
    assert [f"{own['id']} {own['text']}" for own in results[3:]] == lines[3:]


def test_misuse_is_named(language, triphones, rescore, capsys, tmp_path):
    np.save(tmp_path / "scores.npy", np.zeros((30, 5)))
    for (status, results, err), expected in [
        (rescore(model=triphones), "is not a hybrid"),
        (rescore(data=tmp_path / "scores.npy"), "give the audio"),
        (rescore("--weight", -1), "weight must be from 0"),
        (rescore("--ngram", "a.arpa"), "--ngram is for lattices"),
        (rescore("--oracle", data=language.test / "u0-0.wav"), "needs data folders with transcripts"),
    ]:
        assert status and not results and expected in err
    assert main(["rescore", "a.slf", "--oracle"]) == 2
    assert "--oracle needs a hybrid model" in capsys.readouterr().err


@pytest.mark.parametrize(
    "damage",
    [{"labels": ["A"]}, {"context": 0}, {"weights": {}}, {"nbest": 0}, {"segmentation": "reference"}],
)
def test_damaged_settings_are_refused(hybrid, tmp_path, damage):
    folder = shutil.copytree(hybrid, tmp_path / "model")
    settings = json.loads((folder / "model.json").read_text())
    settings["classifier"]["settings"] |= damage
    (folder / "model.json").write_text(json.dumps(settings))
    with pytest.raises(ModelError, match="is damaged"):
        hsearch.load_model(folder)


def test_adapting_is_refused_rather_than_losing_the_classifier(language, hybrid, tmp_path):
    with pytest.raises(ModelError, match="can be adapted"):
        adapt(language.stranger, hybrid, tmp_path / "adapted")


def test_decoding_needs_no_training_library(language, hybrid):
    script = (
        "import sys, hsearch; sys.modules.update(sklearn=None, scipy=None);"
        "print(hsearch.Decoder(*sys.argv[1:3]).decode(sys.argv[3]).text)"
    )
    command = [sys.executable, "-c", script, language.grammar, hybrid, language.test / "u0-0.wav"]
    assert subprocess.check_output(command, text=True).strip() == read_transcripts(language.test)["u0-0"]
