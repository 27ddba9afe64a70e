"""Deterding's vowels: errors on seven new speakers, with settings chosen on the eight training speakers."""

import math
import statistics
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import markdown
from benchmarks.options import Options, Settings, describe
from hsearch.blob import Array

ROWS_A_SPEAKER = 66
SHARED_GRID = {"standardize": [False, True, "fisher"], "gamma": [1 / 16, 1 / 8, 1 / 4, 1 / 2, 1]}
GRIDS = {"svm": {"C": [1, 3, 10, 30]}, "rvm": {"max_variance": [10, 30, 100, 1000, None]}}
RVM_SHARE = 1 / 4  # of the SVM's vectors
SEEDS = range(10)


class Vowels(NamedTuple):
    features: Array
    labels: Array
    speakers: Array


def run(options: Options) -> str:
    train, test = (_read(options.data / f"deterding_vowel/{name}.csv") for name in ("train", "test"))
    rows, most_vectors = [], math.inf
    for kind in GRIDS:
        settings = _choose(kind, train, most_vectors)
        errors, vectors, seconds = [], [], []
        for seed in SEEDS:
            start = time.process_time()
            classifier = _classifier(kind, {**settings, "random_state": seed}).fit(*train)
            seconds.append(time.process_time() - start)
            errors.append(1 - classifier.score(test.features, test.labels))
            vectors.append(classifier.vector_counts_.mean())
        spread = f"{np.mean(errors):.1%} ({min(errors):.1%} to {max(errors):.1%})"
        cost = [f"{np.mean(vectors):.1f}", f"{statistics.median(seconds):.3f}"]
        rows.append([kind.upper(), describe(settings), spread, *cost])
        most_vectors = RVM_SHARE * np.mean(vectors)
    header = [
        "Classifier",
        "Chosen",
        f"Errors, over {len(SEEDS)} seeds",
        "Vectors a class",
        "CPU seconds to train",
    ]
    return markdown.table(header, rows)


def _read(path: Path) -> Vowels:
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    return Vowels(table[:, 2:], table[:, 1].astype(int), np.arange(len(table)) // ROWS_A_SPEAKER)


def _classifier(kind: str, settings: Settings):
    from hsearch.classifiers import make_classifier

    return make_classifier(kind, **settings)


def _choose(kind: str, train: Vowels, most_vectors: float) -> Settings:
    """Of the settings that are sparse enough, the one with the least Brier score on left-out speakers.

    A count of errors is too noisy with eight speakers, and log loss is ruled by a few confident mistakes.
    """
    from sklearn.model_selection import LeaveOneGroupOut, ParameterGrid, cross_val_predict

    def is_sparse(settings: Settings) -> bool:
        return _classifier(kind, settings).fit(*train).vector_counts_.mean() <= most_vectors

    def brier_score(settings: Settings) -> float:
        posteriors = cross_val_predict(
            _classifier(kind, settings),
            train.features,
            train.labels,
            groups=train.speakers,
            cv=LeaveOneGroupOut(),
            params={"groups": train.speakers},
            method="predict_proba",
        )
        return np.square(posteriors - (train.labels[:, None] == np.unique(train.labels))).sum(axis=1).mean()

    return min(filter(is_sparse, ParameterGrid(SHARED_GRID | GRIDS[kind])), key=brier_score)
