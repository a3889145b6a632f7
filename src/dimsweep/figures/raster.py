"""Draws a plot with Pillow: the curve that a sweep stores, and that a notebook shows."""

import io
from itertools import accumulate, cycle, pairwise, takewhile
from math import ceil

import numpy as np
from PIL import Image, ImageDraw

from dimsweep.arrays import Array
from dimsweep.figures.charts import Plot, Trace
from dimsweep.figures.lettering import stencil, write
from dimsweep.figures.style import DASHES, GRID, INK, MARKERS, MUTED, short_names

ZOOM = 2  # Pillow smooths no line, so the picture is drawn larger and then reduced
FONT = 13 * ZOOM
CORNER, SIZE = ZOOM * np.array([70, 14]), ZOOM * np.array([520, 310])  # of the plotted area
LEGEND_ROW = 22 * ZOOM


def png(image: Image.Image) -> bytes:
    content = io.BytesIO()
    image.save(content, "png", compress_level=2)
    return content.getvalue()


def plot_picture(plot: Plot) -> Image.Image:
    keyed = [each for each in (*plot.traces, plot.level, plot.spot) if each and each.label]
    labels = [stencil(name, FONT) for name in short_names([each.label for each in keyed], 48)]
    right, bottom = (CORNER + SIZE).tolist()
    width = right + 62 * ZOOM + max((label.width for label in labels), default=0)
    image = Image.new("RGB", (width, max(bottom + 52 * ZOOM, LEGEND_ROW * len(keyed))), "white")
    pen = ImageDraw.Draw(image)
    _frame(image, pen, plot)
    for trace in plot.traces:
        _trace(pen, trace, CORNER + SIZE * plot.placed(trace.x, trace.y), *plot.strokes(trace))
    if spot := plot.spot:
        if spot.interval:
            ends = plot.placed(np.array([spot.x] * 2), np.array(spot.interval))
            _line(pen, CORNER + SIZE * ends, INK, 1)
        _ring(pen, CORNER + SIZE * plot.placed(spot.x, spot.y)[0])
    for number, (each, label) in enumerate(zip(keyed, labels, strict=True)):
        y = CORNER[1] + LEGEND_ROW * (number + 0.3)
        key = np.array([(right + ZOOM * x, y) for x in (16, 31, 46)])
        if isinstance(each, Trace):
            _trace(pen, each, key, 1.7, 3.2, marked=slice(1, 2))
        elif each is spot:
            _ring(pen, key[1])
        else:
            _line(pen, key, MUTED, 1.2, dash=1)
        write(image, label, right + 54 * ZOOM, y, anchor=(0, 0.5))
    return image.reduce(ZOOM)


def _frame(image: Image.Image, pen: ImageDraw.ImageDraw, plot: Plot) -> None:
    (left, top), (right, bottom) = CORNER.tolist(), (CORNER + SIZE).tolist()

    def height(value: float) -> float:
        return float(bottom - SIZE[1] * plot.up.share(value))

    for value, text in plot.up.ticks.items():
        pen.line([left, height(value), right, height(value)], GRID, ZOOM)
        write(image, stencil(text, FONT), left - 6 * ZOOM, height(value), anchor=(1, 0.5))
    for value, text in plot.across.ticks.items():
        x = float(left + SIZE[0] * plot.across.share(value))
        pen.line([x, bottom, x, bottom + 4 * ZOOM], MUTED, ZOOM)
        write(image, stencil(text, FONT), x, bottom + 14 * ZOOM)
    if level := plot.level:
        if level.band:
            pen.rectangle([left, height(level.band[1]), right, height(level.band[0])], GRID)
        _line(pen, np.array([(x, height(level.value)) for x in (left, right)]), MUTED, 1.2, dash=1)
    pen.line([left, top, left, bottom, right, bottom], MUTED, ZOOM)
    write(image, stencil(plot.x_title, FONT), (left + right) / 2, bottom + 36 * ZOOM)
    write(image, stencil(plot.y_title, FONT, upright=False), 14 * ZOOM, (top + bottom) / 2)


def _trace(
    pen: ImageDraw.ImageDraw,
    trace: Trace,
    points: Array,
    width: float,
    radius: float,
    marked: slice = slice(None),
) -> None:
    if trace.dash is not None and len(points) > 1:
        _line(pen, points, trace.colour, width, trace.dash)
    if trace.marker is not None:
        outline = ZOOM * radius * np.array(MARKERS[trace.marker]) * (1, -1)
        for point in points[marked]:
            pen.polygon((point + outline).ravel().tolist(), trace.colour)


def _line(
    pen: ImageDraw.ImageDraw, points: Array, colour: str, width: float, dash: int = 0
) -> None:
    pieces = [points]
    if DASHES[dash]:
        along = np.append(0, np.cumsum(np.hypot(*np.diff(points, axis=0).T))) / ZOOM
        cuts = [*takewhile(lambda cut: cut < along[-1], accumulate(cycle(DASHES[dash]), initial=0))]
        places = np.column_stack([np.interp([*cuts, along[-1]], along, each) for each in points.T])
        pieces = [np.array(pair) for pair in pairwise(places)][::2]
    for piece in pieces:
        pen.line(piece.ravel().tolist(), colour, ceil(ZOOM * width))


def _ring(pen: ImageDraw.ImageDraw, centre: Array) -> None:
    pen.circle(centre.tolist(), 9 * ZOOM, outline=INK, width=2 * ZOOM)
