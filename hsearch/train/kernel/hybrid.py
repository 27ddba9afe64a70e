"""The hybrid recipes: triphones, a classifier of whole phones, and the weight that joins their scores."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from hsearch.blob import Array
from hsearch.classifiers import make_classifier
from hsearch.decoder import Decoder
from hsearch.errors import InputError
from hsearch.evaluation import count_errors
from hsearch.models.folder import Classifier
from hsearch.models.hybrid import ORACLE, HybridRescorer, PhoneClassifier, distinct_spans
from hsearch.models.model import Model
from hsearch.result.phones import Phones, phones_of
from hsearch.result.result import Result
from hsearch.train.adaptation.speaker import warped
from hsearch.train.corpus import read_speech
from hsearch.train.estimation.frame_classes import sum_by_class
from hsearch.train.estimation.linear import lda
from hsearch.train.kernel.fitting import fit_interruptibly
from hsearch.train.kernel.hybrid_examples import Segments, align_segments, examples_of
from hsearch.train.stages import TRI_SYSTEM, Stage, all_speakers
from hsearch.train.trainer import Trainer
from hsearch.train.transcripts import Transcripts
from hsearch.train.tuning import word_loop, words_of

_CONTEXT = 4
_WIDTH = 60
_RIDGE = 0.1  # of each value's variance, since many triphones are heard only once
_WARPS = 0.93, 1.07
_MOST_FRAMES = 500_000  # more would give each class more segments than it is trained on
_PARAMETERS: dict[str, dict[str, Any]] = {
    "svm": {"max_per_class": 1500},
    "rvm": {"max_per_class": 1500, "max_negatives": 3000, "max_candidates": 500, "tol": 0.3},
}

_NO_PHONE = ""
_RIVALS, _RIVAL_BEAM = 10, 200  # on speech that it was trained on, an HMM's rivals lie far behind
_LEAST_OVERLAP = 0.6  # a span is no phone unless it has this share of their union in common with a true one

_WEIGHTS = np.append(0, np.geomspace(0.25, 64, 33)).round(2)
_USUAL_WEIGHT = 4.0
_TEMPERATURE = 15.0
_PULL = 0.02  # errors for each step away from the usual weight, which decides where the trials do not


def stages(kind: str) -> list[Stage]:
    def hybrid(trainer: Trainer) -> None:
        trainer.parameters.classifier = HybridTraining(trainer).fit(kind)

    return [*TRI_SYSTEM, hybrid]


class _Trial(NamedTuple):
    """A held-out utterance, with an HMM score and a count of word errors for each of its hypotheses."""

    features: Array
    reference: Phones
    hypotheses: list[Phones]
    scores: Array
    errors: Array


class HybridTraining:
    """Takes the last stage of `tri`, and gathers what a classifier is trained and weighted on.

    Neither the classifier nor the Gaussians that make the trials have heard the held-out speakers.
    """

    def __init__(self, trainer: Trainer) -> None:
        self._trainer = trainer
        earlier = trainer.mixture_model()
        all_speakers(trainer)
        final = trainer.mixture_model()
        self._model = Model(earlier.scorer, final.labels, front_end=final.front_end, levels=final.levels)
        segments = list(self._segments())
        examples = examples_of(segments, _CONTEXT)
        self._projection = discriminants(
            examples.vectors, [name for own in segments for name in _triphones(own.labels)]
        )
        self._examples = examples._replace(vectors=examples.vectors @ self._projection)
        self._trials = list(self._held_out())

    def fit(self, kind: str) -> Classifier:
        options = self._trainer.options
        given = {"gamma": options.gamma, "max_per_class": options.samples}
        given |= {"C": options.cost} if kind == "svm" else {}
        parameters = _PARAMETERS[kind] | {name: value for name, value in given.items() if value is not None}
        estimator = make_classifier(
            kind, kernel=options.kernel, standardize=False, random_state=options.seed, **parameters
        )
        vectors, labels, speakers = self._examples
        centre = vectors.mean(axis=0)
        machine = replace(
            fit_interruptibly(estimator, vectors - centre, labels, speakers).machine_, shift=centre
        )
        classifier = PhoneClassifier(machine, estimator.classes_.tolist(), _CONTEXT, self._projection)
        settings = {
            "kind": kind,
            "labels": classifier.labels,
            "context": _CONTEXT,
            "nbest": HybridRescorer.nbest,
            "segmentation": HybridRescorer.segmentation,
            "weights": self._weights(classifier),
        }
        return Classifier("hybrid", settings, machine.arrays() | {"projection": self._projection})

    def _decoder(self, **request: Any) -> Decoder:
        if grammar := self._trainer.options.grammar:
            return Decoder(grammar, self._model, reject=0, **request)
        return word_loop(self._model, words_of(self._trainer.sentences()), **request)

    def _segments(self) -> Iterator[Segments]:
        """The true phones, the same as heard from other vocal tracts, and spans that are no phone."""
        trainer, front_end = self._trainer, self._model.front_end
        assert front_end
        every = trainer.data.frame_count // _MOST_FRAMES + 1
        originals = islice(
            (own for own in trainer.examples() if not (own.held_out or own.is_copy)), 0, None, every
        )
        aligned = list(align_segments(self._model, ((own.utterance, own.features) for own in originals)))
        if not aligned:
            raise InputError(
                "no transcript fits its recording, so there are no phones to train a classifier on"
            )
        yield from aligned
        for warp in _WARPS:
            copies = read_speech((own.utterance for own in aligned), warped(front_end, warp))
            yield from (replace(own, features=copy) for own, (_, copy) in zip(aligned, copies, strict=True))
        decoder = self._decoder(nbest=_RIVALS, lattice_beam=_RIVAL_BEAM)
        for own in aligned:
            if rivals := decoder.decode_features(own.features).alternatives:
                yield false_segments(own, list(map(phones_of, rivals)))

    def _held_out(self) -> Iterator[_Trial]:
        decoder, transcripts = self._decoder(nbest=HybridRescorer.nbest), Transcripts(self._model)
        for text, features in self._trainer.trials():
            found = decoder.decode_features(features).alternatives
            reference = transcripts.segment(text, features)
            if found and reference.status == "match":
                scores, errors = np.array([(own.score, _errors(text, own)) for own in found]).T
                yield _Trial(features, phones_of(reference), list(map(phones_of, found)), scores, errors)

    def _weights(self, classifier: PhoneClassifier) -> dict[str, float]:
        errors = {name: np.zeros(len(_WEIGHTS)) for name in ("each", "best", ORACLE)}
        for trial in self._trials:
            for name, fixed in ("each", None), ("best", trial.hypotheses[0]), (ORACLE, trial.reference):
                scores = classifier.scores(trial.hypotheses, trial.features, fixed)
                errors[name] += expected_errors(trial.scores, scores, trial.errors)
        return {name: best_weight(own) for name, own in errors.items()}


def discriminants(vectors: Array, classes: list[str]) -> Array:
    """[value][direction]. A kernel counts all directions alike, so those that tell nothing apart must go."""
    names, rows = np.unique(classes, return_inverse=True)
    centred = vectors - vectors.mean(axis=0)
    counts, moments = sum_by_class(rows, len(names), centred)
    scatter = (centred.T @ centred).astype(float)
    scatter += _RIDGE * np.diag(np.diag(scatter))
    return lda(counts, moments[:, 0], scatter, _WIDTH).T.astype(np.float32)


def _triphones(labels: list[str]) -> list[str]:
    """As classes they keep more directions than phones would, and among them those of the transitions."""
    padded = [_NO_PHONE, *labels, _NO_PHONE]
    return [" ".join(padded[index : index + 3]) for index in range(len(labels))]


def false_segments(true: Segments, rivals: list[Phones]) -> Segments:
    """The rivals' spans that match no true phone. Untaught, a classifier calls half a vowel a good vowel."""
    (starts, ends), _ = distinct_spans(
        np.concatenate([own.starts for own in rivals]), np.concatenate([own.ends for own in rivals])
    )
    common = (np.minimum(ends[:, None], true.ends) - np.maximum(starts[:, None], true.starts)).clip(0)
    unions = (ends - starts)[:, None] + (true.ends - true.starts) - common
    is_false = (common / unions).max(axis=1) < _LEAST_OVERLAP
    return replace(
        true, labels=[_NO_PHONE] * int(is_false.sum()), starts=starts[is_false], ends=ends[is_false]
    )


def expected_errors(hmm_scores: Array, classifier_scores: Array, errors: Array) -> Array:
    """For each candidate weight. Near winners count too, since a few speakers' plain counts are ragged.

    The sums are scaled to one spread, or the greater weights would win by making the choice sharper.
    """
    totals = hmm_scores + _WEIGHTS[:, None] * classifier_scores
    totals /= _TEMPERATURE * np.hypot(1, _WEIGHTS / _USUAL_WEIGHT)[:, None]
    chances = np.exp(totals - totals.max(axis=1, keepdims=True))
    return np.asarray(chances @ errors / chances.sum(axis=1))


def best_weight(errors: Array) -> float:
    steps = np.arange(len(_WEIGHTS)) - np.searchsorted(_WEIGHTS, _USUAL_WEIGHT)
    return float(_WEIGHTS[np.argmin(errors + _PULL * abs(steps))])


def _errors(text: str, hypothesis: Result) -> int:
    return count_errors({"": text}, {"": hypothesis.text}).total
