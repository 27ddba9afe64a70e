"""Fits a segmental model's machine, and the gains and tables that make its log odds into segments' scores."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import block_diag

from hsearch.blob import Array
from hsearch.classifiers import make_classifier
from hsearch.errors import InputError
from hsearch.models.folder import Classifier
from hsearch.models.segmental import Allophone
from hsearch.native import lib
from hsearch.scorers.composite import composite_vectors
from hsearch.scorers.kernel_machine import KernelMachine
from hsearch.train.kernel.fitting import fit_interruptibly
from hsearch.train.kernel.segmental_examples import Lesson, Span

_CONTEXT = 8  # frames on each side
_DURATION_SHARE = 0.04  # of the squared distance between two composite vectors
_GAMMAS = {"svm": 1.0, "rvm": 0.7}
_PHONE_SAMPLING: dict[str, dict[str, Any]] = {"svm": {"max_negatives": 2500}, "rvm": {}}
_ALLOPHONE_SAMPLING = {"max_negatives": 800}
_LEAST_EXAMPLES, _MOST_ALLOPHONES = 8, 250

_GAIN = 18.0  # for a typical duration; it puts scores on the Gaussians' scale, where a grammar's settings fit
_ALLOPHONE_WEIGHT = 0.4  # the rest goes to its phone's machine, which has seen far more
_ALLOPHONE_BONUS = 1.0
_SILENCE_WEIGHT = 0.5  # cut into short pieces, silence earns its score more often than speech can
_UNHEARD = -8.0  # the log odds of a phone with no example

_DURATION_STEP = 1.11  # borders need not be exact, and each duration costs time
_DURATION_PERCENTILES = 1, 99.8


class Rows(NamedTuple):
    """Composite vectors, with the span of each, whether it is a segment, and its speaker."""

    vectors: Array
    spans: list[Span]
    genuine: list[bool]
    speakers: list[str]


def fit_segments(
    kind: str, phones: list[str], lessons: Sequence[Lesson], with_allophones: bool, seed: int
) -> Classifier:
    spans = [span for lesson in lessons for span in lesson.spans]
    spoken = [span for span in spans if not span.silent and span.end > span.start]
    if not spoken:
        raise InputError("no utterance could be cut into phones, so there is nothing to train segments on")
    lengths = np.array([span.end - span.start for span in spoken])
    durations = _durations(lengths)
    heard = {lesson.example.utterance.name: lesson.spans for lesson in lessons}  # once, whatever the copies
    counts = Counter(
        span.allophone
        for own in heard.values()
        for span in own
        if with_allophones and not span.silent and span.end > span.start
    )
    allophones = [own for own, count in counts.most_common(_MOST_ALLOPHONES) if count >= _LEAST_EXAMPLES]
    silences = {span.allophone.phone for span in spans if span.silent}

    rows = _rows(lessons, durations, np.random.default_rng(seed))
    machine = _fit_outputs(kind, rows, phones, allophones, silences, seed)
    frames = np.arange(1, durations[-1] + 1)
    tables = np.full((len(frames), machine.class_count), -np.inf, np.float32)
    tables[durations - 1] = 0
    settings = {
        "kind": kind,
        "context": _CONTEXT,
        "phones": phones,
        "silences": sorted(silences),
        "optional": sorted({span.allophone.phone for span in spans if span.start == span.end}),
        "allophones": allophones,
    }
    gains = _GAIN * np.sqrt(frames / np.median(lengths))
    return Classifier("segmental", settings, machine.arrays() | {"gains": gains, "tables": tables})


def _durations(lengths: Array) -> Array:
    """Those that a segment may have: all short ones, and ever fewer long ones."""
    shortest, longest = np.percentile(lengths, _DURATION_PERCENTILES).clip(max=lib.HS_MAX_KERNEL_SEGMENT)
    count = 2 + int(np.log(longest / shortest) / np.log(_DURATION_STEP))
    return np.unique(np.geomspace(shortest, longest, count).round().astype(int))


def _rows(lessons: Sequence[Lesson], durations: Array, random: np.random.Generator) -> Rows:
    blocks, spans, genuine, speakers = [], [], [], []
    for lesson in lessons:
        right, wrong = list(lesson.positives(durations, random)), list(lesson.negatives(durations, random))
        starts, ends = [span.start for span in right + wrong], [span.end for span in right + wrong]
        blocks.append(composite_vectors(lesson.example.features, starts, ends, _CONTEXT))
        spans += right + wrong
        genuine += [True] * len(right) + [False] * len(wrong)
        speakers += [lesson.example.speaker] * len(starts)
    return Rows(np.concatenate(blocks), spans, genuine, speakers)


def _scale(vectors: Array) -> Array:
    """LDA has weighted the features already, and standardizing each would undo that."""
    variances = vectors.var(axis=0, dtype=float) + 1e-9
    squares = np.append(
        np.full(len(variances) - 1, 1 / variances[:-1].sum()), _DURATION_SHARE / variances[-1]
    )
    return np.asarray(np.sqrt(squares), np.float32)


def _fit_outputs(
    kind: str, rows: Rows, phones: list[str], allophones: list[Allophone], silences: set[str], seed: int
) -> KernelMachine:
    """A column for each phone, and then one for each allophone, blended with its phone's."""
    scale = _scale(rows.vectors)
    inputs = rows.vectors * scale

    def fit(wanted: list[str], names: list[str], sampling: dict[str, Any]) -> KernelMachine:
        # "Not a segment" is a class for each phone: one class would be too varied to sample well.
        labels = [
            name if genuine else f"not {span.allophone.phone}"
            for name, span, genuine in zip(names, rows.spans, rows.genuine, strict=True)
        ]
        classifier = make_classifier(
            kind, gamma=_GAMMAS[kind], standardize=False, random_state=seed, **sampling
        )
        machine = fit_interruptibly(classifier, inputs, labels, rows.speakers).machine_
        chosen = classifier.classes_[:, None] == np.array(wanted)
        biases = np.where(chosen.any(axis=0), machine.biases @ chosen, _UNHEARD)
        return KernelMachine(machine.kernel, machine.vectors, machine.weights @ chosen, biases)

    machines = [fit(phones, [span.allophone.phone for span in rows.spans], _PHONE_SAMPLING[kind])]
    if allophones:
        label_of = {own: own.label for own in allophones}
        names = [label_of.get(span.allophone, span.allophone.phone) for span in rows.spans]
        machines.append(fit(list(label_of.values()), names, _ALLOPHONE_SAMPLING))

    blend = np.diag(
        [_SILENCE_WEIGHT if phone in silences else 1 for phone in phones] + [0.0] * len(allophones)
    )
    for column, allophone in enumerate(allophones, len(phones)):
        blend[[column, phones.index(allophone.phone)], column] = _ALLOPHONE_WEIGHT, 1 - _ALLOPHONE_WEIGHT
    biases = np.concatenate([own.biases for own in machines]) @ blend
    biases[len(phones) :] += _ALLOPHONE_BONUS

    vectors, places = np.unique(np.vstack([own.vectors for own in machines]), axis=0, return_inverse=True)
    weights = np.zeros((len(vectors), len(blend)))
    np.add.at(weights, places, block_diag(*(own.weights for own in machines)) @ blend)
    used = weights.any(axis=1)
    return KernelMachine(machines[0].kernel, vectors[used], weights[used], biases, scale=scale)
