"""From rows of numbers and their labels to samples, with the settings that apply to any array."""

from dataclasses import replace
from typing import Any

import numpy as np

from dimsweep.arrays import Array, Matrix
from dimsweep.data.matrix import is_sparse
from dimsweep.data.reading import Reading
from dimsweep.data.samples import Samples, Unseen, array_schema
from dimsweep.data.tables.patterns import found_in
from dimsweep.errors import InputError
from dimsweep.inference.cells import as_number, as_text, distinct_texts
from dimsweep.inference.inputs import Schema


def array_samples(rows: Matrix, labels: Array, reading: Reading, label: str | None) -> Samples:
    """`rows` has its samples first, and `label` is where later files hold their labels."""
    schema = array_schema(rows, reading.image_shape, column_major=bool(reading.column_major))
    settings = ("features", "transpose", "missing", "label_pattern")
    remembered = reading.remembered(label=label, **{s: getattr(reading, s) for s in settings})
    remembered["missing"] = None if reading.missing is None else _listed(reading.missing)
    features = schema.to_matrix(_without(rows, reading.missing))
    return Samples(features, as_labels(labels, reading), replace(schema, reading=remembered), label)


def array_unseen(rows: Matrix, labels: Array | None, schema: Schema) -> Unseen:
    reading = Reading(**schema.reading)
    if labels is not None:
        try:
            labels = as_labels(labels, reading)
        except InputError:  # the names of new rows need not hold a class
            labels = None
    return Unseen(_without(rows, reading.missing), np.arange(rows.shape[0]), labels)


def as_labels(values: Array, reading: Reading) -> Array:
    """What `data.label_pattern` finds in the values, and None for what `data.missing` names."""
    if reading.label_pattern is not None:
        values = found_in(values, reading.label_pattern, "label_pattern")
    if not (marks := _listed(reading.missing)):
        return values
    if values.dtype.kind in "biuf":
        return np.asarray(_without(values, marks))
    codes, texts = distinct_texts(values)
    gaps = {as_text(mark) for mark in marks}
    return np.array([None if text in gaps else text for text in texts], dtype=object)[codes]


def as_groups(values: Array, reading: Reading) -> Array:
    pattern = reading.group_pattern
    return values if pattern is None else found_in(values, pattern, "group_pattern")


def _without(array: Matrix, missing: Any) -> Matrix:
    """With NaN for the numbers that `data.missing` names."""
    numbers = [as_number(str(mark)) for mark in _listed(missing)]
    values = array.data if is_sparse(array) else array
    if not numbers or not (gaps := np.isin(values, [n for n in numbers if n is not None])).any():
        return array
    values = np.where(gaps, np.float32("nan"), values)
    if is_sparse(array):
        return type(array)((values, array.indices, array.indptr), shape=array.shape)
    return values


def _listed(missing: Any) -> list[Any]:
    if missing is None:
        return []
    return [missing] if isinstance(missing, str | int | float) else list(missing)
