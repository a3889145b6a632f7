"""Passes over the rows of a matrix, in bounded memory."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .threads import in_threads

Array = NDArray[Any]
BLOCK_CELLS = 1 << 20


def blocks(rows: int, width: int, cells: int = BLOCK_CELLS) -> Iterator[slice]:
    """Cut `rows` rows of `width` numbers into slices of about `cells` numbers."""
    size = max(1, cells // max(1, width))
    return (slice(start, start + size) for start in range(0, max(rows, 1), size))


def in_blocks(
    function: Callable[[Array], Array], rows: Array, width: int, *, threads: bool = True
) -> Array:
    """Apply a row-wise function whose temporaries are `width` wide, in bounded memory."""
    parts = list(blocks(len(rows), width))
    if len(parts) == 1 or not threads:
        return np.concatenate([function(rows[block]) for block in parts])
    first = function(rows[:1])
    result = np.empty((len(rows), *first.shape[1:]), first.dtype)
    in_threads(lambda block: np.copyto(result[block], function(rows[block])), parts)
    return result


def column_means(rows: Array) -> Array:
    """In float64. Products with ones are several times as fast as NumPy's sums down columns."""
    parts = [rows[block] for block in blocks(*rows.shape)]
    sums = in_threads(lambda part: np.ones(len(part)) @ part, parts)
    return np.asarray(sum(sums) / len(rows))
