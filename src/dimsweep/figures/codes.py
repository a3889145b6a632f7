"""What a reducer keeps: its variance, and its codes in a plane."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from dimsweep.arrays import Array
from dimsweep.figures.style import (
    ACCENT,
    COLOURS,
    legend_room,
    look,
    panels,
    short,
    side_legend,
    styled,
)

SCREE_BARS = 10
MAX_CLASSES = 12


@styled()
def variance(shares: Array, k: int) -> Figure:
    figure, (scree, total) = panels(2, size=(2.9, 2.4), left=0.7)
    first = shares[:SCREE_BARS]
    numbers = np.arange(1, len(first) + 1)
    scree.bar_label(
        scree.bar(numbers, first, color=COLOURS[0]), [f"{100 * s:.1f}" for s in first], fontsize=7
    )
    scree.set(title="Scree", xlabel="component", ylabel="share of variance", xticks=numbers)
    cumulative = np.cumsum(shares)
    total.plot(np.arange(1, len(shares) + 1), cumulative, color=COLOURS[0])
    kept = cumulative[k - 1]
    total.plot([k, k], [0, kept], color=ACCENT, linestyle="--", marker="o", markevery=[1])
    late = k > len(shares) / 2
    label = f"k={k}: {kept:.1%}"
    total.annotate(
        label,
        (k, kept / 2),
        (-5 if late else 5, 0),
        textcoords="offset points",
        ha="right" if late else "left",
    )
    total.set(title="Cumulative variance", xlabel="components", ylim=(0, 1.03))
    for axes in (scree, total):
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))
    return figure


@styled()
def planes(codes: dict[str, tuple[Array, Array]], classes: list[str]) -> Figure:
    """Each entry is (points, their class numbers), under its title."""
    names = [short(name) for name in classes[:MAX_CLASSES]]
    if len(classes) > MAX_CLASSES:
        names.append(f"{len(classes) - MAX_CLASSES} more classes")
    figure, row = panels(
        len(codes), size=(3.1, 3.1), left=0.45, bottom=0.35, right=legend_room(names)
    )
    for axes, (title, (points, labels)) in zip(row, codes.items(), strict=True):
        if points.shape[1] == 1:  # spread a single number out, so that its points can be seen
            points = np.column_stack([points, np.random.default_rng(0).random(len(points))])
        handles = []
        for number in range(len(names)):
            other = number == MAX_CLASSES
            style = {"color": "#cccccc", "marker": ".", "zorder": 1} if other else look(number)
            chosen = points[labels >= number if other else labels == number]
            handles += axes.plot(
                *chosen.T, linestyle="", markersize=3.5, alpha=0.7, markeredgewidth=0, **style
            )
        axes.set(
            title=short(title, 38), xticks=[], yticks=[], xlabel="first axis", ylabel="second axis"
        )
    side_legend(row[-1], handles, names, scale=2)
    return figure
