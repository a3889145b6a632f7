"""Cuts trials into jobs so that shared work is done once, and hands back their events."""

from collections import OrderedDict, deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from math import ceil
from queue import Empty, Queue
from threading import RLock, Semaphore
from typing import Any, TypeVar
from uuid import uuid4

from dimsweep.data.dataset import Dataset, Source
from dimsweep.execution.jobs import Ended, Event, Executor, Job, Progress, Send
from dimsweep.trial.types import FittedReducer, Result, Stopped, Trial, has_trait, is_built_in

T = TypeVar("T")
# More networks than this in one job would put too much work at risk from one kill.
MAX_NETWORKS = 16
MAX_WAITING_RESULTS = 64
REMEMBERED_REDUCERS = 32


class Dispatcher:
    """Events arrive on other threads. The next job starts there too, however busy the driver is."""

    def __init__(
        self,
        start_executor: Callable[[Send], Executor],
        should_stop: Callable[[Progress], bool],
        *,
        adaptive: bool,
    ) -> None:
        """An `adaptive` search prunes, and its reducers also serve the trials submitted later."""
        self._should_stop, self._adaptive = should_stop, adaptive
        self._events: Queue[Progress | Result | Stopped] = Queue()
        self._room = Semaphore(MAX_WAITING_RESULTS)
        self._lock = RLock()
        self._waiting: deque[Job] = deque()
        self._running: dict[str, Job] = {}
        self._sources: dict[str, Source] = {}
        self._unsettled: set[str] = set()
        self._remembered: OrderedDict[Any, FittedReducer] = OrderedDict()
        self._executor = start_executor(self._receive)

    def submit(self, work: Iterable[tuple[Trial, Dataset]]) -> None:
        families: dict[tuple[Any, ...], Job] = {}
        for trial, dataset in work:
            source = dataset.source.fingerprint
            self._sources[source] = dataset.source
            job = Job("", source, dataset.split, [trial])
            families.setdefault(_family(job), replace(job, trials=[])).trials.append(trial)
        with self._lock:
            # Jobs on one scaled dataset come together, as a worker holds only the latest.
            order = {family[:3]: number for number, family in enumerate(families)}
            for family in sorted(families, key=lambda family: order[family[:3]]):
                self._unsettled.update(trial.key for trial in families[family].trials)
                self._waiting += self._first_jobs(families[family])
            self._start_jobs()

    def next_event(self, timeout: float) -> Progress | Result | Stopped | None:
        try:
            event = self._events.get(timeout=timeout)
        except Empty:
            with self._lock:
                self._start_jobs()  # workers may have joined, or the cluster may be gone
            return None
        if isinstance(event, Result):
            self._room.release()
        return event

    def close(self) -> None:
        with self._lock:
            self._waiting.clear()
        self._room.release(MAX_WAITING_RESULTS)
        self._executor.close()

    def _first_jobs(self, job: Job) -> list[Job]:
        known = {t.reducer_key: r for t in job.trials if (r := self._remembered.get(t.reducer_key))}
        users: dict[str, list[Trial]] = {}
        for trial in job.trials:
            if trial.reducer_key not in known:
                users.setdefault(trial.reducer_key, []).append(trial)
        reducer = job.trials[0].reducer
        if has_trait(reducer, "nested"):
            earlier = self._remembered.get(_family(job))
            job, parts = replace(job, earlier=earlier and earlier.fitted), 1
        elif is_built_in(reducer):
            parts = max(self._executor.slots(), ceil(len(users) / MAX_NETWORKS))
        else:
            parts = len(users)
        return self._classifier_jobs(job, known) + [
            replace(job, trials=[trial for group in part for trial in group])
            for part in _cut(list(users.values()), parts)
        ]

    def _classifier_jobs(self, job: Job, reducers: dict[str, FittedReducer]) -> list[Job]:
        trials = [trial for trial in job.trials if trial.reducer_key in reducers]
        return [
            Job(
                "",
                job.source,
                job.split,
                part,
                {t.reducer_key: reducers[t.reducer_key] for t in part},
            )
            for part in _cut(trials, self._executor.slots())
        ]

    def _start_jobs(self) -> None:
        # None is queued behind another, or a trial that kills its worker would take that along.
        while len(self._running) < self._executor.slots() and self._waiting:
            if self._running and any(j.alone for j in (self._waiting[0], *self._running.values())):
                return
            job = replace(self._waiting.popleft(), id=uuid4().hex, prunable=self._adaptive)
            self._running[job.id] = job
            self._executor.submit(job, self._sources[job.source])

    def _receive(self, event: Event) -> bool:
        if isinstance(event, Ended):
            with self._lock:
                self._end(event)
                self._start_jobs()
            return False
        if event.key not in self._unsettled:  # a second attempt at its job has reached it again
            return True
        if isinstance(event, Result):
            self._room.acquire()
        if not isinstance(event, Progress):
            self._unsettled.discard(event.key)
        stop = isinstance(event, Progress) and self._should_stop(event)
        self._events.put(event)
        return stop

    def _end(self, ended: Ended) -> None:
        if (job := self._running.pop(ended.job, None)) is None:
            return
        left = [trial for trial in job.trials if trial.key in self._unsettled]
        if ended.crash and len(job.trials) > 1:
            following = [replace(job, trials=[trial]) for trial in left]
        elif ended.killed and not job.alone:  # Dask also blames what shared a worker with a killer
            following = [replace(job, alone=True)] if left else []
        elif ended.crash:
            following = []
            self._receive(replace(ended.crash, key=job.trials[0].key))
        else:
            fitted = {reducer.key: reducer for reducer in ended.reducers}
            following = self._classifier_jobs(replace(job, trials=left), fitted)
        self._waiting.extendleft(reversed(following))
        for reducer in ended.reducers:
            nested = has_trait(reducer.fitted, "nested")
            self._remembered[_family(job) if nested else reducer.key] = reducer
        while len(self._remembered) > REMEMBERED_REDUCERS * self._adaptive:
            self._remembered.popitem(last=False)


def _family(job: Job) -> tuple[Any, ...]:
    trial = job.trials[0]
    return job.source, job.split.fingerprint, trial.scaling, type(trial.reducer)


def _cut(items: list[T], parts: int) -> list[list[T]]:
    parts = min(max(parts, 1), len(items))
    return [items[len(items) * n // parts : len(items) * (n + 1) // parts] for n in range(parts)]
