"""A piece of work, how a worker does it, and what it sends back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from threading import Lock
from time import monotonic
from typing import Protocol

from dimsweep.data.dataset import Source
from dimsweep.estimator import Epoch
from dimsweep.inference.threads import in_threads, one_blas_thread
from dimsweep.trial.classify import Reducers, fit_classifiers
from dimsweep.trial.fits import Fit, Fitted, FittedReducer
from dimsweep.trial.prepared import FLOAT64_CELLS, Preparer
from dimsweep.trial.reduce import Earlier, fit_reducers
from dimsweep.trial.result import Stopped

SMALL_ROWS = 2000
SEND_SECONDS = 0.2  # how long the outcomes of small fits may wait for one another
ASK_SECONDS = 2.0  # how often a job asks whether a trial is still wanted


@dataclass(frozen=True, eq=False)
class Job:
    """Fits on one source, whose reducers are of one class."""

    id: str
    source: str  # its fingerprint
    fits: list[Fit]
    # Without these the job fits the reducers. With them it fits the classifiers.
    reducers: Reducers | None = None
    earlier: Earlier = field(default_factory=dict)
    prunable: bool = False  # so each epoch must wait for an answer
    alone: bool = False  # no other job may run beside it


@dataclass(frozen=True)
class Progress:
    key: str  # the trial's
    epoch: Epoch | None  # None: it is being worked on


@dataclass(frozen=True)
class Done:
    outcomes: list[Fitted | Stopped]


@dataclass(frozen=True)
class Ended:
    job: str
    reducers: list[FittedReducer]
    crash: Stopped | None = None
    killed: bool = False  # the crash took its workers with it


Event = Progress | Done | Ended
# Answers a `Progress` with whether to stop that trial. It is safe to call from any thread.
Send = Callable[[Event], bool]


class Executor(Protocol):
    def slots(self) -> int:
        """How many jobs it runs at once. Raises ClusterError if it can run no more."""

    def want(self, jobs: int) -> None:
        """Hear how many jobs could run at once, if there were workers for them."""

    def submit(self, job: Job, source: Source) -> None: ...

    def close(self) -> None: ...


class Workbench:
    """Runs jobs, and keeps the latest source's scaled rows between them."""

    def __init__(self) -> None:
        self._preparer: Preparer | None = None

    def run(self, job: Job, source: Source, send: Send) -> None:
        preparer = self._preparer
        if not preparer or preparer.source.fingerprint != job.source:
            preparer = self._preparer = Preparer(source)
        line, reducers = _Line(send), []

        def work(fits: list[Fit]) -> Iterator[FittedReducer | Fitted | Stopped]:
            if job.reducers is None:
                return fit_reducers(fits, preparer, line.monitor, job.earlier)
            return fit_classifiers(fits, job.reducers, preparer, line.monitor)

        is_small = _is_small(job, source)
        with one_blas_thread(is_small):
            parts = _by_rows(job.fits) if is_small else [job.fits]
            outcomes = work(job.fits)
            if len(parts) > 1:
                outcomes = chain.from_iterable(in_threads(lambda fits: [*work(fits)], parts))
            for outcome in outcomes:
                if isinstance(outcome, FittedReducer):
                    reducers.append(outcome)  # sent together, so that what they share is sent once
                else:
                    line.add(outcome)
        line.flush()
        send(Ended(job.id, reducers))


def _is_small(job: Job, source: Source) -> bool:
    """Whether its fits are too quick for BLAS's threads to pay, so that each core takes a fold."""
    candidate, rows = job.fits[0].candidate, len(job.fits[0].split.train)
    reducer = candidate.reducer.traits
    is_quick = (reducer.nested or reducer.keeps_everything) and not reducer.by_epochs
    if job.reducers is not None:
        is_quick = all(fit.candidate.classifier.traits.batched for fit in job.fits)
    is_safe = all(each.reducer.step_.thread_safe for each in (job.reducers or {}).values())
    return (
        is_quick and is_safe and rows <= SMALL_ROWS and rows * source.schema.width <= FLOAT64_CELLS
    )


def _by_rows(fits: list[Fit]) -> list[list[Fit]]:
    parts: dict[object, list[Fit]] = {}
    for fit in fits:
        parts.setdefault(fit.rows_key, []).append(fit)
    return list(parts.values())


class _Line:
    """A job's line to the driver. A thousand small fits must not cost a thousand messages."""

    def __init__(self, send: Send) -> None:
        self._send, self._lock = send, Lock()
        self._unsent: list[Fitted | Stopped] = []
        self._sent = monotonic()
        self._asked: dict[str, float] = {}
        self._stopped: set[str] = set()

    def monitor(self, trial: str, epoch: Epoch | None) -> bool:
        with self._lock:  # a cluster answers one question at a time
            is_due = trial not in self._asked or monotonic() > self._asked[trial] + ASK_SECONDS
            if trial not in self._stopped and (epoch or is_due):
                self.flush()
                self._asked[trial] = monotonic()
                if self._send(Progress(trial, epoch)):
                    self._stopped.add(trial)
            return trial in self._stopped

    def add(self, outcome: Fitted | Stopped) -> None:
        self._unsent.append(outcome)
        may_end_trial = isinstance(outcome, Stopped) or outcome.product is not None
        if may_end_trial or monotonic() > self._sent + SEND_SECONDS:
            self.flush()

    def flush(self) -> None:
        unsent, self._unsent, self._sent = self._unsent, [], monotonic()
        if unsent:
            self._send(Done(unsent))
