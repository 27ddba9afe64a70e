"""Decoding many inputs: in order, on any number of threads, and past those that fail."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from hsearch import Decoder, Result
from hsearch.errors import InputError
from hsearch.inputs import Content

# Enough to keep the other threads busy behind one long input, and few enough to bound memory.
INPUTS_AHEAD_PER_THREAD = 4


def decode_batch(
    decoder: Decoder, inputs: Iterable[tuple[str, Content]], jobs: int = 1
) -> Iterator[tuple[str, Result]]:
    """Each input's id and result. One that cannot be decoded has the status "error"."""
    if jobs == 1:
        return ((name, _decode(decoder, content)) for name, content in inputs)
    return _decode_on_threads(decoder, inputs, jobs)


def _decode_on_threads(
    decoder: Decoder, inputs: Iterable[tuple[str, Content]], jobs: int
) -> Iterator[tuple[str, Result]]:
    own = threading.local()

    def work(name: str, content: Content) -> tuple[str, Result]:
        if not hasattr(own, "decoder"):
            own.decoder = decoder.copy()
        return name, _decode(own.decoder, content)

    pending: deque[Future[tuple[str, Result]]] = deque()
    pool = ThreadPoolExecutor(jobs)
    try:
        for name, content in inputs:
            pending.append(pool.submit(work, name, content))
            while pending and (pending[0].done() or len(pending) >= jobs * INPUTS_AHEAD_PER_THREAD):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _decode(decoder: Decoder, content: Content) -> Result:
    if isinstance(content, InputError):
        return Result.failure(str(content))
    try:
        return decoder.decode_scores(content) if isinstance(content, np.ndarray) else decoder.decode(content)
    except InputError as error:
        return Result.failure(str(error))
