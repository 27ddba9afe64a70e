"""The recipes `svm-segmental` and `rvm-segmental`. The Gaussians give only the first alignment."""

from collections.abc import Iterator

import numpy as np

from hsearch.blob import Array
from hsearch.decoder import Decoder
from hsearch.grammar.grammar import Grammar
from hsearch.models.folder import Classifier
from hsearch.models.model import Model
from hsearch.scorers.kernel import SegmentKernelScorer
from hsearch.scorers.segments import SegmentScorer
from hsearch.train.corpus import Example
from hsearch.train.kernel.segmental_classifier import fit_segments
from hsearch.train.kernel.segmental_examples import Lesson, spans_of
from hsearch.train.stages import LDA_SYSTEM, Stage
from hsearch.train.trainer import Trainer
from hsearch.train.transcripts import Transcripts
from hsearch.train.tuning import words_of

_SETTINGS = {"scale": 12.0, "penalty": 0.0, "beam": 210.0}
_MOST_FRAMES = 1_000_000  # the classifiers sample their rows, so more would only cost time
_MOST_DECODED_FRAMES = 150_000
_MOST_TRIALS = 50

# A model seldom errs on what it was trained on, so noise brings out the mistakes that it nearly makes.
_NOISE = 1.0  # in log odds


def stages(kind: str) -> list[Stage]:
    def segments(trainer: Trainer) -> None:
        """Fit to the Gaussians' alignment, and tune on the held-out speakers."""
        own, trials = trainer.parameters, trainer.trials()
        own.classifier = _fit(trainer, kind, [one for one in _aligned(trainer) if not one.example.held_out])
        own.settings = trainer.tuned(
            trainer.model(), dict(_SETTINGS), trials[:: len(trials) // _MOST_TRIALS + 1]
        )

    def retraining(trainer: Trainer) -> None:
        """Add the segmental model's own alignments and mistakes, and the held-out speakers.

        The Gaussians' alignment stays: on its own borders alone, the model grows worse.
        """
        lessons = _aligned(trainer)
        examples = [lesson.example for lesson in _thinned(lessons, _MOST_DECODED_FRAMES)]
        lessons += decoded_lessons(trainer.model(), examples, trainer.options.seed)
        trainer.parameters.classifier = _fit(trainer, kind, lessons)

    return [*LDA_SYSTEM, segments, retraining]


def decoded_lessons(model: Model, examples: list[Example], seed: int) -> Iterator[Lesson]:
    """Aligns each example, and decodes it with a loop of all their words. Both read one table of scores."""
    scorer, random = model.scorer, np.random.default_rng(seed)
    assert isinstance(scorer, SegmentKernelScorer)

    def look_up(_: Array, start: int, ends: Array) -> Array:
        return np.asarray(scores[start, : len(ends)])

    table = SegmentScorer(look_up, scorer.output_count, scorer.longest_segment)
    scored = Model(table, model.labels, levels=model.levels)
    transcripts = Transcripts(scored)
    loop = Decoder(Grammar.parse("start = $words+; list words;"), scored, reject=0)
    loop.set_list("words", words_of(own.utterance.text for own in examples))
    for example in examples:
        scores = scorer.score_all(example.features)
        aligned = transcripts.segment(example.utterance.text, example.features)
        if aligned.status == "match":
            scores += np.outer(scorer.gains, random.normal(0, _NOISE, scorer.output_count)).astype(np.float32)
            rivals = loop.decode_features(example.features).segments(aligned.levels[-1])
            yield Lesson(
                example, spans_of(aligned), {(own.start_frame or 0, own.end_frame or 0) for own in rivals}
            )


def _aligned(trainer: Trainer) -> list[Lesson]:
    return _thinned(
        [Lesson(example, spans_of(result)) for example, result in trainer.segmented()], _MOST_FRAMES
    )


def _thinned(lessons: list[Lesson], most_frames: int) -> list[Lesson]:
    return lessons[:: sum(len(own.example.features) for own in lessons) // most_frames + 1]


def _fit(trainer: Trainer, kind: str, lessons: list[Lesson]) -> Classifier:
    design = trainer.design
    return fit_segments(kind, list(design.topologies), lessons, design.level != "word", trainer.options.seed)
