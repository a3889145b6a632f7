"""What runs inside a Dask worker."""

import gc
import os
import pickle
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from distributed import Queue, WorkerPlugin, get_client, get_worker

from dimsweep import __version__
from dimsweep.digest import source_digest
from dimsweep.errors import ClusterError
from dimsweep.execution.allocator import reusing_memory
from dimsweep.interpreter import GC_THRESHOLDS

if TYPE_CHECKING:
    from dimsweep.execution.jobs import Workbench


class _Abandoned(BaseException):
    """The sweep that sent this job has gone."""


def identity() -> str:
    return f"dimsweep {__version__} (code {source_digest('.')[:8]})"


def mismatch(address: str, theirs: str, ours: str) -> str:
    return f"The worker at {address} has {theirs}, and this is {ours}. Install the same one there."


class Holder(WorkerPlugin):
    """Keeps a dataset or a model on a worker for as long as its driver is connected."""

    def __init__(self, content: Any) -> None:
        self.content = content

    @cached_property
    def bench(self) -> "Workbench":
        from dimsweep.execution.jobs import Workbench

        return Workbench()


class Dedicated(WorkerPlugin):
    """For one of `workers` workers that were started for this command, and end with it."""

    def __init__(self, workers: int) -> None:
        self.workers = workers

    def setup(self, worker: Any) -> None:
        gc.set_threshold(*GC_THRESHOLDS)
        # A local cluster numbers its workers from 0. Networks choose their card by this.
        os.environ["DIMSWEEP_WORKER"] = f"{worker.name}/{self.workers}"

    def teardown(self, worker: Any) -> None:
        gc.freeze()  # spares the exit a last collection


def held(name: str) -> Holder:
    holder: Any = get_worker().plugins[name]
    return holder  # type: ignore[no-any-return]


def checked(driver_identity: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls `function`, unless this worker has other code: it may have joined late."""
    if identity() != driver_identity:
        raise ClusterError(mismatch(get_worker().address, identity(), driver_identity))
    with reusing_memory():
        return function(*arguments)


def run_job(pickled_job: bytes, source_name: str, events_name: str) -> None:
    from dimsweep.execution.jobs import Event, Progress

    worker, client = get_worker(), get_client()
    job, holder = pickle.loads(pickled_job), held(source_name)
    task = worker.state.tasks[worker.get_current_task()]
    with (
        closing(Queue(events_name, client)) as events,
        closing(Queue(f"dimsweep-{uuid4().hex}", client)) as replies,
        suppress(_Abandoned),
    ):

        def send(event: Event) -> bool:
            asks = isinstance(event, Progress) and (job.prunable or not event.epoch)
            events.put((pickle.dumps(event), replies.name if asks else None))
            # Dask cannot stop a running task, so the task must notice that it was cancelled.
            while task.state != "cancelled" and worker.status.name != "closed":
                with suppress(TimeoutError):
                    return asks and bool(replies.get(timeout=5))
            raise _Abandoned

        holder.bench.run(job, holder.content, send)
