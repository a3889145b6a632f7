"""What a figure shows, apart from how it is drawn."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from dimsweep.arrays import Array
from dimsweep.figures.axes import Scale
from dimsweep.figures.style import INK, MUTED, SHADE

CLOSE = 0.008  # of a plot's height: lines this near hide each other


@dataclass(frozen=True, eq=False)
class Trace:
    """Points, which a line joins unless `dash` is None."""

    label: str  # empty to stay out of the legend
    x: Array
    y: Array
    colour: str = INK
    marker: int | None = 0  # a position in MARKERS
    dash: int | None = 0  # a position in DASHES
    is_faint: bool = False  # small dots, of which there may be thousands

    @classmethod
    def cloud(cls, label: str, points: Array, colour: str) -> "Trace":
        """Of (points, 2)."""
        return cls(label, points[:, 0], points[:, 1], colour, dash=None, is_faint=True)


@dataclass(frozen=True)
class Level:
    """A horizontal rule, and perhaps a shaded band from one height up to another."""

    label: str
    value: float
    band: tuple[float, float] | None = None


@dataclass(frozen=True)
class Spot:
    """A ring around the point that matters, with its interval."""

    label: str
    x: float
    y: float
    interval: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False)
class Plot:
    traces: list[Trace]
    x_title: str
    y_title: str
    level: Level | None = None
    spot: Spot | None = None
    x_base: int | None = None  # of a logarithmic axis
    y_base: int | None = None
    has_ticks: bool = True
    y_includes: tuple[float, ...] = ()
    # Words to write at (x, y), each in its colour.
    words: list[tuple[str, float, float, str]] = field(default_factory=list)

    @cached_property
    def across(self) -> Scale:
        spot = [self.spot.x] if self.spot else []
        return Scale.around(np.concatenate([spot, *(t.x for t in self.traces)]), self.x_base)

    @cached_property
    def up(self) -> Scale:
        marked = list(self.y_includes)
        if self.level:
            marked += [self.level.value, *(self.level.band or ())]
        if self.spot:
            marked += self.spot.interval or [self.spot.y]
        return Scale.around(np.concatenate([marked, *(t.y for t in self.traces)]), self.y_base)

    def placed(self, x: Array | float, y: Array | float) -> Array:
        """(points, 2): the finite points, as shares of the plot from its top left corner."""
        points = np.column_stack([self.across.share(x), 1 - self.up.share(y)])
        return np.asarray(points[np.isfinite(points).all(axis=1)])

    def strokes(self, trace: Trace) -> tuple[float, float]:
        """Its line's width and its markers' radius, in pixels.

        A line grows for each later one that runs along it, so that it still shows beneath them.
        """
        if trace.is_faint:
            return 1, 2
        later = self.traces[self.traces.index(trace) + 1 :]
        covers = min(3, sum(self._runs_along(trace, other) for other in later))
        return 1.7 + 1.8 * covers, 3.2 + 1.1 * covers

    def _runs_along(self, trace: Trace, other: Trace) -> bool:
        if trace.dash is None or other.dash is None:
            return False
        _, ours, theirs = np.intersect1d(trace.x, other.x, return_indices=True)
        is_close = abs(self.up.share(trace.y[ours]) - self.up.share(other.y[theirs])) < CLOSE
        return bool((is_close[1:] & is_close[:-1]).any() or (len(ours) == 1 and is_close[0]))


@dataclass(frozen=True, eq=False)
class BarSet:
    label: str  # empty to stay out of the legend
    values: list[float]  # one for each name
    colour: str = MUTED


@dataclass(frozen=True, eq=False)
class Bars:
    names: list[str]
    sets: list[BarSet]
    style: str  # the format of a value, as in ".0%"
    full: float | None = None  # the value of a whole bar, if that is not the largest

    @property
    def longest(self) -> float:
        return self.full or max(value for each in self.sets for value in each.values) or 1


@dataclass(frozen=True, eq=False)
class Confusion:
    counts: Array  # (true class, predicted class)
    classes: list[str]

    @cached_property
    def shares(self) -> Array:
        """Of each true class."""
        return np.asarray(self.counts / np.maximum(self.counts.sum(axis=1, keepdims=True), 1))

    @cached_property
    def colours(self) -> Array:
        """(classes, classes, 3) bytes. The root keeps a rare mistake visible."""
        depths = np.sqrt(self.shares)[..., None]
        return np.asarray(255 + depths * (np.array(SHADE) - 255), dtype=np.uint8)

    @cached_property
    def is_dark(self) -> Array:
        return np.asarray(self.shares > 0.4)


@dataclass(frozen=True, eq=False)
class Strips:
    """Rows of pictures."""

    pictures: dict[str, Array]  # by label: (pictures, pixels) bytes
    shape: Array


@dataclass(frozen=True)
class Names:
    """Names in order."""

    names: list[str]


Chart = Plot | Bars | Confusion | Strips | Names
