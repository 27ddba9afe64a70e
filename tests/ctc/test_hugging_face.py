import numpy as np
import pytest

import hsearch
from hsearch.frontend.audio import load_audio

pytestmark = pytest.mark.slow
CLIP = "examples/audio/kitchen_light.flac"


@pytest.fixture(scope="module")
def wav2vec2():
    pytest.importorskip("transformers")
    return hsearch.load_model("hf:facebook/wav2vec2-base-960h")


def test_a_grammar_runs_unchanged(wav2vec2):
    result = hsearch.Decoder("grammars/home.hsg", wav2vec2).decode(CLIP)
    assert result.slots == {"state": "on", "room": "kitchen"}
    expected = hsearch.Decoder("grammars/home.hsg").decode(CLIP)
    starts = [[node.start for node in own.segments("word", fillers=False)] for own in (result, expected)]
    assert starts[0] == pytest.approx(starts[1], abs=0.15)


def test_long_audio_is_heard_in_windows_on_its_own_clock(wav2vec2):
    samples = load_audio(CLIP, None, 16000)
    decoder = hsearch.Decoder(
        hsearch.Grammar.parse("start = (turn | on | the | kitchen | light)+;"), wav2vec2
    )
    period = np.pad(samples, (0, 5 * 16000 - len(samples)))
    once, often = decoder.decode(period), decoder.decode(np.tile(period, 6))
    assert often.text.split() == once.text.split() * 6
    starts = [node.start + 5 * turn for turn in range(6) for node in once.segments("word")]
    assert [node.start for node in often.segments("word")] == pytest.approx(starts, abs=0.1)


@pytest.mark.parametrize("samples", [[], [0.5], np.zeros(16000)])
def test_nothing_to_hear(wav2vec2, samples):
    assert hsearch.Decoder("dictation", wav2vec2).decode(np.array(samples)).status == "no_input"


def test_tensors_are_matrices(wav2vec2):
    import torch

    logits = torch.tensor(wav2vec2.listener.listen([load_audio(CLIP, None, 16000)]), requires_grad=True)
    [result] = hsearch.Decoder("en-us", wav2vec2).decode_batch(
        logits.bfloat16()[None], torch.tensor([len(logits)])
    )
    assert result.text == "turn on the kitchen light"


def test_a_folder_that_holds_no_model(wav2vec2, tmp_path):
    with pytest.raises(hsearch.ModelError, match="cannot load"):
        hsearch.load_model(f"hf:{tmp_path}")
