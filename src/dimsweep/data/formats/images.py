"""Image files: a folder per class, with or without train/ and test/ above those."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from dimsweep.arrays import Array
from dimsweep.data.formats import IMAGE_NAME, ends_like
from dimsweep.data.memory import check_fits
from dimsweep.data.reading import Reading
from dimsweep.data.samples import TEST, TRAIN, VALIDATION, Samples, Unseen, array_schema
from dimsweep.errors import InputError
from dimsweep.inference.inputs import Schema

SIDES = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation"), VALIDATION),
    **dict.fromkeys(("test", "testing"), TEST),
}
DEEP_MODES = ("I", "F")  # grey with more than 8 bits, which a conversion would clip
THREADED_BYTES = 20_000  # on smaller files, threads only wait for each other


@dataclass(frozen=True, eq=False)
class Images:
    pixels: Array  # (images, h, w) or (images, h, w, 3)
    names: list[str]  # paths below the folder

    def samples(self, reading: Reading) -> Samples:
        settings = ("label", "drop", "keep", "categorical", "features", "image_shape")
        reading.refuse("image files", *settings)
        labels, sides = self._layout()
        if len(set(labels) - {None}) < 2:
            raise InputError("the images have no classes: put each class in a folder of its own")
        resize = None if reading.resize is None else list(reading.resize)
        return Samples(
            self.pixels.reshape(len(labels), -1),
            labels,
            replace(array_schema(self.pixels), reading={"resize": resize}),
            label_name="the folder names",
            groups=None if reading.group is None else self._groups(str(reading.group)),
            sides=sides,
        )

    def unseen(self, schema: Schema) -> Unseen:
        return Unseen(self.pixels, np.array(self.names), self._layout()[0])

    def _layout(self) -> tuple[Array, Array | None]:
        """Each image's class, or None if it lies in no class folder, and its side."""
        folders = [name.split("/")[:-1] for name in self.names]
        tops = {path[0].lower() for path in folders if path}
        sides = None
        if tops and tops <= SIDES.keys():
            sides = np.array([SIDES[path[0].lower()] if path else TRAIN for path in folders])
            folders = [path[1:] for path in folders]
        elif (nested := {path[0].lower() for path in folders if path[1:]}) & {"train", "training"}:
            other = min((tops | nested) - SIDES.keys())
            raise InputError(f"the folder {other} lies beside train/: move it, or name it test")
        return np.array([path[0] if path else None for path in folders], dtype=object), sides

    def _groups(self, pattern: str) -> Array:
        try:
            matches = [re.search(pattern, name) for name in self.names]
        except re.error as error:
            raise InputError(f"data.group={pattern} is no regular expression: {error}") from error
        if None in matches:
            raise InputError(
                f"data.group={pattern} is not found in the path {self.names[matches.index(None)]}: "
                "give a regular expression that finds the subject in every path"
            )
        return np.array([match[match.lastindex or 0] for match in matches if match], dtype=object)


def read(path: Path, reading: Reading) -> Images:
    folder, names = (path, _image_names(path)) if path.is_dir() else (path.parent, [path.name])
    if not names:
        raise InputError(f"{path} holds no images or IDX files: name a file, or another folder")
    shape = reading.schema.image_shape if reading.schema else None
    mode = ("RGB" if shape[2:] else "L") if shape else "L" if reading.grey else None

    def load(name: str) -> Array:
        return _load(folder / name, mode, reading)

    first = load(names[0])
    check_fits(path, len(names) * first.size, "set a smaller data.resize=[height,width]")
    size = tuple(shape[:2]) if shape else first.shape[:2]

    def load_alike(name: str) -> Array:
        return _of_size(load(name), size, name, "the model takes" if shape else f"{names[0]} is")

    if (folder / names[0]).stat().st_size < THREADED_BYTES:
        return Images(_stacked([*map(load_alike, names)]), names)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return Images(_stacked([*pool.map(load_alike, names)]), names)


def _image_names(folder: Path) -> list[str]:
    """In natural order, so that 2.png comes before 10.png. Hidden files are passed over."""
    names = []
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        above = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        visible = (name for name in files if not name.startswith("."))
        names += [above + name for name in visible if ends_like(name, IMAGE_NAME)]
    return sorted(names, key=lambda name: (re.sub(r"\d+", lambda n: n[0].zfill(20), name), name))


def _load(path: Path, mode: str | None, reading: Reading) -> Array:
    try:
        with Image.open(path) as file:
            if "exif" in file.info:
                ImageOps.exif_transpose(file, in_place=True)
            image = _converted(file, mode)
            if reading.resize is not None:
                height, width = reading.resize
                image = image.resize((width, height), Image.Resampling.BILINEAR)
            return np.asarray(image)
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"{path} is cut off or is not an image: replace or delete it") from error


def _converted(image: Image.Image, mode: str | None) -> Image.Image:
    if image.mode.startswith(DEEP_MODES):
        return image.convert("F")
    if mode is None:
        mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.mode == "P":
        image = image.convert("RGBA")
    return image if image.mode == mode else image.convert(mode)


def _of_size(image: Array, size: tuple[int, ...], name: str, other: str) -> Array:
    if image.shape[:2] != size:
        raise InputError(
            f"{name} is {image.shape[0]} x {image.shape[1]}, but {other} {size[0]} x {size[1]}: "
            f"scale the images, or train with data.resize=[{size[0]},{size[1]}]"
        )
    return image


def _stacked(images: list[Array]) -> Array:
    """Grey images among colour ones become colour."""
    if len({image.ndim for image in images}) > 1:
        images = [image if image.ndim == 3 else np.dstack([image] * 3) for image in images]
    return np.stack(images)
