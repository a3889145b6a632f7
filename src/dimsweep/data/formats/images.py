"""Image files: a folder per class, with or without train/ and test/ above those, or one folder."""

import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from dimsweep.arrays import Array
from dimsweep.data.array_samples import as_groups, as_labels
from dimsweep.data.formats import IMAGE_NAME
from dimsweep.data.formats.folders import ends_like, names_below, natural_order
from dimsweep.data.formats.pixels import FLOAT_BITS, on_scale, read_pixels
from dimsweep.data.formats.stream import NumberedStream
from dimsweep.data.label_file import LabelFile
from dimsweep.data.reading import Reading
from dimsweep.data.samples import TEST, TRAIN, VALIDATION, Samples, Unseen, array_schema
from dimsweep.data.tables.patterns import found_in
from dimsweep.errors import InputError
from dimsweep.inference.inputs import Schema

SIDES = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation"), VALIDATION),
    **dict.fromkeys(("test", "testing"), TEST),
}
THREADED_BYTES = 20_000  # on smaller files, threads only wait for each other


@dataclass(frozen=True, eq=False)
class Images:
    pixels: Array  # (images, h, w) or (images, h, w, 3)
    bits: int  # whose scale the pixels are on
    names: Array  # paths below the folder
    folders: Array  # each image's class folder, or None
    sides: Array | None

    def samples(self, reading: Reading) -> Samples:
        settings = ("drop", "keep", "categorical", "features", "image_shape", "transpose")
        reading.refuse("image files", *settings)
        resize = None if reading.resize is None else list(reading.resize)
        remembered: dict[str, object] = {"resize": resize, "bits": self.bits}
        groups = None
        if reading.labels is not None:
            file = reading.labels.aligned(len(self.names), self.ids(reading.labels))
            if file.joined_on is None and len(file.ids):
                raise InputError(
                    f"the labels ({file.name}) name no image such as {self.names[0]}: "
                    "give them a column of file names"
                )
            labels, label_name, groups = file.values, file.name, file.groups
        elif reading.label_pattern is not None:
            labels, label_name = self.names, "the file names"
            remembered["label_pattern"] = reading.label_pattern
        else:
            reading.refuse("image files", "label")
            labels, label_name = self.folders, "the folder names"
            if len(set(labels) - {None}) < 2:
                raise InputError(
                    "the images have no classes: put each class in a folder of its own, name a "
                    "table of them with data.labels_path, or find them in the file names with "
                    "data.label_pattern"
                )
        return Samples(
            self.pixels.reshape(len(labels), -1),
            as_labels(labels, reading),
            replace(array_schema(self.pixels), reading=remembered),
            label_name=label_name,
            groups=self.groups(reading) if groups is None else as_groups(groups, reading),
            sides=self.sides,
        )

    def unseen(self, schema: Schema) -> Unseen:
        labels: Array | None = self.folders
        if (pattern := schema.reading.get("label_pattern")) is not None:
            try:
                labels = found_in(self.names, pattern, "label_pattern")
            except InputError:  # the names of new images need not hold a class
                labels = None
        return Unseen(self.pixels, self.names, labels)

    def ids(self, file: LabelFile) -> dict[str, Array]:
        """What a file of labels may call the images."""
        return {"file name": self.names}

    def groups(self, reading: Reading) -> Array | None:
        """For images, `data.group` is a pattern too."""
        setting = "group" if reading.group_pattern is None else "group_pattern"
        pattern = getattr(reading, setting)
        return None if pattern is None else found_in(self.names, str(pattern), setting)


def stream(path: Path, reading: Reading) -> "ImageFiles":
    if not path.is_dir():
        return ImageFiles(path.parent, np.array([path.name]), reading)
    names = [name for name in names_below(path) if ends_like(name, IMAGE_NAME)]
    if not names:
        raise InputError(
            f"{path} holds no images, Parquet, Matrix Market or IDX files: name a file in it"
        )
    return ImageFiles(path, np.array(sorted(names, key=natural_order)), reading)


@dataclass(frozen=True, eq=False)
class ImageFiles(NumberedStream):
    folder: Path
    names: Array
    reading: Reading

    def size(self) -> tuple[float, float]:
        return len(self.names), self._first.size

    @property
    def cure(self) -> str:
        height, width = self._first.shape[:2]
        return f"{self.names[0]} is {height} x {width}, so set a smaller data.resize=[height,width]"

    def outline(self, block: Array) -> Images:
        return self._images(np.empty((len(block), 0)), 8, block)

    def content(self, blocks: list[Array]) -> Images:
        numbers = np.concatenate(blocks)
        names = self.names[numbers].tolist()
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            if (self.folder / names[0]).stat().st_size < THREADED_BYTES:
                loaded = [*map(self._load_alike, names)]
            else:
                with ThreadPoolExecutor(os.cpu_count()) as pool:
                    loaded = [*pool.map(self._load_alike, names)]
        depths = {bits: name for name, (_, bits) in zip(names, loaded, strict=True)}
        wanted = self.reading.bits or max(depths)
        if FLOAT_BITS in (*depths, wanted) and (other := depths.keys() - {wanted}):
            raise InputError(
                f"{depths[other.pop()]} differs from the other images, since one kind has whole "
                "numbers and the other fractions of no fixed scale: save all in one way"
            )
        images = [on_scale(pixels, bits, wanted) for pixels, bits in loaded]
        if self._mode == "RGB" or len({image.ndim for image in images}) > 1:
            images = [image if image.ndim == 3 else np.dstack([image] * 3) for image in images]
        return self._images(np.stack(images), wanted, numbers)

    def _images(self, pixels: Array, bits: int, numbers: Array) -> Images:
        folders, sides = self._layout
        sides = None if sides is None else sides[numbers]
        return Images(pixels, bits, self.names[numbers], folders[numbers], sides)

    @cached_property
    def _layout(self) -> tuple[Array, Array | None]:
        """Each image's class, or None if it lies in no class folder, and its side."""
        folders = [name.split("/")[:-1] for name in self.names.tolist()]
        tops = {path[0].lower() for path in folders if path}
        sides = None
        if tops and tops <= SIDES.keys():
            sides = np.array([SIDES[path[0].lower()] if path else TRAIN for path in folders])
            folders = [path[1:] for path in folders]
        elif (nested := {path[0].lower() for path in folders if path[1:]}) & {"train", "training"}:
            other = min((tops | nested) - SIDES.keys())
            raise InputError(f"the folder {other} lies beside train/: move it, or name it test")
        return np.array([path[0] if path else None for path in folders], dtype=object), sides

    @cached_property
    def _shape(self) -> list[int] | None:
        return self.reading.schema.image_shape if self.reading.schema else None

    @cached_property
    def _mode(self) -> str | None:
        if self._shape:
            return "RGB" if self._shape[2:] else "L"
        return "L" if self.reading.grey else None

    @cached_property
    def _first(self) -> Array:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            return read_pixels(self.folder / self.names[0], self._mode, self.reading.resize)[0]

    def _load_alike(self, name: str) -> tuple[Array, int]:
        pixels, bits = read_pixels(self.folder / name, self._mode, self.reading.resize)
        height, width = (self._shape or self._first.shape)[:2]
        if pixels.shape[:2] != (height, width):
            other = "the model takes" if self._shape else f"{self.names[0]} is"
            raise InputError(
                f"{name} is {pixels.shape[0]} x {pixels.shape[1]}, but {other} {height} x {width}: "
                f"scale the images, or train with data.resize=[{height},{width}]"
            )
        return pixels, bits
