"""Finds a class or a subject inside a file name or a cell."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from dimsweep.arrays import Array
from dimsweep.errors import InputError
from dimsweep.inference.cells import distinct_texts
from dimsweep.wording import listed

if TYPE_CHECKING:
    import pandas as pd


def compiled(pattern: str, setting: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise InputError(f"data.{setting}={pattern} is no regular expression: {error}") from error


def searched_column(frame: "pd.DataFrame", pattern: str, setting: str) -> int:
    """The one column of text in whose cells `data.<setting>_pattern` is found."""
    search = compiled(pattern, f"{setting}_pattern").search
    found = [
        position
        for position, kind in enumerate(frame.dtypes)
        if kind.kind == "O"
        and all(
            isinstance(cell, str) and search(cell)
            for cell in frame.iloc[:, position].dropna().iloc[:100]
        )
    ]
    if len(found) != 1:
        where = f"the columns {listed(frame.columns[found])}" if found else "no column of text"
        raise InputError(
            f"data.{setting}_pattern={pattern} is found in {where}: "
            f"set data.{setting} to the column to search"
        )
    return found[0]


def found_in(values: Sequence[str] | Array, pattern: str, setting: str) -> Array:
    """(rows,) what `pattern` finds in each value: its last group, or else the whole match.

    A missing value gives None. Any other without a match is refused, in the name of
    `data.<setting>`.
    """
    expression = compiled(str(pattern), setting)
    codes, texts = distinct_texts(np.asarray(values, dtype=object))
    found: list[str | None] = []
    for text in texts:
        match = None if text is None else expression.search(text)
        if text is not None and match is None:
            raise InputError(
                f"data.{setting}={pattern} is not found in {text!r}: "
                "give a regular expression that is found in every one"
            )
        found.append(None if match is None else match[match.lastindex or 0])
    return np.array(found, dtype=object)[codes]
