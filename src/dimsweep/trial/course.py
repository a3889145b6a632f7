"""A trial from start to finish: which fits it needs, in which rounds, and which candidate wins."""

from collections.abc import Generator
from dataclasses import dataclass, replace

from dimsweep.data.dataset import Split
from dimsweep.data.splits.partition import Partition
from dimsweep.trial.choosing import best_candidate, promising
from dimsweep.trial.fits import Candidate, Fit, Fitted
from dimsweep.trial.pooling import assemble, pooled
from dimsweep.trial.result import Result, Stopped

Outcomes = dict[tuple[str, int, str], Fitted | Stopped]  # by `Fit.key`
# Yields each round's fits, is sent their outcomes, and returns how the trial ended.
Course = Generator[list[Fit], Outcomes, Result | Stopped]


@dataclass(frozen=True, eq=False)
class Trial:
    """One setting with one seed, on one partition of the rows. It becomes one run."""

    key: str
    partition: Partition
    candidates: list[Candidate]  # several if a setting is left to be chosen
    score: str = "f1_macro"  # what they are chosen by

    @property
    def is_one_fit(self) -> bool:
        return len(self.candidates) == 1 and not self.partition.is_folded


class _NoCandidateLeft(Exception):
    pass


def course(trial: Trial) -> Course:
    """Whoever drives it may share a round's work with other trials. That changes no answer."""
    partition, record = trial.partition, _Record(trial)
    try:
        if len(record.alive) > 1:
            screening = partition.screening
            yield from record.fit([screening])
            record.alive = promising(
                {n: record.on(n, screening).predictions["val"] for n in record.alive},
                trial.score,
                only_the_best=screening is not partition.folds[0],
            )
        if len(record.alive) > 1:
            yield from record.fit(partition.folds)
            rivals = {
                n: pooled([record.on(n, fold) for fold in partition.folds]) for n in record.alive
            }
            record.alive = [best_candidate(rivals, trial.score)]
        else:
            rivals = {}
        yield from record.fit([*partition.folds, partition.final])
    except _NoCandidateLeft as ending:
        stopped: Stopped = ending.args[0]
        return replace(stopped, key=trial.key)
    (winner,) = record.alive
    folds = [record.on(winner, fold) for fold in partition.folds]
    result = assemble(
        trial.key, partition, folds, record.on(winner, partition.final), rivals, trial.score
    )
    return replace(
        result,
        chosen=trial.candidates[winner].chosen,
        metrics=result.metrics | record.costs(winner),
    )


class _Record:
    """The fits that a trial has had, and the candidates that are still in the running."""

    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._done: dict[tuple[int, str], Fitted] = {}
        self.alive = list(range(len(trial.candidates)))

    def on(self, number: int, split: Split) -> Fitted:
        return self._done[number, split.fingerprint]

    def fit(self, splits: list[Split]) -> Generator[list[Fit], Outcomes, None]:
        """One round. A candidate that fails in it is out, and a pruned one ends the trial."""
        fits = [
            self._fit_of(number, split)
            for number in self.alive
            for split in dict.fromkeys(splits)
            if (number, split.fingerprint) not in self._done
        ]
        if not fits:
            return
        outcomes = yield fits
        for fit in fits:
            outcome = outcomes[fit.key]
            if isinstance(outcome, Fitted):
                self._done[fit.number, fit.split.fingerprint] = outcome
                continue
            self.alive = [number for number in self.alive if number != fit.number]
            if outcome.pruned or not self.alive:
                raise _NoCandidateLeft(outcome)

    def _fit_of(self, number: int, split: Split) -> Fit:
        trial, partition = self._trial, self._trial.partition
        has_one_curve = len({candidate.reducer_key for candidate in trial.candidates}) == 1
        return Fit(
            trial.key,
            number,
            trial.candidates[number],
            split,
            keeps_model=split is partition.final,
            leads=has_one_curve and split is [*partition.folds, partition.final][0],
        )

    def costs(self, winner: int) -> dict[str, float]:
        """The seconds of all its fits. Candidates with one code have paid for it only once."""
        candidates = self._trial.candidates
        reducers = {
            (candidates[number].reducer_key, split): fitted.reducer_seconds
            for (number, split), fitted in self._done.items()
        }
        reducing = sum(reducers.values())
        classifying = sum(fitted.classifier_seconds for fitted in self._done.values())
        treatment = candidates[winner].treatment
        size = self.on(winner, self._trial.partition.final).size
        return {
            "reducer_seconds": reducing,
            "fit_seconds": reducing + classifying,
            "code_bytes": -(-size * treatment.bits // 8),
        }
