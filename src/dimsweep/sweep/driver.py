"""Has batches of settings fitted, and settles each trial's outcome."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from dimsweep.execution.dispatcher import Dispatcher
from dimsweep.execution.jobs import Executor, Progress, Send
from dimsweep.execution.thread import ThreadExecutor, import_libraries
from dimsweep.settings.sweep import SweepSettings
from dimsweep.sweep.ledger import Ledger
from dimsweep.sweep.listener import Listener
from dimsweep.sweep.planner import Planned, Planner, Setting
from dimsweep.sweep.retention import Retention
from dimsweep.sweep.signals import DeferredSignals
from dimsweep.tracking.records import Run
from dimsweep.tracking.trial_log import TrialLog
from dimsweep.trial.result import Result, Stopped

if TYPE_CHECKING:
    from dimsweep.sweep.pruning import Pruning
    from dimsweep.sweep.study import Record

POLL_SECONDS = 0.1
LAST_RESULTS_SECONDS = 0.5  # after a signal, for the results that had already arrived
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
        self.retention = Retention(ledger.store, settings.keep_models, settings.search.metrics[0])
        self.journal: Path = ledger.store.state / f"{planner.key}.optuna.log"
        self.when_idle: list[Callable[[], object]] = [self._record]  # each is called once
        self._again = False
        self._unsettled: dict[str, tuple[Setting, Planned]] = {}
        self._logs: dict[str, TrialLog] = {}
        self._study: Record | None = None
        self._dispatcher: Dispatcher | None = None
        self._device: str | None = None

    def _record(self) -> "Record":
        if not self._study:
            from dimsweep.sweep.study import Record, Space  # late, so that fitting starts first

            space, settings = Space(self._planner.branches), self._settings
            self._study = Record(space, settings.search.metrics, settings.experiment, self.journal)
        return self._study

    def _started(self) -> Dispatcher:
        if not self._dispatcher:
            start: Callable[[Send], Executor] = ThreadExecutor
            if where := self._settings.cluster or self._settings.workers:
                from dimsweep.execution.cluster import DaskExecutor

                note = self._listener.note
                start = partial(DaskExecutor, where=where, name=self._planner.key, note=note)
            self._dispatcher = Dispatcher(
                start, self._should_stop, prunes=self._settings.search.adaptive
            )
        return self._dispatcher

    def _should_stop(self, progress: Progress) -> bool:
        return bool(
            self.pruning and progress.epoch and self.pruning.hear(progress.key, progress.epoch)
        )

    def runs_of(self, setting: Setting) -> list[Run]:
        return [self._ledger.members[planned.trial.key] for planned in setting.trials]

    def fit(self, settings: list[Setting], *, again: bool = False) -> None:
        """Return once every trial is settled. `again` is for settings whose model was dropped."""
        self._signals.check()
        needs_model = again or self._settings.keep_models is None
        known: list[tuple[Setting, Run]] = []
        for setting in settings:
            self._ledger.enrol(setting)
            for planned in setting.trials:
                if run := self._ledger.settled(planned, needs_model=needs_model):
                    known.append((setting, run))
                else:
                    self._unsettled[planned.trial.key] = setting, planned
        if self._unsettled:
            if not (self._settings.cluster or self._settings.workers):
                import_libraries(planned.trial for _, planned in self._unsettled.values())
            self._started().submit(planned.trial for _, planned in self._unsettled.values())
            self._listener.working(f"Fitting {next(iter(self._unsettled.values()))[1].about.name}")
            self._ledger.open()
        self._again = again
        for setting, run in known:
            self._signals.check()
            self._ledger.adopt(setting, run)
            self._listener.settled(run, reused=True)
        for setting in settings:
            if self._settings.search.adaptive and not again:  # in the order they were proposed
                self._record().begin(setting)
            self._end_if_settled(setting)
        while self._unsettled:
            is_hurried = self._signals.received or self.when_idle
            event = self._started().next_event(0 if is_hurried else POLL_SECONDS)
            if event is None and self.when_idle and not self._signals.received:
                self.when_idle.pop(0)()
            if event is None or isinstance(event, Progress):
                self._follow(event)
            else:
                self._settle(event.key, event)
            if event is None or self._signals.seconds_since > LAST_RESULTS_SECONDS:
                self._signals.check()

    def _log(self, key: str) -> TrialLog:
        if key not in self._logs:
            setting, planned = self._unsettled[key]
            self._logs[key] = self._ledger.open_trial(setting, planned)
            if not self._again:
                self._record().begin(setting)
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
        if isinstance(outcome, Result) and not self._device and "device" in outcome.tags:
            self._device = outcome.tags["device"]
            self._listener.note(f"Networks train on {self._device.rstrip('.')}.")
        del self._logs[key]
        setting, _ = self._unsettled.pop(key)
        self._listener.settled(log.run, reused=False)
        self._end_if_settled(setting)

    def _end_if_settled(self, setting: Setting) -> None:
        if not any(planned.trial.key in self._unsettled for planned in setting.trials):
            if not self._again:
                self._record().end(setting, self.runs_of(setting))
            self.retention.consider(self.runs_of(setting))

    def stop_fitting(self) -> None:
        dispatcher, self._dispatcher = self._dispatcher, None
        if dispatcher:
            dispatcher.close()

    def abandon(self) -> None:
        """Mark what is still open as interrupted, keeping its curves."""
        self.stop_fitting()
        while self._logs:
            self._logs.popitem()[1].settle(None)
        if self._study:
            self._study.abandon()
