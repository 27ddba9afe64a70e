"""One result for a recording that may hold many sentences."""

import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING

from hsearch.blob import Array
from hsearch.errors import HsearchWarning
from hsearch.frontend.audio import Audio
from hsearch.result.result import Result
from hsearch.result.timeline import joined
from hsearch.search.stream_kinds import open_stream

if TYPE_CHECKING:
    from hsearch.search.recognizer import CallOptions, Recognizer

_LONGEST_SENTENCE_SECONDS = 3600


def decode_long(decoder: Recognizer, audio: Audio, options: CallOptions) -> Result:
    """Any sentences of an n-gram make one, so dictation is simply cut at its pauses.

    Under another grammar the recording may be one long sentence or many short ones, so both are tried. The
    whole search alone would take one command of many, and pass over the others as noise.
    """
    if decoder.network.stack.is_dictation:
        stream = open_stream(
            decoder,
            audio.rate,
            "audio",
            1,
            {"incomplete": None, "maximum": _LONGEST_SENTENCE_SECONDS},
            options,
        )
        return joined(stream.results(audio.blocks))

    utterances, features = _split_and_listen(decoder, audio, options)
    matches = [result for result in utterances if result.status == "match"]
    if features is not None:
        whole = decoder._decode_features(decoder.model.for_rate(audio.rate), features, options)
        if not matches or (whole.status == "match" and _accounts_for(whole, matches)):
            return whole
    if matches and len(utterances) > 1:
        warnings.warn(
            f"a long recording has {len(utterances)} utterances, and its result joins the {len(matches)} "
            "that the grammar matched; --split gives each its own intent and slots",
            HsearchWarning,
            stacklevel=3,
        )
    return joined(utterances)


def _split_and_listen(
    decoder: Recognizer, audio: Audio, options: CallOptions
) -> tuple[list[Result], Array | None]:
    """In one pass, as a pipe allows no second. What is too long for one sentence has no features."""
    listener, utterances = decoder.model.for_rate(audio.rate).require_listener(), []
    room = _LONGEST_SENTENCE_SECONDS * audio.rate

    def passing() -> Iterator[Array]:
        nonlocal room
        for block in audio.blocks:
            utterances.extend(stream.feed(block))
            room -= len(block)
            if room >= 0:
                yield block

    with open_stream(decoder, audio.rate, "audio", 1, {}, options) as stream:
        features = listener.listen(Audio(passing(), audio.rate).resampled(listener.rate))
        return [*utterances, *stream.finish()], features if room >= 0 else None


def _accounts_for(whole: Result, matches: list[Result]) -> bool:
    """Whether it has a symbol of its text within each of them."""
    level = "word" if "word" in whole.levels else whole.levels[0]
    spans = [(node.start or 0, node.end or 0) for node in whole.segments(level, fillers=False)]
    return all(
        any(start < (match.end or 0) and (match.start or 0) < end for start, end in spans)
        for match in matches
        if match.text
    )
