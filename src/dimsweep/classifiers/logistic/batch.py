"""Several problems on the same labels, whose objectives are worked out in the same NumPy calls."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from dimsweep.arrays import Array
from dimsweep.classifiers.logistic.designs import Design
from dimsweep.classifiers.logistic.history import dots
from dimsweep.classifiers.logistic.loss import log_loss

POOLING = 0.2  # how far each class's curvature is drawn to the mean of all, which steadies it


@dataclass(frozen=True, eq=False)
class Member:
    design: Design
    shares: Array  # (rows,) weights that sum to 1
    strength: float  # of the penalty, beside the mean loss
    max_iter: int


class Batch:
    """Weights are (problems, classes, width), with the intercept first and zeros as padding.

    Neighbours that have the same design share its matrix products.
    """

    def __init__(self, members: Sequence[Member], labels: Array) -> None:
        self.members, self._labels = list(members), labels
        dtype, width = members[0].design.dtype, max(each.design.width for each in members)
        self.shares = np.array([each.shares for each in members], dtype)
        self.penalty = np.ones((len(members), 1, width), dtype)
        self.penalty[..., 0] = 0
        for penalty, each in zip(self.penalty, members, strict=True):
            penalty[0, 1 : each.design.width] = each.strength / each.design.spreads**2
        self._find_neighbours()

    def _find_neighbours(self) -> None:
        self._neighbours, start = [], 0
        for design, members in groupby(self.members, lambda each: each.design):
            stop = start + len(list(members))
            self._neighbours.append((design, slice(start, stop)))
            start = stop

    def keep(self, problems: Array) -> None:
        self.members = [self.members[each] for each in problems]
        self.shares, self.penalty = self.shares[problems], self.penalty[problems]
        self._find_neighbours()

    def start(self) -> Array:
        """The best weights that ignore the columns."""
        totals = np.array([np.bincount(self._labels, shares) for shares in self.shares])
        priors = np.log(np.maximum(totals, 1e-12))
        weights = np.zeros((*priors.shape, self.penalty.shape[2]), self.penalty.dtype)
        weights[..., 0] = priors - priors.mean(axis=1, keepdims=True)
        return weights

    def evaluate(self, weights: Array) -> tuple[Array, Array, Array]:
        """Return each objective, its gradient, and the loss's derivative by each logit."""
        rows = len(self._labels)
        logits = np.empty((*weights.shape[:2], rows), weights.dtype)
        for design, problems in self._neighbours:
            stacked = weights[problems, :, : design.width].reshape(-1, design.width)
            design.multiply(stacked, out=logits[problems].reshape(-1, rows))
        loss, residuals = log_loss(logits, self._labels, self.shares)
        pull = self.penalty * weights
        gradient = self.sum_rows(residuals)
        gradient += pull
        return loss + dots(pull, weights) / 2, gradient, residuals

    def sum_rows(self, amounts: Array, *, squared: bool = False) -> Array:
        """Weigh the designs' rows, or their squares, by (problems, classes, rows), and add them."""
        sums = np.zeros((*amounts.shape[:2], self.penalty.shape[2]), amounts.dtype)
        for design, problems in self._neighbours:
            stacked = amounts[problems].reshape(-1, amounts.shape[2])
            out = sums[problems].reshape(len(stacked), -1)[:, : design.width]
            design.sum_rows(stacked, squared=squared, out=out)
        return sums


class Diagonal:
    """The Hessian's diagonal, once each class's columns are centred on the rows it is unsure of."""

    def __init__(self, batch: Batch, residuals: Array) -> None:
        self._centres, self._inverse = self._estimate(batch, residuals)
        classes = residuals.shape[1]
        self._average = np.full((1, classes), 1 / classes, residuals.dtype)

    @staticmethod
    def _estimate(batch: Batch, residuals: Array) -> tuple[Array, Array]:
        doubts = np.abs(residuals)
        doubts *= 1.001 - doubts / np.maximum(batch.shares, 1e-30)[:, None]  # p (1 - p), above 0
        sums, squares = batch.sum_rows(doubts), batch.sum_rows(doubts, squared=True)
        centres = sums / sums[..., :1]
        centres[..., 0] = 0
        variances = np.maximum(squares - centres * sums, 1e-5 * squares)
        variances += POOLING * (variances.mean(axis=1, keepdims=True) - variances)
        return centres, 1 / (variances + (batch.penalty + 1e-20))

    def update(self, batch: Batch, residuals: Array, problems: Array) -> None:
        centres, inverse = self._estimate(batch, residuals)
        self._centres[problems], self._inverse[problems] = centres[problems], inverse[problems]

    def keep(self, problems: Array) -> None:
        self._centres, self._inverse = self._centres[problems], self._inverse[problems]

    def solve(self, gradient: Array) -> Array:
        step: Array = gradient - self._centres * gradient[..., :1]
        step *= self._inverse
        step[..., 0] -= np.vecdot(self._centres, step)
        # A shift of all classes at once changes no probability, so no step should go that way.
        step -= self._average @ step
        return step
