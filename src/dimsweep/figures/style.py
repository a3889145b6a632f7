"""The look that all figures share, however they are drawn."""

from collections.abc import Sequence
from math import cos, pi, sin
from typing import TYPE_CHECKING

from dimsweep.text import printable

if TYPE_CHECKING:
    from dimsweep.figures.charts import Chart

# For reducers: Okabe and Ito's colours, which colour-blind readers can tell apart, and two more.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#7F3C8D", "#8C6D31")
# For classes, which must not be taken for reducers.
CLASS_COLOURS = (
    *("#332288", "#EE3366", "#999933", "#882255", "#22CCBB"),
    *("#224422", "#AA44EE", "#C9A88A", "#88CC22", "#667799"),
)
INK, DARK, MUTED, FAINT, GRID = "#1a1a1a", "#444444", "#777777", "#c4c4c4", "#ebebeb"
SHADE = (51, 65, 85)  # of a full cell in a confusion matrix
DASHES = ((), (7, 4), (2, 3), (9, 3, 2, 3), (14, 4), (4, 6))  # lengths on and off, in pixels
WIDE_SCRIPT_FONTS = ("Noto Sans CJK", "Source Han Sans", "PingFang", "Microsoft YaHei", "WenQuanYi")


def _polygon(corners: int, turn: float, reach: float) -> list[tuple[float, float]]:
    angles = (2 * pi * (corner / corners + turn) for corner in range(corners))
    return [(round(reach * sin(angle), 2), round(reach * cos(angle), 2)) for angle in angles]


# Outlines of about equal area, with y upwards: a disc, a square, a diamond, and so on.
MARKERS = (
    *(_polygon(12, 0, 1), _polygon(4, 1 / 8, 1.25), _polygon(3, 0, 1.45), _polygon(4, 0, 1.3)),
    *(_polygon(3, 1 / 2, 1.45), _polygon(5, 0, 1.15), _polygon(3, 1 / 4, 1.45)),
    _polygon(3, 3 / 4, 1.45),
)


def short_names(names: Sequence[str], limit: int = 24) -> list[str]:
    """Cut to about `limit` characters each, and still all different."""
    whole = [printable(name).replace("\n", " ").encode(errors="replace").decode() for name in names]
    if max(map(len, whole)) <= limit:
        return whole
    cut = [_without_middle(name, limit) for name in whole]
    if len(set(cut)) < len(cut):  # they differ only in their middles
        columns = enumerate(zip(*whole, strict=False))
        start = next((place for place, signs in columns if len(set(signs)) > 1), 0)
        cut = [_without_middle(f"…{name[start:]}" if start else name, limit) for name in whole]
    if len(set(cut)) < len(cut):
        cut = [f"{number}: {name}" for number, name in enumerate(cut, 1)]
    return cut


def _without_middle(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 9]}…{text[-8:]}"


def to_bytes(charts: Sequence["Chart"], kind: str, dpi: int = 120, title: str = "") -> bytes:
    """The charts side by side, as a "png" or "pdf" file."""
    from dimsweep.figures import paper  # late, as Matplotlib is slow to import

    return paper.file_content(charts, kind, dpi, title)
