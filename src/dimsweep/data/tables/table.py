"""A table of rows and columns, and which of the columns say what, and whose, each row is."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from dimsweep.arrays import Array
from dimsweep.data.label_file import LabelFile
from dimsweep.data.reading import Reading
from dimsweep.data.samples import Samples, Unseen
from dimsweep.data.tables.columns import check_distinct, find_column, has_names, name_of
from dimsweep.data.tables.features import Roles, table_features
from dimsweep.data.tables.identifiers import ID_NAME, names_rows
from dimsweep.data.tables.label_columns import from_one_hot, label_columns
from dimsweep.data.tables.labels import class_cells, number_values, without_marks
from dimsweep.data.tables.new_rows import has_all_columns, label_beside, without_extras
from dimsweep.data.tables.patterns import found_in, searched_column
from dimsweep.data.tables.transposing import TRANSPOSE_CURE, may_be_transposed, transposed
from dimsweep.errors import InputError
from dimsweep.inference.cells import MISSING_MARKS, clean
from dimsweep.inference.inputs import Schema
from dimsweep.inference.vectors import holds_records

Spelled = dict[int, Array]  # by position: columns of numbers as written, where that says more
REMEMBERED = ("features", "transpose", "label_pattern", "group_pattern")


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame  # as `with_clean_names` gives it
    notes: list[str] = field(default_factory=list)
    spelled: Spelled = field(default_factory=dict)
    typed: bool = True  # the format has a value for a gap, so that the text NA is just text

    def samples(self, reading: Reading) -> Samples:
        reading.refuse("a table", "resize")
        if self.frame.empty:
            raise InputError("the table has no rows of data")
        table = self.turned() if reading.transpose else self
        if not table.frame.columns.is_unique and may_be_transposed(table.frame):
            check_distinct(table.frame, TRANSPOSE_CURE)
        check_distinct(table.frame, "so rename one, or set data.header")
        if reading.labels is None:
            return table._with_own_labels(reading)
        file = reading.labels.aligned(len(table.frame), table.ids(reading.labels))
        return table.with_labels(file, reading)

    def unseen(self, schema: Schema) -> Unseen:
        reading = Reading(**schema.reading)
        table = self.turned() if reading.transpose else self
        frame, label = table.frame, label_beside(table.frame, schema)
        labels = groups = None
        with suppress(InputError):  # the names of new rows need not hold a class or a subject
            if label:
                labels = class_cells(table.labels(label), self.marks(reading), reading).values
        with suppress(InputError):
            if reading.group is not None and (has_names(frame) or has_all_columns(frame, schema)):
                groups = table.groups(reading)
        skipped = [note for note in self.notes if note.startswith("skipped")]
        rows = without_extras(frame, schema, label)
        return Unseen(rows, np.arange(len(frame)), labels, skipped, groups)

    def with_labels(self, file: LabelFile, reading: Reading) -> Samples:
        """`file` has one value for each row. A column with its label's name is no feature."""
        copy = [position for position, name in enumerate(self.frame) if name == file.column]
        return self._samples(file, copy, file.column, reading.missing_marks, reading)

    def turned(self) -> "Table":
        frame, notes = transposed(self.frame)
        return Table(frame, self.notes + notes, typed=self.typed)

    def marks(self, reading: Reading) -> Collection[str]:
        """What counts as missing among text and labels, beside an empty cell."""
        return (
            MISSING_MARKS if reading.missing is None and not self.typed else reading.missing_marks
        )

    def values(self, position: int) -> Array:
        return np.asarray(self.frame.iloc[:, position].to_numpy())

    def labels(self, positions: list[int]) -> Array:
        """(rows,) the cells of one column as they were written, or one-hot columns as classes."""
        if len(positions) > 1:
            return from_one_hot(self.frame.iloc[:, positions])
        if holds_records(self.frame.iloc[:, positions[0]]):
            raise InputError(
                f"the label {name_of(self.frame, positions[0])!r} holds lists, but a row can have "
                "only one class: set data.label to another column"
            )
        return self.spelled.get(positions[0], self.values(positions[0]))

    def groups(self, reading: Reading) -> Array | None:
        """(rows,) what `data.group` and `data.group_pattern` find."""
        position = self._group_column(reading)
        return None if position is None else self._subjects(self.values(position), reading)

    def ids(self, file: LabelFile) -> dict[str, Array]:
        """The columns that a file of labels may share."""
        shared, found = {name.casefold() for name in file.ids}, {}
        for position, (key, kind) in enumerate(self.frame.dtypes.items() if shared else ()):
            name = str(key)
            likely = position == 0 or kind.kind == "O" or ID_NAME.search(name)
            if name.casefold() in shared or (likely and names_rows(self.frame.iloc[:, position])):
                found[name] = self.values(position).copy()  # a view would hold the whole table
        return found

    def _with_own_labels(self, reading: Reading) -> Samples:
        frame = self.frame
        if reading.label is None and reading.label_pattern is not None:
            label = [searched_column(frame, reading.label_pattern, "label")]
        else:
            label = label_columns(frame, reading)
        name, keys = name_of(frame, label[0]), frame.columns[label].tolist()
        key: object = keys[0] if has_names(frame) else None
        if len(label) > 1:
            name, key = f"{name} to {name_of(frame, label[-1])}, one-hot", keys
        file = LabelFile(name, self.labels(label))
        return self._samples(file, label, key, self.marks(reading), reading)

    def _samples(
        self,
        file: LabelFile,
        label: list[int],
        key: object,
        marks: Collection[str],
        reading: Reading,
    ) -> Samples:
        """`label` are the columns that hold the labels, and `key` finds them in later tables."""
        frame = self.frame
        if file.groups is None:
            group, groups = self._group_column(reading), self.groups(reading)
        else:
            group, groups = None, self._subjects(file.groups, reading)
        if group in label and not (reading.label_pattern or reading.group_pattern):
            raise InputError("data.group is the label: name the column of subjects instead")
        cells = class_cells(file.values, marks, reading, training=True)
        numbers, classes = number_values(cells.values)
        joined = [position for position, name in enumerate(frame) if str(name) == file.joined_on]
        roles = Roles(label, group, joined, numbers if groups is None else None)
        features = table_features(frame, reading, roles, self.marks(reading))
        labels = cells.values
        if features.unusable.any():
            labels = np.where(features.unusable, np.array(None), labels)
        schema = features.schema
        remembered = reading.remembered(label=key, **{s: getattr(reading, s) for s in REMEMBERED})
        remembered["group"] = None if group is None else frame.columns.tolist()[group]
        if reading.missing is not None or MISSING_MARKS.intersection(classes):
            remembered["missing"] = sorted(cells.marks)
        if not has_names(frame) and len(schema.text_columns) == schema.width:
            remembered["header"] = False  # a few rows of text could be taken for one
        return Samples(
            features.matrix,
            labels,
            replace(schema, reading=remembered),
            label_name=file.name,
            groups=groups,
            notes=self.notes + features.notes + cells.notes,
            cautions=features.cautions + cells.cautions,
            left_out=cells.gaps.total() + int((features.unusable & (numbers >= 0)).sum()),
        )

    def _group_column(self, reading: Reading) -> int | None:
        if reading.group is not None:
            return find_column(self.frame, reading.group, "group")
        if reading.group_pattern is not None:
            return searched_column(self.frame, reading.group_pattern, "group")
        return None

    def _subjects(self, values: Array, reading: Reading) -> Array:
        if reading.missing is None:  # a number that marks a gap may still name a subject
            values = without_marks(values, self.marks(reading))[0]
        pattern = reading.group_pattern
        return values if pattern is None else found_in(values, pattern, "group_pattern")


def with_clean_names(frame: pd.DataFrame) -> pd.DataFrame:
    """Columns get names without stray spaces, or their positions if they have none."""
    if not any(isinstance(name, str) for name in frame.columns):
        return frame.set_axis(range(frame.shape[1]), axis=1)
    names = [clean(str(name)) or f"Unnamed: {i}" for i, name in enumerate(frame.columns)]
    return frame.set_axis(names, axis=1)
