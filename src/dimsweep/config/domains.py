"""The values that one setting may take in a sweep."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any


@dataclass(frozen=True)
class Choices:
    values: list[Any]

    @property
    def size(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.values)

    def probes(self) -> list[Any]:
        """Values that are all valid only if every value is."""
        return self.values


@dataclass(frozen=True)
class Steps:
    """`size` evenly spaced numbers, counted in decimal so that 0.1:0.5:0.1 holds 0.3 exactly."""

    first: Decimal
    step: Decimal
    size: int
    log: bool = False

    @property
    def whole(self) -> bool:
        return self.first % 1 == 0 and self.step % 1 == 0

    def at(self, position: int) -> int | float:
        value = self.first + position * self.step
        return int(value) if self.whole else float(value)

    def nearest(self, value: float) -> int | float:
        return self.at(round((Decimal(value) - self.first) / self.step))

    def __iter__(self) -> Iterator[int | float]:
        return map(self.at, range(self.size))

    def probes(self) -> list[Any]:
        return [self.at(position) for position in (0, min(1, self.size - 1), self.size - 1)]


@dataclass(frozen=True)
class Interval:
    """Every number between two ends, which only an adaptive search can visit."""

    low: float
    high: float
    log: bool = False

    size = float("inf")

    def __iter__(self) -> Iterator[float]:
        raise TypeError("An interval cannot be listed.")

    def probes(self) -> list[Any]:
        return [self.low, self.high]


Domain = Choices | Steps | Interval


def whole_numbers_to(limit: int) -> Steps:
    """From 1, to be searched on a logarithmic scale."""
    return Steps(Decimal(1), Decimal(1), limit, log=True)
