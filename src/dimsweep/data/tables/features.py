"""Decides which columns of a table are features, and whether each holds numbers or text."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from dimsweep.arrays import Array, Matrix
from dimsweep.data.reading import Reading
from dimsweep.data.samples import checked_image_shape
from dimsweep.data.tables import identifiers
from dimsweep.data.tables.columns import find_columns, has_names, name_of
from dimsweep.data.tables.kinds import (
    FREE_TEXT_CURE,
    holds_dates,
    is_free_text,
    measurements,
    typed,
)
from dimsweep.data.tables.subjects import check_no_subjects, names_subjects, subject_cautions
from dimsweep.data.tables.vector_columns import chosen_vectors, vector_columns
from dimsweep.errors import InputError
from dimsweep.inference.cells import distinct_texts
from dimsweep.inference.inputs import Schema
from dimsweep.inference.vectors import describe_unusable, to_vectors
from dimsweep.wording import listed

Columns = dict[int, "pd.Series"]  # by position


@dataclass(frozen=True, eq=False)
class Roles:
    """The positions of the columns that already have a job."""

    label: list[int]
    group: int | None
    joined: list[int]  # the ID that a file of labels shares
    classes: Array | None  # (rows,) class numbers, or None if the subjects are known


@dataclass(frozen=True, eq=False)
class Features:
    matrix: Matrix
    schema: Schema
    unusable: Array  # (rows,) whether a row lacks its vector
    notes: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)


def table_features(
    frame: pd.DataFrame, reading: Reading, roles: Roles, marks: Collection[str]
) -> Features:
    """`marks` are the texts that count as missing."""
    dropped = find_columns(frame, reading.drop, "drop")
    if set(roles.label) & set(dropped):
        raise InputError("data.drop holds the label: take it out of that list")
    excluded = {*roles.label, roles.group, *dropped}
    free = [position for position in range(frame.shape[1]) if position not in excluded]
    nested = vector_columns(frame, free)
    if (vectors := chosen_vectors(frame, nested, free, reading)) is None:
        used, features = _from_columns(frame, free, nested, reading, roles, marks)
    else:
        others = [position for position in free if position != vectors]
        used, features = [vectors], _from_vectors(frame, vectors, others, nested, reading, roles)
    schema = features.schema
    if not has_names(frame):
        skipped = sorted(set(range(frame.shape[1])) - set(used))
        label = roles.label[0] if len(roles.label) == 1 else None
        schema = replace(schema, skipped=skipped, label_position=label)
    notes = _notes(frame, {"dropped {}": dropped}) + features.notes
    return replace(features, schema=schema, notes=notes)


def _from_vectors(
    frame: pd.DataFrame,
    position: int,
    others: list[int],
    nested: Collection[int],
    reading: Reading,
    roles: Roles,
) -> Features:
    name = name_of(frame, position)
    if find_columns(frame, reading.categorical, "categorical") or set(others) & set(
        find_columns(frame, reading.keep, "keep")
    ):
        raise InputError(
            f"the vectors in {name} are the features, and other columns cannot join them: "
            "leave out data.keep and data.categorical, or list the vectors in data.drop"
        )
    matrix, unusable = to_vectors(frame.iloc[:, position])
    width = matrix.shape[1]
    shape = checked_image_shape(reading.image_shape, width)
    schema = Schema(
        width,
        image_shape=shape,
        column_major=bool(shape and reading.column_major),
        missing=sorted(reading.missing_marks),
        vector_column=frame.columns.tolist()[position],
    )
    notes = [f"features from the vectors in {name}", *_notes(frame, {"left out {}": others})]
    if unusable.any():
        notes.append(f"left out {describe_unusable(unusable, name, width)}")
    cautions = []
    if roles.classes is not None:
        columns = [frame.iloc[:, p] for p in others if p not in nested]
        check_no_subjects([c for c in columns if names_subjects(c.name)], roles.classes)
        cautions = subject_cautions(columns, roles.classes)
    return Features(schema.to_matrix(matrix), schema, unusable, notes, cautions)


def _from_columns(
    frame: pd.DataFrame,
    free: list[int],
    nested: Collection[int],
    reading: Reading,
    roles: Roles,
    marks: Collection[str],
) -> tuple[list[int], Features]:
    categorical = set(find_columns(frame, reading.categorical, "categorical"))
    trusted = categorical | set(find_columns(frame, reading.keep, "keep"))
    plain = measurements(frame, transposed=reading.transpose) - categorical - set(roles.joined)
    others = [position for position in free if position not in plain and position not in nested]
    raw = dict(zip(others, (column for _, column in frame.iloc[:, others].items()), strict=True))
    dates = [p for p, column in raw.items() if p not in categorical and holds_dates(column)]
    columns = {
        p: column if p in categorical else typed(column, reading.missing_marks)
        for p, column in raw.items()
        if p not in dates
    }
    # Every pixel of an image counts.
    unchecked = (
        {} if reading.image_shape else {p: c for p, c in columns.items() if p not in trusted}
    )
    ids, doubtful = _identifiers(unchecked, has_names(frame), roles.joined)
    prose = [position for position in ids if is_free_text(columns[position])]
    left_out = {
        "dropped {}, taken for an ID (data.keep keeps it)": [p for p in ids if p not in prose],
        "dropped {}, which is free text": prose,
        "dropped {}, which holds dates or times (data.keep counts them in days)": [
            position for position in dates if position not in trusted
        ],
        "dropped {}, which holds lists or records (data.features takes vectors)": [*nested],
        "dropped {}, with no values": [p for p, c in unchecked.items() if _is_empty(c)],
    }
    unwanted = {position for found in left_out.values() for position in found}
    used = [position for position in free if position not in unwanted]
    if prose and not used:
        raise InputError(f"column {frame.columns[prose[0]]} is free text: {FREE_TEXT_CURE}")
    if not used:
        raise InputError("no feature is left beside the label and IDs: check data.drop, data.keep")
    cautions = []
    if roles.classes is not None:
        suspects = [
            column
            for p, column in unchecked.items()
            if p in ids or column.dtype.kind == "O" or names_subjects(column.name)
        ]
        check_no_subjects(suspects, roles.classes)
        cautions = subject_cautions(suspects, roles.classes)
    texts = {
        place: sorted(set(filter(None, distinct_texts(columns[p], marks)[1])))
        for place, p in enumerate(used)
        if p in columns and (p in categorical or columns[p].dtype.kind not in "biuf")
    }
    kept_dates = [position for position in dates if position in trusted]
    schema = _schema(frame, used, texts, kept_dates, reading)
    try:
        matrix = schema.to_matrix(frame.iloc[:, used])
    except ValueError as error:
        raise InputError(str(error)) from error
    remarks = {"check that {} is not an ID": doubtful, "{} counted in days": kept_dates}
    notes = _notes(frame, left_out | remarks)
    return used, Features(matrix, schema, np.zeros(len(frame), dtype=bool), notes, cautions)


def _notes(frame: pd.DataFrame, wordings: dict[str, list[int]]) -> list[str]:
    return [
        wording.format(listed(name_of(frame, position) for position in positions))
        for wording, positions in wordings.items()
        if positions
    ]


def _identifiers(columns: Columns, named: bool, joined: list[int]) -> tuple[list[int], list[int]]:
    """The columns that are IDs, and those that may be. The order of the rows decides neither."""
    ids = [
        p for p, c in columns.items() if p in joined or identifiers.is_identifier(str(c.name), c)
    ]
    doubtful = [p for p, c in columns.items() if p not in ids and identifiers.may_be_identifier(c)]
    if doubtful == [0] and not named:  # where files without a header keep their ID
        ids, doubtful = [0, *ids], []
    if rising := [
        str(c.name) for p, c in columns.items() if p not in ids and identifiers.is_sorted_by(c)
    ]:
        keys = ",".join(rising[:20])
        raise InputError(
            f"the rows are sorted by column {listed(rising)}, whose whole numbers all differ. "
            "It may be an ID, which can give the label away, or a feature: "
            f"set data.drop=[{keys}] or data.keep=[{keys}]"
        )
    return ids, doubtful if len(doubtful) <= 2 else []  # more make a table of such measurements


def _is_empty(column: "pd.Series") -> bool:
    return bool(pd.isna(column.array[0]) and column.isna().all())


def _schema(
    frame: pd.DataFrame,
    used: list[int],
    texts: dict[int, list[str]],
    dates: list[int],
    reading: Reading,
) -> Schema:
    names = frame.columns[used].tolist() if has_names(frame) else None
    shape = checked_image_shape(reading.image_shape or _square_of_pixels(names), len(used))
    if shape and texts:
        raise InputError("data.image_shape needs columns of numbers: list the text in data.drop")
    return Schema(
        len(used),
        names,
        shape,
        bool(shape and reading.column_major),
        list(texts),
        list(texts.values()),
        missing=sorted(reading.missing_marks),
        date_columns=[used.index(position) for position in dates],
    )


def _square_of_pixels(names: list[str] | None) -> list[int] | None:
    side = math.isqrt(len(names or ()))
    is_square = names and side > 1 and side * side == len(names)
    pixels = all(name.lower().startswith("pixel") for name in names or ())
    return [side, side] if is_square and pixels else None
