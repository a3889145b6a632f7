"""Steps that are a shift, a scale, one matrix product or a choice of columns.

They compute in float64, so that a row's prediction does not depend on the rows around it.
All take sparse rows.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from .blocks import Array, Matrix, dense, is_sparse, with_entries
from .step import Coder, Predictor


class SparseCoder(Coder):
    """A coder that never makes sparse rows dense."""

    @property
    def takes_sparse(self) -> bool:
        return True


@dataclass(frozen=True, eq=False)
class Identity(SparseCoder):
    def encode(self, rows: Matrix) -> Matrix:
        return rows

    def decode(self, codes: Matrix) -> Matrix:
        return codes


@dataclass(frozen=True, eq=False)
class Scaling(Coder):
    """Sparse rows stay sparse if the offset is zero."""

    offset: Array  # (features,) float64
    scale: Array  # (features,) float64

    @cached_property
    def takes_sparse(self) -> bool:
        return not self.offset.any()

    def encode(self, rows: Matrix) -> Matrix:
        if is_sparse(rows) and self.takes_sparse:
            return with_entries(rows, rows.data / self.scale[rows.indices])
        scaled: Array = dense(rows) - self.offset
        scaled /= self.scale
        return scaled

    def decode(self, codes: Matrix) -> Matrix:
        if is_sparse(codes) and self.takes_sparse:
            return with_entries(codes, codes.data * self.scale[codes.indices])
        return dense(codes) * self.scale + self.offset


@dataclass(frozen=True, eq=False)
class LinearMap(SparseCoder):
    """Each number of the code is a weighted sum of the centred features."""

    mean: Array  # (features,) float64
    components: Array  # (k, features)

    def encode(self, rows: Matrix) -> Array:
        if is_sparse(rows):
            return np.asarray(_weighted_sums(rows, self.components) - self._code_of_mean)
        return np.asarray((rows - self.mean) @ self.components.T)

    @cached_property
    def _code_of_mean(self) -> Array:
        # Unlike a matrix product, this makes no float64 copy of float32 components.
        return np.asarray(np.einsum("ij,j->i", self.components, self.mean))

    def first(self, k: int) -> Self:
        return replace(self, components=self.components[:k])

    def loadings(self) -> Array:
        return self.components


@dataclass(frozen=True, eq=False)
class Projection(LinearMap):
    """The components are orthonormal, so they also decode."""

    def decode(self, codes: Array) -> Array:
        return np.asarray(codes @ self.components + self.mean)


@dataclass(frozen=True, eq=False)
class ObliqueProjection(LinearMap):
    patterns: Array  # (k, features): what each number of the code adds to a reconstruction

    def decode(self, codes: Array) -> Array:
        return np.asarray(codes @ self.patterns + self.mean)

    def first(self, k: int) -> Self:
        return replace(self, components=self.components[:k], patterns=self.patterns[:k])


@dataclass(frozen=True, eq=False)
class ColumnChoice(SparseCoder):
    """The code is some of the features."""

    columns: Array  # (k,) their positions, in order of rank
    features: int | None = None  # how many there were to choose from, if more than these

    def encode(self, rows: Matrix) -> Array:
        return dense(rows[:, self.columns])

    def first(self, k: int) -> Self:
        return replace(self, columns=self.columns[:k])

    def loadings(self) -> Array:
        k = len(self.columns)
        weights = np.zeros((k, self.features or self.columns.max() + 1), np.float32)
        weights[np.arange(k), self.columns] = 1
        return weights


@dataclass(frozen=True, eq=False)
class Truncation(SparseCoder):
    """The code is the first k features."""

    k: int
    features: int

    def encode(self, rows: Matrix) -> Array:
        return dense(rows[:, : self.k])

    def first(self, k: int) -> Self:
        return replace(self, k=k)

    def loadings(self) -> Array:
        return np.eye(self.k, self.features, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class LinearSoftmax(Predictor):
    takes_sparse: ClassVar[bool] = True

    weights: Array  # (classes, k) float64
    intercept: Array  # (classes,) float64

    def logits(self, codes: Matrix) -> Array:
        return np.asarray(_weighted_sums(codes, self.weights) + self.intercept)

    def predict(self, codes: Matrix) -> Array:
        return np.asarray(self.logits(codes).argmax(axis=1))

    def probabilities(self, codes: Matrix) -> Array:
        logits = self.logits(codes)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def _weighted_sums(rows: Matrix, weights: Array) -> Array:
    """(rows, features) and (sums, features) -> (rows, sums)."""
    if not is_sparse(rows):
        return np.asarray(rows @ weights.T)
    # SciPy would copy all the weights at each call, though a block uses few of its columns.
    used = np.zeros(rows.shape[1], bool)
    used[rows.indices] = True
    return np.asarray(rows[:, np.flatnonzero(used)] @ weights.T[used].astype(np.float64))
