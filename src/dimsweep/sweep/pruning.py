"""Stops networks whose validation curves are hopeless beside those of comparable ones."""

import warnings
from threading import Lock
from typing import Any

import optuna
from optuna.trial import TrialState

from dimsweep.arrays import Array
from dimsweep.estimator import Epoch
from dimsweep.sweep.planner import Planned
from dimsweep.sweep.search import optuna_part
from dimsweep.sweep.study import new_study
from dimsweep.tracking.records import Tag

QUARTILE = {"_target_": "percentile", "percentile": 25, "n_startup_trials": 1}
# Losses compare only if these agree. The last two set the loss's units.
COHORT_PARAMS = ("reducer.k", "reducer.loss", "reducer.output", "scaling")
GRACE = 0.1  # the share of its epochs, and at least two, that every network gets


class Pruning:
    """Each cohort has an Optuna study of its own, which learns only between batches.

    So a verdict does not depend on which worker is ahead. `hear` is called from other threads.
    """

    def __init__(self, choice: Any) -> None:
        choice = QUARTILE if choice == "quartile" else "nop" if choice in (None, "none") else choice
        self._pruner = optuna_part("pruner", choice)
        self._cohorts: dict[tuple[str | None, ...], optuna.Study] = {}
        self._watched: dict[str, tuple[optuna.Trial, float]] = {}
        self._lock = Lock()

    def watch(self, planned: Planned) -> bool:
        """Whether the trial is one that can be pruned. If so, `learn` must follow."""
        params, tags = planned.about.params, planned.about.tags
        candidates = planned.trial.candidates
        has_one_curve = len({candidate.reducer_key for candidate in candidates}) == 1
        if not (has_one_curve and candidates[0].reducer.traits.by_epochs):
            return False
        cohort = (*map(params.get, COHORT_PARAMS), tags[Tag.DATA], tags[Tag.SPLIT])
        if cohort not in self._cohorts:
            self._cohorts[cohort] = new_study(["loss"], pruner=self._pruner, study_name="cohort")
        grace = max(2, GRACE * int(params.get("reducer.epochs", 0)))
        self._watched[planned.trial.key] = self._cohorts[cohort].ask(), grace
        return True

    def hear(self, key: str, epoch: Epoch) -> bool:
        if epoch.phase or epoch.validation_loss is None or key not in self._watched:
            return False
        trial, grace = self._watched[key]
        with self._lock, warnings.catch_warnings(action="ignore"):  # a retry repeats its epochs
            trial.report(epoch.validation_loss, epoch.number)
            return epoch.number >= grace and trial.should_prune()

    def learn(self, key: str, curve: Array | None) -> None:
        """`curve` has rows of (epoch, training loss, validation loss), if the trial finished."""
        trial, _ = self._watched.pop(key)
        if curve is None:
            trial.study.tell(trial, state=TrialState.PRUNED)
            return
        with warnings.catch_warnings(action="ignore"):
            for number, _, loss in curve:
                trial.report(loss, int(number))
        trial.study.tell(trial, float(curve[:, 2].min()))
