"""Takes a table as the labels of another input."""

import pandas as pd

from dimsweep.data.label_file import LabelFile, is_one_hot
from dimsweep.data.reading import Content, Reading, is_label_name
from dimsweep.data.tables.columns import check_distinct, find_column, find_columns, has_names
from dimsweep.data.tables.identifiers import names_rows
from dimsweep.data.tables.label_columns import could_be_label
from dimsweep.data.tables.labels import class_cells
from dimsweep.data.tables.table import Table
from dimsweep.errors import InputError
from dimsweep.wording import listed


def label_table(table: Content, reading: Reading, name: str) -> LabelFile:
    """`name` is the file's. `data.label` names a column of this table, and `data.group` may."""
    if not isinstance(table, Table):
        raise InputError(f"{name} is no table or array, so it holds no labels: save them as CSV")
    frame = table.frame
    if frame.empty:
        raise InputError(f"{name} has no rows of data: give a file with a label for each row")
    if len(frame) == 1 and not has_names(frame):
        return LabelFile(name, frame.to_numpy()[0])
    check_distinct(frame, f"so rename one in {name}")
    group = None
    if isinstance(reading.group, str) and reading.group in frame.columns:
        group = find_column(frame, reading.group, "group")
    ids = [p for p in range(frame.shape[1]) if names_rows(frame.iloc[:, p])]
    if reading.label is None and reading.label_pattern is not None and len(ids) == frame.shape[1]:
        ids = ids[:-1]  # the last holds the class inside its names
    label = find_columns(frame, reading.label, "label") or _guess(frame, ids, group, name)
    column = str(frame.columns[label[0]]) if has_names(frame) and len(label) == 1 else None
    # Patterns and `data.missing` are applied later, as they are to any other labels.
    cells = class_cells(
        table.labels(label), table.marks(reading) if reading.missing is None else (), Reading()
    )
    return LabelFile(
        name if column is None else f"{column} in {name}",
        cells.values,
        {_id_name(frame, p): table.values(p) for p in ids if p not in label},
        None if group is None else table.values(group),
        column=column,
        notes=cells.notes,
    )


def _id_name(frame: pd.DataFrame, position: int) -> str:
    return str(frame.columns[position]) if has_names(frame) else f"its column {position}"


def _guess(frame: pd.DataFrame, ids: list[int], group: int | None, name: str) -> list[int]:
    free = [position for position in range(frame.shape[1]) if position != group]
    named = [position for position in free if is_label_name(frame.columns[position])]
    others = [position for position in free if position not in ids]
    if len(others) > 1 and not named and is_one_hot(frame.iloc[:, others].to_numpy()):
        return others
    for candidates in (named, free, others):
        if len(candidates) == 1:
            return candidates
    if len(classes := [p for p in others if could_be_label(frame.iloc[:, p])]) == 1:
        return classes
    options = listed(frame.columns[classes or free], 12)
    raise InputError(
        f"no column of {name} is plainly the label: set data.label to one of {options}"
    )
