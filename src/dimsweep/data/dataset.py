"""A labelled dataset as it was read, and one split of its rows."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dimsweep.arrays import Array, Matrix
from dimsweep.inference.inputs import Schema


@dataclass(frozen=True, eq=False)
class Source:
    """Every labelled row of a dataset."""

    name: str
    # (rows, columns) in the narrowest exact dtype, as `schema.to_matrix` gives them: NaN where a
    # value is missing, and a category's number for text. Sparse input stays a csr_array of floats.
    features: Matrix
    labels: Array  # (rows,) positions in `classes`
    classes: list[Any]  # the user's own labels, as Python str, int, float or bool
    schema: Schema
    fingerprint: str  # of all that can change a result; not of the path or the file format
    row_numbers: Array  # (rows,) each row's position in the input, from 0
    groups: Array | None = None  # (rows,) integers; rows that share one stay on one side
    # (rows,) integers that are equal for rows which count as one observation: a group, or true
    # copies. None if every row counts.
    units: Array | None = None
    own_split: dict[str, Array] = field(default_factory=dict)  # "validation", "test" -> positions
    incomplete: list[int] = field(default_factory=list)  # the columns that hold a NaN
    cautions: list[str] = field(default_factory=list)  # sentences that the answer must repeat
    summary: str = ""  # one line on what was read

    @property
    def training_rows(self) -> Array:
        """The positions that the data's own split does not set aside."""
        rows = np.arange(len(self.labels))
        return np.delete(rows, np.concatenate([rows[:0], *self.own_split.values()]))


@dataclass(frozen=True, eq=False)
class Split:
    """Sorted positions in a source. Training rows hold every class."""

    train: Array
    validation: Array
    test: Array
    fingerprint: str
