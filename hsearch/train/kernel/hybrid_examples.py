"""The phones of transcribed speech, found by forced alignment, for training classifiers of whole segments."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hsearch.blob import Array
from hsearch.models.model import Model
from hsearch.result.phones import phones_of
from hsearch.scorers.composite import composite_vectors
from hsearch.train.corpus import Speech, Utterance
from hsearch.train.transcripts import Transcripts


@dataclass(frozen=True, eq=False)
class Segments:
    """An utterance's phones, silences among them. Times are frames of `features`; ends are exclusive."""

    utterance: Utterance
    features: Array
    labels: list[str]
    starts: Array
    ends: Array


class Examples(NamedTuple):
    """A row for each segment, as `fit(X, y, groups)` takes them."""

    vectors: Array
    labels: Array
    speakers: Array


def align_segments(model: Model, speech: Iterable[Speech]) -> Iterator[Segments]:
    """An utterance that its transcript does not fit is left out."""
    transcripts = Transcripts(model)
    for utterance, features in speech:
        result = transcripts.segment(utterance.text, features)
        if result.status == "match":
            yield Segments(utterance, features, *phones_of(result))


def examples_of(segments: Iterable[Segments], context: int = 0) -> Examples:
    listed = list(segments)
    return Examples(
        np.concatenate([composite_vectors(own.features, own.starts, own.ends, context) for own in listed]),
        np.array([label for own in listed for label in own.labels]),
        np.array([own.utterance.speaker for own in listed for _ in own.labels]),
    )
