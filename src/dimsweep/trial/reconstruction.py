"""How far held-out rows lie from their reconstructions, as a mean square in the input's units."""

import numpy as np

from dimsweep.arrays import Array
from dimsweep.inference.blocks import blocks, dense, is_sparse
from dimsweep.inference.linear import Projection
from dimsweep.inference.step import Coder
from dimsweep.inference.threads import in_threads
from dimsweep.trial.prepared import Prepared

MOST_REBUILT_CELLS = 200_000_000  # of sparse rows; rebuilding more would outlast the fit itself


def decoding_error(
    reducer: Coder, codes: Array, prepared: Prepared, positions: Array
) -> float | None:
    """Of the rows at `positions`, given their codes. None if the reducer cannot decode."""
    too_large = prepared.is_sparse and len(positions) * prepared.width > MOST_REBUILT_CELLS
    if too_large or reducer.decode(codes[:1]) is None:
        return None

    def squares(block: slice) -> Array:
        misses = dense(prepared.scaled(positions[block]) - reducer.decode(codes[block]))
        return np.asarray(np.einsum("ij,ij->j", misses, misses))

    parts = blocks(len(positions), prepared.width)
    sums = sum(in_threads(squares, parts) if reducer.thread_safe else map(squares, parts))
    return float(sums @ _error_weights(prepared, positions))


def project(reducer: Projection, prepared: Prepared, positions: Array) -> tuple[Array, Array]:
    """The rows' codes, and at k - 1 the error of their first k numbers.

    Expanding |x - sum of code * axis|^2 gives every k's error from one pass over the rows.
    """
    axes, weights = reducer.components.astype(np.float64), _error_weights(prepared, positions)
    weighted, mean = axes * weights, reducer.mean

    def measure(block: slice) -> tuple[Array, float, Array]:
        rows = prepared.scaled(positions[block])
        if is_sparse(rows):  # centring would make them dense
            codes, along = rows @ axes.T - mean @ axes.T, rows @ weighted.T - mean @ weighted.T
            squares = rows.power(2).sum(0) - 2 * mean * rows.sum(0) + rows.shape[0] * mean**2
        else:
            rows -= mean
            codes, along = rows @ axes.T, rows @ weighted.T
            squares = np.einsum("ij,ij->j", rows, rows)
        return codes, squares @ weights, np.einsum("ij,ij->j", codes, along)

    parts = [slice(None)] if prepared.is_sparse else blocks(len(positions), prepared.width)
    coded, totals, crossed = zip(*in_threads(measure, parts), strict=True)
    codes = np.concatenate(coded)
    overlaps = (codes.T @ codes) * (weighted @ axes.T)
    added = overlaps.diagonal() + 2 * np.tril(overlaps, -1).sum(axis=1)
    return codes, np.maximum(sum(totals) + np.cumsum(added - 2 * sum(crossed)), 0)


def _error_weights(prepared: Prepared, positions: Array) -> Array:
    """Turn each feature's sum of scaled squares into its part of the mean in the input's units."""
    return np.asarray(prepared.scaling.scale**2 / (len(positions) * prepared.width))
