"""One problem on many rows, whose objective is worked out by several threads."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from dimsweep.arrays import Array
from dimsweep.classifiers.logistic.loss import LOWEST_LOGIT, log_loss
from dimsweep.inference.blocks import blocks, column_means, in_blocks
from dimsweep.inference.threads import in_threads

# BLAS multiplies matrices this small without first repacking them, which for a few classes would
# cost more than the product itself.
SMALL_PRODUCT = 900_000
MIN_TILE_ROWS = 32
SOFTENING = 15
PART_CELLS = 1 << 22  # enough work to be worth handing to another thread


@dataclass(frozen=True)
class Iterate:
    weights: Array  # (1 + features, classes), with the intercept first
    logits: Sequence[Array]  # (classes, rows) for each part of the rows
    residuals: Sequence[Array]  # the loss's derivative by each logit
    objective: float
    slope: float  # along the line that led here


class Problem:
    def __init__(self, X: Array, labels: Array, shares: Array, strength: float) -> None:
        self.rows, features = X.shape
        self.classes = int(labels.max()) + 1
        self.mean = column_means(X).astype(X.dtype)
        self.design = np.empty((self.rows, 1 + features), X.dtype)

        def fill(rows: slice) -> None:
            self.design[rows, 0] = 1
            np.subtract(X[rows], self.mean, out=self.design[rows, 1:])

        in_threads(fill, blocks(*X.shape))
        self.shares = shares.astype(X.dtype)
        self.penalty = np.full((1 + features, 1), strength)
        self.penalty[0] = 0
        # Cut by size and not by the cores, so that every machine adds up the same sums.
        self._parts = [
            _Part(self.design[rows], labels[rows], self.shares[rows], self.classes)
            for rows in blocks(self.rows, 1 + features + 12 * self.classes, PART_CELLS)
        ]

    @cached_property
    def leverage(self) -> Array:
        """How far out each row lies. Far rows shape the Hessian most, so a sample needs them."""
        squares = np.einsum("ij,ij->j", self.design, self.design)
        inverse = np.divide(1, squares, out=np.zeros_like(squares), where=squares > 1e-30)
        reach = in_blocks(lambda rows: np.square(rows) @ inverse, self.design, len(inverse))
        return np.asarray(reach)

    def logits(self, weights: Array) -> list[Array]:
        narrow = np.ascontiguousarray(weights, dtype=self.design.dtype)
        return in_threads(lambda part: part.logits(narrow), self._parts)

    def origin(self) -> Iterate:
        """Zero weights, as the start of a line."""
        logits = [np.zeros((self.classes, part.rows), self.design.dtype) for part in self._parts]
        return Iterate(np.zeros((self.design.shape[1], self.classes)), logits, logits, np.inf, 0)

    def along(self, point: Iterate, direction: Array, shift: list[Array], length: float) -> Iterate:
        """`shift` holds the direction's logits. They are linear, so no product is needed."""

        def move(n: int) -> tuple[Array, Array, float, float]:
            logits = shift[n] * length
            logits += point.logits[n]
            loss, residuals = self._parts[n].evaluate(logits)
            return logits, residuals, float(loss), float(np.vdot(residuals, shift[n]))

        logits, residuals, losses, slopes = zip(*in_threads(move, range(len(shift))), strict=True)
        weights = point.weights + length * direction
        pull = self.penalty * weights
        objective = sum(losses) + np.vdot(pull, weights) / 2
        return Iterate(
            weights, logits, residuals, objective, sum(slopes) + np.vdot(pull, direction)
        )

    def gradient(self, point: Iterate) -> Array:
        pairs = zip(self._parts, point.residuals, strict=True)
        by_class = reduce(np.add, in_threads(lambda pair: pair[0].gradient(pair[1]), pairs))
        gradient: Array = by_class.T + self.penalty * point.weights
        # A shift of all classes at once changes no probability; rounding must not drift that way.
        return np.asarray(gradient - gradient.mean(axis=1, keepdims=True))

    def probabilities(self, point: Iterate, *, softened: bool = False) -> Array:
        """(classes, rows). `softened` makes far rows less sure, for a Hessian that lasts longer.

        A far row that is classed with certainty has no curvature now, but its logits move so fast
        that one step can undo that.
        """
        logits = np.hstack(point.logits)
        logits -= logits.max(axis=0)
        if softened:
            logits /= np.sqrt(1 + SOFTENING * np.maximum(self.leverage - self.leverage.mean(), 0))
        odds = np.exp(logits.clip(LOWEST_LOGIT, 0, out=logits), out=logits)
        return np.asarray(odds / odds.sum(axis=0))


class _Part:
    """Consecutive rows, which one thread works through."""

    def __init__(self, design: Array, labels: Array, shares: Array, classes: int) -> None:
        rows, width = design.shape
        size = SMALL_PRODUCT // (classes * width)
        size = min(rows, size - size % 16) if size >= MIN_TILE_ROWS else rows
        self._tiled = rows - rows % size
        self._tiles = design[: self._tiled].reshape(-1, size, width)
        self.rows, self._rest, self._shares = rows, design[self._tiled :], shares
        self._labels = labels

    def logits(self, weights: Array) -> Array:
        classes = weights.shape[1]
        logits = np.empty((classes, self.rows), weights.dtype)
        logits[:, : self._tiled] = (self._tiles @ weights).reshape(-1, classes).T
        logits[:, self._tiled :] = (self._rest @ weights).T
        return logits

    def evaluate(self, logits: Array) -> tuple[Array, Array]:
        """These rows' share of the loss, and its derivative by each logit."""
        return log_loss(logits, self._labels, self._shares)

    def gradient(self, residuals: Array) -> Array:
        """(classes, 1 + features)."""
        by_tile = residuals[:, : self._tiled].reshape(len(residuals), len(self._tiles), -1)
        slope: Array = (by_tile.swapaxes(0, 1) @ self._tiles).sum(axis=0, dtype=np.float64)
        if len(self._rest):
            slope += residuals[:, self._tiled :] @ self._rest
        return slope
