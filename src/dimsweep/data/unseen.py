"""Reads new input for a fitted model, the way that its training input was read."""

from dataclasses import replace
from pathlib import Path

from dimsweep.data.formats import read
from dimsweep.data.labels import own_labels
from dimsweep.data.reading import Reading
from dimsweep.data.samples import Unseen
from dimsweep.errors import InputError
from dimsweep.inference.inputs import Schema

__all__ = ["Unseen", "read_unseen"]


def read_unseen(path: str | Path, schema: Schema) -> Unseen:
    path = Path(path).expanduser()
    unseen = read(path, Reading(**schema.reading, schema=schema)).unseen(schema)
    if not len(unseen.names):
        raise InputError(f"{path} has no rows of data")
    try:
        schema.to_matrix(unseen.data)
    except ValueError as error:
        raise InputError(f"{path} does not match the training data: {error}") from error
    return replace(unseen, labels=None if unseen.labels is None else own_labels(unseen.labels))
