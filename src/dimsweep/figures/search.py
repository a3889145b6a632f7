"""How an adaptive search went."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from dimsweep.arrays import Array
from dimsweep.figures.style import (
    ACCENT,
    COLOURS,
    MUTED,
    legend_room,
    panels,
    short,
    side_legend,
    size_axis,
    styled,
)


@styled()
def history(values: Array, measure: str, *, higher_is_better: bool) -> Figure:
    """`values` are in the order of the search, with NaN for a setting that did not finish."""
    stopped = np.isnan(values)
    labels = ["finished", "best so far", *["pruned or failed"] * bool(stopped.any())]
    figure, (axes,) = panels(right=legend_room(labels))
    numbers = np.arange(1, len(values) + 1)
    best = (np.fmax if higher_is_better else np.fmin).accumulate(values)
    handles = [
        *axes.plot(numbers, values, "o", markersize=4, color=COLOURS[0]),
        *axes.step(numbers, best, where="post", color=ACCENT),
        *axes.plot(
            numbers[stopped],
            np.full(stopped.sum(), 0.02),
            "x",
            color=MUTED,
            transform=axes.get_xaxis_transform(),
        ),
    ]
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    axes.set(title="Search history", xlabel="setting", ylabel=measure, ymargin=0.1)
    side_legend(axes, handles[: len(labels)], labels)
    return figure


@styled()
def importance(shares: dict[str, float]) -> Figure:
    labels = [short(name, 30) for name in shares]
    figure, (axes,) = panels(
        size=(4, 0.3 + 0.3 * len(shares)), left=legend_room(labels) - 0.2, right=0.5
    )
    bars = axes.barh(range(len(shares)), list(shares.values()), color=COLOURS[0])
    axes.bar_label(bars, fmt="%.2f", padding=3)
    axes.set_yticks(range(len(shares)), labels)
    axes.invert_yaxis()
    axes.set(title="Setting importance", xlabel="share", xlim=(0, 1))
    return figure


@styled()
def pareto(points: Array, front: Array, across: str, up: str) -> Figure:
    """Both hold rows of (second objective, first objective), the front from its best score down."""
    labels = ["finished", "Pareto front"]
    figure, (axes,) = panels(right=legend_room(labels))
    handles = [
        *axes.plot(*points.T, "o", markersize=4, color=MUTED, alpha=0.6),
        *axes.step(*front[::-1].T, "D-", where="post", markersize=5, color=ACCENT),
    ]
    axes.set(title="Pareto front", xlabel=across, ylabel=up)
    if across == "k":
        size_axis(axes, points[:, 0].tolist())
    side_legend(axes, handles, labels)
    return figure
