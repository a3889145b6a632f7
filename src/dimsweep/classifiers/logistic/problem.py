"""The objective: weighted mean log-loss plus an L2 penalty on all but the intercept."""

from functools import cached_property

import numpy as np

from dimsweep.blas import one_thread
from dimsweep.inference.step import Array

# BLAS multiplies matrices this small without first repacking them, which for a few classes would
# cost more than the product itself.
SMALL_PRODUCT = 900_000
MIN_BLOCK_ROWS = 32


class Problem:
    """Weights are (1 + features, classes), with the intercept first. Logits are (classes, rows)."""

    def __init__(self, X: Array, labels: Array, row_weights: Array, C: float) -> None:
        self.rows, features = X.shape
        self.classes = int(labels.max()) + 1
        self.mean = X.mean(axis=0)
        self.design = np.empty((self.rows, 1 + features), X.dtype)
        self.design[:, 0] = 1
        np.subtract(X, self.mean, out=self.design[:, 1:])
        self.shares = (row_weights / row_weights.sum()).astype(X.dtype)
        self.penalty = np.full((1 + features, 1), 1 / (C * row_weights.sum()))
        self.penalty[0] = 0
        self._true = labels * self.rows + np.arange(self.rows)
        size = SMALL_PRODUCT // (self.classes * (1 + features))
        size = min(self.rows, size - size % 16) if size >= MIN_BLOCK_ROWS else self.rows
        self._whole = self.rows - self.rows % size
        self._blocks = self.design[: self._whole].reshape(-1, size, 1 + features)

    @cached_property
    def leverage(self) -> Array:
        """How far out each row lies. Far rows shape the Hessian most, so a sample needs them."""
        squares = np.einsum("ij,ij->j", self.design, self.design)
        inverse = np.divide(1, squares, out=np.zeros_like(squares), where=squares > 1e-30)
        return np.asarray(np.einsum("ij,ij,j->i", self.design, self.design, inverse))

    def _by_block(self, per_class: Array) -> Array:
        """A view of (classes, rows) as (blocks, classes, rows in a block)."""
        return (
            per_class[:, : self._whole].reshape(self.classes, len(self._blocks), -1).swapaxes(0, 1)
        )

    def logits(self, weights: Array) -> Array:
        weights = np.ascontiguousarray(weights, dtype=self.design.dtype)
        logits = np.empty((self.classes, self.rows), self.design.dtype)
        with one_thread(len(self._blocks) > 1):
            logits[:, : self._whole] = (self._blocks @ weights).reshape(-1, self.classes).T
        logits[:, self._whole :] = (self.design[self._whole :] @ weights).T
        return logits

    def evaluate(self, weights: Array, logits: Array) -> tuple[float, Array]:
        """The objective, and each row's probabilities."""
        odds = logits - logits.max(axis=0)
        true = odds.take(self._true)
        # Odds that underflow would become denormal numbers, which are slow to multiply.
        np.exp(np.maximum(odds, -40, out=odds), out=odds)
        total = odds.sum(axis=0)
        odds /= total
        loss = ((np.log(total) - true) * self.shares).sum(dtype=np.float64)
        return float(loss + (self.penalty * weights**2).sum() / 2), odds

    def residuals(self, probabilities: Array) -> Array:
        """The loss's derivative by each logit."""
        residuals: Array = probabilities * self.shares
        residuals.ravel()[self._true] -= self.shares
        return residuals

    def gradient(self, weights: Array, residuals: Array) -> Array:
        with one_thread(len(self._blocks) > 1):
            by_class = (self._by_block(residuals) @ self._blocks).sum(axis=0, dtype=np.float64)
        by_class += residuals[:, self._whole :] @ self.design[self._whole :]
        gradient: Array = by_class.T + self.penalty * weights
        # A shift of all classes at once changes no probability; rounding must not drift that way.
        return np.asarray(gradient - gradient.mean(axis=1, keepdims=True))
