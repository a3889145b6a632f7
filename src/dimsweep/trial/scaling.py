"""Fits the scaling of features and of codes, in float64 and a block at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dimsweep.arrays import Array
from dimsweep.inference.linear import Scaling
from dimsweep.inference.threads import in_threads


@dataclass(frozen=True)
class Columns:
    mean: Array
    deviation: Array
    low: Array
    high: Array

    @classmethod
    def of(cls, read: Callable[[slice], Array], blocks: list[slice]) -> "Columns":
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

    def scaling(self, kind: str) -> Scaling:
        ones = np.ones_like(self.mean)
        offset, scale = {
            "standard": (self.mean, self.deviation),
            "center": (self.mean, ones),
            "minmax": (self.low, self.high - self.low),
            "none": (0 * ones, ones),
        }[kind]
        # A spread within rounding of the mean is no spread.
        varies = self.deviation > 4 * np.finfo(float).eps * np.abs(self.mean)
        return Scaling(offset, np.where(varies & (self.high > self.low), scale, 1.0))


def standardise_codes(codes: Array) -> Scaling:
    deviation = codes.std(axis=0, dtype=np.float64)
    # A component beyond the data's rank holds only rounding, which must not be blown up.
    real = deviation > np.sqrt(np.finfo(codes.dtype).eps) / 4 * deviation.max()
    return Scaling(codes.mean(axis=0, dtype=np.float64), np.where(real, deviation, 1.0))
