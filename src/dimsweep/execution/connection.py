"""A Dask cluster, local or not: its workers, their health, and the tasks that they are given."""

import logging
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from math import ceil
from time import monotonic
from typing import Any
from uuid import uuid4

import dask
import psutil
from dask.system import CPU_COUNT
from distributed import Client, Future, LocalCluster, Queue

from dimsweep.errors import ClusterError, one_line
from dimsweep.execution import steward, worker
from dimsweep.text import without_passwords

CONNECT_SECONDS = 5
# Long enough for a nanny to restart its worker.
NO_WORKER_SECONDS = 120
# A worker that is paused and idle for this long has nothing left to free.
STALLED_SECONDS = 4
COPIES_OF_THE_DATA = 4  # as it was read, and up to three while it is fitted
SPARE_MEMORY = 1.5  # for a fit's own arrays, in the limit that is advised
NOISY_LOGGERS = ("distributed", "distributed.client", "tornado", "tornado.application", "asyncio")
THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


class Connection:
    """Whatever it leaves on the cluster goes when it closes, or when its process is killed."""

    def __init__(self, where: int | str, note: Callable[[str], None]) -> None:
        """`where` is a number of local workers, or a scheduler's address."""
        self._note, self._is_local = note, isinstance(where, int)
        self._futures: dict[str, Future[Any]] = {}
        self._held: dict[str, int] = {}  # the bytes of each plugin's data
        self._idle_since: dict[str, float] = {}  # of each paused worker
        self._workers: dict[str, Any] = {}  # as the scheduler last described them
        self._reported: set[str] = set()
        self._wanted: int | None = None
        self._slots, self._counted, self._staffed = 0, 0.0, monotonic()
        self._steward = f"steward of {worker.identity()}"
        with ExitStack() as stack:
            for logger in NOISY_LOGGERS:  # failures are reported in our own words
                stack.callback(logging.getLogger(logger).setLevel, logging.getLogger(logger).level)
                logging.getLogger(logger).setLevel(logging.CRITICAL + 1)
            target = _local_cluster(where, stack) if isinstance(where, int) else where
            self.client = stack.enter_context(closing(_connect(target)))
            self._address = without_passwords(str(getattr(target, "scheduler_address", target)))
            self._check_versions()
            if not self._is_local:
                with self._explaining_errors():
                    self.client.register_plugin(steward.Steward(self._steward))
                self.want(0)
            if not self.slots() and not self._idle_since:
                note(f"Waiting for a worker to join {self._address}.")
            self._stack = stack.pop_all()

    def _check_versions(self) -> None:
        # Source text, because a worker with another dimsweep may be unable to load a function.
        probe = "__import__('dimsweep.execution.worker', fromlist=['*']).identity()"
        for address, theirs in self.client.run(eval, probe, {}, on_error="return").items():
            if isinstance(theirs, OSError):  # it has left; each task checks its own worker too
                continue
            if theirs != worker.identity():
                found = theirs if isinstance(theirs, str) else "no usable dimsweep"
                raise ClusterError(worker.mismatch(address, found, worker.identity()))

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            if self.client.status != "running":
                raise OSError
            yield
        except Exception as error:
            if self.client.status == "running" and not isinstance(error, OSError):
                raise ClusterError(
                    f"The cluster refused a job: {one_line(error)}. Its scheduler and its workers "
                    f"need {worker.identity()}."
                ) from None
            raise ClusterError(
                f"Lost the Dask scheduler at {self._address}. Start it again, and repeat the "
                "command. Finished trials are kept."
            ) from None

    def want(self, jobs: int) -> None:
        """Has an adaptive cluster grow or shrink to run this many jobs at once."""
        if self._is_local or jobs == self._wanted:
            return
        self._wanted = jobs
        with self._explaining_errors():
            self.client.run_on_scheduler(steward.record_want, self._steward, self.client.id, jobs)

    def hold(self, name: str, content: Any, size: int) -> str:
        """Gives each worker `content` once, those that start later included.

        `size` is its bytes. The result is the name by which `worker.held` finds it there.
        """
        name = steward.prefix_of(self.client.id) + name
        if name not in self._held:
            with self._explaining_errors():
                self.client.register_plugin(worker.Holder(content), name=name)
            self._held[name] = size
        return name

    def new_queue(self) -> Queue:
        return Queue(steward.prefix_of(self.client.id) + uuid4().hex, self.client)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> "Future[Any]":
        """A task that a worker is too short of memory to start is cancelled."""
        key = f"dimsweep-{uuid4().hex}"
        # Dask warns of the size of fitted reducers.
        with self._explaining_errors(), warnings.catch_warnings(action="ignore"):
            future: Future[Any] = self.client.submit(
                worker.checked, worker.identity(), function, *arguments, key=key
            )
        self._futures[key] = future
        future.add_done_callback(lambda _: self._futures.pop(key, None))
        return future

    def slots(self) -> int:
        """How many tasks can run at once. Raises ClusterError if none will run again."""
        if monotonic() > self._counted + 1:
            self.count()
            self._counted = monotonic()
        return self._slots

    def count(self) -> None:
        """Asks the scheduler about its workers now."""
        with self._explaining_errors():
            scheduler: Any = self.client.scheduler
            workers = self.client.sync(scheduler.identity, callback_timeout=30)["workers"]
        self._slots = sum(w["nthreads"] for w in workers.values() if w["status"] == "running")
        self._watch_memory(workers)
        if workers:
            self._staffed = monotonic()
        elif monotonic() > self._staffed + NO_WORKER_SECONDS and not self._starts_workers():
            raise ClusterError(
                f"The cluster at {self._address} has no workers. Start one with "
                f"'dask worker {self._address}', and repeat the command to resume."
            )

    def _starts_workers(self) -> bool:
        """True under a manager such as SLURMCluster, whose queue may take hours."""
        with self._explaining_errors():
            return not self._is_local and bool(self.client.get_metadata("cluster-manager-info", {}))

    def _watch_memory(self, workers: dict[str, Any]) -> None:
        paused = {at: about for at, about in workers.items() if about["status"] == "paused"}
        self._idle_since = {
            address: self._idle_since.get(address, monotonic())
            for address, about in paused.items()
            if not about["metrics"]["task_counts"].get("executing")
        }
        deadline = monotonic() - STALLED_SECONDS
        stalled = [address for address, since in self._idle_since.items() if since < deadline]
        if stalled and len(stalled) == len(workers):
            shortage = self._shortage(workers[stalled[0]])
            raise ClusterError(f"Every worker is paused {shortage} Then repeat the command.")
        gone = [about for address, about in self._workers.items() if address not in workers]
        # Workers that cannot even hold the libraries and the data would die for every trial.
        known = [*gone, *workers.values()]
        if gone and self._futures and all(0 < w["memory_limit"] < self._least(w) for w in known):
            raise ClusterError(f"A worker died {self._shortage(gone[0])} Then repeat the command.")
        self._workers = workers
        for address in paused.keys() - self._reported:
            self._reported.add(address)
            self._note(f"The worker at {address} is paused {self._shortage(paused[address])}")
        for address in stalled:
            with self._explaining_errors():  # Dask would leave its tasks waiting there for good
                keys = self.client.processing().get(address, ())
                self.client.cancel([future for key in keys if (future := self._futures.get(key))])

    def _least(self, about: dict[str, Any]) -> float:
        """About the smallest limit in bytes under which this worker would not be paused."""
        # A worker may have stopped before it imported the libraries, which this process has.
        data = sum(self._held.values())
        libraries = psutil.Process().memory_info().rss - data
        used = libraries + COPIES_OF_THE_DATA * data * about["nthreads"]
        return float(used / (dask.config.get("distributed.worker.memory.pause") or 1))

    def _shortage(self, about: dict[str, Any]) -> str:
        needed = 100 * ceil(SPARE_MEMORY * max(self._least(about), about["memory_limit"]) / 1e8)
        return (
            f"for lack of memory: it was last seen with {_used(about) / 1e6:,.0f} MB, and its "
            f"limit is {about['memory_limit'] / 1e6:,.0f} MB. Start it with --memory-limit "
            f"{needed}MB or more."
        )

    def close(self) -> None:
        with suppress(Exception):
            self._stack.close()


def _used(about: dict[str, Any]) -> int:
    return int(about["metrics"]["memory"])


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
    # Workers need an address to stay on loopback, and that alone would start their dashboards.
    warnings.filterwarnings("ignore", "Setting `dashboard` is discouraged")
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
        plugins=[worker.Dedicated(workers)],
        silence_logs=logging.CRITICAL + 1,
    )
    stack.callback(cluster.close)
    return cluster
