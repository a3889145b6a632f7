"""Rows of data as pictures: originals, reconstructions and components."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from dimsweep.arrays import Array
from dimsweep.figures.style import legend_room, panels, short, styled

TILE_PIXELS = 96
LABEL_LENGTH = 34


def montage(strips: list[Array], shape: Array) -> Image.Image:
    """Each strip is (pictures, features) in 0..255. Rows that are not images become bar codes."""
    sides = tuple(shape) or (1, strips[0].shape[1])
    height = max(1, round(TILE_PIXELS * sides[0] / sides[1])) if len(shape) else TILE_PIXELS // 3
    height = min(height, 3 * TILE_PIXELS)
    cell = (TILE_PIXELS + 4, height + 4)
    sheet = Image.new("RGB", (cell[0] * max(map(len, strips)), cell[1] * len(strips)), "white")
    for down, strip in enumerate(strips):
        for across, row in enumerate(strip):
            pixels = row.reshape(*sides[:2], -1)
            tile = Image.fromarray(pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., 0])
            method = Image.Resampling.NEAREST if tile.width <= TILE_PIXELS else Image.Resampling.BOX
            sheet.paste(
                tile.resize((TILE_PIXELS, height), method),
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


@styled()
def labelled_strips(strips: dict[str, Array], shape: Array, title: str) -> Figure:
    image = montage(list(strips.values()), shape)
    labels = [short(label, LABEL_LENGTH) for label in strips]
    size = (image.width / 150, image.height / 150)
    figure, (axes,) = panels(
        size=size, left=legend_room(labels) - 0.35, bottom=0.1, right=max(0.1, 3.5 - size[0])
    )
    axes.imshow(np.asarray(image), aspect="auto", interpolation="bilinear")
    axes.set_yticks((np.arange(len(strips)) + 0.5) * image.height / len(strips), labels, fontsize=8)
    axes.set(xticks=[], title=title)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure
