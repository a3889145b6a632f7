"""R's .RData and .rds files, holding a data frame or a matrix, with or without labels beside it."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
import rdata

from dimsweep.arrays import Array, Matrix
from dimsweep.data.array_names import names_labels, side_of
from dimsweep.data.memory import check_fits
from dimsweep.data.reading import Content, Reading, is_label_name
from dimsweep.data.samples import Samples, Unseen
from dimsweep.data.sparse_arrays import compressed
from dimsweep.data.tables.table import Table, with_clean_names
from dimsweep.data.variables import Variables, flattened
from dimsweep.errors import InputError
from dimsweep.inference.blocks import is_sparse
from dimsweep.inference.inputs import Schema
from dimsweep.wording import listed


def read(path: Path, reading: Reading) -> Content:
    check_fits(path, path.stat().st_size / 8)  # a lower bound: R states no sizes up front
    with warnings.catch_warnings(action="ignore"):  # about R classes that need no conversion
        content = rdata.conversion.convert(rdata.parser.parse_file(path))
    found = flattened(content if isinstance(content, Mapping) else {path.stem: content})
    values: dict[str, Any] = {
        name: _sparse(value) if _is_matrix_object(value) else value for name, value in found
    }
    values = {name: value for name, value in values.items() if hasattr(value, "shape")}
    largest = max(values, key=lambda name: np.prod(values[name].shape), default="")
    name = reading.features if reading.features in values else largest
    if isinstance(frame := values.get(name), pd.DataFrame) and reading.features in (None, name):
        shapes = ((len(frame),), (len(frame), 1))
        beside = {
            n: _plain(v).ravel() for n, v in values.items() if n != name and v.shape in shapes
        }
        is_numeric = all(dtype.kind in "biuf" for dtype in frame.dtypes)
        is_split = side_of(name) is not None and any(map(names_labels, beside))
        if not (is_numeric and is_split):
            return (
                Frame(name, with_clean_names(frame), beside)
                if beside
                else Table(with_clean_names(frame))
            )
    return Variables({name: _plain(value) for name, value in values.items()}, column_major=True)


@dataclass(frozen=True, eq=False)
class Frame:
    """A data frame, and the vectors beside it that have a value for each of its rows."""

    name: str
    frame: pd.DataFrame
    beside: dict[str, Array]

    def samples(self, reading: Reading) -> Samples:
        if reading.label is None and reading.labels is None:
            reading = replace(reading, label=self._find_label())
        return self._table(reading.label, reading.group).samples(reading)

    def unseen(self, schema: Schema) -> Unseen:
        return self._table(schema.reading.get("label")).unseen(schema)

    def _table(self, *wanted: object) -> Table:
        """With those vectors as columns. The others never become features."""
        columns = {n: v for n, v in self.beside.items() if n in wanted and n not in self.frame}
        return Table(self.frame.assign(**columns))

    def _find_label(self) -> str | None:
        inside = [name for name in self.frame if is_label_name(name)]
        outside = [name for name in self.beside if names_labels(name)]
        if len(inside + outside) == 1:
            return outside[0] if outside else None
        could_be = [name for name, column in self.frame.items() if column.nunique() <= 10]
        if not inside + outside + could_be and len(self.beside) == 1:
            return next(iter(self.beside))
        options = outside + inside or [*self.beside, *could_be]
        raise InputError(
            f"the label may be in the data frame {self.name} or beside it: "
            f"set data.label to one of {listed(options)}"
        )


def _is_matrix_object(value: object) -> bool:
    return isinstance(value, SimpleNamespace) and hasattr(value, "Dim")


def _sparse(slots: Any) -> Matrix | None:
    """A general matrix of the package Matrix. One that stores only a triangle is passed over."""
    from scipy.sparse import coo_array

    shape = tuple(map(int, slots.Dim))
    places = [getattr(slots, name) for name in "ij" if hasattr(slots, name)]
    if hasattr(slots, "uplo"):
        return None
    if not places:
        return _plain(slots.x).reshape(shape, order="F")
    values = _plain(slots.x) if hasattr(slots, "x") else np.ones(len(places[0]))
    if hasattr(slots, "p"):
        return compressed(values, places[0], slots.p, shape, by_column=hasattr(slots, "i"))
    return coo_array((values, tuple(places)), shape=shape).tocsr()


def _plain(value: Any) -> Matrix:
    """Whole numbers with NA among them arrive as a masked array."""
    if is_sparse(value):
        return value
    if isinstance(value, np.ma.MaskedArray):
        return np.where(value.mask, np.nan, value.data)
    if isinstance(value, pd.DataFrame) and all(dtype.kind in "biuf" for dtype in value.dtypes):
        return value.to_numpy(dtype=float, na_value=np.nan)
    return np.asarray(value)
