"""Decides which columns of a table are features, and whether each holds numbers or text."""

import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from dimsweep.arrays import Array
from dimsweep.data.reading import Reading
from dimsweep.data.samples import checked_image_shape
from dimsweep.data.tables.columns import find_columns, has_names, name_of
from dimsweep.data.tables.identifiers import is_identifier, may_be_identifier
from dimsweep.errors import InputError
from dimsweep.inference.cells import as_number, distinct_texts
from dimsweep.inference.inputs import Schema
from dimsweep.wording import listed

# Such as $5, 12%, <0.1, (3.5), 1'200 or 70 kg, but not 1st or 12A.
DRESSED_NUMBER = re.compile(
    r"[-+(<>~']?[$€£¥]? ?[-+]?\d+([.,' ]\d{3})*([.,]\d+)?[-)*]?"
    r"( ?[%$€£]| [a-zA-Z°µ/]{1,5}|(?!st|nd|rd|th)[a-z]{2})?"
)


def table_features(
    frame: pd.DataFrame, reading: Reading, label: int | None = None, group: int | None = None
) -> tuple[Array, Schema, list[str]]:
    """Return the matrix, its schema, and notes on the columns that were left out."""
    dropped = find_columns(frame, reading.drop, "drop")
    if label in dropped:
        raise InputError("data.drop holds the label: take it out of that list")
    categorical = set(find_columns(frame, reading.categorical, "categorical"))
    trusted = categorical | set(find_columns(frame, reading.keep, "keep"))
    excluded = {label, group, *dropped}
    used = [position for position in range(frame.shape[1]) if position not in excluded]
    plain = _measurements(frame) - categorical
    others = [position for position in used if position not in plain]
    columns = {
        position: column if position in categorical else _typed(column)
        for position, (_, column) in zip(others, frame.iloc[:, others].items(), strict=True)
    }
    left_out = {"dropped {}": dropped}
    doubtful: list[int] = []
    if reading.image_shape is None:  # every pixel counts
        unchecked = {p: column for p, column in columns.items() if p not in trusted}
        ids, doubtful = _identifiers(unchecked, has_names(frame))
        left_out["dropped {}, taken for an ID or free text (data.keep keeps it)"] = ids
        left_out["dropped {}, with no values"] = [p for p, c in unchecked.items() if _is_empty(c)]
        unwanted = {position for found in left_out.values() for position in found}
        used = [position for position in used if position not in unwanted]
    if not used:
        raise InputError("no feature is left beside the label and IDs: check data.drop, data.keep")
    left_out["check that {} is not an ID"] = doubtful
    notes = [
        wording.format(listed(name_of(frame, position) for position in positions))
        for wording, positions in left_out.items()
        if positions
    ]
    texts = {p: c for p, c in columns.items() if p in categorical or c.dtype.kind not in "biuf"}
    schema = _schema(frame, used, texts, reading)
    if not has_names(frame):
        skipped = sorted(set(range(frame.shape[1])) - set(used))
        schema = replace(schema, skipped=skipped, label_position=label)
    return schema.to_matrix(frame.iloc[:, used]), schema, notes


def _measurements(frame: pd.DataFrame) -> set[int]:
    """Columns with a fraction near the top. They need no closer look, which in a wide table would
    take longer than reading it.
    """
    floats = np.flatnonzero([dtype.kind == "f" for dtype in frame.dtypes])
    top = frame.iloc[:100, floats].to_numpy(dtype=float, na_value=np.nan)
    return set(floats[(np.floor(top) < top).any(axis=0)].tolist())


def _typed(column: "pd.Series") -> "pd.Series":
    """As numbers if that is what it holds. Mostly numbers is refused, never taken for text."""
    if column.dtype.kind == "c":
        raise InputError(f"column {column.name} holds complex numbers: split it in two")
    if column.dtype.kind in "biuf" or isinstance(column.dtype, pd.CategoricalDtype):
        return column
    codes, texts = distinct_texts(column)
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


def _identifiers(columns: dict[int, "pd.Series"], named: bool) -> tuple[list[int], list[int]]:
    """The columns that are IDs, and those that may be."""
    ids = [p for p, column in columns.items() if is_identifier(str(column.name), column)]
    doubtful = [p for p, column in columns.items() if p not in ids and may_be_identifier(column)]
    if len(doubtful) > 2:  # a table of such measurements
        return ids, []
    if doubtful == [0] and not named:  # where files without a header keep their ID
        return [0, *ids], []
    return ids, doubtful


def _is_empty(column: "pd.Series") -> bool:
    return bool(pd.isna(column.array[0]) and column.isna().all())


def _schema(
    frame: pd.DataFrame, used: list[int], texts: dict[int, "pd.Series"], reading: Reading
) -> Schema:
    text = {
        place: sorted({text for text in distinct_texts(texts[position])[1] if text is not None})
        for place, position in enumerate(used)
        if position in texts
    }
    names = frame.columns[used].tolist() if has_names(frame) else None
    shape = checked_image_shape(reading.image_shape or _square_of_pixels(names), len(used))
    if shape and text:
        raise InputError("data.image_shape needs columns of numbers: list the text in data.drop")
    column_major = bool(shape and reading.column_major)
    return Schema(len(used), names, shape, column_major, list(text), list(text.values()))


def _square_of_pixels(names: list[str] | None) -> list[int] | None:
    side = math.isqrt(len(names or ()))
    is_square = names and side > 1 and side * side == len(names)
    pixels = all(name.lower().startswith("pixel") for name in names or ())
    return [side, side] if is_square and pixels else None
