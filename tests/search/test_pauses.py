"""Frames of a pause repeat the scores before them."""

import numpy as np
import pytest
import soundfile

import hsearch
from hsearch.models.sphinx.acoustics import en_us_folder, read_mixtures
from hsearch.scorers.callbacks import PythonScorer

LOUD, QUIET = 5, -20
GRAMMAR = hsearch.Grammar.parse("start = (sound | pause)+;")


class Recorder(PythonScorer):
    """The features are a frame's loudness and its number."""

    def __init__(self, pause_depth):
        super().__init__(self.score, output_count=2)
        self.pause_depth, self.scored = pause_depth, []

    def score(self, features):
        self.scored += features[:, 1].astype(int).tolist()
        return np.column_stack([features[:, 0], -features[:, 0]]) - features[:, 1:]

    def attach(self, exact=False):
        attachment = super().attach(exact)
        attachment.pointer.pause_depth = self.pause_depth
        return attachment


def decode(loudness, pause_depth=8, **options):
    scorer = Recorder(pause_depth)
    decoder = hsearch.Decoder(GRAMMAR, hsearch.Model(scorer, ["sound", "pause"]), **options)
    return decoder.decode_features(np.column_stack([loudness, range(len(loudness))])), scorer.scored


@pytest.mark.parametrize("block_frames", [1, 3, 16, 1000])
def test_a_pause_is_scored_at_every_eighth_frame_after_its_first_ten(block_frames):
    result, scored = decode([LOUD] * 2 + [QUIET] * 30 + [LOUD] * 2, block_frames=block_frames)
    assert scored == [*range(12), 19, 27, 32, 33]
    assert result.text.split() == ["sound"] * 2 + ["pause"] * 30 + ["sound"] * 2
    stand_ins = [max(number for number in scored if number <= frame) for frame in range(34)]
    assert result.acoustic_score == pytest.approx(4 * LOUD - 30 * QUIET - sum(stand_ins))


def test_an_utterance_begins_in_a_pause():
    assert decode([QUIET] * 10)[1] == [0, 8]


def test_a_faint_sound_in_a_pause_is_scored():
    assert decode([QUIET] * 3 + [QUIET + 4] * 2 + [QUIET] * 2)[1] == [0, 3, 5]


def test_no_utterance_repeats_the_scores_of_the_one_before():
    scorer = Recorder(pause_depth=8)
    decoder = hsearch.Decoder(GRAMMAR, hsearch.Model(scorer, ["sound", "pause"]))
    for number in range(2):
        decoder.decode_features([[QUIET, number]] * 3)
    assert scorer.scored == [0, 1]


@pytest.mark.parametrize("options", [{"pause_depth": 0}, {"exact": True}])
def test_every_frame_is_scored_without_a_depth_or_when_exact(options):
    assert decode([QUIET] * 30, **options)[1] == list(range(30))


def test_only_a_model_whose_first_feature_is_loudness_has_a_depth(tmp_path):
    en_us = en_us_folder() / "en-us"
    assert read_mixtures(en_us).pause_depth == 8
    for path in en_us.iterdir():
        if path.name != "feat.params":
            (tmp_path / path.name).symlink_to(path)
    reordered = (en_us / "feat.params").read_text().replace("0-12/13-25", "13-25/0-12")
    (tmp_path / "feat.params").write_text(reordered)
    assert read_mixtures(tmp_path).pause_depth == 0


def test_words_between_long_pauses_keep_their_times():
    samples, rate = soundfile.read("examples/audio/kitchen_light.flac")
    hiss = np.random.default_rng(0).normal(0, 1e-4, 2 * rate)
    decoder = hsearch.Decoder("grammars/home.hsg")
    features = decoder.model.front_end.features(np.concatenate([hiss, samples, hiss]))
    sparing, full = decoder.decode_features(features), decoder.decode_scores(decoder.model.scorer(features))
    assert sparing.text == full.text == "turn on the kitchen light"
    assert sparing.score != full.score
    starts = [[word.start_frame for word in own.segments("word", fillers=False)] for own in (sparing, full)]
    assert starts[0] == pytest.approx(starts[1], abs=1)
