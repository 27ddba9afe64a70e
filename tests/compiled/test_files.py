"""A compiled file gives what its grammar gives, and a damaged one gives a message."""

import json

import numpy as np
import pytest

import hsearch
from hsearch.cli.main import main
from tests.fuzz.small_files import write_compiled
from tests.reference.generator import random_case


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    path = tmp_path_factory.mktemp("compiled") / "my home.hsc"
    assert (
        main(["compile", "grammars/home.hsg", "--list", "contacts=examples/contacts.txt", "-o", str(path)])
        == 0
    )
    return path


@pytest.mark.parametrize("clip", ["kitchen_light", "timer", "call", "sentence"])
def test_the_command_line_gives_the_grammars_result(home, clip, capsys):
    arguments = [f"examples/audio/{clip}.flac", "--json", "--nbest", "3"]
    assert main(["decode", str(home), *arguments]) == 0
    assert main(["decode", "grammars/home.hsg", *arguments, "--list", "contacts=examples/contacts.txt"]) == 0
    compiled, plain = map(json.loads, capsys.readouterr().out.splitlines())
    assert compiled == plain


def test_lists_intents_and_streams_work_on_it(home):
    decoder = hsearch.Decoder(home)
    decoder.set_list("contacts", {"Grayce Hoppur": 7, "Ada": 8})
    assert decoder.decode("examples/audio/call.flac").slots == {"contact": 7}
    assert [result.intent for result in decoder.split("examples/audio/timer.flac")] == ["timer"]
    decoder.set_intents(["lights"])
    assert decoder.decode("examples/audio/timer.flac").intent != "timer"


def test_without_lists_it_leaves_the_dictionary_out(home, tmp_path):
    hsearch.compile_grammar("grammars/digits.hsg", tmp_path / "digits")
    assert (tmp_path / "digits").stat().st_size < home.stat().st_size - 5e6
    results = [
        hsearch.Decoder(own).decode("examples/audio/digits.flac")
        for own in (tmp_path / "digits", "grammars/digits.hsg")
    ]
    assert results[0].to_dict() == results[1].to_dict()


@pytest.mark.parametrize("first_seed", [0, pytest.param(60, marks=pytest.mark.slow)])
def test_random_grammars_pass_the_checks_and_keep_their_results(first_seed, tmp_path):
    for case in map(random_case, range(first_seed, 60 + 5 * first_seed)):
        grammar, model = hsearch.Grammar.parse(case.text), hsearch.Model(labels=case.labels)
        hsearch.compile_grammar(grammar, tmp_path / "case.hsc", model)
        decoders = (
            hsearch.Decoder(tmp_path / "case.hsc", exact=True),
            hsearch.Decoder(grammar, model, exact=True),
        )
        compiled, plain = (own.decode_scores(case.matrix).to_dict() for own in decoders)
        assert compiled == plain, case.describe()


@pytest.mark.parametrize("kind", ["letters", "pieces"])
def test_ctc_with_an_open_vocabulary_and_hotwords(kind, tmp_path):
    path, logits = write_compiled(kind, tmp_path)
    decoder = hsearch.Decoder(path, reject=0)
    assert decoder.decode_scores(logits).slots == {"a": 2, "b": "the zab"}
    assert decoder.decode_scores(logits, hotwords={"ZAB": 20}).text == "cat the ZAB"


def test_a_kernel_machine_is_stored_and_a_python_scorer_is_named_again(tmp_path):
    svm = pytest.importorskip("sklearn.svm").SVC().fit([[0], [1], [5], [6]], ["low", "low", "high", "high"])
    grammar, path = hsearch.Grammar.parse("start = (low | high)+;"), tmp_path / "own.hsc"
    hsearch.compile_grammar(grammar, path, hsearch.Model(svm))
    assert hsearch.Decoder(path).decode_features([[0], [6]]).text == "low high"
    model = hsearch.Model(lambda frames: frames, ["low", "high"])
    with pytest.warns(hsearch.HsearchWarning, match="cannot hold the model's scorer"):
        hsearch.compile_grammar(grammar, path, model)
    assert hsearch.Decoder(path, model).decode_features([[0, 6]]).text == "high"
    with pytest.raises(hsearch.ModelError, match="other labels"):
        hsearch.Decoder(path, hsearch.Model(labels="ab"))


def test_what_a_compiled_file_cannot_do(home, tmp_path, capsys):
    with pytest.raises(hsearch.GrammarError, match="--search segmental"):
        hsearch.Decoder(home, search="stack")
    with pytest.raises(hsearch.HsearchError, match="when you compile"):
        hsearch.Decoder(home, scale=3)
    assert main(["check", str(home)]) == main(["compile", str(home), "-o", str(tmp_path / "again")]) == 2
    assert capsys.readouterr().err.count("is compiled") == 2
    (tmp_path / "own.hsg").write_text("start = yes;")
    assert main(["compile", str(tmp_path / "own.hsg"), "-o", str(tmp_path / "own.hsg")]) == 2
    assert (tmp_path / "own.hsg").read_text() == "start = yes;"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: b"", "not a compiled"),
        (lambda content: content[:20], "cut short"),
        (lambda content: content[:-1], "cut short"),
        (lambda content: content + b"\n", "corrupt"),
        (lambda content: content[:999] + bytes([content[999] ^ 1]) + content[1000:], "corrupt"),
        (lambda content: content[:8] + b"\2" + content[9:], "format 2.*upgrade"),
    ],
)
def test_a_cut_corrupt_or_newer_file(home, damage, message, tmp_path):
    (tmp_path / "bad.hsc").write_bytes(damage(home.read_bytes()))
    with pytest.raises(hsearch.GrammarError, match=message):
        hsearch.Decoder(tmp_path / "bad.hsc")


def test_a_file_of_format_1_goes_on_loading():
    """It is `compile grammars/song.hsg --model scores:grammars/song.labels`. Never write it again."""
    notes = "E D C E D C G F silence F E G F silence F E"
    decoder = hsearch.Decoder("tests/compiled/format_1.hsc")
    scores = np.where(np.array(notes.split())[:, None] == decoder.model.labels, 0, -9)
    assert decoder.decode_scores(scores).text == "three_blind_mice"
