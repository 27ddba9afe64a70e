"""Token lists, batches, hybrids and the command line."""

import json
import runpy
import sys

import numpy as np
import pytest

import hsearch
from hsearch.cli.main import main
from tests.ctc.synthetic import LETTERS, decoder, log_softmax, peaky, spoken

TOKENS = ["<pad>", "|", "a", "b"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("tokens.txt", "<pad>\n|\na\nb\n"),
        ("tokens.txt", "\ufeff<blank> \r\n| \r\n\r\na\r\nb\r\n\r\n"),
        ("tokens.txt", "\n \na\nb"),
        ("tokens.txt", "<blk> 0\nb 3\na 2\n<space> 1\n"),
        ("pieces.vocab", "<blk>\t0\n▁\t0\na\t-1.5\nb\t-2\n"),
        ("vocab.json", '{"a": 2, "b": 3, "|": 1, "[PAD]": 0}'),
        ("labels.json", '["", " ", "a", "b"]'),
    ],
)
def test_token_files_as_toolkits_write_them(name, content, tmp_path):
    (tmp_path / name).write_bytes(content.encode())
    own = hsearch.Decoder("dictation", f"ctc:{tmp_path / name}")
    assert own.decode_scores(peaky("a _ a | b", TOKENS)).text == "aa b"


@pytest.mark.parametrize(
    ("tokens", "options", "message"),
    [
        (["-", "|", "a"], {}, "which token is the blank.*--blank last"),
        (["<pad>", "<blk>", "a"], {}, "could be '<pad>' or '<blk>'"),
        (["<pad>", "|", " ", "a"], {}, r"word border\? It could be '\|' or ' '"),
        (["<s>", "<pad>", "</s>", "|", "a"], {}, "could be '<s>' or '<pad>'"),
        (TOKENS, {"blank": "_"}, "'_' is not among"),
        (TOKENS, {"border": "<pad>"}, "both the blank and"),
        (["<pad>", "a", "a"], {}, "more than one column"),
        (["<pad>", "|"], {}, "no tokens but"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_said(tokens, options, message):
    with pytest.raises(hsearch.ModelError, match=message):
        hsearch.CtcModel(tokens, **options)


@pytest.mark.parametrize(("tokens", "blank"), [("-/ab", "-"), ("-/ab", 0), ("/ab", "first")])
def test_the_blank_and_the_border_by_option(tokens, blank):
    model = hsearch.CtcModel(list(tokens), blank=blank, border="/", frame_rate=25)
    [_, second] = hsearch.Decoder("dictation", model).decode_scores(peaky("a | b", TOKENS)).segments("word")
    assert (second.symbol, second.start, second.end) == ("b", 0.08, 0.12)


def padded(matrices):
    batch = np.random.default_rng(0).normal(0, 9, (len(matrices), max(map(len, matrices)), len(LETTERS)))
    for row, matrix in zip(batch, matrices, strict=True):
        row[: len(matrix)] = matrix
    return batch


def test_each_item_of_a_padded_batch_equals_its_solo_decoding(ngram):
    matrices, own = [peaky(spoken(text)) for text in ("the cat sat", "", "new york")], decoder(ngram)
    results = own.decode_batch(padded(matrices), list(map(len, matrices)))
    assert [result.to_dict() for result in results] == [
        own.decode_scores(matrix).to_dict() for matrix in matrices
    ]
    assert [result.text for result in results] == ["the cat sat", "", "new york"]
    for lengths in [1, 2], [1, 2, 99], [0.5, 0.2, 1]:
        with pytest.raises(hsearch.InputError, match="3 whole numbers"):
            own.decode_batch(padded(matrices), lengths)


def test_the_command_line(ngram, tmp_path, capsys):
    (tmp_path / "tokens.txt").write_text("\n".join(LETTERS[1:]))
    (tmp_path / "hot.txt").write_text("Zurb\n")
    matrices = [peaky("t h e | z o/u r b"), peaky(spoken("the cart"))]
    np.savez(tmp_path / "batch.npz", logits=padded(matrices), lengths=list(map(len, matrices)))
    np.save(tmp_path / "one.npy", matrices[0][None].astype(np.float16))
    model = ["--model", f"ctc:{tmp_path / 'tokens.txt'}", "--blank", "first"]

    def run(*arguments):
        assert main(list(map(str, [*arguments, *model]))) == 0
        return capsys.readouterr().out

    assert run("decode", ngram, tmp_path / "batch.npz") == "batch-0 the zorb\nbatch-1 the cart\n"
    assert run("decode", ngram, tmp_path / "one.npy", "--hotwords", tmp_path / "hot.txt") == "one the Zurb\n"
    assert "z" not in run("decode", ngram, tmp_path / "one.npy", "--closed-vocabulary")
    assert (
        json.loads(run("decode", "dictation", tmp_path / "one.npy", "--json", "--frame-rate", 10))["tree"][
            -1
        ]["end"]
        == 0.8
    )
    assert (
        json.loads(run("check", "grammars/home.hsg", "--text", "turn on the kitchen light", "--json"))[
            "intent"
        ]
        == "lights"
    )
    assert "token" in run("check", "grammars/home.hsg", "--sample", 2)
    assert "word" in run("check", ngram, "--sample", 2)


def test_a_hybrid_divides_posteriors_by_priors(tmp_path, capsys):
    text = "start = (yes | no)+; level word { yes = y+; no = n+; } level state;"
    model, logits = hsearch.Model(labels="yn"), np.log([[0.7, 0.3]] * 4) + 5
    grammar = hsearch.Grammar.parse(text)
    result = hsearch.Decoder(grammar, hsearch.with_priors(model, [9, 1])).decode_scores(logits)
    expected = hsearch.Decoder(grammar, model).decode_scores(log_softmax(logits) - np.log([0.9, 0.1]))
    assert (result.text, result.score) == ("no", pytest.approx(expected.score, abs=1e-3))

    for name, content in {"own.hsg": text, "labels": "y\nn", "priors": " [ 90 10 ]\n"}.items():
        (tmp_path / name).write_text(content)
    np.save(tmp_path / "clip.npy", logits)
    arguments = [tmp_path / "own.hsg", tmp_path / "clip.npy", "--model", f"scores:{tmp_path / 'labels'}"]
    assert main(["decode", *map(str, arguments), "--priors", str(tmp_path / "priors")]) == 0
    assert capsys.readouterr().out == "clip no\n"
    with pytest.raises(hsearch.ModelError, match="2 counts"):
        hsearch.with_priors(model, [1, 2, 3])


def test_a_hybrid_network_on_the_levels_of_en_us(unsparing_model):
    model = hsearch.load_model("en-us")
    priors = np.random.default_rng(0).uniform(0.001, 1, len(model.labels)) ** 4
    hybrid = hsearch.with_priors(model, priors, lambda features: model.scorer(features) + np.log(priors))
    result = hsearch.Decoder("grammars/home.hsg", hybrid).decode("examples/audio/kitchen_light.flac")
    expected = hsearch.Decoder("grammars/home.hsg", unsparing_model).decode(
        "examples/audio/kitchen_light.flac"
    )
    assert [(node.symbol, node.end) for node in result.segments("phone")] == [
        (node.symbol, node.end) for node in expected.segments("phone")
    ]


def test_the_handwriting_example(shared, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["handwriting.py", str(shared / "data/ctc_handwriting/iam")])
    runpy.run_path("examples/handwriting.py")
    seen, english = capsys.readouterr().out.splitlines()
    assert "the fak friend of the fomly" in seen
    assert "friend of the family" in english


def test_read_speech(shared):
    from hsearch.evaluation import count_errors, read_transcripts

    folder = shared / "data/librispeech/dev-other-349"
    model, references = hsearch.CtcModel(folder.with_name("wav2vec2-tokens.txt")), read_transcripts(folder)
    rates = []
    for own in hsearch.Decoder("dictation", model), hsearch.Decoder("en-us", model):
        with np.load(folder / "wav2vec2.npz") as archive:
            rates.append(
                count_errors(
                    references, {name: own.decode_scores(archive[name]).text for name in archive}
                ).wer
            )
    assert rates[0] == pytest.approx(0.1053, abs=0.0005)
    assert rates[1] < 0.0878
