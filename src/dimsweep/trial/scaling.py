"""Fits the scaling of features and of codes, in float64 and a block at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dimsweep.arrays import Array, Matrix
from dimsweep.inference.linear import Scaling
from dimsweep.inference.threads import in_threads


@dataclass(frozen=True)
class Spreads:
    """Where each feature's training values lie."""

    mean: Array
    deviation: Array
    low: Array
    high: Array

    @classmethod
    def of(cls, read: Callable[[slice], Array], blocks: list[slice]) -> "Spreads":
        # Sums about a nearby point keep a small spread exact beside a large mean.
        shift = read(blocks[0]).mean(axis=0, dtype=np.float64)

        def summarise(block: slice) -> tuple[int, list[Array]]:
            values = read(block)
            shifted = values - shift
            sums, squares = np.ones(len(values)) @ shifted, np.einsum("ij,ij->j", shifted, shifted)
            return len(values), [sums, squares, values.min(axis=0), values.max(axis=0)]

        counts, parts = zip(*in_threads(summarise, blocks), strict=True)
        sums, squares, lows, highs = np.array(parts, dtype=np.float64).swapaxes(0, 1)
        rows = sum(counts)
        drift = sums.sum(axis=0) / rows
        deviation = np.sqrt(np.maximum(squares.sum(axis=0) / rows - drift**2, 0))
        low, high = lows.min(axis=0), highs.max(axis=0)
        return cls(np.where(low == high, low, shift + drift), deviation, low, high)

    @classmethod
    def of_sparse(cls, rows: Matrix) -> "Spreads":
        count, width = rows.shape
        columns, values = rows.indices, rows.data.astype(np.float64)
        mean = np.bincount(columns, values, width) / count
        zeros = count - np.bincount(columns, minlength=width)
        squares = np.bincount(columns, (values - mean[columns]) ** 2, width) + zeros * mean**2
        low, high = np.where(zeros > 0, 0.0, np.inf), np.where(zeros > 0, 0.0, -np.inf)
        np.minimum.at(low, columns, values)
        np.maximum.at(high, columns, values)
        return cls(mean, np.sqrt(squares / count), low, high)

    def scaling(self, kind: str, *, keeps_sparse: bool = False) -> Scaling:
        """Rows that are kept sparse are not shifted. What reads them centres them itself."""
        ones = np.ones_like(self.mean)
        # A spread within rounding of the mean is no spread.
        varies = self.deviation > 4 * np.finfo(float).eps * np.abs(self.mean)
        varies &= self.high > self.low
        offset, scale = {
            "standard": (self.mean, np.where(varies, self.deviation, 1.0)),
            "center": (self.mean, ones),
            "common": (self.mean, ones * (np.sqrt(np.mean(self.deviation**2)) or 1.0)),
            "minmax": (self.low, np.where(varies, self.high - self.low, 1.0)),
            "none": (0 * ones, ones),
        }[kind]
        return Scaling(0 * ones if keeps_sparse else offset, scale)


def standardise_codes(codes: Array) -> Scaling:
    deviation = codes.std(axis=0, dtype=np.float64)
    # A component beyond the data's rank holds only rounding, which must not be blown up.
    real = deviation > np.sqrt(np.finfo(codes.dtype).eps) / 4 * deviation.max()
    return Scaling(codes.mean(axis=0, dtype=np.float64), np.where(real, deviation, 1.0))
