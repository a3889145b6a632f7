"""Named arrays, as in .npz, MATLAB and R files, and which of them are features and labels."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dimsweep.arrays import Array, Matrix
from dimsweep.data.array_names import side_of, stem_of
from dimsweep.data.array_parts import Part, features_among, is_matrix, samples_last
from dimsweep.data.array_samples import array_samples, array_unseen, as_groups
from dimsweep.data.cubes import pixel_rows, pixel_samples
from dimsweep.data.label_file import LabelFile
from dimsweep.data.matrix import joined
from dimsweep.data.reading import Content, Reading
from dimsweep.data.samples import TEST, TRAIN, VALIDATION, Samples, Unseen
from dimsweep.data.sparse_arrays import checked
from dimsweep.errors import InputError
from dimsweep.inference.blocks import is_sparse
from dimsweep.inference.inputs import Schema
from dimsweep.wording import listed

MOST_DISTINCT = 10  # among so few rows, each may well have a class of its own


@dataclass(frozen=True, eq=False)
class Variables:
    arrays: dict[str, Matrix]
    column_major: bool = False
    unread: str | None = None  # a sentence on what else the file holds, in case labels are lacking
    upright: bool = False  # the samples are known to lie along the first axis

    def samples(self, reading: Reading) -> Samples:
        if reading.column_major is None:
            reading = replace(reading, column_major=self.column_major)
        if reading.labels is None and not isinstance(reading.label, str | None):
            part = features_among(self.arrays, reading.features)
            return self._as_table(part, reading)
        reading.refuse("arrays", "drop", "keep", "categorical", "resize")
        if (
            pixels := pixel_samples(features_among(self.arrays, reading.features), reading)
        ) is not None:
            return pixels
        if reading.labels is not None:
            return self._with_label_file(reading, reading.labels)
        parts, notes = self._parts(reading.features)
        first = next(iter(parts.values()))
        labels = [part.require(reading.label, "label", self.unread) for part in parts.values()]
        pairs = zip(parts.values(), labels, strict=True)
        rows = _stacked([part.rows(len(y), reading.transpose) for part, y in pairs])
        if rows.ndim == 2 and _counts_rows(rows):
            notes.append("check that column 0 is not a row number")
        label = first.pick(reading.label)
        if reading.label is None and reading.label_pattern is None and _names_rows(labels[0]):
            raise InputError(
                f"the array {label} names the rows, and none holds their classes: name a file of "
                "them with data.labels_path, or find them in the names with data.label_pattern"
            )
        samples = array_samples(rows, np.concatenate(labels), reading, label)
        return replace(
            samples,
            label_name=label,
            groups=_groups([*parts.values()], reading),
            sides=np.repeat(list(parts), list(map(len, labels))) if len(parts) > 1 else None,
            notes=[f"features from {first.name}", *notes],
        )

    def unseen(self, schema: Schema) -> Unseen:
        wanted = schema.reading.get("features")
        wanted = wanted if stem_of(str(wanted)) in map(stem_of, self.arrays) else None
        transpose = bool(schema.reading.get("transpose")) and not self.upright
        if schema.skipped:
            part = features_among(self.arrays, wanted)
            if not is_sparse(part.features):
                return _table_of(part, transpose).unseen(_untransposed(schema))
            rows = samples_last(part.features) if transpose else part.features
            labelled = rows.shape[1] > schema.width
            return array_unseen(
                rows, _column(rows, schema.label_position) if labelled else None, schema
            )
        label = schema.reading.get("label")
        parts = self._parts(wanted, labelled=False)[0].values()
        blocks = [
            part.features if self.upright else _oriented(part.features, schema, transpose)
            for part in parts
        ]
        labels = []
        for part, block in zip(parts, blocks, strict=True):
            vector = _later_labels(part, label)
            fits = len(vector) == block.shape[0]
            labels.append(vector if fits else np.full(block.shape[0], None))
        return array_unseen(_stacked(blocks), np.concatenate(labels), schema)

    def _as_table(self, part: Part, reading: Reading) -> Samples:
        """Labels among the columns make the array a table."""
        if is_sparse(part.features):
            return _with_label_column(part, reading)
        table = _table_of(part, reading.transpose and not self.upright)
        samples = table.samples(replace(reading, transpose=False, features=None))
        remembered = samples.schema.reading | {"features": reading.features}
        remembered["transpose"] = reading.transpose
        return replace(samples, schema=replace(samples.schema, reading=remembered))

    def _with_label_file(self, reading: Reading, file: LabelFile) -> Samples:
        part = features_among(self.arrays, reading.features)
        turned = reading.transpose and not self.upright
        rows = _stacked([samples_last(part.features) if turned else part.features])
        count, shape = rows.shape[0], part.features.shape
        ids = {n: v for n, v in part.vectors().items() if len(v) == count and v.dtype.kind != "f"}
        ids = {name: v for name, v in ids.items() if v.dtype.kind in "OSU" or name in file.ids}
        if not ids and not self.upright and not turned and count != len(file.values) == shape[-1]:
            raise InputError(
                f"{part.name} {shape} has as many columns as there are labels ({file.name}): "
                "set data.transpose=true if the samples are the columns"
            )
        file = file.aligned(count, ids)
        groups = (
            _groups([part], reading) if file.groups is None else as_groups(file.groups, reading)
        )
        samples = array_samples(rows, file.values, reading, None)
        notes = [f"features from {part.name}"]
        return replace(samples, label_name=file.name, groups=groups, notes=notes)

    def _parts(
        self, features: str | None, labelled: bool = True
    ) -> tuple[dict[int, Part], list[str]]:
        """The sides of the file's own split, in order, and notes on those that cannot be used."""
        by_side: dict[int | None, dict[str, Matrix]] = {}
        for name, array in self.arrays.items():
            by_side.setdefault(side_of(name), {})[name] = array
        largest = features_among(self.arrays, features)
        parts, notes = {}, []
        for side in (TRAIN, VALIDATION, TEST):
            for arrays in (by_side.get(side), by_side.get(None) if side == TRAIN else None):
                if not arrays or not any(is_matrix(array) for array in arrays.values()):
                    continue
                part = features_among(arrays, features)
                fits = set(_widths(largest.features)) & set(_widths(part.features))
                if part.vectors() or (fits and (side == TRAIN or not labelled)):
                    parts[side] = part
                    break
                notes += [f"left out {part.name}, which has no labels"] if fits else []
        if not parts or (labelled and TRAIN not in parts):
            return {TRAIN: largest}, []
        return parts, notes


def flattened(values: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The members of structs and lists, as `struct.member` unless a single one holds them all."""
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from flattened(value, prefix if len(values) == 1 else f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def plain_arrays(values: Mapping[Any, Any]) -> dict[str, Matrix]:
    """Those members that are numbers, text, or cells of either. An empty cell becomes None."""
    arrays = {}
    for name, value in flattened(values):
        if is_sparse(value):
            arrays[name] = checked(value)
            continue
        array = np.asarray(value, dtype=object if isinstance(value, list) else None)
        if array.dtype.kind == "O" and array.ndim:
            cells = [None if getattr(cell, "size", 1) == 0 else cell for cell in array.flat]
            if all(cell is None or np.isscalar(cell) for cell in cells):
                arrays[name] = np.array(cells, dtype=object).reshape(array.shape)
        elif array.ndim and array.dtype.kind in "biufSU":
            arrays[name] = array
    return arrays


def _table_of(part: Part, transpose: bool) -> Content:
    import pandas as pd

    from dimsweep.data.tables.table import Table

    array = np.atleast_2d(samples_last(part.features) if transpose else part.features)
    return Table(pd.DataFrame(array.reshape(len(array), -1)))


def _with_label_column(part: Part, reading: Reading) -> Samples:
    """A table would make the sparse matrix dense."""
    reading.refuse("a sparse matrix", "drop", "keep", "categorical", "group", "resize")
    rows = samples_last(part.features) if reading.transpose else part.features
    width = rows.shape[1]
    if not (isinstance(reading.label, int) and -width <= reading.label < width):
        raise InputError(f"data.label must be one column of {part.name}, from 0 to {width - 1}")
    label = reading.label % width
    features = rows[:, np.delete(np.arange(width), label)]
    samples = array_samples(features, _column(rows, label), reading, None)
    schema = replace(samples.schema, skipped=[label], label_position=label)
    return replace(samples, schema=schema, label_name=f"column {label}")


def _column(rows: Matrix, position: int | None) -> Array:
    return np.asarray(rows[:, [position]].toarray()[:, 0])


def _later_labels(part: Part, label: object) -> Array:
    """The vector or map with the name that it had in training, or else the likeliest vector."""
    name = part.pick(label) or part.pick(None) or str(label)
    vector = np.ravel(part.others().get(name, ()))
    return np.empty(0) if name != label and _names_rows(vector) else vector


def _names_rows(vector: Array) -> bool:
    return vector.dtype.kind in "OSU" and len(set(vector.tolist())) == len(vector) > MOST_DISTINCT


def _untransposed(schema: Schema) -> Schema:
    return replace(schema, reading=schema.reading | {"transpose": False})


def _groups(parts: list[Part], reading: Reading) -> Array | None:
    if reading.group is None and reading.group_pattern is None:
        return None
    if reading.group is None:
        raise InputError("data.group_pattern needs data.group to name the array that it searches")
    return as_groups(np.concatenate([p.require(reading.group, "group") for p in parts]), reading)


def _counts_rows(rows: Matrix) -> bool:
    return not is_sparse(rows) and len(rows) > 2 and bool((np.diff(rows[:, 0]) == 1).all())


def _widths(array: Matrix) -> tuple[int, int]:
    """The number of features if the samples come first, and if they come last."""
    return math.prod(array.shape[1:]), math.prod(array.shape[:-1])


def _oriented(array: Matrix, schema: Schema, transpose: bool) -> Matrix:
    """Samples first, going by the model's width."""
    first, last = (width == schema.width for width in _widths(array))
    first = first or (_widths(array)[0] == len(schema.positions) and array.ndim > 1 and not last)
    if last and array.ndim > 1 and (transpose or not first):
        return samples_last(array)
    if first or is_sparse(array):
        return array
    if array.size == schema.width:
        return array[np.newaxis]
    if array.ndim == 3 and not schema.image_shape and schema.width in array.shape[::2]:
        return pixel_rows(array, schema.width, bands_last=array.shape[2] == schema.width)
    return np.atleast_2d(array)


def _stacked(blocks: list[Matrix]) -> Matrix:
    if len({block.shape[1:] for block in blocks}) > 1:
        shapes = listed(block.shape for block in blocks)
        raise InputError(f"the training and test arrays differ in width ({shapes}): match them")
    rows = joined(blocks) if len(blocks) > 1 else blocks[0]
    if rows.ndim == 4 and rows.shape[1] <= 4 < rows.shape[3]:  # channels first, as in PyTorch
        return np.moveaxis(rows, 1, -1)
    return rows if rows.ndim > 1 else rows[:, np.newaxis]
