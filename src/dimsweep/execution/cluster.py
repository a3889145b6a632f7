"""Fits on Dask workers, which need neither a shared disk nor access to MLflow."""

import pickle
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from threading import Thread

from dask.sizeof import sizeof
from distributed import Future, KilledWorker, Queue

from dimsweep.data.dataset import Source
from dimsweep.errors import ClusterError, one_line
from dimsweep.execution import worker
from dimsweep.execution.connection import Connection
from dimsweep.execution.jobs import Ended, Job, Send
from dimsweep.trial.result import Stopped


class DaskExecutor:
    def __init__(
        self, send: Send, where: int | str, name: str, note: Callable[[str], None]
    ) -> None:
        """`where` is a number of local workers, or a scheduler's address."""
        self._send, self._name = send, name
        self._deafened: Exception | None = None
        self._connection = Connection(where, note)
        self._events = self._connection.new_queue()
        Thread(target=self._listen, daemon=True).start()

    def slots(self) -> int:
        if self._deafened:
            self._connection.count()  # a lost scheduler is the likelier cause
            raise ClusterError(
                f"Cannot read what the workers send ({one_line(self._deafened)}). Install the "
                "same libraries there, and repeat the command to resume."
            )
        return self._connection.slots()

    def want(self, jobs: int) -> None:
        """`jobs` could run at once, counting those that do. An adaptive cluster grows to that."""
        self._connection.want(jobs)

    def submit(self, job: Job, source: Source) -> None:
        held = self._connection.hold(f"{self._name}-{job.source}", source, sizeof(source.features))
        future = self._connection.submit(worker.run_job, pickle.dumps(job), held, self._events.name)
        future.add_done_callback(lambda done: self._after(job, done))

    def _after(self, job: Job, future: "Future[None]") -> None:
        with suppress(Exception):  # `slots` reports a lost scheduler
            if ended := _abnormal_end(job, future):
                # Through the queue, so that it comes after what the job had already sent.
                self._events.put((pickle.dumps(ended), None))

    def _listen(self) -> None:
        try:
            while True:
                content, reply_to = self._events.get()
                stop = self._send(pickle.loads(content))
                if reply_to:
                    with closing(Queue(reply_to, self._connection.client)) as replies:
                        replies.put(stop)
        except Exception as error:  # it ends with the connection, if not before
            self._deafened = error

    def close(self) -> None:
        self._connection.close()


def _abnormal_end(job: Job, future: "Future[None]") -> Ended | None:
    if future.status in ("cancelled", "lost"):  # as when someone restarts the cluster
        return Ended(job.id, [], Stopped("", "the cluster cancelled it"), killed=True)
    if future.status != "error":
        return None
    error = future.exception()
    crash = Stopped.by(error, "")
    if killed := isinstance(error, KilledWorker):
        message = "it killed its worker every time, perhaps for lack of memory"
        crash = replace(crash, message=message)
    return Ended(job.id, [], crash, killed)
