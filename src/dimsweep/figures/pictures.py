"""Rows of data as pictures: originals, reconstructions and components."""

from collections.abc import Mapping

import numpy as np
from PIL import Image

from dimsweep.arrays import Array

TILE_PIXELS, LONE_PIXELS = 96, 224  # the width of a picture among others, and alone


def montage(strips: list[Array], shape: Array) -> Image.Image:
    """Each strip is (pictures, pixels) in 0..255, and `shape` is that of one picture."""
    sides = tuple(shape)
    width = TILE_PIXELS if sum(map(len, strips)) > 1 else LONE_PIXELS
    height = min(max(1, round(width * sides[0] / sides[1])), 3 * width)
    cell = (width + 4, height + 4)
    sheet = Image.new("RGB", (cell[0] * max(map(len, strips)), cell[1] * len(strips)), "white")
    for down, strip in enumerate(strips):
        for across, row in enumerate(strip):
            pixels = row.reshape(*sides[:2], -1)
            tile = Image.fromarray(pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., 0])
            method = Image.Resampling.NEAREST if tile.width <= width else Image.Resampling.BOX
            sheet.paste(
                tile.resize((width, height), method),
                (across * cell[0] + 2, down * cell[1] + 2),
            )
    return sheet


def reconstruction_sheet(details: Mapping[str, Array]) -> Image.Image:
    return montage([details["originals"], details["reconstructions"]], details["image_shape"])


def signed_to_grey(axes: Array) -> Array:
    """Zero becomes mid-grey, and each axis uses the full range."""
    axes = axes.astype(np.float32)
    reach = np.abs(axes).max(axis=1, keepdims=True)
    return np.asarray(127.5 + 127.5 * axes / np.where(reach > 0, reach, 1), dtype=np.uint8)
