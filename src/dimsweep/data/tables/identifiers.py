"""Tells row numbers and IDs from features. In a file sorted by class they give the label away."""

import re

import numpy as np
import pandas as pd

from dimsweep.arrays import Array
from dimsweep.inference.vectors import holds_records, vector_length

MIN_ROWS = 12  # in fewer, distinct or rising values prove nothing
ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|ids|idx|uid|uuid|rowid|rownames?)$|^id[\W_]|^unnamed: 0|^__index"
    r"|^(index|row|no\.?|nr\.?|#|s\.?no\.?)$|^(row|sample|serial|case|record).*(number|no\.?)$)"
    r"|[a-z]I[dD]$"
)


def is_identifier(name: str, column: "pd.Series") -> bool:
    """Whether its name, its variety of text or its steps of 1 settle that this is an ID."""
    if column.dtype.kind not in "iuf":
        distinct = column.nunique()
        return bool(ID_NAME.search(name) or distinct > max(MIN_ROWS, column.count() / 2))
    numbers = whole_numbers(column)
    if numbers is None:
        return False
    if ID_NAME.search(name):
        return True
    if not _starts_distinct(numbers):
        return False
    steps = np.diff(numbers)
    if max((steps == 1).mean(), (steps == -1).mean()) > 0.9:
        return True
    return bool(np.ptp(numbers) < 1.05 * len(numbers) and distinct_share(numbers) == 1)


def is_sorted_by(column: "pd.Series") -> bool:
    """Whole numbers that only rise or only fall: an ID, or the feature that sorts the rows."""
    numbers = whole_numbers(column)
    if numbers is None or not _starts_distinct(numbers):
        return False
    steps = np.diff(numbers)
    return bool((steps > 0).all() or (steps < 0).all())


def may_be_identifier(column: "pd.Series") -> bool:
    """Whole numbers that nearly all differ: an ID, or a measurement such as an income."""
    numbers = whole_numbers(column)
    if numbers is None or len(numbers) < 4 * MIN_ROWS:
        return False
    return bool(np.ptp(numbers) + 1 > 0.9 * len(numbers) and distinct_share(numbers) > 0.9)


def names_rows(column: "pd.Series") -> bool:
    """Whether another file could refer to the rows by this column."""
    if holds_records(column) or vector_length(column):
        return False
    if column.dtype.kind != "O" and whole_numbers(column) is None:
        return False
    return bool(ID_NAME.search(str(column.name)) or column.nunique() > 0.9 * len(column))


def whole_numbers(column: "pd.Series") -> Array | None:
    """The values that are present, if there are several and all are whole numbers."""
    if column.dtype.kind not in "iuf":
        return None
    numbers = column.to_numpy(dtype=float, na_value=np.nan)
    numbers = numbers[np.isfinite(numbers)]
    return numbers if len(numbers) > 1 and (np.floor(numbers) == numbers).all() else None


def distinct_share(numbers: Array) -> float:
    return len(pd.unique(numbers)) / len(numbers)


def _starts_distinct(numbers: Array) -> bool:
    return len(set(numbers[:MIN_ROWS].tolist())) == MIN_ROWS
