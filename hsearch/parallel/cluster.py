"""Dask's workers. The scheduler hands a plugin to each of them once, also to those that come later."""

import asyncio
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from typing import Any

from hsearch.blob import Blob
from hsearch.errors import HsearchError
from hsearch.parallel.crews import Row, Stoppable, Threads
from hsearch.parallel.shipping import packed, unpacked

try:
    import cloudpickle
    import distributed
except ImportError as error:
    raise HsearchError("a cluster needs Dask: pip install 'hsearch[cluster]'") from error

_CONNECT_SECONDS = 3


@contextmanager
def connected(address: str) -> Iterator[Executor]:
    try:
        asyncio.run(_knock(address))
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise HsearchError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        yield client.get_executor()


async def _knock(address: str) -> None:
    """A client that is given a malformed address hangs when it is collected, so none is made before this."""
    security = distributed.Security().get_connection_args("client")
    connection = await distributed.comm.connect(address, _CONNECT_SECONDS, **security)
    await connection.close()


class _Delivery(distributed.WorkerPlugin):  # type: ignore[misc]
    def __init__(self, shipment: Blob) -> None:
        self._shipment = shipment

    def setup(self, worker: object) -> None:
        self.task = Stoppable(unpacked(self._shipment))
        del self._shipment

    def teardown(self, worker: object) -> None:
        if hasattr(self, "task"):
            self.task.stop.set()


class _Errand:
    """Dask looks into plain arguments for its own keys, but not into an object."""

    def __init__(self, plugin: str, row: Row) -> None:
        self._plugin, self._row = plugin, row

    def __call__(self) -> Any:
        return distributed.get_worker().plugins[self._plugin].task(self._row)


class Cluster(Threads):
    losses = (distributed.KilledWorker,)

    def __init__(self, executor: Any, task: Callable[..., Any]) -> None:
        super().__init__(executor, task)
        self._client, self._name = executor._client, f"hsearch-{uuid.uuid4().hex}"
        delivery = _Delivery(packed(task, cloudpickle.Pickler))
        try:
            self._client.register_plugin(delivery, name=self._name)
        except Exception as error:
            raise HsearchError(
                f"the cluster cannot take the model; its scheduler and workers need this hsearch: {error!r}"
            ) from error

    def size(self) -> int:
        return max(sum(self._client.nthreads().values()), 1)

    def submit(self, row: Row, with_task: bool = False) -> Future[Any]:
        submit: Callable[..., Future[Any]] = self._executor.submit
        return submit(_Errand(self._name, row), key=f"hsearch-{uuid.uuid4().hex}")

    def dismiss(self) -> None:
        if self._client.status == "running":
            self._client.unregister_worker_plugin(self._name)
