"""Fits on Dask workers, which need neither a shared disk nor access to MLflow."""

import logging
import os
import pickle
import warnings
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from threading import Thread
from time import monotonic
from typing import Any
from uuid import uuid4

import dask
from dask.system import CPU_COUNT
from distributed import Client, Future, KilledWorker, LocalCluster, Queue

from dimsweep.data.dataset import Source
from dimsweep.errors import ClusterError, one_line
from dimsweep.execution import worker
from dimsweep.execution.jobs import Ended, Job, Send
from dimsweep.text import without_passwords
from dimsweep.trial.result import Stopped

CONNECT_SECONDS = 5
# Long enough for a nanny to restart its worker, or a batch system to start one.
NO_WORKER_SECONDS = 120
NOISY_LOGGERS = ("distributed", "distributed.client", "tornado", "tornado.application", "asyncio")
THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


class DaskExecutor:
    def __init__(
        self, send: Send, where: int | str, name: str, note: Callable[[str], None]
    ) -> None:
        """`where` is a number of local workers, or a scheduler's address."""
        self._send, self._name = send, name
        self._futures: dict[str, Future[None]] = {}
        self._sources: set[str] = set()
        self._deafened: Exception | None = None
        self._slots, self._counted, self._staffed = 0, 0.0, monotonic()
        with ExitStack() as stack:
            for logger in NOISY_LOGGERS:  # failures are reported in our own words
                stack.callback(logging.getLogger(logger).setLevel, logging.getLogger(logger).level)
                logging.getLogger(logger).setLevel(logging.CRITICAL + 1)
            target = _local_cluster(where, stack) if isinstance(where, int) else where
            self._client = stack.enter_context(closing(_connect(target)))
            self._address = without_passwords(str(getattr(target, "scheduler_address", target)))
            self._check_versions()
            if not self.slots():
                note(f"Waiting for a worker to join {self._address}.")
            self._events = Queue(f"dimsweep-{uuid4().hex}", self._client)
            Thread(target=self._listen, daemon=True).start()
            self._stack = stack.pop_all()

    def _check_versions(self) -> None:
        # Source text, because a worker with another dimsweep may be unable to load a function.
        probe = "__import__('dimsweep.execution.worker', fromlist=['*']).identity()"
        for address, theirs in self._client.run(eval, probe, {}, on_error="return").items():
            if theirs != worker.identity():
                found = theirs if isinstance(theirs, str) else "no usable dimsweep"
                raise ClusterError(worker.mismatch(address, found, worker.identity()))

    def slots(self) -> int:
        if monotonic() > self._counted + 1:
            try:
                if self._client.status != "running":
                    raise OSError
                self._slots = sum(self._client.nthreads(callback_timeout=30).values())
            except Exception:
                raise self._lost() from None
            self._counted = monotonic()
            if self._deafened:
                raise ClusterError(
                    f"Cannot read what the workers send ({one_line(self._deafened)}). Install the "
                    "same libraries there, and repeat the command to resume."
                )
        if self._slots:
            self._staffed = monotonic()
        elif monotonic() > self._staffed + NO_WORKER_SECONDS:
            raise ClusterError(
                f"The cluster at {self._address} has no workers. Start one with "
                f"'dask worker {self._address}', and repeat the command to resume."
            )
        return self._slots

    def want(self, jobs: int) -> None:
        pass

    def _lost(self) -> ClusterError:
        return ClusterError(
            f"Lost the Dask scheduler at {self._address}. Finished trials are kept: "
            "start it again, and repeat the command to resume."
        )

    def submit(self, job: Job, source: Source) -> None:
        plugin = f"dimsweep-{self._name}-{job.source}"
        try:
            if plugin not in self._sources:
                # The scheduler gives a plugin to each worker once, those that restart included.
                self._client.register_plugin(worker.Holder(source), name=plugin)
                self._sources.add(plugin)
            task = (pickle.dumps(job), plugin, self._events.name, worker.identity())
            with warnings.catch_warnings(action="ignore"):  # about the size of fitted reducers
                future = self._client.submit(worker.run_job, *task, key=f"dimsweep-{job.id}")
        except Exception as error:
            if self._client.status != "running" or isinstance(error, OSError):
                raise self._lost() from None
            raise ClusterError(f"The cluster refused a job: {one_line(error)}") from None
        self._futures[job.id] = future
        future.add_done_callback(lambda done: self._after(job, done))

    def _after(self, job: Job, future: "Future[None]") -> None:
        with suppress(Exception):  # `slots` reports a lost scheduler
            if ended := _abnormal_end(job, future):
                # Through the queue, so that it comes after what the job had already sent.
                self._events.put((pickle.dumps(ended), None))
        self._futures.pop(job.id, None)

    def _listen(self) -> None:
        try:
            while True:
                content, reply_to = self._events.get()
                stop = self._send(pickle.loads(content))
                if reply_to:
                    with closing(Queue(reply_to, self._client)) as replies:
                        replies.put(stop)
        except Exception as error:  # it ends with the connection, if not before
            self._deafened = error

    def close(self) -> None:
        with suppress(Exception), self._stack:
            if self._client.status == "running":
                self._events.close()
                for plugin in self._sources:
                    self._client.unregister_worker_plugin(plugin)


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


def _connect(target: Any) -> Client:
    try:
        with warnings.catch_warnings(action="ignore"):  # about versions, which are checked here
            return Client(target, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise ClusterError(
            f"No Dask scheduler answers at {without_passwords(str(target))}. Check the address, "
            "as in cluster=tcp://host:8786, or start one with 'dask scheduler'."
        ) from None


def _local_cluster(workers: int, stack: ExitStack) -> LocalCluster:
    threads = dict.fromkeys(THREAD_VARIABLES, max(1, CPU_COUNT // workers))
    for name in threads:  # Dask sets them in this process too
        if name in os.environ:
            stack.callback(os.environ.__setitem__, name, os.environ[name])
        else:
            stack.callback(os.environ.pop, name, None)
    config = {
        "distributed.nanny.pre-spawn-environ": threads,
        "distributed.worker.profile.enabled": False,
    }
    stack.enter_context(dask.config.set(config))
    cluster: LocalCluster = LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",  # Dask opens this port even without a dashboard
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        dashboard=False,
        memory_limit=0,
        plugins=[worker.Dedicated()],
        silence_logs=logging.CRITICAL + 1,
    )
    stack.callback(cluster.close)
    return cluster
