"""The picture of a confusion matrix that every trial logs.

Matplotlib would take most of the time that logging a trial costs. Here the labels are drawn once
for a sweep, and all is one shade of ink, which makes a PNG quick to write and small.
"""

from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from dimsweep.arrays import Array
from dimsweep.text import printable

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
            stamp = _number(int(counts[row, column]), size)
            x = sheet.left + int((column + 0.5) * sheet.cell) - stamp.width // 2
            y = HEADING + int((row + 0.5) * sheet.cell) - stamp.height // 2
            image.paste(0 if shares[row, column] > 0.5 else INK, (x, y), stamp)
    title = _short(title, image.width // 9)
    ImageDraw.Draw(image).text((image.width // 2, 16), title, INK, _font(title, 15), "mm")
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
        names = {number: _short(classes[number], MAX_NAME) for number in range(0, count, stride)}
        size = min(14, int(self.cell * stride))
        longest = int(max(_font(name, size).getlength(name) for name in names.values()))
        is_upright = longest < self.cell - 4
        self.left = 2 * MARGIN + 22 + longest
        below = 2 * MARGIN + 22 + (size if is_upright else longest)
        width, height = max(self.left + self.side + MARGIN, 420), HEADING + self.side + below
        self.blank = Image.new("L", (width, height))
        for number, name in names.items():
            stamp, middle = _stamp(name, size), int((number + 0.5) * self.cell)
            self._put(stamp, self.left - 6 - stamp.width // 2, HEADING + middle)
            if not is_upright:
                stamp = stamp.rotate(90, expand=True)
            self._put(stamp, self.left + middle, HEADING + self.side + 6 + stamp.height // 2)
        self._put(_stamp("predicted", 14), self.left + self.side // 2, height - MARGIN - 8)
        upward = _stamp("true class", 14).rotate(90, expand=True)
        self._put(upward, MARGIN + 8, HEADING + self.side // 2)
        self._put(_stamp("Darker is a larger share of the true class", 11), width // 2, 37)

    def _put(self, stamp: Image.Image, x: int, y: int) -> None:
        self.blank.paste(INK, (x - stamp.width // 2, y - stamp.height // 2), stamp)


_sheet = lru_cache(maxsize=1)(_Sheet)


def _stamp(text: str, size: int) -> Image.Image:
    font = _font(text, size)
    stamp = Image.new("L", (int(font.getlength(text)) + 2, size + 4))
    ImageDraw.Draw(stamp).text((1, stamp.height / 2), text, INK, font, "lm")
    return stamp


@lru_cache(maxsize=4096)
def _number(count: int, size: int) -> Image.Image:
    return _stamp(str(count), size)


def _short(text: str, limit: int) -> str:
    """Both ends are kept, as names often differ only at one."""
    text = printable(text).replace("\n", " ").encode(errors="replace").decode()
    half = (limit - 1) // 2
    return text if len(text) <= limit else f"{text[:half]}…{text[-half:]}"


def _font(text: str, size: int) -> ImageFont.FreeTypeFont:
    return _loaded(size, wide=max(text, default=" ") >= "\u2e80")  # where the CJK scripts start


@cache
def _loaded(size: int, *, wide: bool) -> ImageFont.FreeTypeFont:
    if wide:
        from matplotlib.font_manager import fontManager

        from dimsweep.figures.style import WIDE_SCRIPT_FONTS

        for font in fontManager.ttflist:
            if font.name.startswith(WIDE_SCRIPT_FONTS):
                return ImageFont.truetype(font.fname, size)
    # The reports' font, found without the time that Matplotlib takes to import.
    package = find_spec("matplotlib")
    assert package and package.origin
    fonts = Path(package.origin).parent / "mpl-data" / "fonts" / "ttf"
    return ImageFont.truetype(fonts / "DejaVuSans.ttf", size)
