"""The recipes svm and rvm: a kernel classifier of frames, trained by turns of alignment and fitting."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from hsearch.blob import Array
from hsearch.errors import InputError
from hsearch.models.folder import Classifier
from hsearch.scorers.kernel_machine import KernelMachine
from hsearch.train.corpus import Example
from hsearch.train.estimation.inner_loops import Trellis
from hsearch.train.kernel.fitting import fit_interruptibly
from hsearch.train.options import Options
from hsearch.train.projection_steps import project
from hsearch.train.stages import TRI_SYSTEM, Stage
from hsearch.train.trainer import Trainer

if TYPE_CHECKING:
    from hsearch.classifiers import KernelClassifier

_SPLICE, _WIDTH = 4, 40
_PERTURBATIONS = [0.9, 0.95, 1.05, 1.1]
_ROUNDS = 2
_SAMPLES = {"svm": 3000, "rvm": 1500}
_EARLY_SHARE = 0.25  # of those, in the rounds that serve only to align and to tune
_VECTORS = {"svm": 2000, "rvm": 300}
_LINKS = {"svm": "softmax", "rvm": "normalized"}
# Posteriors are flatter than Gaussians' likelihoods. With this gain, the same scales and beams suit both.
_GAINS = {"svm": 1.7, "rvm": 2.7}
_SHARPNESS = 0.45  # gamma times the frames' total variance
_NEGATIVES_A_FRAME, _FEWEST_NEGATIVES = 4, 500  # that each state's RVM meets
_FRAMES_CHECKED = 2000
_UNHEARD = -20.0  # the log odds of a state that has no frames

States = dict[str, Array]  # of each frame, by the utterance's name


def stages(kind: str) -> list[Stage]:
    def classifier(trainer: Trainer) -> None:
        _train(trainer, kind)

    return [*TRI_SYSTEM, classifier]


def _train(trainer: Trainer, kind: str) -> None:
    """The held-out speakers tune the settings before the last round, and then join it."""
    own, options = trainer.parameters, trainer.options
    rounds, samples = options.iterations or _ROUNDS, options.samples or _SAMPLES[kind]
    states = _align(trainer)
    # A kernel weighs all directions alike, so it gets only those that tell states apart.
    project(trainer, states, _SPLICE if options.splice is None else options.splice, _WIDTH)
    trainer.perturb(_PERTURBATIONS)
    for number in range(1, rounds + 1):
        share = 1 if number == rounds else _EARLY_SHARE
        own.classifier = _fit(trainer, kind, *_sample(trainer, states, share * samples))
        if number == max(rounds - 1, 1):
            own.settings, own.holding_out = trainer.tuned(trainer.model(), own.settings), False
        if number < rounds:
            states = _align(trainer)


def _examples(trainer: Trainer) -> Iterator[Example]:
    return (own for own in trainer.examples() if not (own.held_out and trainer.parameters.holding_out))


def _align(trainer: Trainer) -> States:
    """By the latest classifier, and at first by the Gaussians."""
    scorer, trellis, states = trainer.model().scorer, Trellis(), {}
    assert scorer
    for example in (own for own in _examples(trainer) if not own.is_copy):
        name = example.utterance.name
        if len(path := trellis.best_path(trainer.data.graphs[name], scorer(example.features), None)):
            states[name] = path
    return states


def _sample(trainer: Trainer, states: States, most: float) -> tuple[Array, Array]:
    """About `most` frames of each common state, and all of the others. A copy has its original's states."""
    counts = np.bincount(np.concatenate(list(states.values()))) * (1 + len(_PERTURBATIONS))
    random = np.random.default_rng([trainer.options.seed, len(trainer.parameters.history)])
    frames, labels = [], []
    for example in _examples(trainer):
        if (own := states.get(example.utterance.name)) is not None:
            drawn = random.random(len(own)) * counts[own] < most
            frames.append(example.features[drawn])
            labels.append(own[drawn])
    return np.concatenate(frames), np.concatenate(labels)


def _fit(trainer: Trainer, kind: str, frames: Array, labels: Array) -> Classifier:
    from sklearn.metrics import log_loss

    heard, count = np.unique(labels), len(trainer.parameters.labels)
    if len(heard) < 2:
        raise InputError("a classifier needs frames of two states or more; give more speech or more samples")
    fitted = fit_interruptibly(_estimator(kind, trainer.options, frames, len(heard)), frames, labels)
    machine = fitted.machine_
    checked = slice(None, None, len(labels) // _FRAMES_CHECKED + 1)
    loss = log_loss(labels[checked], fitted.predict_proba(frames[checked]), labels=heard)
    trainer.record(len(machine.vectors), -loss)
    weights, biases = np.zeros((len(machine.vectors), count), np.float32), np.full(count, _UNHEARD)
    weights[:, heard], biases[heard] = machine.weights, machine.biases
    log_priors = np.log(np.bincount(labels, minlength=count).clip(1) / len(labels))
    arrays = KernelMachine(machine.kernel, machine.vectors, weights, biases).arrays()
    return Classifier(
        "frames", {"link": _LINKS[kind], "gain": _GAINS[kind]}, arrays | {"log_priors": log_priors}
    )


def _estimator(kind: str, options: Options, frames: Array, class_count: int) -> KernelClassifier:
    from hsearch.classifiers import ReducedSupportVectorClassifier, RelevanceVectorClassifier

    shared: dict[str, Any] = {
        "kernel": options.kernel,
        "gamma": options.gamma or _SHARPNESS / float(frames.var(axis=0, dtype=float).sum()),
        "max_vectors": options.vectors or _VECTORS[kind],
        "standardize": False,  # LDA has given each direction the spread that it deserves
        "random_state": options.seed,
    }
    if kind == "svm":
        return ReducedSupportVectorClassifier(C=options.cost or 3, **shared)
    return RelevanceVectorClassifier(
        max_per_class=None,
        max_negatives=max(_FEWEST_NEGATIVES, _NEGATIVES_A_FRAME * len(frames) // class_count),
        max_candidates=400,
        max_variance=100,
        tol=0.5,  # neighbouring frames and their copies overstate the evidence for a vector
        **shared,
    )
