"""Scores and errors, against the code size and by class."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from dimsweep.arrays import Array
from dimsweep.figures.style import (
    ACCENT,
    COLOURS,
    MUTED,
    legend_room,
    look,
    panels,
    short,
    side_legend,
    size_axis,
    styled,
)

LABEL_LENGTH = 40
MAX_MARKED_POINTS = 60
WIDE_GAP = 4
HATCHES = ("", "///", "...", "xxx", "\\\\\\", "---", "++")


@dataclass(frozen=True)
class Series:
    label: str
    sizes: list[float]
    values: list[float]
    intervals: list[tuple[float, float]] | None = None


@styled()
def against_k(
    series: list[Series],
    title: str,
    measure: str,
    recommended: tuple[float, float] | None = None,
    baseline: float | None = None,
) -> Figure:
    labels = [short(one.label, LABEL_LENGTH) for one in series]
    labels += ["no reduction"] * (baseline is not None)
    labels += [f"recommended: k={recommended[0]:g}"] if recommended else []
    figure, (axes,) = panels(right=legend_room(labels))
    handles = []
    for number, one in enumerate(series):
        style = look(number)
        size = 4 if len(one.sizes) <= MAX_MARKED_POINTS else 0
        sizes, values = np.array(one.sizes, float), np.array(one.values)
        # A solid line across a wide gap would suggest scores that were never measured.
        gaps = np.flatnonzero(sizes[1:] > WIDE_GAP * sizes[:-1]) + 1
        axes.plot(sizes, values, color=style["color"], linestyle=":", linewidth=0.8)
        broken = np.insert([sizes, values], gaps, np.nan, axis=1)
        handles += axes.plot(*broken, markersize=size, linewidth=1.4, **style)
        if one.intervals:
            for part in np.split(np.column_stack([sizes, one.intervals]), gaps):
                axes.fill_between(
                    *part.T, color=style["color"], alpha=0.2, linewidth=4 * (len(part) == 1)
                )
    if baseline is not None:
        handles.append(axes.axhline(baseline, color=MUTED, linestyle="--", linewidth=1))
    if recommended:
        handles += axes.plot(*recommended, "o", markersize=12, markerfacecolor="none", color=ACCENT)
    size_axis(axes, [size for one in series for size in one.sizes])
    axes.set(title=title, ylabel=measure)
    side_legend(axes, handles, labels)
    return figure


@styled()
def per_class(scores: dict[str, Array], classes: list[str], published: dict[str, Array]) -> Figure:
    """Bars for each model, with a tick where a published figure is known."""
    names = [short(name) for name in classes]
    labels = [short(label, LABEL_LENGTH) for label in scores] + ["published"] * bool(published)
    width = float(np.clip(len(classes) * (0.1 + 0.09 * len(scores)), 3.5, 11))
    font = min(9, 62 * width / len(classes))
    bottom = 0.25 + max(map(len, names)) * font / 118
    figure, (axes,) = panels(size=(width, 2.3), left=0.6, right=legend_room(labels), bottom=bottom)
    places, thickness = np.arange(len(classes)), 0.8 / len(scores)
    handles: list[object] = []
    ticks: list[object] = []
    for number, (label, values) in enumerate(scores.items()):
        middles = places + (number - (len(scores) - 1) / 2) * thickness
        edges = np.column_stack([middles - thickness / 2, middles + thickness / 2]).ravel()
        heights = np.column_stack([np.nan_to_num(values), np.zeros(len(values))]).ravel()[:-1]
        # One outline for all of a model's bars draws much faster than a patch for each.
        style: dict[str, Any] = {
            "facecolor": COLOURS[number],
            "hatch": HATCHES[number],
            "edgecolor": "white",
        }
        handles.append(axes.stairs(heights, edges, fill=True, linewidth=0, **style))
        if label in published:
            ticks = [
                *axes.plot(
                    middles,
                    published[label],
                    "D",
                    color="black",
                    markersize=3.5,
                    markeredgecolor="white",
                    markeredgewidth=0.5,
                )
            ]
    axes.set_xticks(places, names, rotation=90 * (max(map(len, names)) > 2), fontsize=font)
    axes.set(title="Test F1 by class", ylabel="F1", ylim=(0, 1.02), xlim=(-0.6, len(classes) - 0.4))
    side_legend(axes, handles + ticks, labels)
    return figure
