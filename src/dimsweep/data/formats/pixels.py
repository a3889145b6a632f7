"""One image file as the pixels that a viewer would show."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, ImageSequence

from dimsweep.arrays import Array
from dimsweep.errors import InputError

FLOAT_BITS = 32
DEEP_BITS = {"I": 16, "F": FLOAT_BITS}  # by a mode's first letter: grey that 8 bits would clip
DEEP_STEP = 257  # 65535 / 255


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    try:
        # Given a path, Pillow maps a TIFF into memory, and then scrambles one that is turned.
        with path.open("rb") as file, Image.open(file) as image:
            yield image
    except (InputError, PermissionError):
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"{path} has too many pixels to open: scale it or delete it") from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise InputError(f"{path} is cut off or is not an image: replace or delete it") from error


def read_pixels(path: Path, mode: str | None, resize: Sequence[int] | None) -> tuple[Array, int]:
    """The pixels as (h, w) or (h, w, 3), and how many bits the file gives each value.

    `mode` is L for grey, RGB for colour, or None for what the file has.
    """
    with opened(path) as file:
        if (pages := _pages(file)) > 1:
            raise InputError(
                f"{path} holds {pages} pages or frames: save each as an image of its own, "
                "or save whole stacks as one array with numpy.save"
            )
        if "exif" in file.info:
            ImageOps.exif_transpose(file, in_place=True)
        bits = DEEP_BITS.get(file.mode[0], 8)
        image = file.convert("F") if bits > 8 else _converted(file, mode)
        if resize is not None:
            image = image.resize((resize[1], resize[0]), Image.Resampling.BILINEAR)
        return np.asarray(image), bits


def on_scale(pixels: Array, bits: int, wanted: int) -> Array:
    """Values of 8 bits on the scale of 16, or the other way round, so that white stays white."""
    if bits == wanted:
        return pixels
    step = np.float32(DEEP_STEP)
    return np.asarray(pixels * step if wanted > bits else pixels / step)


def _pages(image: Image.Image) -> int:
    """Previews do not count: they are smaller, or are the extra views in a camera's JPEG."""
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        return 1
    sizes = [page.size for page in ImageSequence.Iterator(image)]
    image.seek(0)
    return sum(size >= sizes[0] for size in sizes)


def _converted(image: Image.Image, mode: str | None) -> Image.Image:
    if mode is None:
        mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        image = _on_paper(image.convert("RGBA"))
    return image if image.mode == mode else image.convert(mode)


def _on_paper(image: Image.Image) -> Image.Image:
    """On white, unless all that is drawn is white too."""
    on_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    if on_white.getextrema() == ((255, 255),) * 4 and image.getbbox():
        return Image.alpha_composite(Image.new("RGBA", image.size, "black"), image)
    return on_white
