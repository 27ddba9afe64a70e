"""How a task gets to an executor's workers, and how they learn that it is over."""

import os
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import cached_property, partial
from typing import Any

from hsearch.blob import Blob
from hsearch.native import stop_on, stopped_by
from hsearch.parallel.shipping import packed, unpacked

Row = tuple[Any, ...]

_MOST_KEPT = 2  # a process is not told when a batch ends, so it keeps only the latest tasks


class Stoppable:
    def __init__(self, task: Callable[..., Any]) -> None:
        self._task, self.stop = task, threading.Event()

    def __call__(self, row: Row) -> Any:
        with stopped_by(self.stop):
            return self._task(*row)


class OwnThreads(ThreadPoolExecutor):
    """Leaving its `with` block stops the work under way, where its base would wait for that."""

    def __init__(self, count: int) -> None:
        self._stop = threading.Event()
        super().__init__(count, initializer=stop_on, initargs=(self._stop,))

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self.shutdown(cancel_futures=True)


class Missing:
    """The answer of a worker that has not been sent the task."""


class Threads:
    """Workers that share the caller's memory."""

    losses: tuple[type[Exception], ...] = ()
    """What a future raises if its row brings workers down, and the executor goes on."""

    def __init__(self, executor: Executor, task: Callable[..., Any]) -> None:
        self._executor, self._task = executor, task
        self._stoppable = Stoppable(task)

    def size(self) -> int:
        return getattr(self._executor, "_max_workers", os.process_cpu_count() or 1)

    def submit(self, row: Row, with_task: bool = False) -> Future[Any]:
        return self._executor.submit(self._stoppable, row)

    def dismiss(self) -> None:
        self._stoppable.stop.set()


class Processes(Threads):
    """An executor cannot address its workers, so the task goes with a row only after one has missed it."""

    def __init__(self, executor: Executor, task: Callable[..., Any]) -> None:
        super().__init__(executor, task)
        self._key = f"hsearch-{uuid.uuid4().hex}"

    @cached_property
    def _shipment(self) -> Blob:
        return packed(self._task)

    def submit(self, row: Row, with_task: bool = False) -> Future[Any]:
        return self._executor.submit(partial(_run, self._key, row, self._shipment if with_task else None))


_received: dict[str, Stoppable] = {}


def _run(key: str, row: Row, shipment: Blob | None) -> Any:
    task = _received.get(key)
    if task is None and shipment is not None:
        task = _received[key] = Stoppable(unpacked(shipment))
        for old in list(_received)[:-_MOST_KEPT]:
            _received.pop(old, None)
    return task(row) if task else Missing()
