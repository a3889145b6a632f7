"""A sweep from start to finish. The command and the Python API both come here."""

from contextlib import suppress
from dataclasses import dataclass, replace
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING

from dimsweep.config.plan import Plan
from dimsweep.errors import ClusterError, InputError
from dimsweep.selection.leaderboard import Row
from dimsweep.selection.summary import Summary
from dimsweep.sweep import conclusion
from dimsweep.sweep.datasets import Datasets, Loader
from dimsweep.sweep.driver import Driver
from dimsweep.sweep.ledger import Ledger
from dimsweep.sweep.listener import Listener
from dimsweep.sweep.narrowing import closer_sizes, fewer_bits
from dimsweep.sweep.planner import Planner, Setting
from dimsweep.sweep.signals import RESUME, DeferredSignals
from dimsweep.tracking import liveness
from dimsweep.tracking.artifacts import read_details
from dimsweep.tracking.records import Tag
from dimsweep.tracking.registry import register
from dimsweep.tracking.store import Store
from dimsweep.wording import counted

if TYPE_CHECKING:
    from dimsweep.sweep.search import Proposer


NARROWING_ROUNDS = 6  # to climb to sizes that the ladder left out, and then to halve a bracket


@dataclass(frozen=True)
class Completed:
    summary: Summary
    journal: Path
    registered: str | None  # its URI, and which of the models it is


class Sweep:
    def __init__(self, plan: Plan, listener: Listener, load: Loader | None = None) -> None:
        """Loads the data and checks every setting. Nothing is written yet."""
        self._plan, self._settings, self._listener = plan, plan.settings, listener
        settings, search = plan.settings, plan.settings.search
        if settings.device.startswith("cuda") and not settings.cluster:
            from dimsweep.networks.device import resolve

            resolve(settings.device)
        self._planner = Planner(plan, Datasets(listener.note, load))
        self._grid = [] if search.adaptive else self._planner.grid()
        self._proposer: Proposer | None = None
        if search.adaptive:
            from dimsweep.sweep import pruning
            from dimsweep.sweep import search as searching

            self._proposer = searching.Proposer(self._planner, search)
            self._pruning = pruning.Pruning(search.pruner)

    def preview(self) -> list[tuple[str, str]]:
        """Each trial's name, and "done" or "to fit". A search can only show its next batch."""
        store = Store()
        with store.explaining_errors():
            ledger, settings = Ledger(store, self._plan, self._planner), self._grid
            if self._proposer:
                settings = self._restored(self._proposer, ledger) + self._proposer.propose()
                self._listener.note("A search chooses its later trials from the earlier results.")
            elif any(branch.automatic for branch in self._planner.branches):
                self._listener.note("Later trials are chosen from the results of these.")
            for sentence in self._planner.left_out:
                self._listener.note(sentence)
            needs_model = self._settings.keep_models is None
            return [
                (p.about.name, "done" if ledger.settled(p, needs_model=needs_model) else "to fit")
                for setting in settings
                for p in setting.trials
            ]

    def run(self, publisher: conclusion.Publisher) -> Completed:
        store, key = Store(), self._planner.key
        waiting = "The same sweep is running in another process. Waiting for it."
        with (
            store.explaining_errors(RESUME),
            liveness.exclusively(store, key, lambda: self._listener.note(waiting)),
            DeferredSignals() as signals,
        ):
            liveness.close_dead_sweeps(store, key)
            ledger = Ledger(store, self._plan, self._planner)
            driver = Driver(self._planner, ledger, self._settings, self._listener, signals)
            driver.when_idle.append(publisher.prepare)
            try:
                self._fit(driver, ledger)
                driver.stop_fitting()
                self._listener.working("Writing the report")
                summary = conclusion.conclude(ledger, driver.journal, publisher)
                ledger.close("FINISHED" if summary.model_runs else "FAILED")
            except (KeyboardInterrupt, ClusterError, InputError):
                with suppress(Exception):  # else the next start closes them
                    driver.abandon()
                    ledger.close("KILLED")
                raise
            finally:
                driver.stop_fitting()
                ledger.release()
            registered = None
            if self._settings.register:
                registered = self._register(store, summary, self._settings.register)
        return Completed(summary, driver.journal, registered)

    def _register(self, store: Store, summary: Summary, name: str) -> str | None:
        wanted = self._settings.search.winner
        winner = summary.model_runs.get(wanted)
        if winner and winner.has_model:
            return f"{register(store, winner, name)} ({wanted})"
        reason = f"the answer has no {wanted}"
        if winner:
            reason = f"the winner has no model: {winner.why_no_model}"
        self._listener.note(f"Nothing is registered as {name}, since {reason}.")
        return None

    def _fit(self, driver: Driver, ledger: Ledger) -> None:
        if self._proposer:
            self._search(self._proposer, driver, ledger)
            driver.pruning = None
        else:
            self._visit_grid(driver, ledger)
        if not self._settings.refit and self._settings.keep_models is None:
            return
        summary = ledger.summary()
        # An earlier sweep with `keep_models` may have dropped a model that is wanted now.
        extra = [self._setting_of(row, ledger) for row in driver.retention.finish(summary)]
        if self._settings.refit:
            extra += self._refits(summary, ledger)
        if dropped := driver.retention.dropped:
            self._listener.note(f"keep_models dropped {counted(dropped, 'model')}.")
        self._fit_batch(driver, extra, again=True)

    def _visit_grid(self, driver: Driver, ledger: Ledger) -> None:
        """What follows depends only on what came before, so a resumed sweep takes the same path."""
        visited = {setting.key: setting for setting in self._grid}
        self._fit_batch(driver, self._grid)
        if not any(branch.automatic for branch in self._planner.branches):
            return
        for propose, rounds in ((closer_sizes, NARROWING_ROUNDS), (fewer_bits, 2)):
            for _ in range(rounds):
                runs = [run for setting in visited.values() for run in driver.runs_of(setting)]
                settings = propose(self._planner, visited, ledger.summary(runs=runs))
                if not settings:
                    break
                visited |= {setting.key: setting for setting in settings}
                self._fit_batch(driver, settings)

    def _fit_batch(self, driver: Driver, settings: list[Setting], *, again: bool = False) -> None:
        if settings:
            self._listener.expect(sum(len(setting.trials) for setting in settings))
            driver.fit(settings, again=again)

    def _setting_of(self, row: Row, ledger: Ledger) -> Setting:
        place = ledger.places[row.runs[0].tags[Tag.SETTING]]
        return replace(self._planner.setting(place["branch"], place["values"]), arms=place["arms"])

    def _refits(self, summary: Summary, ledger: Ledger) -> list[Setting]:
        rows = [row for each in summary.sections for row in conclusion.rows_to_refit(each, ledger)]
        if self._settings.refit == "auto":  # with folds, a model has seen those rows already
            rows = [row for row in rows if not row.is_folded]
        return [self._planner.refit(self._setting_of(row, ledger), row.runs) for row in rows]

    @staticmethod
    def _restored(proposer: "Proposer", ledger: Ledger) -> list[Setting]:
        places = ledger.places.values()
        return [setting for p in places for setting in proposer.restore(p["branch"], p["values"])]

    def _search(self, proposer: "Proposer", driver: Driver, ledger: Ledger) -> None:
        timeout = self._settings.search.timeout or float("inf")
        pruning = driver.pruning = self._pruning
        settings = self._restored(proposer, ledger)
        if not settings and self._settings.search.reference == "none":
            settings = proposer.baselines()
        settings = settings or proposer.propose()
        if isfinite(proposer.budget):
            self._listener.expect(
                max(int(proposer.budget), len(settings)) * len(settings[0].trials)
            )
        while settings:
            watched = [
                p.trial.key for setting in settings for p in setting.trials if pruning.watch(p)
            ]
            driver.fit(settings)
            for setting in settings:
                proposer.learn(setting, driver.runs_of(setting))
            for key in watched:
                run = ledger.members[key]
                details = read_details(ledger.store, run) if run.finished else {}
                pruning.learn(key, details.get("curve_"))
            ledger.save_clock()
            settings = proposer.propose() if ledger.seconds < timeout else []
