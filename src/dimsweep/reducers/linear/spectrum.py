"""The principal axes of a matrix, by the cheapest route that gives them to rounding."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from dimsweep.arrays import Array
from dimsweep.inference.threads import one_blas_thread
from dimsweep.reducers.linear.lanczos import lanczos
from dimsweep.reducers.linear.leading import block_size, leading_eigenpairs
from dimsweep.reducers.linear.moments import THREADED_CELLS, THREADED_SIZE, Moments
from dimsweep.reducers.linear.signs import axis_signs
from dimsweep.reducers.linear.sparse_moments import SparseMoments

# Below this many multiplications the SVD is instant, and it does not square the condition number.
SVD_WORK = 2e7
FEWEST_AXES = 10  # for a scree plot
# In blocks of the iteration: the sides from which it beats LAPACK, and needs no covariance.
ITERATED_SIDE, UNFORMED_SIDE = 8, 60
LANCZOS_SIDE = 400  # on sparse data with a smaller side, LAPACK is as quick
EXACT_SIDE = 8000  # sparse data whose smaller side is longer gets a fixed amount of work
# By precision: the share of the first eigenvalue below which another one is only rounding.
NO_VARIANCE = {np.dtype(np.float32): 1e-6, np.dtype(np.float64): 1e-10}

Axes = tuple[Array, Array, float]  # sums of squares along each, the axes, and the sum over all


@dataclass(frozen=True, eq=False)
class Spectrum:
    mean: Array  # (features,) float64
    known_variances: Array  # float64, falling: one for each axis, and any more that came free
    axes: Array  # (axes, features); at most as many as there are rows
    rest: float  # the variance that lies beyond these axes: 0 if they are all

    @property
    def variances(self) -> Array:
        """(axes,)."""
        return self.known_variances[: len(self.axes)]

    @property
    def total(self) -> float:
        return float(self.variances.sum() + self.rest)


def decompose(moments: Moments, leading: int | None = None) -> Spectrum:
    """Find the principal axes, in the moments' precision: all, or at least the `leading` ones."""
    rows, features = moments.X.shape
    leading = leading and min(max(leading, FEWEST_AXES), rows, features)
    if isinstance(moments, SparseMoments) and leading and _suits_lanczos(moments, leading):
        return _spectrum(moments, moments.mean, _by_lanczos(moments, leading))
    if not isinstance(moments, SparseMoments):
        if found := _by_rows(moments, leading):
            return _spectrum(moments, moments.mean, found)
        if rows * features * min(rows, features) < SVD_WORK:
            return _spectrum(moments, moments.mean, _by_svd(moments))
    if features > rows:
        return _spectrum(moments, moments.mean, _by_gram(moments, leading))
    mean, scatter = moments.scatter
    return _spectrum(moments, mean, _eigen(scatter, leading))


def _spectrum(moments: Moments, mean: Array, found: Axes) -> Spectrum:
    squares, axes, total = found
    axes = np.ascontiguousarray(axes, dtype=moments.dtype)
    axes *= axis_signs(axes)
    rest = max(total - squares[: len(axes)].sum(), 0) if len(axes) < min(moments.X.shape) else 0
    freedom = moments.X.shape[0] - 1
    return Spectrum(mean, squares / freedom, axes, rest / freedom)


def _suits_lanczos(moments: SparseMoments, leading: int) -> bool:
    return bool(min(moments.X.shape) >= LANCZOS_SIDE + 8 * leading)


def _by_lanczos(moments: SparseMoments, leading: int) -> Axes:
    """Iterate in the smaller dimension. Only large data settles for less than full precision."""
    rows, features = moments.X.shape
    side = min(rows, features)
    large = side > EXACT_SIDE
    dtype = np.float32 if large and moments.fits_float32(leading) else np.float64
    most = max(3 * leading + 128, 256) if large else min(side // 2, 8 * leading + 2048)
    squares, vectors, settled = lanczos(moments.smaller_product(dtype), side, leading, dtype, most)
    if not (settled or large):
        return (
            _by_gram(moments, leading) if features > rows else _eigen(moments.scatter[1], leading)
        )
    if features > rows:
        vectors = _axes_from_rows(moments, squares, vectors)
    return squares, vectors, moments.mean_square * rows


def _by_rows(moments: Moments, leading: int | None) -> Axes | None:
    """Without forming the covariance, where that alone would take longer."""
    X, side = moments.X, min(moments.X.shape)
    if not leading or side < UNFORMED_SIDE * block_size(leading):
        return None
    centred, steps = moments.centred, side // block_size(leading) // 2
    found = leading_eigenpairs(
        lambda basis: centred.T @ (centred @ basis), X.shape[1], leading, moments.dtype, steps
    )
    return found and (*found, moments.mean_square * len(X))


def _by_svd(moments: Moments) -> Axes:
    with one_blas_thread(min(moments.X.shape) < THREADED_SIZE):
        _, singular_values, axes = np.linalg.svd(moments.X - moments.mean, full_matrices=False)
    return singular_values**2, axes, float(singular_values @ singular_values)


def _by_gram(moments: Moments, leading: int | None) -> Axes:
    is_sparse = isinstance(moments, SparseMoments)
    if not is_sparse and moments.dtype != np.float64:
        moments = Moments(moments.X)  # the Gram matrix squares the condition number
    with one_blas_thread(moments.X.shape[0] < THREADED_SIZE and moments.X.size < THREADED_CELLS):
        squares, left, total = _eigen(moments.gram, leading)
        left = left[:leading]
        # Centring takes away one dimension. If more seem to be missing, only the SVD can tell.
        last = min(len(left), moments.X.shape[0] - 1) - 1
        if is_sparse or squares[last] > NO_VARIANCE[left.dtype] * squares[0]:
            return squares, _axes_from_rows(moments, squares, left), total
    return _by_svd(moments)


def _axes_from_rows(moments: Moments, squares: Array, left: Array) -> Array:
    """Turn (count, rows) eigenvectors of the Gram matrix into (count, features) axes."""
    squares = squares[: len(left)]
    real = squares > NO_VARIANCE[left.dtype] * squares[0]
    lengths = np.sqrt(np.where(real, squares, np.inf)).astype(left.dtype)
    axes = moments.combine(left / lengths[:, None])
    rank = int(real.sum())
    if rank < len(axes):  # The others have no variance, so any that are orthogonal will do.
        spare = np.random.default_rng(0).standard_normal((len(axes) - rank, axes.shape[1]))
        spare -= (spare @ axes[:rank].T) @ axes[:rank]
        axes[rank:] = np.linalg.qr(spare.T).Q.T
    return axes


def _eigen(symmetric: Array, leading: int | None) -> Axes:
    side, total = len(symmetric), float(symmetric.trace(dtype=np.float64))
    if leading and side >= max(THREADED_SIZE, ITERATED_SIDE * block_size(leading)):
        steps = 2 * side // block_size(leading)
        if found := leading_eigenpairs(symmetric.dot, side, leading, symmetric.dtype, steps):
            return *found, total
    with one_blas_thread(side < THREADED_SIZE):
        values, vectors = eigh(symmetric.T, driver="evd", check_finite=False)
    return np.maximum(values[::-1], 0, dtype=np.float64), vectors.T[::-1], total
