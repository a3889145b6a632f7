"""A piece of work, how a worker does it, and what it sends back."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Lock
from typing import Any, Protocol

from dimsweep.data.dataset import Dataset, Source, Split
from dimsweep.estimator import Epoch
from dimsweep.trial.classify import fit_classifiers
from dimsweep.trial.prepared import Prepared
from dimsweep.trial.reduce import fit_reducers
from dimsweep.trial.types import FittedReducer, Result, Stopped, Trial


@dataclass(frozen=True, eq=False)
class Job:
    """Trials that share a source, a split and a scaling."""

    id: str
    source: str  # its fingerprint
    split: Split
    trials: list[Trial]
    # Without these the job fits the trials' reducers. With them it fits their classifiers.
    reducers: dict[str, FittedReducer] | None = None
    earlier: Any = None
    prunable: bool = False  # so each epoch must wait for an answer
    alone: bool = False  # no other job may run beside it


@dataclass(frozen=True)
class Progress:
    key: str
    epoch: Epoch | None  # None: it is starting


@dataclass(frozen=True)
class Ended:
    job: str
    reducers: list[FittedReducer]
    crash: Stopped | None = None
    killed: bool = False  # the crash took its workers with it


Event = Progress | Result | Stopped | Ended
# Answers a `Progress` with whether to stop that trial. It is safe to call from any thread.
Send = Callable[[Event], bool]


class Executor(Protocol):
    def slots(self) -> int:
        """How many jobs it runs at once. Raises ClusterError if it can run no more."""

    def submit(self, job: Job, source: Source) -> None: ...

    def close(self) -> None: ...


class Workbench:
    """Keeps the latest scaled dataset between jobs."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._held: dict[tuple[str, ...], Prepared] = {}

    def _prepared(self, job: Job, source: Source) -> Prepared:
        key = (job.source, job.split.fingerprint, job.trials[0].scaling)
        with self._lock:
            if key not in self._held:
                self._held.clear()
                self._held[key] = Prepared(Dataset(source, job.split), job.trials[0].scaling)
            return self._held[key]

    def run(self, job: Job, source: Source, send: Send) -> None:
        def report(trial: Trial, epoch: Epoch | None) -> bool:
            return send(Progress(trial.key, epoch))

        prepared, reducers = self._prepared(job, source), []
        outcomes = (
            fit_reducers(job.trials, prepared, report, job.earlier)
            if job.reducers is None
            else fit_classifiers(job.trials, job.reducers, prepared, report)
        )
        for outcome in outcomes:
            if isinstance(outcome, FittedReducer):
                reducers.append(outcome)  # sent together, so that what they share is sent once
            else:
                send(outcome)
        send(Ended(job.id, reducers))
