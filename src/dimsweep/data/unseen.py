"""Reads new input for a fitted model, the way that its training input was read."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from dimsweep.arrays import Array
from dimsweep.data.formats import read
from dimsweep.data.reading import Reading
from dimsweep.data.samples import Unseen
from dimsweep.data.tables.labels import own_labels
from dimsweep.errors import InputError
from dimsweep.inference.inputs import Schema
from dimsweep.wording import counted, listed


def read_unseen(path: str | Path, schema: Schema, encoding: str = "utf-8") -> Unseen:
    path = Path(path).expanduser()
    unseen = read(path, Reading.for_model(schema, encoding)).unseen(schema)
    if not len(unseen.names):
        raise InputError(f"{path} has no rows of data")
    try:
        matrix = schema.to_matrix(unseen.data)
    except ValueError as error:
        raise InputError(f"{path} does not match the training data: {error}") from error
    labels = None if unseen.labels is None else own_labels(unseen.labels)
    return replace(unseen, labels=labels, notes=unseen.notes + _new_categories(matrix, schema))


def _new_categories(matrix: Array, schema: Schema) -> list[str]:
    if not schema.text_columns or matrix.shape[1] != schema.width:
        return []
    counts = np.count_nonzero(matrix[:, schema.text_columns] == -1, axis=0).tolist()
    return [
        f"{schema.name_of(column)} has {counted(count, 'value')} that the model does not know "
        f"(it knows {listed(known, 4)})"
        for column, known, count in zip(schema.text_columns, schema.categories, counts, strict=True)
        if count
    ]
