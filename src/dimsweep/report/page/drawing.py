"""What `charts.html` needs worked out. Places are percentages, so that text never shrinks."""

from base64 import b64encode
from collections.abc import Iterator

import numpy as np

from dimsweep.arrays import Array
from dimsweep.figures import raster
from dimsweep.figures.charts import Chart, Confusion, Plot, Trace
from dimsweep.figures.pictures import montage
from dimsweep.figures.style import DASHES, MARKERS


def kind(chart: Chart) -> str:
    return type(chart).__name__.lower()


def across(plot: Plot, x: float) -> str:
    return f"{plot.across.share(x):.2%}"


def down(plot: Plot, y: float) -> str:
    return f"{1 - plot.up.share(y):.2%}"


def points(plot: Plot, trace: Trace) -> list[list[float]]:
    return list(np.round(100 * plot.placed(trace.x, trace.y), 1).tolist())


def path(plot: Plot, trace: Trace) -> str:
    """A line through its points; or, for a cloud, strokes without length, whose caps are dots."""
    if trace.is_faint:
        return "".join(f"M{x} {y}h0" for x, y in points(plot, trace))
    return "M" + "L".join(f"{x} {y}" for x, y in points(plot, trace))


def dashes(trace: Trace) -> str:
    return " ".join(map(str, DASHES[trace.dash or 0])) or "none"


def outline(trace: Trace, radius: float) -> str:
    return " ".join(f"{radius * x:.1f},{-radius * y:.1f}" for x, y in MARKERS[trace.marker or 0])


def strip(pictures: Array, shape: Array) -> str:
    """As the address of an image."""
    return f"data:image/png;base64,{b64encode(raster.png(montage([pictures], shape))).decode()}"


def depth(plot: Plot, band: tuple[float, float]) -> str:
    return f"{plot.up.share(band[1]) - plot.up.share(band[0]):.2%}"


def value(number: float, style: str) -> str:
    return format(number, style)


def has_long_names(chart: Confusion) -> bool:
    """Whether they must be turned to fit above their columns."""
    longest = max(map(len, chart.classes))
    return longest > 2 and longest * len(chart.classes) > 30


def cells(chart: Confusion) -> Iterator[tuple[str, list[tuple[int, str]]]]:
    """Each class, with the count and the style of each cell in its row."""
    for row, name in enumerate(chart.classes):
        styles = [""] * len(chart.classes)
        for column in np.flatnonzero(chart.counts[row]):
            styles[column] = f"background: #{chart.colours[row, column].tobytes().hex()}"
            if chart.is_dark[row, column]:
                styles[column] += "; color: #fff"
        yield name, list(zip(chart.counts[row].tolist(), styles, strict=True))
