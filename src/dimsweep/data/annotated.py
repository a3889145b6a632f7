"""A matrix with names for its rows and columns, and with notes on each row, as AnnData has."""

from dataclasses import dataclass, field, replace

import numpy as np

from dimsweep.arrays import Array, Matrix
from dimsweep.data.array_samples import array_samples, array_unseen, as_groups
from dimsweep.data.label_file import LabelFile
from dimsweep.data.reading import Reading, is_label_name
from dimsweep.data.samples import Samples, Unseen
from dimsweep.data.tables.labels import number_values, why_not_classes
from dimsweep.errors import InputError
from dimsweep.inference.inputs import Schema
from dimsweep.wording import listed


@dataclass(frozen=True, eq=False)
class Annotated:
    matrix: Matrix  # (rows, features)
    row_names: Array | None = None
    column_names: Array | None = None
    columns: dict[str, Array] = field(default_factory=dict)  # (rows,) each; never features

    def samples(self, reading: Reading) -> Samples:
        reading.refuse("this format", "drop", "keep", "categorical", "resize", "transpose")
        label = None
        if reading.labels is not None:
            file = reading.labels.aligned(self.matrix.shape[0], self.ids(reading.labels))
            values, name, groups = file.values, file.name, file.groups
        elif reading.label is None and reading.label_pattern and self.row_names is not None:
            values, name, groups = self.row_names, "the rows' names", None
        else:
            name = label = self._find_label() if reading.label is None else str(reading.label)
            values, groups = self._column(name, "label"), None
        samples = array_samples(self.matrix, values, reading, label)
        names = None if self.column_names is None else [str(name) for name in self.column_names]
        if names and len(set(names)) == len(names):  # later files may list them in another order
            samples = replace(samples, schema=replace(samples.schema, columns=names))
        groups = self.groups(reading) if groups is None else as_groups(groups, reading)
        return replace(samples, label_name=name, groups=groups)

    def unseen(self, schema: Schema) -> Unseen:
        label = schema.reading.get("label")
        labels = self.columns.get(label or "label")
        if label is None and schema.reading.get("label_pattern"):
            labels = self.row_names
        return array_unseen(self._in_order(schema), labels, schema)

    def ids(self, file: LabelFile) -> dict[str, Array]:
        """What a file of labels may call the rows."""
        return {} if self.row_names is None else {"row name": self.row_names}

    def groups(self, reading: Reading) -> Array | None:
        if reading.group is not None:
            return as_groups(self._column(str(reading.group), "group"), reading)
        if reading.group_pattern is None:
            return None
        if self.row_names is None:
            raise InputError("the rows have no names for data.group_pattern: leave it out")
        return as_groups(self.row_names, reading)

    def _in_order(self, schema: Schema) -> Matrix:
        if self.column_names is None or not schema.columns:
            return self.matrix
        names = self.column_names.tolist()
        if names == schema.columns:
            return self.matrix
        places = {name: place for place, name in enumerate(names)}
        wanted = [schema.columns[position] for position in schema.positions]
        if absent := [name for name in wanted if name not in places]:
            raise InputError(f"the input lacks the features {listed(absent)}: give it the model's")
        return self.matrix[:, np.array([places[name] for name in wanted])]

    def _column(self, name: str, setting: str) -> Array:
        if name not in self.columns:
            cure = f"choose of {listed(self.columns, 12)}" if self.columns else "leave it out"
            raise InputError(f"data.{setting}={name} is not there: {cure}")
        return self.columns[name]

    def _find_label(self) -> str:
        named = [name for name in self.columns if is_label_name(name)]
        if len(named) == 1 or len(self.columns) == 1:
            return next(iter(named or self.columns))
        options = [n for n, v in self.columns.items() if not why_not_classes(*number_values(v))]
        if not options:
            raise InputError(
                f"the file holds no labels for its {self.matrix.shape[0]:,} rows of "
                f"{self.matrix.shape[1]:,} features: name a file of them with data.labels_path"
            )
        options.sort(key=lambda name: self.columns[name].dtype.kind in "iuf")
        raise InputError(f"the label is unclear: set data.label to one of {listed(options, 12)}")
