"""Means, variances and covariances of rows, in bounded memory."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from dimsweep.arrays import Array, Matrix
from dimsweep.inference.blocks import blocks, column_means, in_blocks
from dimsweep.inference.threads import in_threads

THREADED_SIZE = 1200  # the side of a matrix from which BLAS and LAPACK use their threads well
THREADED_CELLS = 10_000_000  # the same for products with the rows, by their number of cells
FORMED_SIDE = 2048  # up to here, forming the scatter matrix costs less than many passes


class Moments:
    """Each is computed once, when first asked for. Products are taken in `dtype`."""

    def __init__(self, X: Matrix, dtype: DTypeLike = np.float64) -> None:
        self.X = X
        self.dtype: np.dtype[Any] = np.dtype(dtype)

    @cached_property
    def mean(self) -> Array:
        return column_means(self.X)

    @cached_property
    def spread(self) -> float:
        """The root mean square of the centred values, or 1 if all rows are equal."""
        return float(np.sqrt(self.mean_square / self.X.shape[1])) or 1.0

    @cached_property
    def mean_square(self) -> float:
        """Of the rows' distances from their mean."""
        return float(self.row_squares.mean())

    @cached_property
    def row_squares(self) -> Array:
        """(rows,): each row's squared distance from the mean."""
        mean = self.mean

        def squares(rows: Array) -> Array:
            centred = rows - mean
            return np.asarray(np.vecdot(centred, centred))

        return in_blocks(squares, self.X, len(mean))

    @cached_property
    def scatter(self) -> tuple[Array, Array]:
        """The mean, and the sum of the centred rows' outer products, from one pass."""
        X, dtype = self.X, self.dtype
        sample = X[:: max(1, len(X) // 256)].astype(dtype)
        # A large mean would swamp a small spread, so it is taken off first. A small one can wait.
        shift = sample.mean(axis=0)
        far = bool((np.abs(shift) > sample.std(axis=0)).any())

        def products(block: slice) -> tuple[Array, Array]:
            rows = X[block] - shift if far else X[block].astype(dtype, copy=False)
            return np.ones(len(rows), dtype) @ rows, rows.T @ rows

        features = X.shape[1]
        parts = blocks(len(X), features, cells=max(1 << 20, 8 * features**2))
        small = features < THREADED_SIZE  # then there are many parts, and float64 costs little
        sums, scatter = np.zeros(features), np.zeros((features,) * 2, float if small else dtype)
        for first, second in (in_threads if small else map)(products, parts):
            sums += first
            scatter += second
        drift = sums / len(X)
        for block in blocks(features, features):
            scatter[block] -= np.outer(sums[block], drift)
        return drift + shift * far, scatter

    @cached_property
    def centred(self) -> Array:
        """A copy of the rows, less their mean."""
        X, mean = self.X, self.mean
        centred = np.empty(X.shape, self.dtype)
        in_threads(lambda at: np.subtract(X[at], mean, out=centred[at]), blocks(*X.shape))
        return centred

    @cached_property
    def gram(self) -> Array:
        """(rows, rows): the products of the centred rows with each other."""
        return np.asarray(self.centred @ self.centred.T)

    def project(self, directions: Array) -> Array:
        """(features, n) -> (rows, n): the centred rows' products with each direction."""
        return np.asarray(self.centred @ directions.astype(self.dtype, copy=False))

    def combine(self, weights: Array) -> Array:
        """(n, rows) -> (n, features): weighted sums of the centred rows."""
        return np.asarray(weights.astype(self.dtype, copy=False) @ self.centred)

    def scatter_times(self, directions: Array) -> Array:
        """(features, n) -> (features, n) float64, without the scatter matrix if that is large."""
        if self._forms_scatter:
            return np.asarray(self.scatter[1] @ directions)
        return self.combine(self.project(directions).T).T.astype(np.float64, copy=False)

    def scatter_column(self, feature: int) -> Array:
        """(features,) float64: one column of the scatter matrix."""
        if self._forms_scatter:
            return np.asarray(self.scatter[1][feature], np.float64)
        return np.asarray(self.combine(self._column(feature)[None])[0], np.float64)

    def sums_and_squares(self, indicators: Matrix) -> tuple[Array, Array]:
        """Sum the centred rows of each group, and the squares of each column, in float64.

        `indicators` is a sparse (rows, groups). The results are (groups, features) and (features,).
        """
        X, mean = self.X, self.mean

        def summarise(block: slice) -> tuple[Array, Array]:
            centred = X[block] - mean
            return indicators[block].T @ centred, np.einsum("ij,ij->j", centred, centred)

        # A block has many more rows than its sums have, so that these take little memory.
        rows, features = X.shape
        parts = blocks(rows, features, max(1 << 18, 16 * indicators.shape[1] * features))
        sums, squares = zip(*in_threads(summarise, parts), strict=True)
        return np.asarray(sum(sums)), np.asarray(sum(squares))

    def _column(self, feature: int) -> Array:
        return self.centred[:, feature].copy()

    @property
    def _forms_scatter(self) -> bool:
        rows, features = self.X.shape
        return bool(features <= min(rows, FORMED_SIDE))
