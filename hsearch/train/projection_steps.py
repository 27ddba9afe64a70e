"""The steps of training that project spliced frames: LDA, HLDA and MLLT."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from hsearch.blob import Array
from hsearch.frontend.projections import spliced
from hsearch.frontend.transform import PROJECTED, Transform
from hsearch.train.estimation import linear
from hsearch.train.estimation.expectation import best_outputs
from hsearch.train.estimation.frame_classes import StateAlignment, class_products
from hsearch.train.trainer import Trainer


def estimate_lda(trainer: Trainer, alignment: StateAlignment, splice: int = 3, width: int = 40) -> None:
    """Change to spliced frames, projected to tell the alignment's states apart. `tie` must follow."""
    _estimate_lda(trainer, alignment.rows, len(alignment.contexts), splice, width)


def project(trainer: Trainer, states: Mapping[str, Array], splice: int, width: int) -> None:
    """The same for each utterance's tied `states`, which stay, and start again from one Gaussian each."""
    own, classes = trainer.parameters, []
    for shard in trainer.shards():
        classes.append(np.full(shard.starts[-1], -1))
        for utterance, span in shard.spans():
            classes[-1][span] = states.get(utterance.name, -1)
    _estimate_lda(trainer, classes, len(own.labels), splice, width)
    trainer.restart(*trainer.class_sums(classes, len(own.labels)))


def estimate_hlda(trainer: Trainer) -> None:
    """Refine a linear transform for states whose covariances differ. Then start again, as above."""
    own, graphs, transform = trainer.parameters, trainer.data.graphs, trainer.front_end().transform
    states = [best_outputs(shard, features, graphs, own.gaussians) for shard, features in trainer.features()]
    start = transform.weights(PROJECTED)
    _set_projection(trainer, np.eye(start.shape[1]))
    classes = zip(states, (features for _, features in trainer.features()), strict=True)
    products = class_products(classes, len(own.labels), start.shape[1])
    _set_projection(trainer, linear.hlda(products, start, trainer.options.smoothing))
    trainer.restart(*trainer.class_sums(states, len(own.labels)))


def estimate_mllt(trainer: Trainer) -> None:
    """An iteration that also turns the features, so that diagonal covariances fit them better."""
    own = trainer.parameters
    so_far: list[linear.TransformSums] = []

    def add(_: str, sums: linear.TransformSums) -> None:
        so_far[:] = [sum(so_far, sums)]

    sums, variances = trainer.expect(take_speaker=add), own.gaussians.variances
    turn = linear.mllt(so_far[0], own.gaussians, sums.gaussians)
    trainer.maximize(sums)
    own.gaussians = replace(own.gaussians, means=own.gaussians.means @ turn.T, variances=variances)
    _set_projection(trainer, turn @ trainer.front_end().transform.weights(PROJECTED))


def _set_projection(trainer: Trainer, matrix: Array) -> None:
    trainer.set_transform(trainer.front_end().transform.with_weights({PROJECTED: matrix}))


def _estimate_lda(trainer: Trainer, classes: list[Array], class_count: int, splice: int, width: int) -> None:
    trainer.set_transform(Transform.of(spliced(trainer.cepstra.cepstrum_count, splice)))
    counts, moments = trainer.class_sums(classes, class_count)
    scatter = np.zeros((moments.shape[2],) * 2)
    for (_, features), rows in zip(trainer.features(), classes, strict=True):
        aligned = features[rows >= 0].astype(float)
        scatter += aligned.T @ aligned
    _set_projection(trainer, linear.lda(counts, moments[:, 0], scatter, width))
