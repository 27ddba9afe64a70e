"""Decoding many inputs: in order, on threads or any executor, and past those that fail."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from functools import partial
from typing import Any, Unpack

import numpy as np

from hsearch.errors import HsearchError, InputError
from hsearch.inputs import Content
from hsearch.parallel.crews import OwnThreads
from hsearch.parallel.parcels import for_worker, opened
from hsearch.parallel.spreading import spread
from hsearch.result.result import Result
from hsearch.scorers.posteriors import PosteriorScorer
from hsearch.search.recognizer import CallOptions, Recognizer
from hsearch.search.stream import Takes, Timeouts

Jobs = int | Executor | None
"""A number of threads, or an executor. 1 and None mean the caller's own thread."""

_OUT_OF_MEMORY = "out of memory: prune more, or cut the input into utterances"

Method = Callable[[Recognizer, Takes, Any], Iterable[Result]]


def decode_batch(
    decoder: Recognizer, inputs: Iterable[tuple[str, Content]], jobs: Jobs = 1, rate: float | None = None
) -> Iterator[tuple[str, Result]]:
    """Each input's id and result. One that cannot be decoded has the status "error".

    Arrays are scores. `rate` is that of headerless audio.
    """
    return _work_through(decoder, _tagged(inputs), jobs, partial(_decode, rate, {}))


def split_batch(
    decoder: Recognizer,
    inputs: Iterable[tuple[str, Content]],
    jobs: Jobs = 1,
    rate: float | None = None,
    **timeouts: Unpack[Timeouts],
) -> Iterator[tuple[str, Result]]:
    """The same with a result for each utterance, under its input's id."""
    return _work_through(decoder, _tagged(inputs), jobs, partial(_split, rate, timeouts))


def decode_many(
    decoder: Recognizer,
    inputs: Iterable[Any],
    executor: Executor | None,
    rate: float | None,
    takes: Takes | None,
    options: CallOptions,
) -> Iterator[Result]:
    """See `Decoder.decode_many`."""
    if isinstance(inputs, str | bytes) or not isinstance(inputs, Iterable):
        raise TypeError("decode_many takes an iterable of inputs; for one input, use decode")
    if not isinstance(executor, Executor | None):
        raise TypeError("executor must be a concurrent.futures.Executor; Dask's is client.get_executor()")
    model = decoder.model
    has_features = model.scorer and not isinstance(model.scorer, PosteriorScorer)
    takes = takes or ("audio" if model.listener else "features" if has_features else "scores")
    if takes not in ("audio", "features", "scores"):
        raise HsearchError(f"a batch takes 'audio', 'features' or 'scores', not {takes!r}")
    own, options = decoder.copy(), options.copy()
    if (hotwords := options.pop("hotwords", None)) is not None:
        own.set_hotwords(hotwords)
    own._request_with(**options)  # refuses bad options now, and not at the first input
    rows = (("", takes, source) for source in inputs)
    return (result for _, result in _work_through(own, rows, executor, partial(_decode, rate, options)))


def _tagged(inputs: Iterable[tuple[str, Content]]) -> Iterator[tuple[str, Takes, Content]]:
    return ((name, "scores" if isinstance(own, np.ndarray) else "audio", own) for name, own in inputs)


def _decode(
    rate: float | None, options: CallOptions, decoder: Recognizer, takes: Takes, source: Any
) -> list[Result]:
    if takes == "audio":
        return [decoder.decode(source, rate, **options)]
    return [(decoder.decode_scores if takes == "scores" else decoder.decode_features)(source, **options)]


def _split(
    rate: float | None, timeouts: Timeouts, decoder: Recognizer, takes: Takes, source: Any
) -> Iterator[Result]:
    if takes == "audio":
        return decoder.split(source, rate, **timeouts)
    return decoder.stream(takes=takes, **timeouts).results([source])


def _work_through(
    decoder: Recognizer, rows: Iterable[tuple[str, Takes, Any]], jobs: Jobs, method: Method
) -> Iterator[tuple[str, Result]]:
    if jobs is None or jobs == 1:
        for row in rows:
            yield from _attempt(method, decoder, *row)
    elif isinstance(jobs, int):
        with OwnThreads(jobs) as threads:
            yield from _work_through(decoder, rows, threads, method)
    else:
        sent = ((name, takes, for_worker(source, jobs)) for name, takes, source in rows)
        for outcome in spread(_Copies(decoder, method), sent, jobs, _lost):
            yield from outcome


class _Copies:
    """Lends each call a copy of the decoder. The copies share its tables, and are used again."""

    def __init__(self, decoder: Recognizer, method: Method) -> None:
        self._decoder, self._method = decoder.copy(), method
        self._idle: list[Recognizer] = []

    def __call__(self, name: str, takes: Takes, source: Any) -> list[tuple[str, Result]]:
        try:
            own = self._idle.pop()
        except IndexError:
            own = self._decoder.copy()
        outcome = list(_attempt(self._method, own, name, takes, source))
        self._idle.append(own)
        return outcome


def _attempt(
    method: Method, decoder: Recognizer, name: str, takes: Takes, source: Any
) -> Iterator[tuple[str, Result]]:
    if isinstance(source, InputError):
        yield name, Result.failure(str(source))
        return
    try:
        yield from ((name, result) for result in method(decoder, takes, opened(source)))
    except (InputError, MemoryError) as error:
        error.__traceback__ = None  # its frames hold the input, and may hold the error in a cycle
        yield name, Result.failure(str(error) if isinstance(error, InputError) else _OUT_OF_MEMORY)


def _lost(name: str, *_: object) -> list[tuple[str, Result]]:
    return [(name, Result.failure("every worker that tried this input died, perhaps for want of memory"))]
