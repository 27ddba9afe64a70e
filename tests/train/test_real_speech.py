import pytest

import hsearch
from hsearch.evaluation import count_errors, read_transcripts
from hsearch.inputs import Inputs
from hsearch.train import Options, decode_by_speaker, train

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::hsearch.HsearchWarning")]


def error_rate(grammar, model, data):
    inputs = Inputs([str(data)])
    results = decode_by_speaker(hsearch.Decoder(grammar, model), inputs, inputs.speakers())
    return count_errors(read_transcripts(data), {name: result.text for name, result in results}).wer


@pytest.mark.parametrize(("recipe", "most"), [("mono", 0.145), ("tri", 0.104), ("sat", 0.076)])
def test_an4(shared, tmp_path, recipe, most):
    an4 = shared / "data/an4"
    train(an4 / "train", tmp_path / "m", recipe, Options(lexicon=an4 / "etc/an4.dic"))
    assert error_rate(an4 / "etc/an4.lm", tmp_path / "m", an4 / "test") <= most


def test_isolated_digits(shared, tmp_path):
    train(shared / "data/fsdd/train", tmp_path / "m", "word")
    grammar = hsearch.Grammar.parse("start = zero|one|two|three|four|five|six|seven|eight|nine;")
    assert error_rate(grammar, tmp_path / "m", shared / "data/fsdd/test") <= 0.02
