"""The decoder that users call. Alignment and batches load on first use, so that decoding starts sooner."""

from __future__ import annotations  # or inspect.signature would look up names that load late

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Self, Unpack

from numpy.typing import ArrayLike

from hsearch.frontend.audio import AudioSource
from hsearch.models.model import Model
from hsearch.result.result import Result
from hsearch.search.recognizer import CallOptions, Recognizer
from hsearch.search.stream import Takes

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from hsearch.align.aligner import Aligner, TranscriptSource
    from hsearch.align.alignment import Alignment


class Decoder(Recognizer):
    """A grammar compiled on a model. Calls from several threads take turns; `copy` gives each its own."""

    _aligner: Aligner | None = None

    def copy(self, model: Model | None = None) -> Self:
        twin = super().copy(model)
        twin._aligner = None
        return twin

    def decode_many(
        self,
        inputs: Iterable[AudioSource],
        rate: float | None = None,
        *,
        executor: Executor | None = None,
        takes: Takes | None = None,
        **options: Unpack[CallOptions],
    ) -> Iterator[Result]:
        """A result for each input, lazily and in order. One that cannot be decoded has the status "error".

        It `takes` audio, features or scores, and keeps the lists, hotwords and intents in force at the call.
        """
        from hsearch.batch import decode_many

        return decode_many(self, inputs, executor, rate, takes, options)

    def align(self, audio: AudioSource, transcript: TranscriptSource, rate: float | None = None) -> Alignment:
        """Times for a transcript, as text or a file's `Path`. It need not be a sentence of the grammar."""
        return self.aligner.align(audio, transcript, rate)

    def align_scores(self, scores: ArrayLike, transcript: TranscriptSource) -> Alignment:
        return self.aligner.align_scores(scores, transcript)

    @property
    def aligner(self) -> Aligner:
        """On this model, with the grammar's own pronunciations and lower levels. It is made on first use."""
        from hsearch.align.aligner import Aligner

        with self._lock:
            self._aligner = self._aligner or Aligner(self.model, self._grammar)
            return self._aligner
