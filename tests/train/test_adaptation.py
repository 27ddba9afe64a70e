import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import hsearch
from hsearch.cli.main import main
from hsearch.evaluation import count_errors, read_transcripts
from hsearch.train import adapt, train

EXAMPLES = Path(__file__).parents[2] / "examples/audio"


def total_score(language, model):
    return sum(result.score for result in language.results(model, language.stranger_test).values())


@pytest.mark.parametrize("method", ["vtln", "cmllr", "mllr", "map"])
def test_each_method_fits_the_speakers_other_utterances_better(language, triphones, tmp_path, method):
    output = tmp_path / "m"
    assert (
        main(["adapt", str(language.stranger), f"--model={triphones}", f"-o{output}", f"--method={method}"])
        == 0
    )
    assert total_score(language, output) > total_score(language, triphones) + 5000
    assert language.error_rate(output, language.stranger_test) < 0.1
    assert hsearch.load_model(output).front_end.settings.warp == (1.12 if method == "vtln" else 1)


def test_a_first_pass_stands_in_for_transcripts(language, triphones, tmp_path):
    data = shutil.copytree(language.stranger, tmp_path / "data")
    (data / "text").unlink()
    with pytest.raises(hsearch.InputError, match="give a grammar"):
        adapt(data, triphones, tmp_path / "m")
    all_seconds = adapt(data, triphones, tmp_path / "m", grammar=language.grammar)
    assert total_score(language, tmp_path / "m") > total_score(language, triphones) + 5000

    # No word can be told from its twin, so only the pauses are left.
    twins = hsearch.Grammar.parse("start = (ma | twin)+; level word { twin = M A; }")
    assert adapt(data, triphones, tmp_path / "m", grammar=twins) < 0.8 * all_seconds


@pytest.mark.parametrize("vtln", [False, True])
def test_a_speaker_adaptive_model_decodes_in_two_passes(language, tmp_path, capsys, vtln):
    model = tmp_path / "sat"
    trainer = train(language.training, model, "sat", replace(language.options, vtln=vtln))
    assert len(trainer.parameters.speakers) == 4
    assert not vtln or trainer.parameters.warps["s0"] < trainer.parameters.warps["s3"]
    folders = [language.test, language.stranger_test]
    for data in folders:
        assert (
            main(["decode", str(language.grammar), str(data), f"--model={model}", "--json", "--jobs=2"]) == 0
        )
        (tmp_path / "results").write_text(capsys.readouterr().out)
        texts, references = read_transcripts(tmp_path / "results"), read_transcripts(data)
        assert list(texts) == list(references)
        assert count_errors(references, texts).wer <= language.error_rate(model, data) + 0.03
    scores = [float(line.split('"score": ')[1].split(",")[0]) for line in (tmp_path / "results").open()]
    assert sum(scores) > total_score(language, model) + 5000

    with pytest.raises(hsearch.ModelError, match="choose another output"):
        adapt(language.stranger, model, model)
    adapt(language.stranger, model, model := tmp_path / "adapted")
    assert not hsearch.load_model(model).is_speaker_adaptive
    assert language.error_rate(model, language.stranger_test) < 0.1


@pytest.mark.filterwarnings("ignore::hsearch.HsearchWarning")
def test_en_us_becomes_a_folder_that_can_be_adapted_again(tmp_path):
    def score(model):
        grammar = hsearch.Grammar.parse(f"start = {read_transcripts(str(EXAMPLES))['kitchen_light']};")
        return hsearch.Decoder(grammar, model).decode(EXAMPLES / "kitchen_light.flac").score

    adapt(EXAMPLES, "en-us", tmp_path / "once", "MLLR")
    adapt(EXAMPLES, tmp_path / "once", tmp_path / "twice", ["map"])
    assert score("en-us") + 50 < score(tmp_path / "once") < score(tmp_path / "twice") - 50


def test_words_outside_the_dictionary_are_read_or_guessed(tmp_path):
    data = shutil.copytree(EXAMPLES, tmp_path / "data")
    text = (data / "text").read_text().replace("twenty five", "25").replace("Hopper", "Hopperr")
    (data / "text").write_text(text.replace("duck", "鴨"))
    with pytest.warns(hsearch.HsearchWarning) as caught:
        adapt(data, "en-us", tmp_path / "m", ["map"])
    assert [str(warning.message) for warning in caught] == ["sentence is skipped: the lexicon lacks 鴨"]


def test_a_wrong_transcript_is_named(tmp_path):
    data = shutil.copytree(EXAMPLES, tmp_path / "data")
    (data / "text").write_text((data / "text").read_text().replace("call Grace Hopper", "play some jazz"))
    with pytest.warns(hsearch.HsearchWarning, match="^call hardly sounds like its transcript") as caught:
        adapt(data, "en-us", tmp_path / "m", ["map"])
    assert len(caught) == 1


def test_mistakes_are_explained(language, triphones, tmp_path):
    with pytest.raises(hsearch.HsearchError, match="must be among vtln"):
        adapt(language.stranger, triphones, tmp_path / "m", ["magic"])
    with pytest.raises(hsearch.ModelError, match="only Gaussian mixtures"):
        adapt(language.stranger, f"scores:{triphones}/labels.txt", tmp_path / "m")
    with pytest.raises(hsearch.InputError, match="is left"), pytest.warns(match="lexicon lacks"):
        adapt(EXAMPLES, triphones, tmp_path / "m")
    data = shutil.copytree(language.test, tmp_path / "data", ignore=lambda *_: ["utt2spk"])
    with pytest.raises(hsearch.InputError, match="utt2spk"):
        train(data, tmp_path / "m", "sat")
