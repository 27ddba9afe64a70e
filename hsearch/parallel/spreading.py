"""A map over an executor that is lazy, keeps the order, and sends its function apart from its rows."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from itertools import starmap
from typing import Any

from hsearch.errors import HsearchError
from hsearch.parallel.crews import Missing, Processes, Row, Threads
from hsearch.parallel.parcels import is_remote

# Enough to keep the other workers busy behind one long row, and few enough to bound memory.
ROWS_AHEAD_PER_WORKER = 4


def spread[Outcome](
    task: Callable[..., Outcome],
    rows: Iterable[Row],
    executor: Executor | None,
    lost: Callable[..., Outcome] | None = None,
) -> Iterator[Outcome]:
    """`task(*row)` for each row. Closing the iterator, or an exception in it, stops the work under way.

    `lost(*row)` stands in for a row that brings down every worker that tries it.
    """
    if executor is None:
        yield from starmap(task, rows)
        return
    crew = _crew(executor, task)
    pending: deque[tuple[Row, Future[Any]]] = deque()
    try:
        most_pending = crew.size() * ROWS_AHEAD_PER_WORKER
        for row in rows:
            pending.append((row, crew.submit(row)))
            while pending and (pending[0][1].done() or len(pending) >= most_pending):
                yield _take_first(crew, pending, lost)
        while pending:
            yield _take_first(crew, pending, lost)
    except (BrokenExecutor, CancelledError) as error:
        raise HsearchError(f"the workers have stopped: {error!r}") from error
    finally:
        for _, future in pending:
            future.cancel()
        crew.dismiss()


def _crew(executor: Executor, task: Callable[..., Any]) -> Threads:
    if type(executor).__module__.startswith("distributed."):
        from hsearch.parallel.cluster import Cluster

        return Cluster(executor, task)
    return (Processes if is_remote(executor) else Threads)(executor, task)


def _take_first(
    crew: Threads, pending: deque[tuple[Row, Future[Any]]], lost: Callable[..., Any] | None
) -> Any:
    row, future = pending[0]
    try:
        outcome = future.result()
    except crew.losses as error:
        if lost is None:
            raise HsearchError(f"the workers died of one piece of work: {error}") from error
        outcome = lost(*row)
    pending.popleft()
    if isinstance(outcome, Missing):
        outcome = crew.submit(row, with_task=True).result()
        for index, (later, answer) in enumerate(list(pending)):
            if answer.done() and not answer.exception() and isinstance(answer.result(), Missing):
                pending[index] = later, crew.submit(later)
    return outcome
