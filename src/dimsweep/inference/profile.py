"""What the training rows looked like, and whether later input is plainly unlike them.

Every rule has a wide margin: a new row may well be the most extreme one yet, and a batch may hold
one class alone.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .blocks import Array, Matrix, dense
from .step import Step

SAMPLE_CELLS = 1 << 18
MANY_ROWS = 10  # fewer say nothing about a single column
FAR = 10  # how many times the training range a value must lie outside it
ABSURD = 1e6  # and how many for one row to be enough: that range was only rounding


class UnlikeTrainingWarning(UserWarning):
    """The input is plainly unlike the rows that the model was fitted on."""


@dataclass(frozen=True, eq=False)
class Profile(Step):
    """Columns are those of the schema's matrix."""

    low: Array  # (columns,) NaN for text, and for a column without values
    high: Array  # (columns,)
    complete: Array  # (columns,) whether no training row had a gap there
    closed: Array  # (columns,) text whose categories training is likely to have met in full
    most_gaps: float  # the largest share of one row's cells that were missing
    whole: bool  # whether the numbers were all whole
    peaks: list[float] | None  # the least and the greatest `row_peaks` above 0
    blank_rows: bool  # whether some row was all zeros

    def narrowed(self, columns: Array) -> "Profile":
        """The profile of these columns alone, of which the peaks of whole rows say nothing."""
        return replace(
            self,
            low=self.low[columns],
            high=self.high[columns],
            complete=self.complete[columns],
            closed=self.closed[columns],
            most_gaps=1.0 if self.most_gaps else 0.0,
            peaks=None,
        )

    def doubts(self, matrix: Matrix, name_of: Callable[[int], str]) -> str | None:
        """Why (rows, columns), dense or sparse, is unlike the training rows; None if it is not."""
        count, width = matrix.shape
        if not count:
            return None
        rows = matrix[:: max(1, count // max(2 * MANY_ROWS, SAMPLE_CELLS // width))]
        rows = np.array(dense(rows), dtype=np.float64)
        rows[np.isinf(rows)] = np.nan
        numbers = rows[:, ~np.isnan(self.low)]
        far = self._far_columns(rows)
        # One column can also throw the scale of whole rows, and its name is then more use.
        lone = self._far_column(rows, far, name_of) if len(far) == 1 else None
        return (
            self._mostly_missing(rows)
            or lone
            or self._other_scale(numbers)
            or self._fractions(numbers)
            or self._far_column(rows, far, name_of)
            or self._unknown_column(rows, name_of)
            or self._mostly_outside(rows)
        )

    def _mostly_missing(self, rows: Array) -> str | None:
        share = float(np.isnan(rows).mean())
        if share <= max(0.5, (1 + self.most_gaps) / 2) or np.isnan(rows).sum() < 3:
            return None
        known = f"at most {self.most_gaps:.0%} of a row was" if self.most_gaps else "none were"
        return f"{share:.0%} of its values are missing, where {known} in training"

    def _other_scale(self, numbers: Array) -> str | None:
        if self.peaks is None or np.isnan(numbers).mean() > 0.1:  # the largest may be missing
            return None
        (least, greatest), peak = self.peaks, float(np.median(row_peaks(numbers)))
        many = len(numbers) >= MANY_ROWS
        if peak == 0:
            return "most of its rows are all zeros" if many and not self.blank_rows else None
        margin = 4 if many else max(8, greatest / least)
        if least / margin <= peak <= greatest * margin:
            return None
        return (
            f"its values are on another scale: a row's largest is about {peak:.3g}, "
            f"where it was {_span(least, greatest)} in training"
        )

    def _fractions(self, numbers: Array) -> str | None:
        present = numbers[~np.isnan(numbers)]
        if not self.whole or np.count_nonzero(present % 1) < 3 or np.abs(present).max() > 1:
            return None
        if (high := np.nanmax(self.high)) < FAR:
            return None
        return f"its values are fractions up to 1, where training had whole numbers up to {high:g}"

    def _far_columns(self, rows: Array) -> Array:
        far = self.outside(rows, ABSURD).mean(axis=0) >= 0.1
        if len(rows) >= MANY_ROWS:
            far |= self.outside(rows, FAR).mean(axis=0) >= 0.9
        return np.flatnonzero(far)

    def _far_column(self, rows: Array, far: Array, name_of: Callable[[int], str]) -> str | None:
        if not len(far):
            return None
        first = int(far[0])
        found = _span(np.nanmin(rows[:, first]), np.nanmax(rows[:, first]))
        return (
            f"column {name_of(first)} holds {found}, "
            f"where it held {_span(self.low[first], self.high[first])} in training"
        )

    def _unknown_column(self, rows: Array, name_of: Callable[[int], str]) -> str | None:
        if len(rows) < MANY_ROWS:
            return None
        if len(empty := np.flatnonzero(np.isnan(rows).all(axis=0) & self.complete)):
            return f"column {name_of(int(empty[0]))} is empty, where it had no gap in training"
        if len(new := np.flatnonzero((rows == -1).all(axis=0) & self.closed)):
            return f"column {name_of(int(new[0]))} holds no category that it held in training"
        return None

    def _mostly_outside(self, rows: Array) -> str | None:
        varying = np.count_nonzero(self.high > self.low)
        if varying < 4:
            return None
        # Among many rows, a smaller distance counts if nearly every value lies beyond it.
        limits = {2: 0.5, 0.5: 0.9} if len(rows) >= MANY_ROWS else {2: 0.5}
        for ranges, most in limits.items():
            if (share := self.outside(rows, ranges).sum() / len(rows) / varying) > most:
                return f"{share:.0%} of its values lie far outside their range in training"
        return None

    def outside(self, rows: Array, ranges: float) -> Array:
        """Which cells lie this many ranges away. A constant column has no range, and no weight."""
        margin = np.where(self.high > self.low, ranges * (self.high - self.low), np.inf)
        return np.asarray((rows < self.low - margin) | (rows > self.high + margin))


def row_peaks(numbers: Array) -> Array:
    """(rows, columns) -> (rows,) each row's largest magnitude, passing over gaps."""
    highest = np.fmax.reduce(numbers, axis=1, initial=0).astype(np.float64)
    if numbers.dtype.kind in "bu":
        return np.asarray(highest)
    return np.asarray(np.fmax(highest, -np.fmin.reduce(numbers, axis=1, initial=0).astype(float)))


def _span(low: float, high: float) -> str:
    ends = f"{low:.4g}", f"{high:.4g}"
    return ends[0] if ends[0] == ends[1] else " to ".join(ends)
