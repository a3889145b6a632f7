"""Every principal axis of a matrix, by the cheapest exact route for its shape."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike
from scipy.linalg import eigh

from dimsweep.blas import one_thread
from dimsweep.inference.step import Array, blocks

# Below this many multiplications the SVD is instant, and it does not square the condition number.
SVD_WORK = 2e7
THREADED_SIZE = 1200


@dataclass(frozen=True, eq=False)
class Spectrum:
    mean: Array  # (features,) float64
    variances: Array  # (min(rows, features),) float64, falling
    axes: Array  # (min(rows, features), features)


def decompose(X: Array, dtype: DTypeLike | None = None) -> Spectrum:
    """`dtype` is the precision of the work and of the axes. By default it is the data's."""
    rows, features = X.shape
    dtype = np.dtype(dtype or X.dtype)
    small = rows * features * min(rows, features) < SVD_WORK
    if small or features > rows:
        mean = X.mean(axis=0, dtype=np.float64)
        squares, axes = (_by_svd if small else _by_gram)(X - mean)
    else:
        mean, scatter = _scatter(X, dtype)
        squares, axes = _eigen(scatter if features < THREADED_SIZE else scatter.astype(dtype))
    # The sign rule, which is also scikit-learn's: each axis's largest entry is positive.
    largest = axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)]
    axes *= np.where(largest < 0, -1, 1).astype(axes.dtype)[:, None]
    return Spectrum(mean, squares / (rows - 1), np.ascontiguousarray(axes, dtype=dtype))


def _by_svd(centred: Array) -> tuple[Array, Array]:
    with one_thread(min(centred.shape) < THREADED_SIZE):
        _, singular_values, axes = np.linalg.svd(centred, full_matrices=False)
    return singular_values**2, axes


def _by_gram(centred: Array) -> tuple[Array, Array]:
    squares, left = _eigen(centred @ centred.T)
    # Centring takes away one dimension. If more are missing, their axes would be 0 / 0.
    if squares[-2] <= 1e-10 * squares[0]:
        return _by_svd(centred)
    axes = left @ centred
    spanned = axes[:-1]
    spanned /= np.sqrt(squares[:-1, None])
    # The last axis has no variance: take the coordinate that the others cover least.
    spare = np.einsum("ij,ij->j", spanned, spanned).argmin()
    axes[-1] = -spanned[:, spare] @ spanned
    axes[-1, spare] += 1
    axes[-1] /= np.linalg.norm(axes[-1])
    return squares, axes


def _scatter(X: Array, dtype: DTypeLike) -> tuple[Array, Array]:
    """The mean, and the sum of the centred rows' outer products, in one pass."""
    sample = X[:: max(1, len(X) // 256)].astype(dtype)
    # A large mean would swamp a small spread, so it is taken off first. A small one can wait.
    shift = sample.mean(axis=0)
    far = bool((np.abs(shift) > sample.std(axis=0)).any())
    sums, scatter = np.zeros(X.shape[1]), np.zeros((X.shape[1],) * 2)
    for block in blocks(len(X), X.shape[1], cells=max(1 << 23, 2 * X.shape[1] ** 2)):
        rows = X[block] - shift if far else X[block].astype(dtype, copy=False)
        sums += np.ones(len(rows), dtype) @ rows
        scatter += rows.T @ rows
    drift = sums / len(X)
    scatter -= np.outer(sums, drift)
    return drift + shift * far, scatter


def _eigen(symmetric: Array) -> tuple[Array, Array]:
    with one_thread(len(symmetric) < THREADED_SIZE):
        values, vectors = eigh(symmetric, driver="evd", overwrite_a=True, check_finite=False)
    return np.maximum(values[::-1], 0, dtype=np.float64), vectors.T[::-1]
