"""A hyperspectral cube with its map of classes. Each pixel is a row, and each band a feature."""

from dataclasses import dataclass, replace

import numpy as np

from dimsweep.arrays import Array, Matrix
from dimsweep.data.array_names import names_labels
from dimsweep.data.array_parts import Part
from dimsweep.data.array_samples import array_samples, array_unseen, as_labels
from dimsweep.data.label_file import is_one_hot
from dimsweep.data.reading import Reading
from dimsweep.data.samples import Samples, Unseen
from dimsweep.errors import InputError
from dimsweep.inference.inputs import Schema
from dimsweep.wording import listed


@dataclass(frozen=True, eq=False)
class Pixels:
    """Some pixels of a cube whose map is in a second file."""

    rows: Array

    def samples(self, reading: Reading) -> Samples:
        assert reading.labels is not None
        file = replace(reading.labels, values=reading.labels.values.ravel()).aligned(len(self.rows))
        return replace(_band_samples(self.rows, file.values, reading, None), label_name=file.name)

    def unseen(self, schema: Schema) -> Unseen:
        return array_unseen(self.rows, None, schema)


def pixel_samples(part: Part, reading: Reading) -> Samples | None:
    """None unless the features are a cube, and the labels a map of it."""
    cube = part.features
    maps = {name: each for name, each in _maps(part, reading).items() if is_map(each, cube.shape)}
    if len(maps) > 1:
        raise InputError(f"the label is unclear: set data.label to one of the maps {listed(maps)}")
    if not maps:
        return None
    [(name, classes)] = maps.items()
    bands = cube.shape[2] if cube.shape[:2] == classes.shape else cube.shape[0]
    rows = pixel_rows(cube, bands, bands_last=cube.shape[:2] == classes.shape)
    samples = _band_samples(rows, classes.ravel(), reading, None if reading.labels else name)
    note = (
        f"features from {part.name}, a row for each of {len(classes)} x {classes.shape[1]} pixels"
    )
    groups = None
    if reading.group is not None:
        groups = part.others().get(str(reading.group), np.empty(0))
        if groups.shape != classes.shape:
            raise InputError(f"data.group={reading.group} is no map beside {part.name}: add one")
        groups = groups.ravel()
    return replace(samples, label_name=name, groups=groups, notes=[note, *samples.notes])


def _band_samples(rows: Array, labels: Array, reading: Reading, label: str | None) -> Samples:
    """In a map 0 may mean no label, while in a band it is a measurement."""
    samples = array_samples(rows, as_labels(labels, reading), replace(reading, missing=None), label)
    remembered = samples.schema.reading | {"missing": sorted(reading.missing_marks)}
    samples = replace(samples, schema=replace(samples.schema, reading=remembered))
    if reading.missing is None and (labels == 0).any():
        return replace(samples, notes=["0 is a class (data.missing=[0] leaves those pixels out)"])
    return samples


def is_map(labels: Array, shape: tuple[int, ...]) -> bool:
    """Whether these are the classes of the pixels of a cube of that shape."""
    if len(shape) != 3 or labels.shape not in (shape[:2], shape[1:]):
        return False
    return labels.dtype.kind in "biuf" and not (labels % 1 > 0).any() and not is_one_hot(labels)


def pixel_rows(cube: Matrix, bands: int, bands_last: bool) -> Array:
    """(pixels, bands), line by line."""
    return np.asarray(cube.reshape(-1, bands) if bands_last else cube.reshape(bands, -1).T)


def _maps(part: Part, reading: Reading) -> dict[str, Array]:
    if part.features.ndim != 3:
        return {}
    if reading.labels is not None:
        return {reading.labels.name: reading.labels.values.squeeze()}
    others = part.others()
    if reading.label is not None:
        return {name: others[name] for name in others if name == reading.label}
    named = [name for name in others if names_labels(name) or name.lower().endswith("gt")]
    return {name: others[name] for name in named} or ({} if part.vectors() else others)
