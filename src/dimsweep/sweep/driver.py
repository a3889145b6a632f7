"""Has batches of settings fitted, and settles each trial's outcome."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from dimsweep.execution.dispatcher import Dispatcher
from dimsweep.execution.jobs import Executor, Progress, Send
from dimsweep.execution.thread import ThreadExecutor, import_libraries
from dimsweep.settings.sweep import SweepSettings
from dimsweep.sweep.ledger import Ledger
from dimsweep.sweep.listener import Listener
from dimsweep.sweep.planner import Planned, Planner, Point
from dimsweep.sweep.retention import Retention
from dimsweep.sweep.signals import DeferredSignals
from dimsweep.tracking.records import Run
from dimsweep.tracking.trial_log import TrialLog
from dimsweep.trial.types import Result, Stopped

if TYPE_CHECKING:
    from dimsweep.sweep.pruning import Pruning
    from dimsweep.sweep.study import Record

POLL_SECONDS = 0.1
# Live curves are written this often, or more rarely when many are open, to spare the cores.
FLUSH_SECONDS, FLUSH_SECONDS_EACH = 3.0, 0.5


class Driver:
    def __init__(
        self,
        planner: Planner,
        ledger: Ledger,
        settings: SweepSettings,
        listener: Listener,
        signals: DeferredSignals,
    ) -> None:
        self._planner, self._ledger, self._settings = planner, ledger, settings
        self._listener, self._signals = listener, signals
        self.pruning: Pruning | None = None
        self.retention = Retention(ledger, settings.keep_models, settings.search.metrics[0])
        self.journal: Path = ledger.store.state / f"{planner.key}.optuna.log"
        self._again = False
        self._unsettled: dict[str, tuple[Point, Planned]] = {}
        self._logs: dict[str, TrialLog] = {}

    @cached_property
    def _record(self) -> "Record":
        from dimsweep.sweep.study import Record, Space  # late, so that fitting starts first

        space, settings = Space(self._planner.branches), self._settings
        return Record(space, settings.search.metrics, settings.experiment, self.journal)

    @cached_property
    def _dispatcher(self) -> Dispatcher:
        start: Callable[[Send], Executor] = ThreadExecutor
        if where := self._settings.cluster or self._settings.workers:
            from dimsweep.execution.cluster import DaskExecutor

            start = partial(
                DaskExecutor, where=where, name=self._planner.key, note=self._listener.note
            )
        return Dispatcher(start, self._should_stop, adaptive=self._settings.search.adaptive)

    def _should_stop(self, progress: Progress) -> bool:
        return bool(
            self.pruning and progress.epoch and self.pruning.hear(progress.key, progress.epoch)
        )

    def runs_of(self, point: Point) -> list[Run]:
        return [self._ledger.members[planned.trial.key] for planned in point.trials]

    def fit(self, points: list[Point], *, again: bool = False) -> None:
        """Return once every trial is settled. `again` is for settings whose model was dropped."""
        self._signals.check()
        needs_model = again or self._settings.keep_models is None
        known: list[tuple[Point, Run]] = []
        for point in points:
            self._ledger.enrol(point)
            for planned in point.trials:
                if run := self._ledger.settled(planned, needs_model=needs_model):
                    known.append((point, run))
                else:
                    self._unsettled[planned.trial.key] = point, planned
        if self._unsettled:
            if not (self._settings.cluster or self._settings.workers):
                import_libraries(planned.trial for _, planned in self._unsettled.values())
            self._dispatcher.submit((p.trial, p.dataset) for _, p in self._unsettled.values())
            self._listener.working(f"Fitting {next(iter(self._unsettled.values()))[1].about.name}")
            _ = self._ledger.parent
        self._again = again
        for point, run in known:
            self._ledger.adopt(point, run)
            self._listener.settled(run, reused=True)
        for point in points:
            if self._settings.search.adaptive and not again:  # in the order they were proposed
                self._record.begin(point)
            self._end_if_settled(point)
        while self._unsettled:
            event = self._dispatcher.next_event(0 if self._signals.received else POLL_SECONDS)
            if event is None or isinstance(event, Progress):
                self._follow(event)
            else:
                self._settle(event.key, event)
            if event is None:  # results that had already arrived are kept
                self._signals.check()

    def _log(self, key: str) -> TrialLog:
        if key not in self._logs:
            point, planned = self._unsettled[key]
            self._logs[key] = self._ledger.open_trial(point, planned)
            if not self._again:
                self._record.begin(point)
        return self._logs[key]

    def _follow(self, progress: Progress | None) -> None:
        if progress:
            log, epoch = self._log(progress.key), progress.epoch
            if epoch:
                log.add_epoch(epoch)
            self._listener.working(log.run.name + (f", epoch {epoch.number}" if epoch else ""))
        interval = max(FLUSH_SECONDS, FLUSH_SECONDS_EACH * len(self._logs))
        for log in self._logs.values():
            log.flush_after(interval)

    def _settle(self, key: str, outcome: Result | Stopped) -> None:
        log = self._log(key)
        log.settle(outcome)
        del self._logs[key]
        point, _ = self._unsettled.pop(key)
        self._listener.settled(log.run, reused=False)
        self._end_if_settled(point)

    def _end_if_settled(self, point: Point) -> None:
        if not any(planned.trial.key in self._unsettled for planned in point.trials):
            if not self._again:
                self._record.end(point, self.runs_of(point))
            self.retention.consider(self.runs_of(point))

    def stop_fitting(self) -> None:
        if "_dispatcher" in vars(self):
            vars(self).pop("_dispatcher").close()

    def abandon(self) -> None:
        """Mark what is still open as interrupted, keeping its curves."""
        self.stop_fitting()
        while self._logs:
            self._logs.popitem()[1].settle(None)
        if "_record" in vars(self):
            self._record.abandon()
