"""Draws charts with Matplotlib, for print and for the axes of a Python user."""

import io
import logging
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from dimsweep.figures.charts import Bars, Chart, Confusion, Names, Plot, Strips
from dimsweep.figures.pictures import montage
from dimsweep.figures.style import (
    DASHES,
    GRID,
    INK,
    MARKERS,
    MUTED,
    WIDE_SCRIPT_FONTS,
    short_names,
)

POINTS = 0.75  # in a pixel
NAME_LENGTH = 44
SETTINGS = {
    "font.size": 9,
    "text.parse_math": False,  # a class may be called $x$
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "pdf.fonttype": 42,
}

logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)  # it announces its cache


def file_content(charts: Sequence[Chart], kind: str, dpi: int, title: str) -> bytes:
    installed = sorted({font.name for font in fontManager.ttflist})
    fonts = ["DejaVu Sans", *[name for name in installed if name.startswith(WIDE_SCRIPT_FONTS)][:1]]
    settings: Any = SETTINGS | {"font.family": fonts}
    widths, heights = zip(*map(_inches, charts), strict=True)
    content = io.BytesIO()
    with mpl.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((sum(widths), max(heights) + 0.3), layout="constrained")
        row = figure.subplots(1, len(charts), squeeze=False, width_ratios=widths)[0]
        for chart, axes in zip(charts, row, strict=True):
            draw(chart, axes)
        if title:
            figure.suptitle(title, fontsize=10, wrap=True)
        figure.savefig(content, format=kind, dpi=dpi)
    return content.getvalue()


def drawn_on(plot: Plot, axes: Axes | None) -> Axes:
    """Without axes, on a new pyplot figure."""
    if axes is None:
        from matplotlib import pyplot

        axes = pyplot.subplots(figsize=(8, 4), layout="constrained")[1]
    draw(plot, axes)
    return axes


def _inches(chart: Chart) -> tuple[float, float]:
    match chart:
        case Plot():
            has_legend = any(trace.label for trace in chart.traces)
            return 7.6 if has_legend else 4.8, 3.6
        case Bars():
            return 7, 0.6 + len(chart.names) * (0.08 + 0.15 * len(chart.sets))
        case Confusion():
            side = 2.5 + 0.22 * len(chart.classes)
            return (side + 0.06 * max(map(len, short_names(chart.classes))),) * 2
        case Strips():
            height, width = chart.shape[:2]
            return 7, 0.2 + len(chart.pictures) * min(2, 0.75 * height / width)
        case Names():
            return 5, 0.2 + 0.2 * len(chart.names)


def draw(chart: Chart, axes: Axes) -> None:
    match chart:
        case Plot():
            _plot(chart, axes)
        case Bars():
            _bars(chart, axes)
        case Confusion():
            _confusion(chart, axes)
        case Strips():
            image = montage(list(chart.pictures.values()), chart.shape)
            axes.imshow(np.asarray(image))
            places = (np.arange(len(chart.pictures)) + 0.5) * image.height / len(chart.pictures)
            axes.set_yticks(places, short_names(list(chart.pictures), NAME_LENGTH))
            axes.set_xticks([])
            _unframe(axes)
        case Names():
            names = enumerate(short_names(chart.names, 60), 1)
            axes.text(0, 1, "\n".join(f"{number}. {name}" for number, name in names), va="top")
            axes.set_axis_off()


def _plot(plot: Plot, axes: Axes) -> None:
    keys: list[tuple[Any, str]] = []
    for trace in plot.traces:
        width, radius = plot.strokes(trace)
        style: dict[str, Any] = {"linestyle": ""}
        if trace.dash is not None:
            style = {"dashes": [length / width for length in DASHES[trace.dash]]}
        if trace.marker is not None:
            outline = np.array(MARKERS[trace.marker])
            size = 2 * POINTS * radius * abs(outline).max()
            style |= {"marker": [*outline, outline[0]], "markersize": size, "markeredgewidth": 0}
        line: Line2D = axes.plot(
            trace.x, trace.y, color=trace.colour, linewidth=POINTS * width, **style
        )[0]
        line.set_label(trace.label)
        keys.append((line, trace.label))
    if level := plot.level:
        keys.append((axes.axhline(level.value, color=MUTED, ls="--", linewidth=1), level.label))
        if level.band:
            axes.axhspan(*level.band, color=GRID, zorder=0)
    if spot := plot.spot:
        if spot.interval:
            axes.vlines(spot.x, *spot.interval, color=INK, linewidth=0.8)
        ring = axes.plot(spot.x, spot.y, "o", markersize=13, markerfacecolor="none", color=INK)
        keys.append((ring[0], spot.label))
    halo = [withStroke(linewidth=3, foreground="white")]
    for text, x, y, colour in plot.words:
        axes.text(x, y, text, color=colour, ha="center", weight="bold", path_effects=halo)
    for name, scale, axis in (("x", plot.across, axes.xaxis), ("y", plot.up, axes.yaxis)):
        axes.set(**{f"{name}scale": "log" if scale.base else "linear"})
        axes.set(**{f"{name}lim": scale.limits})
        ticks = scale.ticks if plot.has_ticks else {}
        axis.set_ticks(list(ticks), list(ticks.values()))
    axes.minorticks_off()
    axes.set(xlabel=plot.x_title, ylabel=plot.y_title)
    _legend(axes, keys)


def _bars(bars: Bars, axes: Axes) -> None:
    places, thickness = np.arange(len(bars.names)), 0.8 / len(bars.sets)
    keys = []
    for number, each in enumerate(bars.sets):
        middles = places - 0.4 + (number + 0.5) * thickness
        drawn = axes.barh(middles, each.values, thickness, color=each.colour)
        axes.bar_label(drawn, [f"{value:{bars.style}}" for value in each.values], padding=3)
        keys.append((drawn, each.label))
    axes.set_yticks(places, short_names(bars.names, NAME_LENGTH))
    axes.set(xlim=(0, 1.12 * bars.longest), ylim=(len(places) - 0.5, -0.5), xticks=[])
    _unframe(axes)
    _legend(axes, keys)


def _confusion(chart: Confusion, axes: Axes) -> None:
    names = short_names(chart.classes)
    axes.imshow(chart.colours, interpolation="none")
    axes.set_xticks(range(len(names)), names, rotation=90 if max(map(len, names)) > 2 else 0)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="predicted", ylabel="true class")
    size = 8 if len(names) < 16 else 6
    for row, column in np.argwhere(chart.counts):
        colour = "white" if chart.is_dark[row, column] else INK
        text = str(chart.counts[row, column])
        axes.text(column, row, text, color=colour, ha="center", va="center", fontsize=size)
    _unframe(axes)


def _unframe(axes: Axes) -> None:
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _legend(axes: Axes, keys: list[tuple[Any, str]]) -> None:
    # Labels are passed outright, or one that starts with an underscore would be dropped.
    if labelled := [(handle, label) for handle, label in keys if label]:
        handles, labels = zip(*labelled, strict=True)
        names = short_names(labels, NAME_LENGTH)
        axes.legend(handles, names, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)
