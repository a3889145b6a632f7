"""How far scores, and the differences between them, can be trusted.

Scores are linearised: each held-out row (or group of rows) has an influence on the score, and the
influences' squares add up to the sampling variance. Two settings are scored on the same rows, so
their difference has the difference of their influences.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from dimsweep import scoring
from dimsweep.arrays import Array

CONFIDENCE = 0.95
DRAWS = 4000
MAX_JOINT = 300  # beyond this many comparisons, Bonferroni's bound stands in for the joint one


@dataclass(frozen=True)
class Estimate:
    value: float
    influences: Array  # one for each distinct row or group
    row_weight: float  # what one wrong row would cost
    seed_variance: float  # of the mean over initialisations

    @classmethod
    def of(
        cls, runs: Sequence[Mapping[str, Array]], seeds: Sequence[str], split: str, score: str
    ) -> "Estimate":
        """From each repeat's details. A row that several repeats score counts once."""
        values, influences, rows, units, weights = [], [], [], [], []
        for run in runs:
            labels, predicted = run[f"{split}_labels"], run[f"{split}_predicted"]
            classes = int(max(labels.max(), predicted.max())) + 1
            values.append(scoring.overall(scoring.confusion(labels, predicted, classes), score))
            groups = run.get(f"{split}_groups")
            moves = scoring.influence(labels, predicted, classes, score, groups)
            influences.append(moves / len(runs))
            rows.append(run[f"{split}_rows"])
            units.append(rows[-1] if groups is None else groups)
            weights.append(scoring.row_weight(labels, score) * len(labels))
        ids = np.concatenate(units)
        summed = np.bincount(ids, np.concatenate(influences))[np.bincount(ids) > 0]
        distinct_rows = np.count_nonzero(np.bincount(np.concatenate(rows)))
        by_seed = [np.mean(values, where=np.array(seeds) == seed) for seed in set(seeds)]
        variance = np.var(by_seed, ddof=1) / len(by_seed) if len(by_seed) > 1 else 0
        weight = float(np.mean(weights)) / int(distinct_rows)
        return cls(float(np.mean(values)), summed, weight, float(variance))

    def interval(self) -> tuple[float, float]:
        """Wilson's two-sided interval, for as many rows as would give this variance."""
        if len(self.influences) < 2:  # one group shows nothing of how groups differ
            return 0.0, 1.0
        z = _student(NormalDist().inv_cdf((1 + CONFIDENCE) / 2), len(self.influences))
        p, variance = self.value, float(self.influences @ self.influences) + self.seed_variance
        step = variance / (p * (1 - p)) if variance > 0 and 0 < p < 1 else self.row_weight
        half = z * np.sqrt(p * (1 - p) * step + (z * step / 2) ** 2)
        centre, shrink = p + z**2 * step / 2, 1 + z**2 * step
        return max(0.0, float((centre - half) / shrink)), min(1.0, float((centre + half) / shrink))


def _student(z: float, units: int) -> float:
    """A normal quantile, widened for few independent units as Student's t would be."""
    if units < 2:
        return 1e6
    freedom = units - 1
    widening = 1 + (z**2 + 1) / (4 * freedom) + (5 * z**4 + 16 * z**2 + 3) / (96 * freedom**2)
    return float(z * widening * np.sqrt(units / freedom))


def loss_bounds(
    best: Estimate, others: Sequence[Estimate], comparisons: int
) -> tuple[Array, Array]:
    """Lower and upper bounds on what each of `others` loses against `best`.

    The upper bounds hold all at once, with 95% confidence, over `comparisons` settings.
    """
    differences = np.array([best.influences - other.influences for other in others])
    losses = np.array([best.value - other.value for other in others])
    variances = np.einsum("ij,ij->i", differences, differences)
    variances += best.seed_variance + np.array([other.seed_variance for other in others])
    z = NormalDist().inv_cdf(1 - (1 - CONFIDENCE) / comparisons)
    if 1 < comparisons == len(others) <= MAX_JOINT:
        z = min(z, _largest_of(differences))
    z = _student(z, len(best.influences))
    # Wilson's allowance for disagreements that a small sample has not happened to show.
    unseen = z * best.row_weight / 2
    margins = z * (unseen + np.sqrt(variances + unseen**2))
    return losses - margins, losses + margins


def _largest_of(differences: Array) -> float:
    """The 95% point of the largest of these standardised, correlated differences."""
    lengths = np.linalg.norm(differences, axis=1, keepdims=True)
    unit = differences / np.where(lengths > 0, lengths, 1)
    correlations = unit @ unit.T
    np.fill_diagonal(correlations, 1 + 1e-9)
    noise = np.random.default_rng(0).standard_normal((len(unit), DRAWS))
    return float(np.quantile((np.linalg.cholesky(correlations) @ noise).max(axis=0), CONFIDENCE))
