"""The look that all figures share."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from PIL import Image

from dimsweep.text import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes differ as well.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
MARKERS = "os^DvPX<>*"
ACCENT, MUTED = "#D55E00", "#777777"
DPI = 120
WIDE_SCRIPT_FONTS = ("Noto Sans CJK", "Source Han Sans", "PingFang", "Microsoft YaHei", "WenQuanYi")


@cache
def _settings() -> Any:
    installed = sorted({font.name for font in font_manager.fontManager.ttflist})
    return {
        "font.family": [
            "DejaVu Sans",
            *[n for n in installed if n.startswith(WIDE_SCRIPT_FONTS)][:1],
        ],
        "font.size": 9,
        "text.parse_math": False,  # a class may be called $x$
        "text.usetex": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 10,
        "axes.titlelocation": "left",
        "axes.titley": 1.0,
        "axes.formatter.useoffset": False,
        "legend.frameon": False,
        "legend.fontsize": 8,
        "pdf.fonttype": 42,
    }


@contextmanager
def styled() -> Iterator[None]:
    """Also a decorator. Figures are both built and saved under it."""
    with mpl.rc_context(_settings()), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def look(number: int) -> dict[str, Any]:
    return {"color": COLOURS[number % len(COLOURS)], "marker": MARKERS[number % len(MARKERS)]}


def short(text: str, limit: int = 22) -> str:
    text = printable(text).replace("\n", " ")
    return text if len(text) <= limit else f"{text[: limit - 9]}…{text[-8:]}"


def panels(
    count: int = 1,
    *,
    size: tuple[float, float] = (4.7, 2.6),
    left: float = 0.8,
    right: float = 0.2,
    bottom: float = 0.55,
) -> tuple[Figure, list[Axes]]:
    """A row of axes of `size` inches. Margins are given, as finding them would double the time."""
    width, height = count * (left + size[0]) + right, bottom + size[1] + 0.35
    figure = Figure((width, height), DPI)
    FigureCanvasAgg(figure)
    boxes = [
        ((left + n * (left + size[0])) / width, bottom / height, size[0] / width, size[1] / height)
        for n in range(count)
    ]
    return figure, [figure.add_axes(box) for box in boxes]


def legend_room(labels: list[str]) -> float:
    return 0.6 + 0.065 * max(map(len, labels)) if labels else 0.2


def side_legend(axes: Axes, handles: list[Any], labels: list[str], scale: float = 1) -> None:
    # Labels are passed outright, or one that starts with an underscore would be dropped.
    axes.legend(
        handles,
        labels,
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        borderaxespad=0,
        markerscale=scale,
    )


def use_log(axes: Axes, which: str, base: int = 10) -> None:
    axis = axes.xaxis if which == "x" else axes.yaxis
    axes.set(**{f"{which}scale": "log"})
    low, high = axis.get_data_interval()
    subs = (1, 2, 5) if base == 10 and high < 300 * low else (1,)
    axis.set_major_locator(LogLocator(base, subs))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))


def size_axis(axes: Axes, sizes: list[float]) -> None:
    axes.set_xlabel("code size k")
    if max(sizes) >= 16 * min(sizes):
        use_log(axes, "x", 2)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))


def canvas_image(figure: Figure) -> Image.Image:
    canvas: Any = figure.canvas
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


@styled()
def to_bytes(figure: Figure, kind: str, dpi: int = DPI) -> bytes:
    """`kind` is "png" or "pdf"."""
    content = io.BytesIO()
    if kind == "png":
        figure.set_dpi(dpi)
        figure.canvas.draw()
        canvas_image(figure).save(content, "png", compress_level=2)
    else:
        figure.savefig(content, format=kind, dpi=300)
    return content.getvalue()
