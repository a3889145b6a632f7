"""What a column holds: numbers, categories, dates or free text."""

import math
import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from dimsweep.arrays import Array
from dimsweep.data.tables.identifiers import ID_NAME
from dimsweep.errors import InputError
from dimsweep.inference.cells import MISSING_MARKS, as_number, as_text, distinct_texts

# Such as $5, 12%, <0.1, (3.5), 1'200 or 70 kg, but not 1st or 12A.
DRESSED_NUMBER = re.compile(
    r"[-+(<>~']?[$€£¥]? ?[-+]?\d+([.,' ]\d{3})*([.,]\d+)?[-)*]?"
    r"( ?[%$€£]| [a-zA-Z°µ/]{1,5}|(?!st|nd|rd|th)[a-z]{2})?"
)
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
TIME = r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?( ?(z|utc|[-+]\d\d:?\d\d))?"
DATE = re.compile(
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?/\d\d?/\d\d"
    rf"|\d\d?[- ]{MONTH}[- ]\d{{2,4}}|{MONTH} \d\d?,? \d{{4}})([T ]{TIME})?"
    r"|\d{4}-[01]\d|(-?\d+ days?,? \+?)?\d\d?:\d\d:\d\d(\.\d+)?|-?\d+ days",
    re.IGNORECASE,
)
TEXT_SAMPLE = 200
PROSE_WORDS = 4
FREE_TEXT_CURE = (
    "dimsweep reduces numbers, so first turn the text into embeddings (as sentence-transformers "
    "does) or word counts (as scikit-learn's TfidfVectorizer does), and give it those"
)


def measurements(frame: pd.DataFrame, *, transposed: bool) -> set[int]:
    """Columns that need no closer look, which in a wide table would take longer than reading it.

    They have a fraction near the top, or were rows of numbers before the table was turned.
    """
    if transposed:
        kinds = enumerate(frame.dtypes.items())
        return {
            p for p, (name, kind) in kinds if kind.kind in "iuf" and not ID_NAME.search(str(name))
        }
    floats = np.flatnonzero([dtype.kind == "f" for dtype in frame.dtypes])
    top = frame.iloc[:100, floats].to_numpy(dtype=float, na_value=np.nan)
    return set(floats[(np.floor(top) < top).any(axis=0)].tolist())


def typed(column: "pd.Series", marks: Collection[str]) -> "pd.Series":
    """As numbers if that is what it holds. Mostly numbers is refused, never taken for text."""
    if column.dtype.kind == "c":
        raise InputError(f"column {column.name} holds complex numbers: split it in two")
    if column.dtype.kind in "biuf" or isinstance(column.dtype, pd.CategoricalDtype):
        return column
    codes, texts = distinct_texts(column, marks)
    numbers = [as_number(text) for text in texts]
    if None not in numbers:
        return pd.Series(np.array(numbers)[codes], name=column.name)
    if not mostly_numbers(codes, texts):
        return column
    code = numbers.index(None)
    raise InputError(
        f"column {column.name} holds numbers, but row {np.argmax(codes == code)} (from 0) has "
        f"{texts[code]!r}: write plain numbers or leave cells empty, check data.header and "
        "data.decimal, or list the column in data.categorical or data.drop"
    )


def mostly_numbers(codes: Array, texts: list[str | None]) -> bool:
    """Whether half or more of the cells that are present are numbers, plain or dressed."""
    votes = [
        (1 if DRESSED_NUMBER.fullmatch(text or "") else -1)
        if (number := as_number(text)) is None
        else int(not math.isnan(number))
        for text in texts
    ]
    return bool(np.array(votes)[codes].sum() >= 0)


def holds_dates(column: "pd.Series") -> bool:
    """Dates, times or durations. Going by their text gives every format the same answer."""
    if column.dtype.kind in "biufc":
        return False
    texts = _some_texts(column)
    return 2 * sum(DATE.fullmatch(text) is not None for text in texts) > len(texts)


def is_free_text(column: "pd.Series") -> bool:
    texts = [] if column.dtype.kind in "biufc" else _some_texts(column)
    return bool(texts) and sum(len(text.split()) for text in texts) >= PROSE_WORDS * len(texts)


def _some_texts(column: "pd.Series") -> list[str]:
    present = column.dropna()
    texts = map(as_text, present.iloc[:: max(1, len(present) // TEXT_SAMPLE)].tolist())
    return [text for text in texts if text is not None and text not in MISSING_MARKS]
