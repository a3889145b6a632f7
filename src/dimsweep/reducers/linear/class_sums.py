"""What the reducers that use the labels need to know of each class."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from dimsweep.arrays import Array, Matrix
from dimsweep.estimator import Context
from dimsweep.reducers.linear.moments import Moments


@dataclass(frozen=True, eq=False)
class ClassSums:
    """Only classes that have rows count."""

    labels: Array  # (rows,) numbered from 0
    indicators: Matrix  # sparse (rows, classes): the one-hot labels
    counts: Array  # (classes,)
    sums: Array  # (classes, features): of each class's centred rows
    squares: Array  # (features,): the sums of the centred columns' squares; 0 if one is constant

    @classmethod
    def of(cls, moments: Moments, context: Context) -> "ClassSums":
        assert context.labels is not None
        _, labels, counts = np.unique(context.labels, return_inverse=True, return_counts=True)
        rows = len(labels)
        indicators = sparse.csr_array((np.ones(rows), labels, np.arange(rows + 1)))
        sums, squares = moments.sums_and_squares(indicators)
        # What all classes share is the rounding of the mean, which a constant column consists of.
        drift = sums.sum(axis=0) / rows
        sums -= np.outer(counts, drift)
        spread = squares - rows * drift**2
        varies = spread > np.maximum(1e-6 * squares, rows * (4e-16 * moments.mean) ** 2)
        sums *= varies
        return cls(labels, indicators, counts, sums, spread * varies)

    @property
    def between(self) -> Array:
        """(features,): the part of `squares` that lies between the classes."""
        return np.asarray((1 / self.counts) @ self.sums**2)
