"""Finds the column, or the one-hot columns, that hold a table's labels."""

import numpy as np
import pandas as pd

from dimsweep.arrays import Array
from dimsweep.data.reading import Reading, is_label_name
from dimsweep.data.tables.columns import find_columns, has_names
from dimsweep.data.tables.identifiers import is_identifier, is_sorted_by
from dimsweep.data.tables.kinds import holds_dates, mostly_numbers
from dimsweep.data.tables.labels import number_values, why_not_classes, without_marks
from dimsweep.data.tables.subjects import count_subjects
from dimsweep.data.tables.transposing import TRANSPOSE_CURE, may_be_transposed, repeats_columns
from dimsweep.data.tables.vector_columns import SHORT
from dimsweep.errors import InputError
from dimsweep.inference.cells import MISSING_MARKS, distinct_texts
from dimsweep.inference.vectors import holds_records, vector_length
from dimsweep.wording import listed

MAX_GUESSED_CLASSES = 100
FEWEST_ONE_HOT = 3  # a column beside its opposite is too common to mean anything


def label_columns(frame: pd.DataFrame, reading: Reading) -> list[int]:
    """The position of the label, or those of its one-hot columns."""
    settings = ("drop", "keep", "categorical", "group")
    ruled_out = {p for s in settings for p in find_columns(frame, getattr(reading, s), s)}
    free = [position for position in range(frame.shape[1]) if position not in ruled_out]
    if isinstance(reading.label, str) and _names_a_row(frame, reading.label):
        raise InputError(
            f"data.label={reading.label} is a row, not a column: "
            "set data.transpose=true if the samples are the columns"
        )
    positions = find_columns(frame, reading.label, "label") or [_guess(frame, free, reading)]
    if len(positions) == 1 and (block := _one_hot_around(frame, positions[0], free)):
        raise InputError(
            f"column {frame.columns[positions[0]]} is one of {len(block)} one-hot columns, and the "
            f"others would give it away: set {_one_hot_setting(frame, block)} to take them all as "
            "the label, or list the others in data.drop"
        )
    return positions


def from_one_hot(frame: pd.DataFrame) -> Array:
    """(rows,) the name of the column that holds each row's 1, or its number. None if none does."""
    for name, column in frame.items():
        if _ones(column.fillna(0) if column.dtype.kind == "f" else column) is None:
            raise InputError(
                f"a list in data.label names one-hot columns, but {name} holds more than 0 and 1: "
                "give a single column"
            )
    ones = (frame == 1).to_numpy(dtype=bool)
    if len(several := np.flatnonzero(ones.sum(axis=1) > 1)):
        raise InputError(
            f"row {several[0]} (from 0) has a 1 in several columns of data.label, but a row can "
            "have only one class: give a single column"
        )
    names = [*frame.columns] if has_names(frame) else [*range(frame.shape[1])]
    return np.array([*names, None], dtype=object)[
        np.where(ones.any(axis=1), ones.argmax(axis=1), -1)
    ]


def could_be_label(column: "pd.Series") -> bool:
    if holds_records(column) or vector_length(column) > SHORT:
        return False
    values = np.asarray(column.to_numpy())
    if values.dtype.kind == "f" and (values[:100] % 1 > 0).any():
        return False
    numbers, distinct = number_values(without_marks(values, MISSING_MARKS)[0])
    few = len(distinct) <= min(MAX_GUESSED_CLASSES, len(values) / 2)
    if not few or why_not_classes(numbers, distinct):
        return False
    # Counts and ages scatter, while class numbers are few or consecutive.
    if isinstance(distinct[0], int):
        return len(distinct) <= 10 or bool(distinct[-1] - distinct[0] <= len(distinct))
    if not isinstance(distinct[0], str) or holds_dates(column):
        return False
    # Not measurements with a stray word among them.
    return len(distinct) <= 10 or not mostly_numbers(*distinct_texts(values))


def _names_a_row(frame: pd.DataFrame, name: str) -> bool:
    first = frame.iloc[:, 0]
    if name in frame.columns or first.dtype.kind != "O" or holds_records(first):
        return False
    return int((first == name).sum()) == 1


def _guess(frame: pd.DataFrame, free: list[int], reading: Reading) -> int:
    """The one column named like a label, or else the one that could be, if it is at an end."""
    names = [str(name).lower() for name in frame.columns]
    coordinate = "y" if "x" in names else None
    named = [p for p in free if is_label_name(names[p]) and names[p] != coordinate]
    if len(named) == 1:
        return named[0]
    candidates = named or [p for p in free if could_be_label(frame.iloc[:, p])]
    if len(candidates) == 2 and not named:
        candidates = _without_subject(frame, candidates)
    ids = [p for p in free[:1] if _numbers_rows(names[p], frame.iloc[:, p])]
    ends = [*free[len(ids) :][:1], *free[-1:]]
    if len(candidates) == 1 and candidates[0] in ends:
        return candidates[0]
    cause = "no column is plainly the label"
    if ids:
        cause += f" (column {ids[0]} is a row number or an ID)"
    candidates.sort(key=lambda p: (frame.dtypes.iloc[p].kind in "iuf", p not in ends))
    turned = not reading.transpose and may_be_transposed(frame)
    if turned and repeats_columns(frame):
        raise InputError(f"{cause}, {TRANSPOSE_CURE}")
    advice = _cures(frame, candidates, ends, free)
    if turned:
        advice += ". But if the samples are the columns, first set data.transpose=true"
    raise InputError(f"{cause}: {advice}")


def _numbers_rows(name: str, column: "pd.Series") -> bool:
    if holds_records(column) or vector_length(column):
        return False
    return is_identifier(name, column) or is_sorted_by(column)


def _without_subject(frame: pd.DataFrame, pair: list[int]) -> list[int]:
    """Of two candidates, one may name subjects that each have one value of the other."""
    for subject, label in (pair, pair[::-1]):
        labels = number_values(np.asarray(frame.iloc[:, label].to_numpy()))[0]
        if frame.dtypes.iloc[subject].kind == "O" and count_subjects(
            frame.iloc[:, subject], labels
        ):
            return [label]
    return pair


def _cures(frame: pd.DataFrame, candidates: list[int], ends: list[int], free: list[int]) -> str:
    cures = []
    for block in filter(None, (_one_hot_around(frame, end, free) for end in reversed(ends))):
        cures = [f"{len(block)} columns are one-hot, so set {_one_hot_setting(frame, block)}"]
        candidates = [p for p in candidates if _ones(frame.iloc[:, p]) is None]
    if candidates:
        last = {} if has_names(frame) else {frame.shape[1] - 1: " (the last)"}
        options = listed(f"{frame.columns[p]}{last.get(p, '')}" for p in candidates)
        cures.append(f"set data.label to one of the columns {options}")
    cures = cures or ["none holds a few classes, so add one"]
    return ", or ".join([*cures, "name a file of labels with data.labels_path"])


def _one_hot_around(frame: pd.DataFrame, position: int, free: list[int]) -> list[int]:
    """The run of columns around this one that holds exactly one 1 in each row, if there is one."""
    if (own := _ones(frame.iloc[:, position])) is None:
        return []
    for steps in ((1, -1), (-1, 1)):
        block, covered = [position], own
        for step in steps:
            other = position + step
            while other in free and not covered.all():
                ones = _ones(frame.iloc[:, other])
                if ones is None or not ones.any() or (ones & covered).any():
                    break
                block, covered, other = [*block, other], covered | ones, other + step
        if covered.all() and len(block) >= FEWEST_ONE_HOT:
            return sorted(block)
    return []


def _one_hot_setting(frame: pd.DataFrame, block: list[int]) -> str:
    names = [str(name) for name in frame.columns[block]]
    keys = names if all(name.isidentifier() for name in names) else map(str, block)
    return f"data.label=[{','.join(keys)}]"


def _ones(column: "pd.Series") -> Array | None:
    """Where a column of 0 and 1 holds a 1. None for any other column."""
    if column.dtype.kind not in "biuf":
        return None
    values = column.to_numpy(dtype=float, na_value=np.nan)
    return values == 1 if ((values == 0) | (values == 1)).all() else None
