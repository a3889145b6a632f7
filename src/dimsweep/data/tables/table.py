"""A table of rows and columns, and which of the columns is the label."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from dimsweep.arrays import Array
from dimsweep.data.reading import Reading, is_label_name
from dimsweep.data.samples import Samples, Unseen
from dimsweep.data.tables.columns import find_column, find_columns, has_names, name_of
from dimsweep.data.tables.features import mostly_numbers, table_features
from dimsweep.data.tables.identifiers import is_identifier
from dimsweep.data.tables.labels import number_values, why_not_classes
from dimsweep.errors import InputError
from dimsweep.inference.cells import clean, distinct_texts
from dimsweep.inference.inputs import Schema
from dimsweep.wording import listed

MAX_GUESSED_CLASSES = 100
Spelled = dict[int, Array]  # by position: columns of numbers as written, where that says more


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame  # as `with_clean_names` gives it
    notes: list[str] = field(default_factory=list)
    spelled: Spelled = field(default_factory=dict)

    def samples(self, reading: Reading) -> Samples:
        reading.refuse("a table", "resize")
        frame = self.frame
        if frame.empty:
            raise InputError("the table has no rows of data")
        group = None if reading.group is None else find_column(frame, reading.group, "group")
        if reading.label is None:
            label = self._find_label(reading)
        else:
            label = find_column(frame, reading.label, "label")
        if group == label:
            raise InputError("data.group is the label: name the column of subjects instead")
        features, schema, notes = table_features(frame, reading, label, group)
        remembered = reading.remembered(label=frame.columns[label] if has_names(frame) else None)
        if not has_names(frame) and len(schema.text_columns) == schema.width:
            remembered["header"] = False  # a few rows of text could be taken for one
        return Samples(
            features,
            self._labels(label),
            replace(schema, reading=remembered | {"features": reading.features}),
            label_name=name_of(frame, label),
            groups=None if group is None else self._values(group),
            notes=self.notes + notes,
        )

    def unseen(self, schema: Schema) -> Unseen:
        frame, label = self.frame, self._label_beside(schema)
        if has_names(frame) and not schema.columns and not schema.skipped:
            # The model takes columns by position, so what is not a feature has to go.
            extra = [
                name
                for position, (name, column) in enumerate(frame.items())
                if position == label or (position == 0 and is_identifier(str(name), column))
            ]
            frame = frame.drop(columns=extra) if frame.shape[1] > schema.width else frame
        labels = None if label is None else self._labels(label)
        skipped = [note for note in self.notes if note.startswith("skipped")]
        return Unseen(frame, np.arange(len(frame)), labels, skipped)

    def _labels(self, position: int) -> Array:
        return self.spelled[position] if position in self.spelled else self._values(position)

    def _values(self, position: int) -> Array:
        return np.asarray(self.frame.iloc[:, position].to_numpy())

    def _label_beside(self, schema: Schema) -> int | None:
        names = list(self.frame.columns)
        if schema.skipped and len(names) == schema.width + len(schema.skipped):
            return schema.label_position
        if len(names) == schema.width:
            return None
        if schema.reading.get("label") in names:
            return names.index(schema.reading["label"])
        features = set(schema.columns or ())
        return next(
            (i for i, name in enumerate(names) if is_label_name(name) and name not in features),
            None,
        )

    def _find_label(self, reading: Reading) -> int:
        """The one column named like a label, or else the one that could be, if it is at an end."""
        frame = self.frame
        settings = ("drop", "keep", "categorical", "group")
        ruled_out = {p for s in settings for p in find_columns(frame, getattr(reading, s), s)}
        free = [position for position in range(frame.shape[1]) if position not in ruled_out]
        names = [str(name).lower() for name in frame.columns]
        coordinate = "y" if "x" in names else None
        named = [p for p in free if is_label_name(names[p]) and names[p] != coordinate]
        if len(named) == 1:
            return named[0]
        candidates = named or [p for p in free if _could_be_label(frame.iloc[:, p])]
        ids = [p for p in free[:1] if is_identifier(names[p], frame.iloc[:, p])]
        ends = [*free[len(ids) :][:1], *free[-1:]]
        if len(candidates) == 1 and candidates[0] in ends:
            return candidates[0]
        candidates.sort(key=lambda p: (frame.dtypes.iloc[p].kind in "iuf", p not in ends))
        cause = "no column is plainly the label"
        if ids:
            cause += f" (column {ids[0]} is a row number or an ID)"
        if not candidates:
            raise InputError(f"{cause}, and none holds a few classes: add one, or set data.label")
        last = {frame.shape[1] - 1: " (the last)"} if not has_names(frame) else {}
        options = listed(f"{frame.columns[p]}{last.get(p, '')}" for p in candidates)
        raise InputError(f"{cause}: add one, or set data.label to one of the columns {options}")


def with_clean_names(frame: pd.DataFrame) -> pd.DataFrame:
    """Columns get distinct names without stray spaces, or their positions if they have none."""
    if not any(isinstance(name, str) for name in frame.columns):
        return frame.set_axis(range(frame.shape[1]), axis=1)
    names = [clean(str(name)) or f"Unnamed: {i}" for i, name in enumerate(frame.columns)]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"two columns are named {twice[0]!r}: rename one, or set data.header")
    return frame.set_axis(names, axis=1)


def _could_be_label(column: "pd.Series") -> bool:
    values = np.asarray(column.to_numpy())
    if values.dtype.kind == "f" and (values[:100] % 1 > 0).any():
        return False
    numbers, distinct = number_values(values)
    few = len(distinct) <= min(MAX_GUESSED_CLASSES, len(values) / 2)
    if not few or why_not_classes(numbers, distinct):
        return False
    # Counts and ages scatter, while class numbers are few or consecutive.
    if isinstance(distinct[0], int):
        return len(distinct) <= 10 or bool(distinct[-1] - distinct[0] <= len(distinct))
    if isinstance(distinct[0], str):  # but not measurements with a stray word among them
        return len(distinct) <= 10 or not mostly_numbers(*distinct_texts(values))
    return False
