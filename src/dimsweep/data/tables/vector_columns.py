"""Finds the column of vectors, such as embeddings, that holds a table's features."""

import pandas as pd

from dimsweep.data.reading import Reading
from dimsweep.errors import InputError
from dimsweep.inference.vectors import holds_records, vector_length
from dimsweep.wording import listed

SHORT = 4  # text such as [0, 10] that repeats is a category


def vector_columns(frame: pd.DataFrame, free: list[int]) -> dict[int, int]:
    """Position -> length of the vectors, or 0 for other lists and records."""
    kinds, found = frame.dtypes.tolist(), {}
    for position in (position for position in free if kinds[position].kind == "O"):
        column = frame.iloc[:, position]
        length = vector_length(column)
        if (
            holds_records(column)
            or length > SHORT
            or (length and column.nunique() > len(frame) / 2)
        ):
            found[position] = length
    return found


def chosen_vectors(
    frame: pd.DataFrame, lengths: dict[int, int], free: list[int], reading: Reading
) -> int | None:
    """The one that `data.features` names, or else the one that outnumbers the other numbers."""
    for position, length in lengths.items():
        if length and str(frame.columns[position]) == reading.features:
            return position
    kinds = frame.dtypes.tolist()
    numbers = sum(kinds[position].kind in "biuf" for position in free)
    longer = [position for position, length in lengths.items() if length > numbers]
    if len(longer) > 1:
        options = listed(f"{frame.columns[p]} ({lengths[p]:,} long)" for p in longer)
        raise InputError(
            f"several columns hold vectors: set data.features to one of {options}, "
            "or list the others in data.drop"
        )
    return longer[0] if longer else None
