"""The rows in coordinates that suit a solver. All of them pose the same problem."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from dimsweep.arrays import Array, Matrix
from dimsweep.inference.blocks import column_means

MAX_CORRELATION = 0.2  # columns that are less alike than this gain too little from being turned


@dataclass(frozen=True, eq=False)
class Axes:
    mean: Array
    factors: tuple[Array, ...] = ()  # their product is (axes, features), with orthonormal rows

    def restore(self, weights: Array, intercept: Array) -> tuple[Array, Array]:
        """Turn (classes, axes) and (classes,) into the same model of the original columns."""
        for factor in self.factors:
            weights = weights @ factor
        return weights, intercept - weights @ self.mean


def decorrelate(X: Array) -> tuple[Array, Axes]:
    """Return the centred rows on axes along which they are all but uncorrelated, and those axes.

    The penalty does not see a rotation. With more columns than rows, the axes span only the rows,
    which is where the penalised optimum lies.
    """
    mean = column_means(X)
    centred = X - mean
    if X.shape[1] > len(X):
        squares, left = np.linalg.eigh(centred @ centred.T)
        kept = squares > 1e-13 * squares[-1]
        if not kept.any():
            return centred[:, :1], Axes(mean, (np.eye(1, X.shape[1]),))
        left, lengths = left[:, kept], np.sqrt(squares[kept])
        return left * lengths, Axes(mean, ((left / lengths).T, centred))
    scatter = centred.T @ centred
    lengths = np.sqrt(scatter.diagonal())
    if (np.abs(np.triu(scatter, 1)) <= MAX_CORRELATION * np.outer(lengths, lengths)).all():
        return centred, Axes(mean)
    axes = np.linalg.eigh(scatter)[1]
    return centred @ axes, Axes(mean, (axes.T,))


class Design:
    """What a batch multiplies by: a column of ones, and the others shrunk to a spread of 1 or less.

    The penalty makes up for the shrinking, which keeps any units within the range of float32.
    """

    def __init__(self, mean_squares: Array, dtype: DTypeLike) -> None:
        self.spreads = np.sqrt(np.maximum(mean_squares, 1))
        self.width, self.dtype = 1 + len(mean_squares), dtype

    def multiply(self, weights: Array, *, out: Array) -> None:
        """(n, width) -> (n, rows)."""
        raise NotImplementedError

    def sum_rows(self, amounts: Array, *, squared: bool, out: Array) -> None:
        """(n, rows) -> (n, width): weighted sums of the rows, or of their squares."""
        raise NotImplementedError

    def restore(self, weights: Array) -> tuple[Array, Array]:
        """Turn (classes, width) into the weights and intercept of the original columns."""
        return weights[:, 1:] / self.spreads, weights[:, 0].astype(np.float64)


class DenseDesign(Design):
    def __init__(self, X: Array, dtype: DTypeLike) -> None:
        columns, self._axes = decorrelate(X)
        super().__init__(np.einsum("ij,ij->j", columns, columns) / len(X), dtype)
        self._matrix = np.ones((len(X), self.width), dtype)
        np.divide(columns, self.spreads, out=self._matrix[:, 1:])
        self._squares = self._matrix**2

    def multiply(self, weights: Array, *, out: Array) -> None:
        np.matmul(weights, self._matrix.T, out=out)

    def sum_rows(self, amounts: Array, *, squared: bool, out: Array) -> None:
        np.matmul(amounts, self._squares if squared else self._matrix, out=out)

    def restore(self, weights: Array) -> tuple[Array, Array]:
        return self._axes.restore(*super().restore(weights))


class SparseDesign(Design):
    """The columns are neither centred nor turned, which would fill them."""

    def __init__(self, X: Matrix, dtype: DTypeLike) -> None:
        from scipy import sparse

        rows, features = X.shape
        squares = np.bincount(X.indices, np.square(X.data, dtype=np.float64), features)
        super().__init__(squares / rows, dtype)
        shrunk = sparse.csr_array((X.data / self.spreads[X.indices], X.indices, X.indptr), X.shape)
        ones = sparse.csr_array(np.ones((rows, 1)))
        self._matrix = sparse.hstack([ones, shrunk], format="csr", dtype=dtype)
        self._squares = self._matrix**2

    def multiply(self, weights: Array, *, out: Array) -> None:
        out[:] = weights @ self._matrix.T

    def sum_rows(self, amounts: Array, *, squared: bool, out: Array) -> None:
        out[:] = amounts @ (self._squares if squared else self._matrix)
