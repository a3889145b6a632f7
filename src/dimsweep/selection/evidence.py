"""Reads what the recommendation needs from the store, and each run's part only once."""

from functools import lru_cache

from dimsweep.selection.estimates import Details, Estimate
from dimsweep.selection.leaderboard import Row
from dimsweep.tracking.artifacts import read_details
from dimsweep.tracking.records import Run
from dimsweep.tracking.store import Store

HELD_RUNS = 64


class Evidence:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._read = lru_cache(HELD_RUNS)(read_details)
        self._estimates: dict[object, Estimate] = {}

    def details(self, run: Run) -> Details:
        return self._read(self.store, run)

    def estimate(self, row: Row, side: str, score: str) -> Estimate:
        """`side` is "val" or "test"."""
        key = side, score, *(run.id for run in row.runs)
        if key not in self._estimates:
            seeds = [run.params["seed"] for run in row.runs]
            self._estimates[key] = Estimate.of([*map(self.details, row.runs)], seeds, side, score)
        return self._estimates[key]
