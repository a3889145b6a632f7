"""Fits in one background thread, so that fitting and logging overlap."""

from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from queue import SimpleQueue
from threading import Thread

from dimsweep.data.dataset import Source
from dimsweep.execution.jobs import Ended, Event, Job, Send, Workbench
from dimsweep.trial.course import Trial
from dimsweep.trial.result import Stopped


class _Closed(BaseException):
    """Unwinds a fit whose sweep has stopped. It is not an Exception, so nothing retries."""


def import_libraries(trials: Iterable[Trial]) -> None:
    """Lightning and skops share dependencies with the logging thread, and two threads that import
    one package at once can each be handed half of it.
    """
    for trial in trials:
        candidate = trial.candidates[0]
        for estimator in (candidate.reducer, candidate.classifier):
            for module in estimator.traits.late_imports:
                import_module(module)


class ThreadExecutor:
    def __init__(self, send: Send) -> None:
        self._relay = send
        self._jobs: SimpleQueue[tuple[Job, Source] | None] = SimpleQueue()
        self._closed = False
        Thread(target=self._work, name="dimsweep-fit", daemon=True).start()

    def slots(self) -> int:
        return 1

    def want(self, jobs: int) -> None:
        pass

    def submit(self, job: Job, source: Source) -> None:
        self._jobs.put((job, source))

    def close(self) -> None:
        self._closed = True
        self._jobs.put(None)

    def _send(self, event: Event) -> bool:
        if self._closed:
            raise _Closed
        return self._relay(event)

    def _work(self) -> None:
        bench = Workbench()
        with suppress(_Closed):
            for job, source in iter(self._jobs.get, None):
                try:
                    bench.run(job, source, self._send)
                except BaseException as error:  # even an estimator's sys.exit()
                    self._send(Ended(job.id, [], Stopped.by(error, "")))
