"""What runs inside a Dask worker."""

import gc
import pickle
from contextlib import closing, suppress
from typing import Any
from uuid import uuid4

from distributed import Queue, WorkerPlugin, get_client, get_worker

from dimsweep import __version__
from dimsweep.data.dataset import Source
from dimsweep.digest import source_digest
from dimsweep.errors import ClusterError
from dimsweep.execution.allocator import reusing_memory
from dimsweep.interpreter import GC_THRESHOLDS


class _Abandoned(BaseException):
    """The sweep that sent this job has gone."""


def identity() -> str:
    return f"dimsweep {__version__} (code {source_digest('.')[:8]})"


def mismatch(address: str, theirs: str, ours: str) -> str:
    return f"The worker at {address} has {theirs}, and this is {ours}. Install the same one there."


class Holder(WorkerPlugin):
    """Keeps a source on a worker for as long as the sweep runs."""

    def __init__(self, source: Source) -> None:
        self.source = source

    def setup(self, worker: Any) -> None:
        from dimsweep.execution.jobs import Workbench

        self.bench = Workbench()


class Dedicated(WorkerPlugin):
    """For a worker that was started for this sweep, and ends with it."""

    def setup(self, worker: Any) -> None:
        gc.set_threshold(*GC_THRESHOLDS)

    def teardown(self, worker: Any) -> None:
        gc.freeze()  # spares the exit a last collection


def run_job(pickled_job: bytes, plugin: str, events_name: str, driver_identity: str) -> None:
    from dimsweep.execution.jobs import Event, Progress

    worker, client = get_worker(), get_client()
    if identity() != driver_identity:  # it joined after the driver checked
        raise ClusterError(mismatch(worker.address, identity(), driver_identity))
    job = pickle.loads(pickled_job)
    holder: Any = worker.plugins[plugin]
    task = worker.state.tasks[worker.get_current_task()]
    with (
        closing(Queue(events_name, client)) as events,
        closing(Queue(f"dimsweep-{uuid4().hex}", client)) as replies,
        suppress(_Abandoned),
        reusing_memory(),
    ):

        def send(event: Event) -> bool:
            asks = isinstance(event, Progress) and (job.prunable or not event.epoch)
            events.put((pickle.dumps(event), replies.name if asks else None))
            # Dask cannot stop a running task, so the task must notice that it was cancelled.
            while task.state != "cancelled" and worker.status.name != "closed":
                with suppress(TimeoutError):
                    return asks and bool(replies.get(timeout=5))
            raise _Abandoned

        holder.bench.run(job, holder.source, send)
