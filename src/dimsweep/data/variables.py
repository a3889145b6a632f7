"""Named arrays, as in .npz, MATLAB and R files, and which of them are features and labels."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dimsweep.arrays import Array
from dimsweep.data.matrix import joined
from dimsweep.data.reading import Content, Reading, is_label_name
from dimsweep.data.samples import TEST, TRAIN, VALIDATION, Samples, Unseen, array_schema
from dimsweep.errors import InputError
from dimsweep.inference.inputs import Schema
from dimsweep.wording import listed

SIDE_WORDS = {
    TRAIN: re.compile(r"(?i:train(ing)?|(?<=^[xy])_?trn?$)"),
    TEST: re.compile(r"(?i:test(ing)?|t10k|(?<=^[xy])_?t(e|st?)$)"),
    VALIDATION: re.compile(r"((?<![a-z])v|(?<=^[xy])v|V)al(id(ation)?)?(?![a-z])"),
}


@dataclass(frozen=True, eq=False)
class Part:
    """The arrays of one side of a split."""

    arrays: dict[str, Array]
    name: str  # of the features

    def vectors(self) -> dict[str, Array]:
        """The arrays that hold one value for each row, or each column, of the features."""
        shape = self.arrays[self.name].shape
        found = {name: _as_vector(name, a) for name, a in self.arrays.items() if name != self.name}
        return {name: v for name, v in found.items() if v.shape in (shape[:1], shape[-1:])}

    def pick(self, wanted: object) -> str | None:
        """The vector called `wanted`, or without that the one that must be the labels."""
        names = list(self.vectors())
        if wanted is not None:
            names = [name for name in names if _stem(name) == _stem(str(wanted))]
        elif len(names) > 1:
            names = [name for name in names if is_label_name(_stem(name).split(".")[-1])]
        return names[0] if len(names) == 1 else None

    def require(self, wanted: object, setting: str) -> Array:
        if name := self.pick(wanted):
            return self.vectors()[name]
        if options := listed(self.vectors()):
            cause = f"data.{setting}={wanted} is not there" if wanted else "the label is unclear"
            raise InputError(f"{cause}: set data.{setting} to one of the arrays {options}")
        shapes = listed(f"{name} {array.shape}" for name, array in self.arrays.items())
        raise InputError(
            f"no array holds a {setting} for each row of {self.name}; there are {shapes}: "
            f"add one, or give data.{setting} the position of a column"
        )

    def rows(self, count: int) -> Array:
        """The features with their `count` samples first. MATLAB files often have them last."""
        array = self.arrays[self.name]
        return array if len(array) == count else np.moveaxis(array, -1, 0)


@dataclass(frozen=True, eq=False)
class Variables:
    arrays: dict[str, Array]
    column_major: bool = False

    def samples(self, reading: Reading) -> Samples:
        if isinstance(reading.label, int):
            part = self._part(self.arrays, reading.features)
            by_format = self.column_major if reading.column_major is None else reading.column_major
            return _as_table(part).samples(replace(reading, column_major=by_format))
        reading.refuse("arrays", "drop", "keep", "categorical", "resize")
        parts, notes = self._parts(reading.features)
        first = next(iter(parts.values()))
        labels = [part.require(reading.label, "label") for part in parts.values()]
        rows = _stacked([p.rows(len(y)) for p, y in zip(parts.values(), labels, strict=True)])
        column_major = self.column_major if reading.column_major is None else reading.column_major
        schema = array_schema(rows, reading.image_shape, column_major=column_major)
        groups = None
        if reading.group is not None:
            groups = np.concatenate([p.require(reading.group, "group") for p in parts.values()])
        if rows.ndim == 2 and len(rows) > 2 and (np.diff(rows[:, 0]) == 1).all():
            notes.append("check that column 0 is not a row number")
        label = first.pick(reading.label)
        return Samples(
            schema.to_matrix(rows),
            np.concatenate(labels),
            replace(schema, reading=reading.remembered(label=label, features=reading.features)),
            label_name=label,
            groups=groups,
            sides=np.repeat(list(parts), list(map(len, labels))) if len(parts) > 1 else None,
            notes=[f"features from {first.name}", *notes],
        )

    def unseen(self, schema: Schema) -> Unseen:
        wanted = schema.reading.get("features")
        wanted = wanted if _stem(str(wanted)) in map(_stem, self.arrays) else None
        if schema.skipped:
            return _as_table(self._part(self.arrays, wanted)).unseen(schema)
        label = schema.reading.get("label")
        parts = self._parts(wanted, labelled=False)[0].values()
        blocks = [_oriented(part.arrays[part.name], schema) for part in parts]
        labels = []
        for part, block in zip(parts, blocks, strict=True):
            vector = part.vectors().get(part.pick(label) or part.pick(None) or "", ())
            labels.append(vector if len(vector) == len(block) else np.full(len(block), None))
        rows = _stacked(blocks)
        return Unseen(rows, np.arange(len(rows)), np.concatenate(labels))

    def _parts(
        self, features: str | None, labelled: bool = True
    ) -> tuple[dict[int, Part], list[str]]:
        """The sides of the file's own split, in order, and notes on those that cannot be used."""
        by_side: dict[int | None, dict[str, Array]] = {}
        for name, array in self.arrays.items():
            by_side.setdefault(_side(name), {})[name] = array
        largest = self._part(self.arrays, features)
        width = {math.prod(shape) for shape in _row_shapes(largest.arrays[largest.name])}
        parts, notes = {}, []
        for side in (TRAIN, VALIDATION, TEST):
            for arrays in (by_side.get(side), by_side.get(None) if side == TRAIN else None):
                if not arrays or not any(_is_matrix(array) for array in arrays.values()):
                    continue
                part = self._part(arrays, features)
                fits = width & {math.prod(shape) for shape in _row_shapes(arrays[part.name])}
                if part.vectors() or (fits and (side == TRAIN or not labelled)):
                    parts[side] = part
                    break
                notes += [f"left out {part.name}, which has no labels"] if fits else []
        if not parts or (labelled and TRAIN not in parts):
            return {TRAIN: largest}, []
        return parts, notes

    @staticmethod
    def _part(arrays: dict[str, Array], features: str | None) -> Part:
        numeric = [name for name, array in arrays.items() if array.dtype.kind in "biuf"]
        names = [n for n in numeric if features is None or _stem(n) == _stem(features)]
        if not names and features:
            raise InputError(f"data.features={features} is not there: choose of {listed(numeric)}")
        if not names:
            raise InputError("the file holds no array of numbers: save the features as one")
        return Part(arrays, max(names, key=lambda n: (_is_matrix(arrays[n]), arrays[n].size)))


def flattened(values: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The members of structs and lists, as `struct.member` unless a single one holds them all."""
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from flattened(value, prefix if len(values) == 1 else f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _as_table(part: Part) -> Content:
    import pandas as pd

    from dimsweep.data.tables.table import Table

    array = np.atleast_2d(part.arrays[part.name])
    return Table(pd.DataFrame(array.reshape(len(array), -1)))


def _side(name: str) -> int | None:
    return next((side for side, words in SIDE_WORDS.items() if words.search(name)), None)


def _stem(name: str) -> str:
    """The name without its side: y_train and y_test both give y."""
    side = _side(name)
    return (name if side is None else SIDE_WORDS[side].sub("", name)).strip("_-. ")


def _is_matrix(array: Array) -> bool:
    return array.dtype.kind in "biuf" and sum(side > 1 for side in array.shape) > 1


def _as_vector(name: str, array: Array) -> Array:
    """Without spare axes, and with one-hot labels turned into class numbers."""
    if array.ndim == 2 and _is_matrix(array) and is_label_name(_stem(name)):
        for axis in (1, 0):
            if ((array == 1).sum(axis) == 1).all() and ((array != 0).sum(axis) == 1).all():
                return np.asarray(array.argmax(axis))
    return np.atleast_1d(array.squeeze())


def _row_shapes(array: Array) -> tuple[tuple[int, ...], tuple[int, ...]]:
    return array.shape[1:], array.shape[:-1]


def _oriented(array: Array, schema: Schema) -> Array:
    """Samples first, going by the model's width."""
    first, last = (math.prod(shape) == schema.width for shape in _row_shapes(array))
    if first:
        return array
    if last:
        return np.moveaxis(array, -1, 0)
    return array[np.newaxis] if array.size == schema.width else np.atleast_2d(array)


def _stacked(blocks: list[Array]) -> Array:
    if len({block.shape[1:] for block in blocks}) > 1:
        shapes = listed(block.shape for block in blocks)
        raise InputError(f"the training and test arrays differ in width ({shapes}): match them")
    rows = joined(blocks) if len(blocks) > 1 else blocks[0]
    if rows.ndim == 4 and rows.shape[1] <= 4 < rows.shape[3]:  # channels first, as in PyTorch
        return np.moveaxis(rows, 1, -1)
    return rows if rows.ndim > 1 else rows[:, np.newaxis]
