"""Passes over the rows of a matrix, in bounded memory."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from .threads import in_threads

Array = NDArray[Any]
Matrix = Any  # (rows, features): an Array, or a SciPy CSR matrix
Result = TypeVar("Result", bound=Matrix)
BLOCK_CELLS = 1 << 20
SPARSE_WIDTH = 256  # a sparse row counts as at least this wide, to leave room for its code


def is_sparse(rows: Matrix) -> bool:
    """Whether the rows are a SciPy sparse matrix. SciPy is too slow to import for this."""
    return hasattr(rows, "toarray")


def dense(rows: Matrix) -> Array:
    """The rows as an array."""
    return np.asarray(rows.toarray() if is_sparse(rows) else rows)


def with_entries(rows: Matrix, entries: Array) -> Matrix:
    """A CSR matrix that has other entries in the same places."""
    return type(rows)((entries, rows.indices, rows.indptr), shape=rows.shape)


def blocks(rows: int, width: int, cells: int = BLOCK_CELLS) -> Iterator[slice]:
    """Cut `rows` rows of `width` numbers into slices of about `cells` numbers."""
    size = max(1, cells // max(1, width))
    return (slice(start, start + size) for start in range(0, max(rows, 1), size))


def in_blocks(
    function: Callable[[Matrix], Result],
    rows: Matrix,
    width: int,
    *,
    threads: bool = True,
    takes_sparse: bool = False,
) -> Result:
    """Apply a row-wise function whose temporaries are `width` wide, in bounded memory.

    If it `takes_sparse` rows without making them dense, only their stored entries count.
    The result is sparse if the function's is.
    """
    count = rows.shape[0]
    if takes_sparse and is_sparse(rows):
        width = min(width, max(rows.nnz // max(count, 1), SPARSE_WIDTH))
    parts = list(blocks(count, width))
    if len(parts) == 1 or not threads:
        return _stacked([function(rows[block]) for block in parts])
    first = function(rows[:1])
    if is_sparse(first):
        return _stacked(in_threads(lambda block: function(rows[block]), parts))
    result = np.empty((count, *first.shape[1:]), first.dtype)
    in_threads(lambda block: np.copyto(result[block], function(rows[block])), parts)
    return cast(Result, result)


def _stacked(parts: list[Result]) -> Result:
    if not is_sparse(parts[0]):
        return cast(Result, np.concatenate(parts))
    from scipy.sparse import vstack

    return cast(Result, vstack(parts, format="csr"))


def column_means(rows: Matrix) -> Array:
    """In float64. Products with ones are several times as fast as NumPy's sums down columns."""
    count = rows.shape[0]
    if is_sparse(rows):
        return np.asarray(np.bincount(rows.indices, rows.data, rows.shape[1]) / count)
    parts = [rows[block] for block in blocks(*rows.shape)]
    sums = in_threads(lambda part: np.ones(len(part)) @ part, parts)
    return np.asarray(sum(sums) / count)
