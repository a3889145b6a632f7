"""Tells row numbers and IDs from features. In a file sorted by class they give the label away."""

import re

import numpy as np
import pandas as pd

from dimsweep.arrays import Array

MIN_ROWS = 12  # in fewer, distinct or rising values prove nothing
ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|ids|idx|uid|uuid|rowid|rownames?)$|^id[\W_]|^unnamed: 0|^__index"
    r"|^(index|row|no\.?|nr\.?|#|s\.?no\.?)$|^(row|sample|serial|case|record).*(number|no\.?)$)"
    r"|[a-z]I[dD]$"
)


def is_identifier(name: str, column: "pd.Series") -> bool:
    if column.dtype.kind not in "iuf":
        distinct = column.nunique()
        return bool(ID_NAME.search(name) or distinct > max(MIN_ROWS, column.count() / 2))
    numbers = whole_numbers(column)
    if numbers is None:
        return False
    if ID_NAME.search(name):
        return True
    if len(numbers) < MIN_ROWS or len(set(numbers[:MIN_ROWS].tolist())) < MIN_ROWS:
        return False
    steps = np.diff(numbers)
    if (steps > 0).all() or (steps < 0).all() or (steps == 1).mean() > 0.9:
        return True
    shuffled_range = numbers.max() - numbers.min() < 1.05 * len(numbers)
    return bool(shuffled_range and distinct_share(numbers) == 1)


def may_be_identifier(column: "pd.Series") -> bool:
    """Whole numbers that nearly all differ: an ID, or a measurement such as an income."""
    numbers = whole_numbers(column) if column.dtype.kind in "iuf" else None
    if numbers is None or len(numbers) < 4 * MIN_ROWS:
        return False
    return distinct_share(numbers[:200]) > 0.85 and distinct_share(numbers) > 0.9


def whole_numbers(column: "pd.Series") -> Array | None:
    """The values that are present, if there are several and all are whole."""
    numbers = column.to_numpy(dtype=float, na_value=np.nan)
    numbers = numbers[np.isfinite(numbers)]
    return numbers if len(numbers) > 1 and (np.floor(numbers) == numbers).all() else None


def distinct_share(numbers: Array) -> float:
    return len(pd.unique(numbers)) / len(numbers)
