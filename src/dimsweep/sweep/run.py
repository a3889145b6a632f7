"""A sweep from start to finish. The command and the Python API both come here."""

from contextlib import suppress
from dataclasses import dataclass
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING

from dimsweep.config.plan import Plan
from dimsweep.data.dataset import Source
from dimsweep.errors import ClusterError, InputError
from dimsweep.selection.summary import Summary
from dimsweep.sweep import conclusion
from dimsweep.sweep.datasets import Datasets
from dimsweep.sweep.driver import Driver
from dimsweep.sweep.ledger import Ledger
from dimsweep.sweep.listener import Listener
from dimsweep.sweep.planner import Planner, Point
from dimsweep.sweep.signals import RESUME, DeferredSignals
from dimsweep.tracking import liveness
from dimsweep.tracking.artifacts import read_details
from dimsweep.tracking.store import Store
from dimsweep.wording import counted

if TYPE_CHECKING:
    from dimsweep.sweep.search import Proposer


@dataclass(frozen=True)
class Completed:
    summary: Summary
    journal: Path
    registered: str | None


class Sweep:
    def __init__(self, plan: Plan, listener: Listener, source: Source | None = None) -> None:
        """Loads the data and checks every setting. Nothing is written yet."""
        self._plan, self._settings, self._listener = plan, plan.settings, listener
        settings, search = plan.settings, plan.settings.search
        if settings.device.startswith("cuda") and not settings.cluster:
            from dimsweep.networks.device import resolve

            resolve(settings.device)
        self._planner = Planner(plan, Datasets(listener.note, source), listener.note)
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
            ledger, points = Ledger(store, self._plan, self._planner.key), self._grid
            if self._proposer:
                points = self._restored(self._proposer, ledger) + self._proposer.propose()
                self._listener.note("A search chooses its later trials from the earlier results.")
            needs_model = self._settings.keep_models is None
            return [
                (p.about.name, "done" if ledger.settled(p, needs_model=needs_model) else "to fit")
                for point in points
                for p in point.trials
            ]

    def run(self) -> Completed:
        store, key = Store(), self._planner.key
        waiting = "The same sweep is running in another process. Waiting for it."
        with (
            store.explaining_errors(RESUME),
            liveness.exclusively(store, key, lambda: self._listener.note(waiting)),
            DeferredSignals() as signals,
        ):
            liveness.close_dead_sweeps(store, key)
            ledger = Ledger(store, self._plan, key)
            driver = Driver(self._planner, ledger, self._settings, self._listener, signals)
            try:
                self._fit(driver, ledger)
                driver.stop_fitting()
                self._listener.working("Writing the report")
                summary = conclusion.conclude(ledger, driver.journal)
                ledger.close("FINISHED" if summary.best_run else "FAILED")
            except (KeyboardInterrupt, ClusterError, InputError):
                with suppress(Exception):  # else the next start closes them
                    driver.abandon()
                    ledger.close("KILLED")
                raise
            finally:
                driver.stop_fitting()
                ledger.release()
            registered = None
            if self._settings.register and summary.best_run:
                registered = conclusion.register(store, summary.best_run, self._settings.register)
        return Completed(summary, driver.journal, registered)

    def _fit(self, driver: Driver, ledger: Ledger) -> None:
        if self._proposer:
            self._search(self._proposer, driver, ledger)
        else:
            self._listener.expect(sum(len(point.trials) for point in self._grid))
            driver.fit(self._grid)
        # An earlier sweep with `keep_models` may have dropped a model that is wanted now.
        bare = [row for row in driver.retention.best if not all(r.has_model for r in row.runs)]
        extra = [conclusion.point_of(row, self._planner, ledger) for row in bare]
        if self._settings.refit:
            extra += conclusion.refits(self._planner, ledger, self._settings.search.metrics[0])
        if dropped := driver.retention.dropped:
            self._listener.note(f"keep_models dropped {counted(dropped, 'model')}.")
        if extra:
            driver.pruning = None
            self._listener.expect(sum(len(point.trials) for point in extra))
            driver.fit(extra, again=True)

    @staticmethod
    def _restored(proposer: "Proposer", ledger: Ledger) -> list[Point]:
        places = ledger.places.values()
        return [point for p in places for point in proposer.restore(p["branch"], p["values"])]

    def _search(self, proposer: "Proposer", driver: Driver, ledger: Ledger) -> None:
        timeout = self._settings.search.timeout or float("inf")
        pruning = driver.pruning = self._pruning
        points = self._restored(proposer, ledger) or proposer.propose()
        if isfinite(proposer.budget):
            self._listener.expect(max(int(proposer.budget), len(points)) * len(points[0].trials))
        while points:
            watched = [p.trial.key for point in points for p in point.trials if pruning.watch(p)]
            driver.fit(points)
            for point in points:
                proposer.learn(point, driver.runs_of(point))
            for key in watched:
                run = ledger.members[key]
                details = read_details(ledger.store, run) if run.finished else {}
                pruning.learn(key, details.get("curve_"))
            ledger.save_clock()
            points = proposer.propose() if ledger.seconds < timeout else []
