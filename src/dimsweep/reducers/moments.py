"""Means, variances and covariances of rows, in float64 and in bounded memory."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from dimsweep.inference.step import Array, blocks


class Moments:
    """Each is computed once, when first asked for.

    With fewer rows than features, "coordinates" are in an orthonormal basis of the rows' span,
    which keeps the covariance small. Otherwise they are the features themselves.
    """

    def __init__(self, X: Array) -> None:
        self.X = X
        self.mean: Array = X.mean(axis=0, dtype=np.float64)

    @cached_property
    def variances(self) -> Array:
        return self.mean_squares(self.X)

    @cached_property
    def spread(self) -> float:
        """The root mean square of the centred values, or 1 if all rows are equal."""
        return float(np.sqrt(self.variances.mean())) or 1.0

    @cached_property
    def covariance(self) -> Array:
        """(coordinates, coordinates)."""
        return self.second_moment(self.X)

    def mean_squares(self, rows: Array) -> Array:
        """(features,) of any rows, about the mean of the original ones."""
        sums = sum(np.einsum("ij,ij->j", block, block) for block in self._centred(rows))
        return np.asarray(sums / len(rows))

    def second_moment(self, rows: Array) -> Array:
        """(coordinates, coordinates) of any rows, about the mean of the original ones."""
        parts = (b if self._basis is None else b @ self._basis for b in self._centred(rows))
        return np.asarray(sum(part.T @ part for part in parts) / len(rows))

    def to_features(self, directions: Array) -> Array:
        """(coordinates, n) -> (features, n)."""
        return directions if self._basis is None else np.asarray(self._basis @ directions)

    @cached_property
    def _basis(self) -> Array | None:
        rows, features = self.X.shape
        return np.linalg.qr((self.X - self.mean).T).Q if rows < features else None

    def _centred(self, rows: Array) -> Iterator[Array]:
        return (rows[block] - self.mean for block in blocks(*rows.shape))
