"""How far scores, and the differences between them, can be trusted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from dimsweep.arrays import Array
from dimsweep.selection.estimates import Estimate

CONFIDENCE = 0.95
DRAWS = 4000
MAX_JOINT = 300  # beyond this many comparisons, Bonferroni's bound stands in for the joint one
RESAMPLES = 1000
# Under folds each row both trains and is scored, so luck counts nearly twice in the variance.
FOLDED_LUCK = 1 + 2 / np.pi


@dataclass(frozen=True)
class Expected:
    """A score on new rows, with its 95% interval."""

    value: float
    low: float
    high: float

    @property
    def has_interval(self) -> bool:
        return (self.low, self.high) != (0, 1)


def interval(estimate: Estimate, around: float | None = None) -> Expected:
    """Wilson's two-sided interval, for as many rows as would give the estimate's variance."""
    value = estimate.value if around is None else around
    if len(estimate.influences) < 2:  # one group shows nothing of how groups differ
        return Expected(value, 0.0, 1.0)
    z = _student(NormalDist().inv_cdf((1 + CONFIDENCE) / 2), len(estimate.influences))
    variance = float(estimate.influences @ estimate.influences) + estimate.seed_variance
    spread = estimate.value * (1 - estimate.value)
    step = variance / spread if variance > 0 and spread > 0 else estimate.row_weight
    half = z * np.sqrt(value * (1 - value) * step + (z * step / 2) ** 2)
    centre, shrink = value + z**2 * step / 2, 1 + z**2 * step
    low, high = (centre - half) / shrink, (centre + half) / shrink
    return Expected(value, max(0.0, float(low)), min(1.0, float(high)))


def loss_bounds(
    reference: Estimate, others: Sequence[Estimate], comparisons: int
) -> tuple[Array, Array]:
    """Lower and upper bounds on what each of `others` loses against `reference`.

    Each kind of bound holds for all at once, with 95% confidence, over `comparisons` settings.
    """
    differences = np.array([reference.influences - other.influences for other in others])
    losses = np.array([reference.value - other.value for other in others])
    variances = np.einsum("ij,ij->i", differences, differences)
    variances += reference.seed_variance + np.array([other.seed_variance for other in others])
    z = _student(_multiplier(differences, comparisons, CONFIDENCE), len(reference.influences))
    # Wilson's allowance for disagreements that a small sample has not happened to show.
    unseen = z * reference.row_weight / 2
    margins = z * (unseen + np.sqrt(variances + unseen**2))
    return losses - margins, losses + margins


def beats_guessing(estimates: Sequence[Estimate], tried: int, *, folded: bool) -> bool:
    """Whether any of them does better than luck would let the best of `tried` settings do."""
    skills = [estimate.skill for estimate in estimates]
    influences = np.array([skill.influences for skill in skills])
    variances = np.maximum(
        np.einsum("ij,ij->i", influences, influences), [skill.chance_variance for skill in skills]
    )
    variances *= FOLDED_LUCK if folded else 1
    # A trial's own choice among its candidates is luck too, so the level is then halved.
    has_chosen = any(len(estimate.rival_values) > 1 for estimate in estimates)
    z = _multiplier(influences, tried, (1 + CONFIDENCE) / 2 if has_chosen else CONFIDENCE)
    amounts = np.array([skill.amount for skill in skills])
    return bool((amounts > z * np.sqrt(variances) + 1e-12).any())


class Resampler:
    """Corrects a score for the search that chose its setting, without any further fit.

    The rows are drawn again with replacement. Each draw makes every choice afresh, and scores the
    outcome on the rows that it left out (Tsamardinos, Greasidou and Borboudakis, 2018).
    """

    def __init__(self, estimates: Sequence[Estimate]) -> None:
        self._estimates = estimates
        units = len(estimates[0].influences)
        values = np.concatenate([estimate.rival_values for estimate in estimates])
        influences = np.vstack([estimate.rival_influences for estimate in estimates], dtype="f4").T
        inside, outside = (values + weights @ influences for weights in _reweightings(units))
        ends = np.cumsum([len(estimate.rival_values) for estimate in estimates])
        starts, draws = [0, *ends[:-1]], np.arange(RESAMPLES)[:, None]
        chosen = np.column_stack(
            [
                start + inside[:, start:end].argmax(axis=1)
                for start, end in zip(starts, ends, strict=True)
            ]
        )
        self._inside, self._outside = inside[draws, chosen], outside[draws, chosen]

    def expected(self, chosen: int, choose: Callable[[Array], Array]) -> Expected:
        """`choose` maps scores (draws, settings) to each draw's choice. Here it gave `chosen`."""
        scores = self._outside[np.arange(RESAMPLES), choose(self._inside)]
        # A correction for luck can only take away.
        value = float(np.clip(scores.mean(), 0, self._estimates[chosen].value))
        low, high = np.quantile(scores, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
        # Near a perfect score the draws all agree, and Wilson's interval is the wider.
        plain = interval(self._estimates[chosen], value)
        return Expected(
            value, max(0.0, min(float(low), plain.low)), min(1.0, max(float(high), plain.high))
        )


@lru_cache(maxsize=1)
def _reweightings(units: int) -> list[Array]:
    """(draws, units) changes of weight: for the units that each draw takes, and for the rest."""
    drawn = np.random.default_rng(0).poisson(1, (RESAMPLES, units)).astype(np.float32)
    sides = (drawn, (drawn == 0).astype(np.float32))
    return [side * units / np.maximum(side.sum(axis=1, keepdims=True), 1) - 1 for side in sides]


def _student(z: float, units: int) -> float:
    """A normal quantile, widened for few independent units as Student's t would be."""
    if units < 2:
        return 1e6
    freedom = units - 1
    widening = 1 + (z**2 + 1) / (4 * freedom) + (5 * z**4 + 16 * z**2 + 3) / (96 * freedom**2)
    return float(z * widening * np.sqrt(units / freedom))


def _multiplier(influences: Array, comparisons: int, confidence: float) -> float:
    """A quantile of the largest of `comparisons` standardised figures, correlated as these."""
    bonferroni = NormalDist().inv_cdf(1 - (1 - confidence) / comparisons)
    if not 1 < comparisons == len(influences) <= MAX_JOINT + 1:
        return bonferroni
    lengths = np.linalg.norm(influences, axis=1, keepdims=True)
    unit = influences / np.where(lengths > 0, lengths, 1)
    correlations = unit @ unit.T
    np.fill_diagonal(correlations, 1 + 1e-9)
    noise = np.random.default_rng(0).standard_normal((len(unit), DRAWS))
    largest = (np.linalg.cholesky(correlations) @ noise).max(axis=0)
    return min(bonferroni, float(np.quantile(largest, confidence)))
