"""Means, variances and covariances of rows, in bounded memory."""

from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from dimsweep.arrays import Array
from dimsweep.inference.blocks import blocks, column_means
from dimsweep.inference.threads import in_threads

THREADED_SIZE = 1200  # the side of a matrix from which BLAS and LAPACK use their threads well


class Moments:
    """Each is computed once, when first asked for. Products are taken in `dtype`."""

    def __init__(self, X: Array, dtype: DTypeLike = np.float64) -> None:
        self.X, self.dtype = X, np.dtype(dtype)

    @cached_property
    def mean(self) -> Array:
        return self.scatter[0] if "scatter" in vars(self) else column_means(self.X)

    @cached_property
    def spread(self) -> float:
        """The root mean square of the centred values, or 1 if all rows are equal."""
        return float(np.sqrt(self.mean_square / self.X.shape[1])) or 1.0

    @cached_property
    def mean_square(self) -> float:
        """Of the rows' distances from their mean."""
        rows, mean = self.X, self.mean

        def squares(block: slice) -> float:
            centred = rows[block] - mean
            return float(np.vdot(centred, centred))

        return sum(in_threads(squares, blocks(*rows.shape))) / len(rows)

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
