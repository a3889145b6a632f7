"""Text for the pictures that Pillow draws."""

from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from unicodedata import east_asian_width

from PIL import Image, ImageDraw, ImageFont

from dimsweep.figures.style import INK, WIDE_SCRIPT_FONTS


@cache
def _font(size: int, *, wide_script: bool) -> ImageFont.FreeTypeFont:
    if wide_script:
        from matplotlib.font_manager import fontManager

        for font in fontManager.ttflist:
            if font.name.startswith(WIDE_SCRIPT_FONTS):
                return ImageFont.truetype(font.fname, size)
    # Pillow's own font has few letters. Matplotlib's has most, and is found without importing it.
    package = find_spec("matplotlib")
    assert package and package.origin
    path = Path(package.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"
    return ImageFont.truetype(path, size)


@lru_cache(maxsize=2048)
def stencil(text: str, size: int, *, upright: bool = True) -> Image.Image:
    """A mask of the text, which is far quicker to paste again than to draw again."""
    font = _font(size, wide_script=any(east_asian_width(sign) == "W" for sign in text))
    mask = Image.new("L", (int(font.getlength(text)) + 2, round(1.3 * size)))
    ImageDraw.Draw(mask).text((0, mask.height / 2), text, 255, font, anchor="lm")
    return mask if upright else mask.transpose(Image.Transpose.ROTATE_90)


def write(
    image: Image.Image,
    mask: Image.Image,
    x: float,
    y: float,
    colour: str | int = INK,
    anchor: tuple[float, float] = (0.5, 0.5),
) -> None:
    """Put the point that lies `anchor` across and down the stencil at (x, y)."""
    corner = round(x - anchor[0] * mask.width), round(y - anchor[1] * mask.height)
    image.paste(colour, corner, mask)
