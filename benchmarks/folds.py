"""Cross-validation over speakers, and intervals for differences in word errors."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hsearch.evaluation import count_errors
from hsearch.train.corpus import Utterance, read_utterances

_RESAMPLES = 10_000
_ENDS = 2.5, 97.5


class Fold(NamedTuple):
    """Two data folders with no speaker in common."""

    train: Path
    test: Path


class Interval(NamedTuple):
    """A measured share, and the ends of its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.1%} ({self.low:.1%} to {self.high:.1%})"


class Gain(NamedTuple):
    """How much lower a WER is than a baseline's: as a difference, and as a share of the baseline's."""

    absolute: Interval
    relative: Interval


def write_data_folder(folder: Path, utterances: Iterable[Utterance]) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    rows = [(own.name, own.audio.absolute(), own.text, own.speaker) for own in utterances]
    for column, file in enumerate(["wav.scp", "text", "utt2spk"], 1):
        (folder / file).write_text("".join(f"{row[0]} {row[column]}\n" for row in rows), encoding="utf-8")
    return folder


def speaker_folds(data: Iterable[Path], count: int, work: Path) -> list[Fold]:
    """Deals the speakers of the `data` folders out in the order of their names, so each is tested once."""
    utterances = [own for folder in data for own in read_utterances(folder)[0]]
    speakers = sorted({own.speaker for own in utterances})
    if not 2 <= count <= len(speakers):
        raise ValueError(f"{len(speakers)} speakers cannot make {count} folds")
    folds = []
    for number in range(count):
        tested, folder = set(speakers[number::count]), work / f"fold-{number}"
        train = write_data_folder(folder / "train", (own for own in utterances if own.speaker not in tested))
        test = write_data_folder(folder / "test", (own for own in utterances if own.speaker in tested))
        folds.append(Fold(train, test))
    return folds


def paired_gain(
    references: Mapping[str, str],
    speakers: Mapping[str, str],
    baseline: Mapping[str, str],
    hypotheses: Mapping[str, str],
) -> Gain:
    """A paired bootstrap. A speaker's errors go together, so whole speakers are drawn. All keys are ids."""
    counts = []
    for _, names in groupby(sorted(references, key=speakers.__getitem__), speakers.__getitem__):
        own = {name: references[name] for name in names}
        before, after = count_errors(own, baseline), count_errors(own, hypotheses)
        counts.append([before.total - after.total, before.words, before.total])
    draws = np.random.default_rng(0).integers(len(counts), size=(_RESAMPLES, len(counts)))
    measured, drawn = np.sum(counts, axis=0), np.array(counts)[draws].sum(axis=1)

    def saved_per(column: int) -> Interval:
        low, high = np.percentile(drawn[:, 0] / drawn[:, column].clip(1), _ENDS)
        return Interval(float(measured[0] / max(measured[column], 1)), float(low), float(high))

    return Gain(saved_per(1), saved_per(2))
