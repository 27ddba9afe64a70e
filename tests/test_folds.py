import pytest

from benchmarks.folds import paired_gain, speaker_folds, write_data_folder
from hsearch.train.corpus import Utterance, read_utterances


def test_each_speaker_is_tested_once_and_never_by_a_model_that_heard_them(tmp_path):
    (tmp_path / "a.wav").touch()
    said = [Utterance(f"u{index}", tmp_path / "a.wav", f"s{index % 7}", "yes") for index in range(21)]
    data = write_data_folder(tmp_path / "data", said)
    tested = []
    for fold in speaker_folds([data], 3, tmp_path):
        train, test = (read_utterances(folder)[0] for folder in fold)
        assert {own.speaker for own in train}.isdisjoint(own.speaker for own in test)
        assert set(train + test) == set(said)
        tested += test
    assert len(tested) == len(set(tested)) == len(said)
    with pytest.raises(ValueError, match="7 speakers cannot make 8 folds"):
        speaker_folds([data], 8, tmp_path)


def test_a_gain_is_certain_only_if_many_speakers_share_it():
    references = {str(index): "a b c d" for index in range(100)}
    baseline = dict.fromkeys(references, "a b x x")
    better = baseline | {str(index): "a b c x" for index in range(20)}
    spread = paired_gain(references, {name: name for name in references}, baseline, better)
    assert (spread.absolute.value, spread.relative.value) == (0.05, 0.1)
    assert 0.05 < spread.relative.low < 0.1 < spread.relative.high < 0.15
    one_speaker = paired_gain(references, {name: int(name) // 20 for name in references}, baseline, better)
    assert one_speaker.relative.value == 0.1
    assert one_speaker.relative.low == 0
