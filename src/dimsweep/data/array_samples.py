"""From rows of numbers and their labels to samples, with the settings that apply to any array."""

from dataclasses import replace

import numpy as np

from dimsweep.arrays import Array, Matrix
from dimsweep.data.reading import Reading
from dimsweep.data.samples import Samples, Unseen, array_schema
from dimsweep.data.tables.labels import without_marks
from dimsweep.data.tables.patterns import found_in
from dimsweep.errors import InputError
from dimsweep.inference.inputs import Schema

REMEMBERED = ("features", "transpose", "label_pattern")


def array_samples(rows: Matrix, labels: Array, reading: Reading, label: str | None) -> Samples:
    """`rows` has its samples first, and `label` is where later files hold their labels."""
    schema = array_schema(rows, reading.image_shape, column_major=bool(reading.column_major))
    marks = sorted(reading.missing_marks)
    settings = {name: getattr(reading, name) for name in REMEMBERED}
    remembered = reading.remembered(label=label, missing=marks, **settings)
    schema = replace(schema, reading=remembered, missing=marks)
    return Samples(schema.to_matrix(rows), as_labels(labels, reading), schema, label)


def array_unseen(rows: Matrix, labels: Array | None, schema: Schema) -> Unseen:
    if labels is not None:
        try:
            labels = as_labels(labels, Reading(**schema.reading))
        except InputError:  # the names of new rows need not hold a class
            labels = None
    return Unseen(rows, np.arange(rows.shape[0]), labels)


def as_labels(values: Array, reading: Reading) -> Array:
    """What `data.label_pattern` finds in the values, and None for what `data.missing` names."""
    if reading.label_pattern is not None:
        values = found_in(values, reading.label_pattern, "label_pattern")
    return without_marks(values, reading.missing_marks)[0]


def as_groups(values: Array, reading: Reading) -> Array:
    pattern = reading.group_pattern
    return values if pattern is None else found_in(values, pattern, "group_pattern")
