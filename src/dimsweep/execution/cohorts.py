"""Groups trials by the work that they share, and keeps each group's rounds in step."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import ceil
from typing import TypeVar

from dimsweep.trial.course import Outcomes, Trial, course
from dimsweep.trial.fits import Fit, Fitted
from dimsweep.trial.result import Result, Stopped

T = TypeVar("T")

# More networks, or more trials of several fits, would put too much work at risk from one kill.
MAX_NETWORKS = 16
MAX_LONG_TRIALS = 24


def cohorts_of(trials: Iterable[Trial]) -> Iterator["Cohort"]:
    """Those on the same scaled rows come together, as a worker holds only the latest."""
    by_rows: dict[object, dict[object, dict[str, list[Trial]]]] = {}
    for trial in trials:
        partition, first = trial.partition, trial.candidates[0]
        rows = partition.source.fingerprint, partition.final.fingerprint, first.scaling
        traits = first.reducer.traits
        # Batched reducers share their steps even where they share no code.
        family = (type(first.reducer), traits.uses_labels) if traits.batched else first.nest
        nests = by_rows.setdefault(rows, {}).setdefault(family, {})
        nests.setdefault(first.nest, []).append(trial)
    for families in by_rows.values():
        for nests in families.values():
            for part in cut(list(nests.values()), ceil(len(nests) / MAX_NETWORKS)):
                yield from _bounded([trial for nest in part for trial in nest])


def _bounded(trials: list[Trial]) -> Iterator["Cohort"]:
    long_trials = sum(not trial.is_one_fit for trial in trials)
    if long_trials > MAX_LONG_TRIALS and trials[0].candidates[0].reducer.traits.nested:
        # The widest comes first, so that its fit serves the later cohorts.
        trials.sort(key=lambda trial: -(trial.candidates[0].reducer.k or 0))
    yield from map(Cohort, cut(trials, ceil(long_trials / MAX_LONG_TRIALS)))


def cut(items: list[T], parts: int) -> list[list[T]]:
    """Into that many runs of nearly equal length: at least one, and none empty."""
    parts = min(max(parts, 1), len(items))
    return [items[len(items) * n // parts : len(items) * (n + 1) // parts] for n in range(parts)]


class Cohort:
    """Trials whose rounds are fitted together. Each ends as soon as its own last fit is in."""

    def __init__(self, trials: list[Trial]) -> None:
        self.source = trials[0].partition.source
        self._courses = {trial.key: course(trial) for trial in trials}
        self._awaited: dict[str, set[tuple[str, int, str]]] = {}
        self._outcomes: dict[str, Outcomes] = {}
        self._next = [fit for each in self._courses.values() for fit in next(each)]

    @property
    def trials(self) -> list[str]:
        """The keys of those that have not ended."""
        return list(self._courses)

    def awaits(self, fit: Fit) -> bool:
        return fit.key in self._awaited.get(fit.trial, ())

    def next_round(self) -> list[Fit]:
        """Its fits, or none while the last round is still under way."""
        if self._awaited:
            return []
        fits, self._next = self._next, []
        for fit in fits:
            self._awaited.setdefault(fit.trial, set()).add(fit.key)
            self._outcomes[fit.trial] = {}
        return fits

    def take(self, outcome: Fitted | Stopped) -> Result | Stopped | None:
        """Note a fit's outcome, and return its trial's if that has thereby ended."""
        trial = outcome.key[0]
        awaited = self._awaited.get(trial, set())
        if outcome.key not in awaited:  # a second attempt at its job has reached it again
            return None
        awaited.remove(outcome.key)
        self._outcomes[trial][outcome.key] = outcome
        is_pruned = isinstance(outcome, Stopped) and outcome.pruned
        if awaited and not is_pruned:
            return None
        del self._awaited[trial]
        outcomes, running = self._outcomes.pop(trial), self._courses.pop(trial)
        if isinstance(outcome, Stopped) and is_pruned:
            return replace(outcome, key=trial)
        try:
            self._next += running.send(outcomes)
        except StopIteration as end:
            ending: Result | Stopped = end.value
            return ending
        except Exception as error:
            return Stopped.by(error, trial)
        self._courses[trial] = running
        return None
