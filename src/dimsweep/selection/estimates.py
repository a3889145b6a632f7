"""A setting's score on held-out rows, in the form that its uncertainty is worked out from.

Scores are linearised: each held-out row (or group of rows) has an influence on the score, and the
influences' squares add up to the sampling variance. Two settings are scored on the same rows, so
their difference has the difference of their influences.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from dimsweep import scoring
from dimsweep.arrays import Array
from dimsweep.scoring import Predictions

Details = Mapping[str, Array]


@dataclass(frozen=True, eq=False)
class Skill:
    """How far predictions go with the labels, on a scale where guessing gives 0."""

    amount: float
    influences: Array  # (units,)
    chance_variance: float  # of the amount, if the labels were shuffled


@dataclass(frozen=True, eq=False)
class Estimate:
    value: float
    influences: Array  # (units,) one for each distinct row or group
    rows: int
    row_weight: float  # what one wrong row would cost
    seed_variance: float  # of the mean over initialisations
    skill: Skill
    # The candidates that the trial chose among: (rivals,) and (rivals, units). Itself, if none.
    rival_values: Array
    rival_influences: Array

    @classmethod
    def of(cls, runs: Sequence[Details], seeds: Sequence[str], side: str, score: str) -> "Estimate":
        """From each repeat's details. A row that several repeats score counts once."""
        each = [_predictions(run, side, score) for run in runs]
        groups = [run.get(f"{side}_groups") for run in runs]
        rows = [run[f"{side}_rows"] for run in runs]
        ids = [own if units is None else units for own, units in zip(rows, groups, strict=True)]
        units = np.unique(np.concatenate(ids), return_inverse=True)[1]

        def by_unit(parts: Sequence[Array]) -> Array:
            return np.bincount(units, np.concatenate(parts)) / len(parts)

        values = [predictions.score(score) for predictions in each]
        value = float(np.mean(values))
        influences = by_unit([p.influence(score, g) for p, g in zip(each, groups, strict=True)])
        distinct_rows = int(np.count_nonzero(np.bincount(np.concatenate(rows))))
        weights = [scoring.row_weight(p.labels, score) * len(p.labels) for p in each]
        by_seed = [np.mean(values, where=np.array(seeds) == seed) for seed in set(seeds)]
        skills = [_skill(predictions, score) for predictions in each]
        chance = np.mean([s.chance_variance * len(s.influences) for s in skills]) / distinct_rows
        rivals = np.array([value]), influences[None]
        if len(runs) == 1 and side == "val" and str(runs[0].get("rival_score")) == score:
            moves = [by_unit([own]) for own in runs[0]["rival_influences"]]
            rivals = runs[0]["rival_values"], np.array(moves)
        return cls(
            value,
            influences,
            distinct_rows,
            float(np.mean(weights)) / distinct_rows,
            float(np.var(by_seed, ddof=1) / len(by_seed)) if len(by_seed) > 1 else 0.0,
            Skill(
                float(np.mean([skill.amount for skill in skills])),
                by_unit([skill.influences for skill in skills]),
                float(chance),
            ),
            *rivals,
        )


def _predictions(run: Details, side: str, score: str) -> Predictions:
    labels, predicted = run[f"{side}_labels"], run[f"{side}_predicted"]
    if score != "roc_auc":  # nothing else needs the leanings, which are slow to unpack
        return Predictions(labels, predicted, int(max(labels.max(), predicted.max())) + 1)
    key = f"{side}_probabilities" if f"{side}_probabilities" in run else f"{side}_leanings"
    leanings = run[key]
    return Predictions(labels, predicted, leanings.shape[1], leanings)


def _skill(predictions: Predictions, score: str) -> Skill:
    """Accuracy beyond chance, which is the top of Cohen's kappa; or else AUC beyond a half."""
    rows, counts = len(predictions.labels), predictions.counts
    if score == "roc_auc":
        sizes = counts.sum(axis=1)
        sizes = sizes[(sizes > 0) & (sizes < rows)]
        variances = (rows + 1) / (12 * sizes * (rows - sizes))  # Mann and Whitney's
        variance = variances.mean() / max(1, len(sizes) - 1) if len(sizes) else 1.0
        return Skill(predictions.score(score) - 0.5, predictions.influence(score), float(variance))
    labels, predicted = predictions.labels, predictions.predicted
    true, guessed = counts.sum(axis=1) / rows, counts.sum(axis=0) / rows
    luck = true @ guessed
    agreements = (labels == predicted) - guessed[labels] - true[predicted] + luck
    variance = (luck + luck**2 - true * guessed @ (true + guessed)) / rows
    return Skill(float(agreements.mean()), (agreements - agreements.mean()) / rows, float(variance))
