"""R's .RData and .rds files, holding a data frame, or a matrix and its labels."""

import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import rdata

from dimsweep.data.memory import check_fits
from dimsweep.data.reading import Content, Reading
from dimsweep.data.tables.table import Table, with_clean_names
from dimsweep.data.variables import Variables, flattened


def read(path: Path, reading: Reading) -> Content:
    check_fits(path, path.stat().st_size / 8)  # a lower bound: R states no sizes up front
    with warnings.catch_warnings(action="ignore"):  # about R classes that need no conversion
        content = rdata.conversion.convert(rdata.parser.parse_file(path))
    values = dict(flattened(content if isinstance(content, Mapping) else {path.stem: content}))
    values = {name: value for name, value in values.items() if hasattr(value, "shape")}
    largest = max(values, key=lambda name: values[name].size, default="")
    if isinstance(frame := values.get(reading.features or largest), pd.DataFrame):
        return Table(with_clean_names(frame))
    return Variables({name: _unmasked(value) for name, value in values.items()}, column_major=True)


def _unmasked(value: object) -> np.ndarray:
    """Whole numbers with NA among them arrive as a masked array."""
    if isinstance(value, np.ma.MaskedArray):
        return np.where(value.mask, np.nan, value.data)
    return np.asarray(value)
