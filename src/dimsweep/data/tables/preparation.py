"""Learns from training rows how to fill in missing values and encode text."""

import numpy as np

from dimsweep.arrays import Array
from dimsweep.data.dataset import Source
from dimsweep.data.tables.profiling import fit_profile
from dimsweep.inference.inputs import Schema
from dimsweep.inference.preparation import Preparation

MAX_LEVELS = 100  # rarer categories get no column, like those never seen in training
NO_TEXT = -2  # the category of a missing cell; -1 is that of an unknown one
SAMPLE_CELLS = 1 << 17
MIN_SAMPLE_ROWS = 64


def fit_preparation(source: Source, train_positions: Array) -> Preparation:
    """A missing number becomes the column's median, and missing text is a category of its own."""
    features, schema = source.features, source.schema
    profile = fit_profile(features, train_positions, schema.text_columns)
    if not isinstance(features, np.ndarray):
        return Preparation(np.zeros(schema.width), [], [], schema.columns, profile)
    # A complete column's median matters only for gaps in later input, so a sample will do.
    sample_size = max(MIN_SAMPLE_ROWS, SAMPLE_CELLS // schema.width)
    sample = train_positions[:: max(1, len(train_positions) // sample_size)]
    fill = _median(features[sample])
    for column in source.incomplete:
        fill[column] = _median(_present(features[train_positions, column]))
    levels = []
    for column in schema.text_columns:
        cells = np.nan_to_num(features[train_positions, column], nan=NO_TEXT)
        values, counts = np.unique(cells[cells != -1], return_counts=True)
        commonest = values[np.argsort(-counts, kind="stable")[:MAX_LEVELS]].astype(np.int64)
        fill[column] = NO_TEXT
        levels.append(np.sort(commonest))
    return Preparation(fill, schema.text_columns, levels, _output_names(schema, levels), profile)


def _present(values: Array) -> Array:
    return np.asarray(values[~np.isnan(values)])


def _median(values: Array) -> Array:
    """Along the first axis, and 0 for no values. `np.median` is slow to import what it needs."""
    if not len(values):
        return np.zeros(())
    middle = np.sort(values, axis=0)[[(len(values) - 1) // 2, len(values) // 2]]
    return np.asarray(middle.mean(axis=0, dtype=np.float64))


def _output_names(schema: Schema, levels: list[Array]) -> list[str] | None:
    if schema.columns is None and not schema.text_columns:
        return None
    numeric = np.delete(np.arange(schema.width), schema.text_columns)
    names = [schema.name_of(int(column)) for column in numeric]
    for column, texts, kept in zip(schema.text_columns, schema.categories, levels, strict=True):
        spelled = ["(missing)" if level == NO_TEXT else texts[level] for level in kept]
        names += [f"{schema.name_of(column)}={text}" for text in spelled]
    return names
