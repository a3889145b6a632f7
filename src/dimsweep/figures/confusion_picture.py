"""The picture of a confusion matrix that every trial logs.

Matplotlib would take most of the time that logging a trial costs. Here the labels are drawn once
for a sweep, and all is one shade of ink, which makes a PNG quick to write and small.
"""

from functools import lru_cache

import numpy as np
from PIL import Image

from dimsweep.arrays import Array
from dimsweep.figures.lettering import stencil, write
from dimsweep.figures.style import short_names

MAX_NUMBERED, MAX_NAMED = 20, 120  # classes
MAX_NAME = 26  # characters
MARGIN, HEADING = 12, 52  # pixels, as are all sizes here
INK = 255
_PALETTE = np.linspace((255, 255, 255), (8, 48, 107), 256).round().astype(np.uint8).tobytes()


def picture(counts: Array, classes: list[str], title: str) -> Image.Image:
    """`counts` is (true, predicted). A cell shows its count, and is shaded by its row's share."""
    sheet = _sheet(tuple(classes))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    is_numbered = len(classes) <= MAX_NUMBERED
    depths = shares if is_numbered else np.sqrt(shares)  # else a few errors would not be seen
    shades = Image.fromarray((6 + depths * (INK - 6)).astype(np.uint8))
    # A grid with fewer pixels than classes must not skip any.
    blend = Image.Resampling.NEAREST if sheet.cell >= 1 else Image.Resampling.BOX
    image = sheet.blank.copy()
    image.paste(shades.resize((sheet.side, sheet.side), blend), (sheet.left, HEADING))
    if is_numbered:
        size = min(15, int(1.4 * sheet.cell / max(len(str(counts.max())), 3)))
        for row, column in zip(*np.nonzero(counts), strict=True):
            x, y = sheet.left + (column + 0.5) * sheet.cell, HEADING + (row + 0.5) * sheet.cell
            ink = 0 if shares[row, column] > 0.5 else INK
            write(image, stencil(str(counts[row, column]), size), x, y, ink)
    write(image, stencil(short_names([title], image.width // 9)[0], 15), image.width / 2, 16, INK)
    image.putpalette(_PALETTE)
    return image


class _Sheet:
    """The names and captions for one set of classes, around an empty grid."""

    def __init__(self, classes: tuple[str, ...]) -> None:
        count = len(classes)
        self.side = count * min(max(480 // count, 30), 110) if count <= MAX_NUMBERED else 1200
        if MAX_NUMBERED < count <= MAX_NAMED:
            self.side = count * max(640 // count, 11)
        self.cell = self.side / count
        stride = -(-count // MAX_NAMED)
        names = dict(list(enumerate(short_names(classes, MAX_NAME)))[::stride])
        size = min(14, int(self.cell * stride))
        longest = max(stencil(name, size).width for name in names.values())
        is_upright = longest < self.cell - 4
        self.left = 2 * MARGIN + 22 + longest
        below = 2 * MARGIN + 22 + (size if is_upright else longest)
        width, height = max(self.left + self.side + MARGIN, 420), HEADING + self.side + below
        self.blank = Image.new("L", (width, height))
        for number, name in names.items():
            middle, turned = (number + 0.5) * self.cell, stencil(name, size, upright=is_upright)
            write(self.blank, stencil(name, size), self.left - 6, HEADING + middle, INK, (1, 0.5))
            write(self.blank, turned, self.left + middle, HEADING + self.side + 6, INK, (0.5, 0))
        across, upward = stencil("predicted", 14), stencil("true class", 14, upright=False)
        write(self.blank, across, self.left + self.side / 2, height - MARGIN - 8, INK)
        write(self.blank, upward, MARGIN + 8, HEADING + self.side / 2, INK)
        hint = stencil("Darker is a larger share of the true class", 11)
        write(self.blank, hint, width / 2, 37, INK)


_sheet = lru_cache(maxsize=1)(_Sheet)
