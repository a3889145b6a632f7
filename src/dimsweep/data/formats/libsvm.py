"""LIBSVM and SVMlight text: a label on each line, and then pairs of index and value."""

import io
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.datasets import load_svmlight_file

from dimsweep.arrays import Array
from dimsweep.data.annotated import Annotated
from dimsweep.data.formats.text import estimated_count, open_utf8
from dimsweep.data.memory import check_fits
from dimsweep.data.reading import Reading
from dimsweep.data.samples import Samples, Unseen
from dimsweep.errors import InputError
from dimsweep.inference.inputs import Schema
from dimsweep.wording import counted


def read(path: Path, reading: Reading) -> "Pairs":
    check_fits(path, 2 * estimated_count(path, reading.encoding, b":"))
    try:
        with io.BufferedReader(open_utf8(path, reading.encoding)) as file:
            # Left to guess, the library would shift a file that happens not to use the index 0.
            matrix, labels, queries = load_svmlight_file(file, zero_based=True, query_id=True)
    except ValueError as error:
        raise InputError(
            f"{path} is not read as LIBSVM text ({error}): "
            "give each line one number as its label, and then rising pairs of index:value"
        ) from error
    columns = {"label": labels} | ({"qid": queries} if len(queries) == len(labels) else {})
    return Pairs(path, csr_array(matrix), columns)


@dataclass(frozen=True, eq=False)
class Pairs:
    path: Path
    matrix: Any  # each value is in the column of its index
    columns: dict[str, Array]

    def samples(self, reading: Reading) -> Samples:
        first = 0 if 0 in self.matrix.indices else 1
        samples = Annotated(self.matrix[:, first:], columns=self.columns).samples(reading)
        remembered = samples.schema.reading | {"first_index": first}
        return replace(samples, schema=replace(samples.schema, reading=remembered))

    def unseen(self, schema: Schema) -> Unseen:
        """The file does not state its width, so it gets the model's."""
        first = self._first_index(schema)
        matrix = self.matrix[:, first : first + schema.width]
        matrix.resize(matrix.shape[0], schema.width)
        unseen = Annotated(matrix, columns=self.columns).unseen(schema)
        if unknown := self.matrix.nnz - matrix.nnz:
            note = f"skipped {counted(unknown, 'value')} of features that the model does not have"
            return replace(unseen, notes=[note])
        return unseen

    def _first_index(self, schema: Schema) -> int:
        if "first_index" in schema.reading:
            return int(schema.reading["first_index"])
        if np.any(self.matrix.indices == 0):
            return 0
        if self.matrix.shape[1] - 1 == schema.width:
            return 1
        raise InputError(
            f"{self.path} does not show whether its indices start at 0 or at 1, and the model "
            f"was fitted on another format: add 0:0 or {schema.width}:0 to a line"
        )
