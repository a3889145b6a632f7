"""Finds the columns that settings name."""

from collections.abc import Sequence
from difflib import get_close_matches

import pandas as pd

from dimsweep.errors import InputError
from dimsweep.inference.cells import clean
from dimsweep.settings.reading import ColumnKey
from dimsweep.wording import listed


def has_names(frame: pd.DataFrame) -> bool:
    return any(isinstance(name, str) for name in frame.columns[:1])


def name_of(frame: pd.DataFrame, position: int) -> str:
    return str(frame.columns[position]) if has_names(frame) else f"column {position}"


def check_distinct(frame: pd.DataFrame, cure: str = "so rename one") -> None:
    if len(twice := frame.columns[frame.columns.duplicated()]):
        raise InputError(f"two columns are named {twice[0]!r}, {cure}")


def find_column(frame: pd.DataFrame, column: ColumnKey, setting: str) -> int:
    """A number is a position, unless it is too large for one and a column has it as its name."""
    names, count = [str(name) for name in frame.columns], frame.shape[1]
    if isinstance(column, int) and -count <= column < count:
        return column % count
    if (name := clean(str(column))) in names:
        return names.index(name)
    if isinstance(column, int) or not has_names(frame):
        header = "" if has_names(frame) else " and no header"
        cure = f"the table has {count} columns{header}, so give a position from 0 to {count - 1}"
    else:
        folded = {name.lower(): name for name in names}
        near = get_close_matches(name.lower(), folded, n=1)
        cure = f"did you mean {folded[near[0]]!r}?" if near else f"there are {listed(names, 12)}"
    raise InputError(f"data.{setting}={column} is not a column: {cure}")


def find_columns(
    frame: pd.DataFrame, columns: Sequence[ColumnKey] | ColumnKey | None, setting: str
) -> list[int]:
    if columns is None:
        return []
    several = [columns] if isinstance(columns, str | int | float) else columns
    return [find_column(frame, column, setting) for column in several]
