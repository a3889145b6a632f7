"""The range and the ticks of an axis."""

from dataclasses import dataclass
from math import ceil, floor, log10
from typing import Self

import numpy as np

from dimsweep.arrays import Array

MARGIN = 0.05
MAX_TICKS = 7
LOG_FROM = {2: 8, 10: 100}  # by base: the largest value over the smallest


@dataclass(frozen=True)
class Scale:
    low: float  # both ends are exponents, if there is a base
    high: float
    base: int | None
    is_whole: bool  # all its values are whole numbers

    @classmethod
    def around(cls, values: Array, base: int | None) -> Self:
        places = _places(values, base)
        places = places[np.isfinite(places)]
        low, high = (float(places.min()), float(places.max())) if len(places) else (0, 1)
        margin = MARGIN * (high - low or abs(high) or 1)
        return cls(low - margin, high + margin, base, bool((values % 1 == 0).all()))

    def share(self, values: Array | float) -> Array:
        """How far along the axis they lie, from 0 to 1."""
        return np.asarray((_places(values, self.base) - self.low) / (self.high - self.low))

    @property
    def limits(self) -> tuple[float, float]:
        return (self.base**self.low, self.base**self.high) if self.base else (self.low, self.high)

    @property
    def ticks(self) -> dict[float, str]:
        """Round values, each with its text."""
        least = (self.high - self.low) / MAX_TICKS
        power = 10.0 ** floor(log10(least))
        step = next(power * times for times in (1, 2, 5, 10) if power * times >= least)
        if self.base or self.is_whole:
            step = max(step, 1)
        places = [n * step for n in range(ceil(self.low / step), floor(self.high / step) + 1)]
        values = [self.base**place for place in places] if self.base else places
        return {value: f"{value:,.6g}" for value in values}


def base_for(values: Array, base: int) -> int | None:
    """`base` if the values span enough for a logarithmic axis."""
    finite = values[np.isfinite(values)]
    is_wide = len(finite) and finite.max() >= LOG_FROM[base] * finite.min() > 0
    return base if is_wide else None


def _places(values: Array | float, base: int | None) -> Array:
    places = np.asarray(values, dtype=float)
    if not base:
        return places
    return np.asarray(np.log(np.where(places > 0, places, np.nan)) / np.log(base))
