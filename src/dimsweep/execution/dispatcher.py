"""Cuts each round into jobs so that shared work is done once, and hands back trials' events."""

from collections import OrderedDict, deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from queue import Empty, Queue
from threading import RLock, Semaphore
from uuid import uuid4

from dimsweep.execution.cohorts import Cohort, cohorts_of, cut
from dimsweep.execution.jobs import Done, Ended, Event, Executor, Job, Progress, Send
from dimsweep.trial.classify import Reducers, in_working_order
from dimsweep.trial.course import Trial
from dimsweep.trial.fits import Fit, Fitted, FittedReducer
from dimsweep.trial.prepared import fits_in_memory
from dimsweep.trial.result import Result, Stopped

MAX_WAITING_RESULTS = 64
REMEMBERED_NUMBERS = 40_000_000  # in the fitted reducers that are kept for later rounds
EXPECTED_WORKERS = 16  # of a cluster that has none yet


class Dispatcher:
    """Events arrive on other threads. The next job starts there too, however busy the driver is."""

    def __init__(
        self,
        start_executor: Callable[[Send], Executor],
        should_stop: Callable[[Progress], bool],
        *,
        prunes: bool,
    ) -> None:
        self._should_stop, self._prunes = should_stop, prunes
        self._events: Queue[Progress | Result | Stopped] = Queue()
        self._room = Semaphore(MAX_WAITING_RESULTS)
        self._lock = RLock()
        self._waiting: deque[tuple[Job, Cohort]] = deque()
        self._running: dict[str, tuple[Job, Cohort]] = {}
        self._cohort_of: dict[str, Cohort] = {}  # by the key of each trial that has not ended
        # By source and `Fit.nest_key`: the widest reducer so far, and about its size in numbers.
        self._remembered: OrderedDict[object, tuple[FittedReducer, int]] = OrderedDict()
        self._executor = start_executor(self._receive)

    def submit(self, trials: Iterable[Trial]) -> None:
        with self._lock:
            for cohort in cohorts_of(trials):
                self._cohort_of |= dict.fromkeys(cohort.trials, cohort)
                self._waiting += ((job, cohort) for job in self._reducer_jobs(cohort))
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

    def _parts(self) -> int:
        return self._executor.slots() or EXPECTED_WORKERS

    def _reducer_jobs(self, cohort: Cohort) -> list[Job]:
        """For the cohort's next round. A job gets all folds of a nest before it gets another."""
        nests: dict[str, dict[str, list[Fit]]] = {}
        for fit in cohort.next_round():
            nests.setdefault(fit.candidate.nest, {}).setdefault(fit.split.fingerprint, []).append(
                fit
            )
        units = [fits for splits in nests.values() for fits in splits.values()]
        return [
            Job("", cohort.source.fingerprint, [fit for unit in part for fit in unit])
            for part in cut(units, self._parts())
        ]

    def _classifier_jobs(self, fits: list[Fit], reducers: Reducers, cohort: Cohort) -> list[Job]:
        fits = [fit for fit in fits if fit.reducer_key in reducers]
        fits = in_working_order(fits, reducers, hold_all=fits_in_memory(cohort.source, fits))
        return [
            Job(
                "",
                cohort.source.fingerprint,
                part,
                {f.reducer_key: reducers[f.reducer_key] for f in part},
            )
            for part in cut(fits, self._parts())
        ]

    def _start_jobs(self) -> None:
        # None is queued behind another, or a trial that kills its worker would take that along.
        while len(self._running) < self._executor.slots() and self._waiting:
            others = [job for job, _ in (self._waiting[0], *self._running.values())]
            if self._running and any(job.alone for job in others):
                break
            job, cohort = self._waiting.popleft()
            job = self._with_remembered(job, cohort)
            if job.fits:
                job = replace(job, id=uuid4().hex, prunable=self._prunes)
                self._running[job.id] = job, cohort
                self._executor.submit(job, cohort.source)
        self._executor.want(len(self._running) + len(self._waiting))

    def _with_remembered(self, job: Job, cohort: Cohort) -> Job:
        """Without the fits that are settled, or whose very reducer has been fitted before."""
        fits = [fit for fit in job.fits if cohort.awaits(fit)]
        if job.reducers is not None:
            return replace(job, fits=fits)
        known = {
            fit.nest_key: self._remembered[job.source, fit.nest_key][0]
            for fit in fits
            if (job.source, fit.nest_key) in self._remembered
        }
        ready = {reducer.key: reducer for reducer in known.values()}
        # A nest stays whole, so that its classifiers share one pass over the rows.
        unready = {fit.nest_key for fit in fits if fit.reducer_key not in ready}
        served = [fit for fit in fits if fit.nest_key not in unready]
        self._put_first(self._classifier_jobs(served, ready, cohort), cohort)
        return replace(
            job,
            fits=[fit for fit in fits if fit.nest_key in unready],
            earlier={nest: known[nest].reducer for nest in unready & known.keys()},
        )

    def _put_first(self, jobs: list[Job], cohort: Cohort) -> None:
        self._waiting.extendleft((job, cohort) for job in reversed(jobs))

    def _receive(self, event: Event) -> bool:
        if isinstance(event, Progress):
            if event.key not in self._cohort_of:
                return True
            self._events.put(event)
            return self._should_stop(event)
        if isinstance(event, Done):
            self._settle(event.outcomes)
            return False
        with self._lock:
            crashed = self._end(event)
        self._settle(crashed)
        with self._lock:
            self._start_jobs()
        return False

    def _settle(self, outcomes: Iterable[Fitted | Stopped]) -> None:
        for outcome in outcomes:
            with self._lock:
                cohort = self._cohort_of.get(outcome.key[0])
                if not cohort:
                    continue
                if ending := cohort.take(outcome):
                    del self._cohort_of[ending.key]
                self._put_first(self._reducer_jobs(cohort), cohort)
            if isinstance(ending, Result):
                self._room.acquire()
            if ending:
                self._events.put(ending)

    def _end(self, ended: Ended) -> list[Stopped]:
        """Queue what follows from a job, and return the failures of the fits that crashed it."""
        if ended.job not in self._running:
            return []
        job, cohort = self._running.pop(ended.job)
        left: dict[str, list[Fit]] = {}
        for fit in filter(cohort.awaits, job.fits):
            left.setdefault(fit.trial, []).append(fit)
        fits = [fit for each in left.values() for fit in each]
        if not ended.crash:
            fitted = {reducer.key: reducer for reducer in ended.reducers}
            self._remember(job, fitted, cohort)
            following = self._classifier_jobs(fits, fitted, cohort)
        elif len({fit.trial for fit in job.fits}) > 1:
            following = [replace(job, fits=each) for each in left.values()]
        elif ended.killed and not job.alone:  # Dask also blames what shared a worker with a killer
            following = [replace(job, alone=True)]
        else:
            return [replace(ended.crash, key=fit.key) for fit in fits]
        self._put_first(following, cohort)
        return []

    def _remember(self, job: Job, fitted: Reducers, cohort: Cohort) -> None:
        for fit in job.fits:
            reducer, key = fitted.get(fit.reducer_key), (job.source, fit.nest_key)
            if reducer and (
                key not in self._remembered or self._remembered[key][0].size < reducer.size
            ):
                width = cohort.source.schema.width
                # A fit may hold far more than its code needs: spare axes, or hidden layers.
                self._remembered[key] = (
                    reducer,
                    width * max(min(reducer.size, len(fit.split.train)), 256),
                )
        while sum(numbers for _, numbers in self._remembered.values()) > REMEMBERED_NUMBERS:
            self._remembered.popitem(last=False)
