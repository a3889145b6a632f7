"""The first eigenvectors of a matrix that is cheap to multiply by, with block Lanczos."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike
from scipy.linalg import eigh

from dimsweep.arrays import Array
from dimsweep.inference.blocks import blocks
from dimsweep.inference.threads import in_threads, one_blas_thread

# A narrow block needs few vectors in all, but finds at most this many copies of an eigenvalue
# for certain. Sixteen float32 numbers are one line of the cache.
BLOCK = 16
TOLERANCES = {np.dtype(np.float32): 1e-4, np.dtype(np.float64): 1e-9}  # on relative residuals
CHECK_GROWTH = 1.25  # a check of convergence costs several steps


def lanczos(
    multiply: Callable[[Array], Array], size: int, count: int, dtype: DTypeLike, most: int
) -> tuple[Array, Array, bool]:
    """Find the `count` largest eigenvalues of a positive semi-definite (size, size) matrix.

    `multiply` maps (size, BLOCK) to its product with the matrix. At most `most` vectors are tried.
    Returns the values, their orthonormal vectors as (count, size), and whether all converged.
    """
    random, most = np.random.default_rng(0), most // BLOCK * BLOCK
    basis, projected = np.empty((most, size), dtype), np.zeros((most, most))
    tolerance, rounding = TOLERANCES[basis.dtype], 10 * np.finfo(basis.dtype).eps
    images = random.standard_normal((size, BLOCK)).astype(dtype)
    next_check, largest = 3 * count + 2 * BLOCK, 0.0
    with one_blas_thread():
        for start in range(0, most, BLOCK):
            stop = start + BLOCK
            block = _orthonormal(images, basis[:start], rounding * largest, random)
            basis[start:stop] = block.T
            images = multiply(block)
            # Only the last two blocks overlap with the images, but for rounding.
            recent = slice(max(0, start - BLOCK), stop)
            projected[recent, start:stop] = _take_off(images, basis[recent])
            projected[:stop, start:stop] += _take_off(images, basis[:stop])
            largest = projected.diagonal().max()
            if stop < min(next_check, most):
                continue
            next_check = int(CHECK_GROWTH * stop)
            values, turn = eigh(projected[:stop, :stop], lower=False, driver="evd")
            values, turn = np.maximum(values[::-1][:count], 0), turn[:, ::-1][:, :count]
            ends = turn[start:]
            squares = np.einsum("ij,ij->j", ends, (images.T @ images) @ ends)
            settled = bool((squares <= (tolerance * values + rounding * values[0]) ** 2).all())
            if settled:
                break
        weights, vectors = turn.T.astype(dtype), np.empty((count, size), dtype)
        in_threads(
            lambda at: np.matmul(weights, basis[:stop, at], out=vectors[:, at]), blocks(size, stop)
        )
    # Where a block's worth of values are equal, there may be further copies.
    repeated = values[: -BLOCK + 1] - values[BLOCK - 1 :] < tolerance * values[BLOCK - 1 :]
    return values, vectors, settled and not repeated.any()


def _take_off(vectors: Array, basis: Array) -> Array:
    """Remove from (size, BLOCK) what lies along the (n, size) basis. Return that, as (n, BLOCK)."""
    parts = list(blocks(len(vectors), len(basis), cells=1 << 21))
    overlaps = np.asarray(sum(in_threads(lambda at: basis[:, at] @ vectors[at], parts)))

    def subtract(at: slice) -> None:
        vectors[at] -= (overlaps.T @ basis[:, at]).T

    in_threads(subtract, parts)
    return overlaps


def _orthonormal(vectors: Array, basis: Array, noise: float, random: np.random.Generator) -> Array:
    """An orthonormal (size, BLOCK) that spans `vectors`, which are orthogonal to the basis."""
    squares, turn = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
    if squares[0] > max(1e-2 * squares[-1], noise**2):
        return np.asarray(vectors @ (turn / np.sqrt(squares)).astype(vectors.dtype))
    # Nearly dependent vectors magnify rounding. Where nothing else is left, fresh ones go on.
    block, lengths, _ = np.linalg.svd(vectors, full_matrices=False)
    spent = lengths <= noise
    block[:, spent] = random.standard_normal((len(block), spent.sum()))
    for _ in range(2):
        _take_off(block, basis)
        squares, turn = np.linalg.eigh((block.T @ block).astype(np.float64))
        block = block @ (turn / np.sqrt(squares)).astype(block.dtype)
    return np.asarray(block)
