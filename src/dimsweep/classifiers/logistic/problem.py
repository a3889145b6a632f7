"""The objective: weighted mean log-loss plus an L2 penalty on all but the intercept."""

from functools import cached_property, reduce

import numpy as np

from dimsweep.inference.step import Array, blocks, column_means, in_blocks
from dimsweep.inference.threads import in_threads

# BLAS multiplies matrices this small without first repacking them, which for a few classes would
# cost more than the product itself.
SMALL_PRODUCT = 900_000
MIN_TILE_ROWS = 32
# A part's rows are used twice in each evaluation, and should still be in the cache the second time.
PART_CELLS = 1 << 21


class Problem:
    """Weights are (1 + features, classes), with the intercept first. Odds are (classes, rows)."""

    def __init__(self, X: Array, labels: Array, row_weights: Array, C: float) -> None:
        self.rows, features = X.shape
        self.classes = int(labels.max()) + 1
        self.mean = column_means(X).astype(X.dtype)
        self.design = np.empty((self.rows, 1 + features), X.dtype)

        def fill(rows: slice) -> None:
            self.design[rows, 0] = 1
            np.subtract(X[rows], self.mean, out=self.design[rows, 1:])

        in_threads(fill, blocks(*X.shape))
        self.shares = (row_weights / row_weights.sum()).astype(X.dtype)
        self.penalty = np.full((1 + features, 1), 1 / (C * row_weights.sum()))
        self.penalty[0] = 0
        # Cut by size and not by the cores, so that every machine adds up the same sums.
        self._parts = [
            _Part(self.design[rows], labels[rows], self.shares[rows], self.classes)
            for rows in blocks(self.rows, 1 + features + 4 * self.classes, PART_CELLS)
        ]

    @cached_property
    def leverage(self) -> Array:
        """How far out each row lies. Far rows shape the Hessian most, so a sample needs them."""
        squares = np.einsum("ij,ij->j", self.design, self.design)
        inverse = np.divide(1, squares, out=np.zeros_like(squares), where=squares > 1e-30)
        return in_blocks(lambda rows: np.square(rows) @ inverse, self.design, len(inverse))

    def probabilities(self, weights: Array) -> Array:
        narrow = np.ascontiguousarray(weights, dtype=self.design.dtype)
        return np.hstack(in_threads(lambda part: part.softmax(narrow)[1], self._parts))

    def evaluate(self, weights: Array) -> tuple[float, Array]:
        """The objective and its gradient."""
        narrow = np.ascontiguousarray(weights, dtype=self.design.dtype)
        losses, slopes = zip(*in_threads(lambda p: p.evaluate(narrow), self._parts), strict=True)
        gradient = self.penalty * weights
        objective = sum(losses) + np.vdot(gradient, weights) / 2
        gradient += reduce(np.add, slopes).T
        # A shift of all classes at once changes no probability; rounding must not drift that way.
        return float(objective), gradient - gradient.mean(axis=1, keepdims=True)


class _Part:
    """Consecutive rows, which one thread works through."""

    def __init__(self, design: Array, labels: Array, shares: Array, classes: int) -> None:
        rows, width = design.shape
        size = SMALL_PRODUCT // (classes * width)
        size = min(rows, size - size % 16) if size >= MIN_TILE_ROWS else rows
        self._tiled = rows - rows % size
        self._tiles = design[: self._tiled].reshape(-1, size, width)
        self._rest, self._shares = design[self._tiled :], shares
        self._true = labels * rows + np.arange(rows)

    def softmax(self, weights: Array) -> tuple[float, Array]:
        """These rows' share of the loss, and their probabilities."""
        classes = weights.shape[1]
        odds = np.empty((classes, len(self._shares)), weights.dtype)
        odds[:, : self._tiled] = (self._tiles @ weights).reshape(-1, classes).T
        odds[:, self._tiled :] = (self._rest @ weights).T
        odds -= odds.max(axis=0)
        true = odds.take(self._true)
        # Odds that underflow would become denormal numbers, which are slow to multiply.
        np.exp(np.maximum(odds, -40, out=odds), out=odds)
        total = odds.sum(axis=0)
        odds /= total
        return float(((np.log(total) - true) * self._shares).sum(dtype=np.float64)), odds

    def evaluate(self, weights: Array) -> tuple[float, Array]:
        """These rows' share of the loss, and of its gradient as (classes, 1 + features)."""
        loss, residuals = self.softmax(weights)
        residuals.ravel()[self._true] -= 1
        residuals *= self._shares
        by_tile = residuals[:, : self._tiled].reshape(len(residuals), len(self._tiles), -1)
        slope = (by_tile.swapaxes(0, 1) @ self._tiles).sum(axis=0, dtype=np.float64)
        if len(self._rest):
            slope += residuals[:, self._tiled :] @ self._rest
        return loss, slope
