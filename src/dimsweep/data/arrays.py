"""Takes data that is already in memory, for the Python API."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dimsweep.arrays import Array, Matrix
from dimsweep.data.dataset import Source
from dimsweep.data.reading import Reading
from dimsweep.data.samples import Samples, array_schema
from dimsweep.data.source import build_source
from dimsweep.errors import InputError
from dimsweep.inference.inputs import Schema, as_csr, is_sparse_frame


def from_arrays(
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    image_shape: Sequence[int] | None = None,
    test: tuple[Any, Any] | None = None,
    **table_settings: Any,
) -> Source:
    """X is (rows, features), images shaped (rows, h, w[, c]), or a DataFrame."""
    name = getattr(y, "name", None)
    if name is not None and name in getattr(X, "columns", ()) and X[name].equals(y):
        raise InputError(f"X still holds the label {name!r}: drop that column")
    if hasattr(X, "iloc") and hasattr(y, "iloc") and _is_reordered(X.index, y.index):
        raise InputError("X and y have one index in two orders: pass y.loc[X.index]")
    features, schema, notes = _features(X, Reading(image_shape=image_shape, **table_settings))
    samples = Samples(
        features,
        _one_per_row(y, "y", features.shape[0]),
        schema,
        label_name=None if name is None else str(name),
        groups=None if groups is None else _one_per_row(groups, "groups", features.shape[0]),
        notes=notes,
    )
    if test is not None:
        samples = samples.with_test_rows(test[0], _one_per_row(test[1], "test y", len(test[1])))
    return build_source("arrays", samples)


def _features(X: Any, reading: Reading) -> tuple[Matrix, Schema, list[str]]:
    if hasattr(X, "tocsr"):
        return as_csr(X), array_schema(X, reading.image_shape), []
    if hasattr(X, "iloc") and X.ndim == 2 and is_sparse_frame(X):
        names = [str(name) for name in X.columns] if isinstance(X.columns[0], str) else None
        return as_csr(X.sparse.to_coo()), Schema(X.shape[1], names), []
    if not hasattr(X, "columns"):
        try:
            array = np.asarray(X)
        except ValueError as error:
            raise InputError("the rows of X differ in size: give them all one shape") from error
        if array.ndim < 2 or not array.size:
            raise InputError(f"X has shape {array.shape}: give it the shape (rows, features)")
        if array.dtype.kind in "biuf":
            schema = array_schema(array, reading.image_shape)
            return array.reshape(len(array), -1), schema, []
        X = array.reshape(len(array), -1)

    import pandas as pd

    from dimsweep.data.tables.features import table_features
    from dimsweep.data.tables.table import with_clean_names

    return table_features(with_clean_names(pd.DataFrame(X)), reading)


def _one_per_row(values: Any, name: str, rows: int) -> Array:
    array = np.asarray(values)
    if array.shape not in ((rows,), (rows, 1)):
        raise InputError(f"{name} has shape {array.shape}: give one value for each of {rows} rows")
    return array.reshape(rows)


def _is_reordered(first: Any, second: Any) -> bool:
    return len(first) == len(second) and not first.equals(second) and set(first) == set(second)
