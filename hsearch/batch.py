"""Decoding many inputs: in order, on any number of threads, and past those that fail."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Unpack

import numpy as np

from hsearch import Decoder, Result
from hsearch.errors import InputError
from hsearch.inputs import Content, Sound
from hsearch.search.stream import Timeouts

Task = Callable[[Decoder, Sound], Iterator[Result]]

# Enough to keep the other threads busy behind one long input, and few enough to bound memory.
INPUTS_AHEAD_PER_THREAD = 4


def decode_batch(
    decoder: Decoder, inputs: Iterable[tuple[str, Content]], jobs: int = 1, rate: float | None = None
) -> Iterator[tuple[str, Result]]:
    """Each input's id and result. One that cannot be decoded has the status "error".

    `rate` is that of headerless audio.
    """

    def decode(own: Decoder, content: Sound) -> Iterator[Result]:
        yield own.decode_scores(content) if isinstance(content, np.ndarray) else own.decode(content, rate)

    return _work_through(decoder, inputs, jobs, decode)


def split_batch(
    decoder: Decoder,
    inputs: Iterable[tuple[str, Content]],
    jobs: int = 1,
    rate: float | None = None,
    **timeouts: Unpack[Timeouts],
) -> Iterator[tuple[str, Result]]:
    """The same with a result for each utterance, under its input's id."""

    def split(own: Decoder, content: Sound) -> Iterator[Result]:
        if isinstance(content, np.ndarray):
            return own.stream(takes="scores", **timeouts).results([content])
        return own.split(content, rate, **timeouts)

    return _work_through(decoder, inputs, jobs, split)


def _work_through(
    decoder: Decoder, inputs: Iterable[tuple[str, Content]], jobs: int, task: Task
) -> Iterator[tuple[str, Result]]:
    if jobs == 1:
        return (pair for name, content in inputs for pair in _attempt(task, decoder, name, content))
    return _work_on_threads(decoder, inputs, jobs, task)


def _work_on_threads(
    decoder: Decoder, inputs: Iterable[tuple[str, Content]], jobs: int, task: Task
) -> Iterator[tuple[str, Result]]:
    own = threading.local()

    def work(name: str, content: Content) -> list[tuple[str, Result]]:
        if not hasattr(own, "decoder"):
            own.decoder = decoder.copy()
        return list(_attempt(task, own.decoder, name, content))

    pending: deque[Future[list[tuple[str, Result]]]] = deque()
    pool = ThreadPoolExecutor(jobs)
    try:
        for name, content in inputs:
            pending.append(pool.submit(work, name, content))
            while pending and (pending[0].done() or len(pending) >= jobs * INPUTS_AHEAD_PER_THREAD):
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _attempt(task: Task, decoder: Decoder, name: str, content: Content) -> Iterator[tuple[str, Result]]:
    try:
        if isinstance(content, InputError):
            raise content
        yield from ((name, result) for result in task(decoder, content))
    except InputError as error:
        yield name, Result.failure(str(error))
