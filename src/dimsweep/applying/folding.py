"""Scaling and a linear reducer as one product, which passes over the rows just once."""

from functools import cached_property
from typing import Any

import numpy as np

from dimsweep.arrays import Array
from dimsweep.inference.blocks import Matrix, in_blocks, is_sparse
from dimsweep.inference.front import Front

CACHED_CELLS = 1 << 17  # as float64, these stay in a core's own cache


def folded(front: Front, reducer: Any) -> "Front | FoldedFront":
    """A front that gives this reducer's codes sooner, to within the rounding of float64."""
    # A model's classes are those of its own copy of the code, so `isinstance` cannot tell.
    linear = hasattr(reducer, "components") and hasattr(front.scaling, "offset")
    return FoldedFront(front, reducer) if linear and not front.preparation.text_columns else front


class FoldedFront:
    def __init__(self, front: Front, reducer: Any) -> None:
        self._front, self._reducer = front, reducer

    def __getattr__(self, name: str) -> Any:
        return getattr(self._front, name)

    @cached_property
    def _centre(self) -> Array:
        """(features,), in the input's own units."""
        return np.asarray(self.scaling.decode(self._reducer.mean))

    @cached_property
    def _weights(self) -> Array:
        """(features, k), for the input's own units."""
        return np.ascontiguousarray((self._reducer.components / self.scaling.scale).T)

    def encode(self, matrix: Matrix, reducer: Any) -> Matrix:
        if reducer is not self._reducer or is_sparse(matrix):
            return self._front.encode(matrix, reducer)
        codes = in_blocks(self._project, matrix, matrix.shape[1])
        has_gap = ~np.isfinite(codes).all(axis=1)
        if has_gap.any():
            codes[has_gap] = self._front.encode(matrix[has_gap], reducer)
        return codes

    def _project(self, rows: Array) -> Array:
        features, k = self._weights.shape
        codes = np.empty((len(rows), k))
        step = max(CACHED_CELLS // features, k, 32)  # fewer would not repay reading the weights
        centred = np.empty_like(rows[:step], dtype=np.float64)
        with np.errstate(invalid="ignore"):
            for start in range(0, len(rows), step):
                part = centred[: len(rows) - start]
                np.copyto(part, rows[start : start + step])
                part -= self._centre
                np.matmul(part, self._weights, out=codes[start : start + step])
        return codes
