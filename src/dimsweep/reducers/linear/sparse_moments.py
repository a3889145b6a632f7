"""The moments of sparse rows, which are centred only implicitly."""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from dimsweep.arrays import Array, Matrix
from dimsweep.inference.blocks import blocks, is_sparse, with_entries
from dimsweep.inference.threads import in_threads
from dimsweep.reducers.linear.moments import Moments

ENTRIES_IN_PART, MOST_PARTS = 250_000, 16
SPARSE_COST = 150  # of one multiplication in a sparse product, in those of a dense one


def moments_of(X: Matrix) -> Moments:
    """The moments of dense or sparse rows, in the rows' own precision."""
    return SparseMoments(X, X.dtype) if is_sparse(X) else Moments(X, X.dtype)


class SparseMoments(Moments):
    """Taking the mean off afterwards loses digits, so products are in float64 unless it is said."""

    def __init__(self, X: Matrix, dtype: DTypeLike = np.float64) -> None:
        rows = sparse.csr_array(X).astype(np.float64, copy=not X.has_canonical_format)
        rows.sum_duplicates()
        super().__init__(rows, dtype)

    @cached_property
    def row_squares(self) -> Array:
        X, mean = self.X, self.mean
        squares = with_entries(X, X.data * (X.data - 2 * mean[X.indices])).sum(axis=1)
        return np.asarray(np.maximum(squares + mean @ mean, 0))

    @cached_property
    def column_squares(self) -> Array:
        """(features,): the sums of the centred columns' squares."""
        X, mean = self.X, self.mean
        zeros = X.shape[0] - np.bincount(X.indices, minlength=len(mean))
        stored = np.bincount(X.indices, (X.data - mean[X.indices]) ** 2, len(mean))
        return np.asarray(stored + zeros * mean**2)

    @cached_property
    def scatter(self) -> tuple[Array, Array]:
        scatter = _column_products(self.X)
        scatter -= np.outer(self.X.shape[0] * self.mean, self.mean)
        return self.mean, scatter

    @cached_property
    def gram(self) -> Array:
        gram = _column_products(self._transposed)
        gram -= gram.mean(axis=0)
        gram -= gram.mean(axis=1, keepdims=True)
        return gram

    def project(self, directions: Array) -> Array:
        return np.asarray(self.X @ directions - self.mean @ directions)

    def combine(self, weights: Array) -> Array:
        """In the weights' precision."""
        # Weights that sum to zero cancel the mean.
        balanced = np.ascontiguousarray((weights - weights.mean(axis=1, keepdims=True)).T)
        columns = self._transposed.astype(weights.dtype, copy=False)
        if len(weights) == 1:
            return np.asarray(columns @ balanced).T
        sums = np.empty((len(weights), columns.shape[0]), weights.dtype)
        in_threads(
            lambda at: np.copyto(sums[:, at], (columns[at] @ balanced).T),
            blocks(columns.shape[0], len(weights), cells=1 << 18),
        )
        return sums

    def sums_and_squares(self, indicators: Matrix) -> tuple[Array, Array]:
        sums = (indicators.T @ self.X).toarray(order="C")
        return sums - np.outer(indicators.sum(axis=0), self.mean), self.column_squares

    def fits_float32(self, count: int) -> bool:
        """Whether `count` axes stand out from the rounding that the largest column causes."""
        largest = (self.column_squares + self.X.shape[0] * self.mean**2).max()
        return bool(1e-15 < largest < min(1e15, 1e4 * np.sort(self.column_squares)[-count]))

    def smaller_product(self, dtype: DTypeLike) -> Callable[[Array], Array]:
        """A function that multiplies (side, n) by the smaller of the scatter and Gram matrices.

        Each thread takes a part of the longer side, so that only the shorter is read at random.
        """
        rows, features = self.X.shape
        wide = features > rows
        parts = _even_parts((self._transposed if wide else self.X).astype(dtype, copy=False))
        # Either way, centring takes away what lies along one vector.
        along = (np.full(rows, rows**-0.5) if wide else rows**0.5 * self.mean).astype(dtype)

        def multiply(vectors: Array) -> Array:
            if wide:
                vectors = vectors - np.outer(along, along @ vectors)
            products, *others = in_threads(lambda part: part.T @ (part @ vectors), parts)
            for other in others:
                products += other
            products -= np.outer(along, along @ (products if wide else vectors))
            return np.asarray(products)

        return multiply

    @cached_property
    def _transposed(self) -> Matrix:
        return self.X.T.tocsr()

    def _column(self, feature: int) -> Array:
        return np.asarray(self._transposed[feature : feature + 1].toarray()[0])

    @property
    def _forms_scatter(self) -> bool:
        return False


def _even_parts(rows: Matrix) -> list[Matrix]:
    """Runs of rows with equally many entries. Their number does not depend on the machine."""
    count = min(rows.nnz // ENTRIES_IN_PART + 1, MOST_PARTS)
    count += count % 2 if count > 1 else 0
    cuts = np.searchsorted(rows.indptr, np.linspace(0, rows.nnz, count + 1)[:-1])
    return [rows[start:stop] for start, stop in pairwise([*cuts, rows.shape[0]])]


def _column_products(rows: Matrix) -> Array:
    """`rows.T @ rows` as an array. Rows with many entries are quicker in dense blocks."""
    count, width = rows.shape
    if SPARSE_COST * np.square(np.diff(rows.indptr), dtype=float).sum() < count * width**2:
        return np.asarray((rows.T @ rows).toarray())
    products = np.zeros((width, width))
    for block in blocks(count, width, cells=min(256 * width, count * width // 8)):
        part = rows[block].toarray()
        products += part.T @ part
    return products
