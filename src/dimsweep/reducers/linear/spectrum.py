"""The principal axes of a matrix, by the cheapest route that gives them to rounding."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from dimsweep.arrays import Array
from dimsweep.inference.blocks import in_blocks
from dimsweep.inference.threads import one_blas_thread
from dimsweep.reducers.linear.leading import block_size, leading_eigenpairs
from dimsweep.reducers.linear.moments import THREADED_SIZE, Moments
from dimsweep.reducers.linear.signs import axis_signs

# Below this many multiplications the SVD is instant, and it does not square the condition number.
SVD_WORK = 2e7
FEWEST_AXES = 10  # for a scree plot
# In blocks of the iteration: the sides from which it beats LAPACK, and needs no covariance.
ITERATED_SIDE, UNFORMED_SIDE = 8, 60

Axes = tuple[Array, Array, float]  # sums of squares along each, the axes, and the sum over all


@dataclass(frozen=True, eq=False)
class Spectrum:
    mean: Array  # (features,) float64
    variances: Array  # (axes,) float64, falling
    axes: Array  # (axes, features); at most as many as there are rows
    rest: float  # the variance that lies beyond these axes: 0 if they are all

    @property
    def total(self) -> float:
        return float(self.variances.sum() + self.rest)


def decompose(moments: Moments, leading: int | None = None) -> Spectrum:
    """All axes, in the moments' precision. Large data may get only the `leading` ones."""
    rows, features = moments.X.shape
    leading = leading and max(leading, FEWEST_AXES)
    squares, axes, total = _by_rows(moments, leading) or _by_products(moments, leading)
    axes *= axis_signs(axes)
    rest = max(total - squares.sum(), 0) if len(axes) < min(rows, features) else 0
    axes = np.ascontiguousarray(axes, dtype=moments.dtype)
    return Spectrum(moments.mean, squares / (rows - 1), axes, rest / (rows - 1))


def _by_rows(moments: Moments, leading: int | None) -> Axes | None:
    """Without forming the covariance, where that alone would take longer."""
    X, side = moments.X, min(moments.X.shape)
    if not leading or side < UNFORMED_SIDE * block_size(leading):
        return None
    mean = moments.mean
    centred = in_blocks(lambda rows: (rows - mean).astype(moments.dtype), X, X.shape[1])
    steps = side // block_size(leading) // 2
    found = leading_eigenpairs(
        lambda basis: centred.T @ (centred @ basis), X.shape[1], leading, moments.dtype, steps
    )
    return found and (*found, moments.mean_square * len(X))


def _by_products(moments: Moments, leading: int | None) -> Axes:
    rows, features = moments.X.shape
    if rows * features * min(rows, features) < SVD_WORK:
        return _by_svd(moments.X - moments.mean)
    if features > rows:
        return _by_gram(moments.X - moments.mean, leading)
    return _eigen(moments.scatter[1], leading)


def _by_svd(centred: Array) -> Axes:
    with one_blas_thread(min(centred.shape) < THREADED_SIZE):
        _, singular_values, axes = np.linalg.svd(centred, full_matrices=False)
    return singular_values**2, axes, float(singular_values @ singular_values)


def _by_gram(centred: Array, leading: int | None) -> Axes:
    squares, left, total = _eigen(centred @ centred.T, leading)
    # Centring takes away one dimension. If more are missing, their axes would be 0 / 0.
    count = min(len(squares), len(centred) - 1)
    if squares[count - 1] <= 1e-10 * squares[0]:
        return _by_svd(centred)
    axes = left @ centred
    spanned = axes[:count]
    spanned /= np.sqrt(squares[:count, None])
    if count < len(axes):  # The last has no variance: take the coordinate that is covered least.
        spare = np.einsum("ij,ij->j", spanned, spanned).argmin()
        axes[-1] = -spanned[:, spare] @ spanned
        axes[-1, spare] += 1
        axes[-1] /= np.linalg.norm(axes[-1])
    return squares, axes, total


def _eigen(symmetric: Array, leading: int | None) -> Axes:
    side, total = len(symmetric), float(symmetric.trace(dtype=np.float64))
    if leading and side >= max(THREADED_SIZE, ITERATED_SIDE * block_size(leading)):
        steps = 2 * side // block_size(leading)
        if found := leading_eigenpairs(symmetric.dot, side, leading, symmetric.dtype, steps):
            return *found, total
    with one_blas_thread(side < THREADED_SIZE):
        values, vectors = eigh(symmetric.T, driver="evd", check_finite=False)
    return np.maximum(values[::-1], 0, dtype=np.float64), vectors.T[::-1], total
