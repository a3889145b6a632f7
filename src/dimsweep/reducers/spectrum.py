"""Every principal axis of a matrix, by the cheapest exact route for its shape."""

from dataclasses import dataclass

import numpy as np

from dimsweep.blas import one_thread
from dimsweep.inference.step import Array, blocks

# Below this many multiplications the SVD is instant, and it does not square the condition number.
SVD_WORK = 2e7
THREADED_SIZE = 1200


@dataclass(frozen=True, eq=False)
class Spectrum:
    mean: Array  # (features,) float64
    variances: Array  # (min(rows, features),) float64, falling
    axes: Array  # (min(rows, features), features), in the data's dtype


def decompose(X: Array) -> Spectrum:
    rows, features = X.shape
    mean = X.mean(axis=0, dtype=np.float64)
    if rows * features * min(rows, features) < SVD_WORK:
        squares, axes = _by_svd(X - mean)
    elif features > rows:
        squares, axes = _by_gram(X - mean)
    else:
        squares, axes = _by_scatter(X, mean)
    # The sign rule, which is also scikit-learn's: each axis's largest entry is positive.
    largest = axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)]
    axes = axes * np.where(largest < 0, -1.0, 1.0)[:, None]
    return Spectrum(mean, squares / (rows - 1), np.ascontiguousarray(axes, dtype=X.dtype))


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


def _by_scatter(X: Array, mean: Array) -> tuple[Array, Array]:
    # Centring comes before the product, or a large mean would swamp a small spread.
    shift = mean.astype(X.dtype)
    scatter = -len(X) * np.outer(mean - shift, mean - shift)
    for block in blocks(len(X), X.shape[1], cells=max(1 << 22, X.shape[1] ** 2)):
        centred = X[block] - shift
        scatter += centred.T @ centred
    return _eigen(scatter)


def _eigen(symmetric: Array) -> tuple[Array, Array]:
    with one_thread(len(symmetric) < THREADED_SIZE):
        values, vectors = np.linalg.eigh(symmetric)
    return np.maximum(values[::-1], 0), vectors.T[::-1]
