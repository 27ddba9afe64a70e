"""Keyword spotting: a stream on a loop of the keywords and garbage."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from statistics import fmean
from typing import Self

from hsearch.errors import HsearchError
from hsearch.frontend.audio import AudioSource, open_audio
from hsearch.grammar.grammar import Grammar
from hsearch.grammar.syntax import Level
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
_THRESHOLD = 0.5
_GARBAGE_PENALTY = -12.0  # milder than around a command, or false keywords would crowd out true ones
_LIVE_WINDOW, _RECORDED_WINDOW = 3, 12  # in overlaps: less is heard twice in a long one, but it comes late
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
        grammar = Grammar.parse(_GRAMMAR)
        grammar.syntax.levels.append(Level("word", settings={"pooled_garbage": _GARBAGE_PENALTY}))
        self._decoder = Recognizer(grammar, model, reject=0)
        self._decoder.set_list("keywords", self.keywords)

    def stream(self, rate: float | None = None, *, channels: int = 1) -> KeywordStream:
        return self._stream(rate, channels, _LIVE_WINDOW)

    def spot(self, audio: AudioSource, rate: float | None = None) -> Iterator[Detection]:
        """The keywords in a file or an array of samples."""
        blocks, rate = open_audio(audio, rate, self._decoder.model.require_listener().rate)
        return self._stream(rate, 1, _RECORDED_WINDOW).results(blocks)

    def _stream(self, rate: float | None, channels: int, window: int) -> KeywordStream:
        """Speech with no pause is heard in windows, which overlap by enough to hold any keyword."""
        overlap = _SPARE_SECONDS + _SECONDS_PER_LETTER * max(map(len, self.keywords))
        stream = self._decoder.stream(
            rate,
            channels=channels,
            takes="audio",
            complete=None,
            incomplete=_PAUSE_SECONDS,
            maximum=window * overlap,
            overlap=overlap,
        )
        return KeywordStream(stream, self.threshold)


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
    """It asks for no node's children, which would build a node for each frame."""
    if not result.text:
        return
    ends = [phrase.end or 0 for phrase in result.segments("phrase")]
    spoken = result.segments("word", fillers=False)
    for _, run in groupby(spoken, lambda word: bisect_left(ends, word.end or 0)):
        words = list(run)
        confidence = fmean(word.confidence or 0 for word in words)
        text = " ".join(word.symbol for word in words)
        yield Detection(text, words[0].start or 0, words[-1].end or 0, confidence)
