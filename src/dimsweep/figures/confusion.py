"""Confusion matrices, normalised by row."""

from functools import cache

import numpy as np
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D

from dimsweep.arrays import Array
from dimsweep.figures.style import panels, short, styled

MAX_ANNOTATED = 20
MAX_LABELS = 120


@cache
def _number(percent: int) -> Path:
    """As a shape, because a hundred shapes draw far faster than a hundred texts."""
    path = TextPath((0, 0), f"{percent / 100:.2f}".removeprefix("0"), size=1)
    low, high = np.min(path.vertices, axis=0), np.max(path.vertices, axis=0)
    return path.transformed(Affine2D().translate(-(low[0] + high[0]) / 2, -0.36))


class _Sheet:
    """The axes and labels for one set of classes, ready to show any counts."""

    def __init__(self, classes: tuple[str, ...]) -> None:
        count, names = len(classes), [short(name) for name in classes]
        side = float(np.clip(0.36 * count, 2.2, max(5.4, min(10, 0.11 * count))))
        stride = -(-count // MAX_LABELS)
        font = min(9, 62 * side * stride / count)
        longest = max(
            len(name.encode("gbk", "replace")) for name in names
        )  # wide signs count twice
        room = 0.5 + longest * font / 118
        upright = longest * font / 118 < side / count
        self.figure, (axes,) = panels(
            size=(side, side), left=room, right=0.85, bottom=0.6 if upright else room
        )
        edges = np.arange(count + 1) - 0.5
        self.mesh = axes.pcolormesh(
            edges, edges, np.zeros((count, count)), cmap="Blues", vmin=0, vmax=1
        )
        self.mesh.set_rasterized(count > 40)
        ticks = range(0, count, stride)
        axes.set_xticks(ticks, names[::stride], rotation=0 if upright else 90, fontsize=font)
        axes.set_yticks(ticks, names[::stride], fontsize=font)
        axes.set(xlabel="predicted", ylabel="true class", ylim=(count - 0.5, -0.5))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        bar = axes.inset_axes((1 + 0.1 / side, 0, 0.12 / side, 1))
        self.figure.colorbar(self.mesh, bar, label="share of the true class")
        self.title = self.figure.text(0.5, 1 - 0.22 / self.figure.get_figheight(), "", ha="center")
        scale = Affine2D().scale(min(0.15, 0.4 * side / count)) + self.figure.dpi_scale_trans
        self.numbers = PathCollection([], offset_transform=axes.transData, linewidths=0)
        self.numbers.set_transform(scale)
        axes.add_collection(self.numbers, autolim=False)

    def show(self, counts: Array, title: str) -> None:
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        self.mesh.set_array(shares)
        self.title.set_text(short(title, int(13 * self.figure.get_figwidth())))
        rows, columns = np.nonzero((shares > 0.005) & (len(counts) <= MAX_ANNOTATED))
        shown = shares[rows, columns]
        self.numbers.set_paths([_number(round(100 * share)) for share in shown])
        self.numbers.set_offsets(np.column_stack([columns, rows]))
        self.numbers.set_facecolor(["white" if share > 0.55 else "black" for share in shown])


@styled()
def matrix(counts: Array, classes: list[str], title: str) -> Figure:
    sheet = _Sheet(tuple(classes))
    sheet.show(counts, title)
    return sheet.figure
