"""Takes data that is already in memory, for the Python API."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from dimsweep.arrays import Array, Matrix
from dimsweep.data.array_parts import samples_last
from dimsweep.data.array_samples import array_samples, array_unseen, as_groups, as_labels
from dimsweep.data.dataset import Source
from dimsweep.data.label_file import LabelFile, is_one_hot
from dimsweep.data.reading import Reading
from dimsweep.data.samples import Samples
from dimsweep.data.sampling import sample_of
from dimsweep.data.source import build_source
from dimsweep.errors import InputError
from dimsweep.inference.blocks import is_sparse
from dimsweep.inference.inputs import as_csr, is_sparse_frame

if TYPE_CHECKING:
    from dimsweep.data.tables.table import Table

BY_COLUMN = ("drop", "keep", "categorical", "group")


def from_arrays(
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    image_shape: Sequence[int] | None = None,
    test: tuple[Any, ...] | None = None,
    **table_settings: Any,
) -> Source:
    """The source that holds these rows.

    Args:
        X: (rows, features), dense or sparse; images shaped (rows, h, w[, c]); a DataFrame; or a
            column of vectors.
        y: (rows,) labels, or (rows, classes) one-hot.
        groups: (rows,) rows that share a value stay on one side of the split.
        image_shape: [h, w] or [h, w, channels], if the rows are flattened images.
        test: (X, y) or (X, y, groups) of the test rows.
        table_settings: the fields of `TableSettings`.
    """
    reading = Reading(image_shape=image_shape, **table_settings)
    if groups is not None and reading.group is not None:
        raise InputError("groups= and data.group both name the groups: leave one out")
    name = getattr(y, "name", None)
    dropped = [key for key in np.ravel(np.asarray(reading.drop, object)) if key is not None]
    if name not in dropped and _is_column_of(X, y):
        raise InputError(f"X still holds the label {name!r}: drop that column")
    if _is_column_of(X, groups) and groups.name not in dropped:  # as with data.group
        reading = replace(reading, drop=[*dropped, str(groups.name)])
    samples = sample_of(_samples(X, y, groups, reading), reading.sample)
    samples = replace(samples, label_name=None if name is None else str(name))
    if test is not None:
        samples = _with_test(samples, test, reading)
    return build_source("arrays", samples)


def _is_column_of(X: Any, values: Any) -> bool:
    name = getattr(values, "name", None)
    return name is not None and name in getattr(X, "columns", ()) and bool(X[name].equals(values))


def _samples(X: Any, y: Any, groups: Any, reading: Reading) -> Samples:
    by_column = any(getattr(reading, setting) not in (None, [], ()) for setting in BY_COLUMN)
    if hasattr(X, "columns") and hasattr(X, "iloc") and is_sparse_frame(X) and not by_column:
        names = X.index if reading.transpose else X.columns
        samples = _samples(X.sparse.to_coo(), _in_order(X, y, reading), groups, reading)
        columns = [str(name) for name in names] if isinstance(names[0], str) else None
        return replace(samples, schema=replace(samples.schema, columns=columns))
    rows = _as_rows(X)
    if is_sparse(rows) or (_is_numbers(rows) and not by_column):
        reading.refuse("a sparse matrix", *BY_COLUMN)
        if groups is None:
            reading.refuse("arrays without groups=", "group_pattern")
        rows = samples_last(rows) if reading.transpose else rows
        samples = array_samples(rows, _labels(y, "y", rows.shape[0]), reading, None)
        if groups is None:
            return samples
        return replace(samples, groups=as_groups(_column(groups, "groups", rows.shape[0]), reading))
    table = _table(rows, reading)
    count = len(table.frame)
    subjects = None if groups is None else _column(groups, "groups", count)
    file = LabelFile("y", _labels(_in_order(X, y, reading), "y", count), groups=subjects)
    return table.with_labels(file, reading)


def _with_test(samples: Samples, test: tuple[Any, ...], reading: Reading) -> Samples:
    if len(test) not in (2, 3):
        raise InputError("test= takes (X, y), or (X, y, groups)")
    rows, groups = test[0], None
    if is_sparse(rows) or _is_numbers(rows):
        rows = samples_last(rows) if reading.transpose else rows
        rows = array_unseen(rows, None, samples.schema).data
    elif hasattr(rows, "columns"):
        unseen = _table(rows, replace(reading, transpose=False)).unseen(samples.schema)
        rows, groups = unseen.data, unseen.groups
    count = len(test[1])
    if len(test) == 3:
        groups = as_groups(_column(test[2], "test groups", count), reading)
    labels = _labels(_in_order(test[0], test[1], reading), "test y", count)
    labels = as_labels(labels, Reading(**samples.schema.reading))
    return samples.with_test_rows(rows, labels, groups)


def _is_numbers(rows: Any) -> bool:
    return isinstance(rows, np.ndarray) and rows.dtype.kind in "biuf"


def _as_rows(X: Any) -> Matrix:
    """A DataFrame, a sparse matrix, or an array with two axes or more."""
    if is_sparse(X):
        return as_csr(X)
    if hasattr(X, "columns"):
        return X
    if hasattr(X, "to_frame") and X.dtype.kind == "O":  # vectors, or text
        return X.to_frame()
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise InputError("the rows of X differ in size: give them all one shape") from error
    if array.ndim == 1 and array.dtype.kind in "OU":
        return array[:, np.newaxis]
    if array.ndim < 2 or not array.size:
        raise InputError(f"X has shape {array.shape}: give it the shape (rows, features)")
    return array


def _table(rows: Any, reading: Reading) -> "Table":
    import pandas as pd

    from dimsweep.data.tables.columns import check_distinct
    from dimsweep.data.tables.table import Table, with_clean_names

    if isinstance(rows, np.ndarray):
        rows = rows.reshape(len(rows), -1)
    frame = pd.DataFrame(rows)
    if reading.transpose and frame.index.dtype.kind == "O":  # it names the features
        frame = frame.reset_index()
    table = Table(with_clean_names(frame.reset_index(drop=True)))
    if table.frame.empty:
        raise InputError(f"X has shape {frame.shape}: give it the shape (rows, features)")
    table = table.turned() if reading.transpose else table
    check_distinct(table.frame)
    return table


def _in_order(X: Any, y: Any, reading: Reading) -> Any:
    """`y`, once it is clear that it does not list the rows of X in another order."""
    if hasattr(X, "iloc") and hasattr(y, "iloc"):
        axis = "columns" if reading.transpose else "index"
        own = getattr(X, axis)
        if len(own) == len(y) and not own.equals(y.index) and set(own) == set(y.index):
            raise InputError(f"X and y have one index in two orders: pass y.loc[X.{axis}]")
    return y


def _labels(y: Any, name: str, rows: int) -> Array:
    array = np.asarray(y)
    if array.ndim == 2 and len(array) == rows and array.shape[1] > 1 and is_one_hot(array):
        classes = np.asarray(getattr(y, "columns", range(array.shape[1])))
        return np.asarray(classes[array.argmax(axis=1)])
    return _column(y, name, rows)


def _column(values: Any, name: str, rows: int) -> Array:
    array = np.asarray(values)
    if array.dtype.kind == "U":  # NumPy would spell a gap in a list of text as "nan"
        array = np.asarray(values, dtype=object)
    if array.shape not in ((rows,), (rows, 1)):
        raise InputError(f"{name} has shape {array.shape}: give one value for each of {rows} rows")
    return array.reshape(rows)
