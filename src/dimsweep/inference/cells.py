"""What one cell of a table means. Training and prediction share these rules."""

import math
import unicodedata
from collections.abc import Collection
from typing import Any

import numpy as np

from .blocks import Array

# In a file that has no types. Case matters here: Na is sodium, and Nan a name.
MISSING_MARKS = {"?", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"}
# In any case, but only among numbers: among text, these may well name a category or a class.
MISSING_NUMBER_MARKS = {
    *("", "-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", ".", "..", "none", "missing"),
    "unknown",
    *(mark.lower() for mark in MISSING_MARKS),
    *("\\n", "n.a.", "n.d.", "nd", "#div/0!", "#value!", "#num!", "#null!", "#ref!"),
}
TRUTH_VALUES = {"true": 1.0, "false": 0.0}


def clean(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def as_text(cell: Any) -> str | None:
    """None if the cell is empty. 3, 3.0 and " 3 " all give "3"."""
    if isinstance(cell, bytes):
        cell = cell.decode(errors="replace")
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        cell = int(cell)
    text = clean(str(cell)).removesuffix(" 00:00:00")  # only some formats add a time to a date
    return None if cell is None or not text else text


def as_number(text: str | None) -> float | None:
    """NaN if the cell is missing, and None if it is not a number."""
    word = (text or "").lower()
    if word in MISSING_NUMBER_MARKS:
        return math.nan
    if "_" in word:  # Python reads 2024_01 as a number; people do not.
        return None
    try:
        return float(word.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return TRUTH_VALUES.get(word)


def distinct_texts(column: Any, marks: Collection[str] = ()) -> tuple[Array, list[str | None]]:
    """Return (codes, texts) such that `texts[codes[i]]` is cell i, reading each value once.

    An empty cell, and one of `marks`, gives None.
    """
    import pandas as pd

    codes, values = pd.factorize(column)
    texts = [None if text in marks else text for text in map(as_text, values.tolist())]
    return codes, [*texts, None]  # pandas gives missing cells the code -1


def to_numbers(column: Any, name: str, marks: Collection[str]) -> Array:
    """A pandas column as numbers, with NaN where a cell is missing."""
    if column.dtype.kind in "biuf":
        if isinstance(column.dtype, np.dtype):
            return np.asarray(column)
        return np.asarray(column.to_numpy(dtype=float, na_value=np.nan))
    codes, texts = distinct_texts(column, marks)
    numbers = [as_number(text) for text in texts]
    if None in numbers:
        code = numbers.index(None)
        row = np.argmax(codes == code)
        raise ValueError(f"column {name} holds numbers, but row {row} has {texts[code]!r}")
    return np.array(numbers)[codes]


def to_days(column: Any, name: str, marks: Collection[str]) -> Array:
    """Dates as days since 1970, and times and durations as days. NaN where a cell is missing."""
    import pandas as pd

    codes, texts = distinct_texts(column, {*marks, *MISSING_MARKS})
    cells = pd.Series(texts, dtype=object)
    dates = pd.to_datetime(cells, format="ISO8601", utc=True, errors="coerce")
    spans = pd.to_timedelta(
        cells.where(cells.str.contains(":|day", na=False) & dates.isna()), errors="coerce"
    )
    day = pd.Timedelta(days=1)
    days = ((dates - pd.Timestamp(0, tz="UTC")) / day).fillna(spans / day)
    if len(unread := cells[days.isna() & cells.notna()]):
        raise ValueError(f"column {name} has the date {unread.iloc[0]!r}: write it as 2024-01-31")
    return np.asarray(days, dtype=float)[codes]


def to_categories(column: Any, categories: list[str], marks: Collection[str]) -> Array:
    """Each cell's position in `categories`: NaN if it is missing, and -1 if it is new."""
    codes, texts = distinct_texts(column)
    known: dict[str | None, float] = dict.fromkeys([None, *marks, *MISSING_MARKS], math.nan)
    known.update({text: place for place, text in enumerate(categories)})
    return np.array([known.get(text, -1) for text in texts], dtype=np.float32)[codes]
