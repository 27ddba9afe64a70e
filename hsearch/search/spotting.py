"""Keyword spotting: a stream on a loop of the keywords and garbage."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Self

from hsearch.errors import HsearchError
from hsearch.frontend.audio import AudioSource, audio_blocks
from hsearch.grammar.grammar import Grammar
from hsearch.models.loading import ModelSource
from hsearch.result.result import Result
from hsearch.search.recognizer import Recognizer
from hsearch.search.stream import Chunk, Stream

_GRAMMAR = """
    start = (keyword | other)+;
    level phrase {
        keyword = $keywords;
        other = <garbage>;
        keyword when * _ /30/;  # garbage would take one in four, before the threshold had a say
    }
    list keywords;
"""
_THRESHOLD = 0.7
_PAUSE_SECONDS = 0.3
_SECONDS_PER_LETTER, _SPARE_SECONDS = 0.08, 0.8
_EDGE_SECONDS = 0.15


@dataclass(frozen=True)
class Detection:
    """Times are seconds on the input's clock. The confidence is the mean of its words'."""

    keyword: str
    start: float
    end: float
    confidence: float


class Spotter:
    """Finds words and phrases within any other speech. `threshold` is the least confidence."""

    def __init__(
        self, keywords: Iterable[str], model: ModelSource = "en-us", *, threshold: float | None = None
    ) -> None:
        listed = [keywords] if isinstance(keywords, str) else keywords
        self.keywords = [" ".join(words) for keyword in listed if (words := keyword.split())]
        self.threshold = _THRESHOLD if threshold is None else threshold
        if not self.keywords:
            raise HsearchError("give at least one keyword")
        if not 0 <= self.threshold <= 1:
            raise HsearchError(f"the threshold must be from 0 to 1, not {threshold}")
        self._decoder = Recognizer(Grammar.parse(_GRAMMAR), model, reject=0)
        self._decoder.set_list("keywords", self.keywords)

    def stream(self, rate: float | None = None, *, channels: int = 1) -> "KeywordStream":
        """Speech with no pause is heard in windows, which overlap by enough to hold any keyword."""
        overlap = _SPARE_SECONDS + _SECONDS_PER_LETTER * max(map(len, self.keywords))
        stream = self._decoder.stream(
            rate,
            channels=channels,
            takes="audio",
            complete=None,
            incomplete=_PAUSE_SECONDS,
            maximum=3 * overlap,
            overlap=overlap,
        )
        return KeywordStream(stream, self.threshold)

    def spot(self, audio: AudioSource, rate: float | None = None) -> Iterator[Detection]:
        """The keywords in a file or an array of samples."""
        return self.stream().results(audio_blocks(audio, rate, self._decoder.model.require_listener().rate))


class KeywordStream:
    """As `Stream`, with detections in place of results."""

    def __init__(self, stream: Stream, threshold: float) -> None:
        self._stream, self._threshold = stream, threshold
        self._reported_until = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stream.close()

    def feed(self, chunk: Chunk) -> list[Detection]:
        return list(self._detect(self._stream.feed(chunk)))

    def finish(self) -> list[Detection]:
        return list(self._detect(self._stream.finish()))

    def results(self, chunks: Iterable[Chunk]) -> Iterator[Detection]:
        return self._detect(self._stream.results(chunks))

    def _detect(self, results: Iterable[Result]) -> Iterator[Detection]:
        for result in results:
            for found in _keywords_in(result):
                is_cut = result.ended_by == "maximum" and found.end > (result.end or 0) - _EDGE_SECONDS
                is_new = (found.start + found.end) / 2 > self._reported_until
                if is_new and not is_cut and found.confidence >= self._threshold:
                    self._reported_until = found.end
                    yield found


def _keywords_in(result: Result) -> Iterator[Detection]:
    for phrase in result.segments("phrase") if result.text else ():
        if words := [word for word in phrase.children if not word.filler]:
            confidence = fmean(word.confidence or 0 for word in words)
            text = " ".join(word.symbol for word in words)
            yield Detection(text, words[0].start or 0, words[-1].end or 0, confidence)
