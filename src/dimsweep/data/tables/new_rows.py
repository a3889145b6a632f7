"""Which columns of a later table are not the model's features. The model may be an old one."""

from typing import Any

import pandas as pd

from dimsweep.data.reading import is_label_name
from dimsweep.data.tables.columns import has_names
from dimsweep.data.tables.identifiers import is_identifier, is_sorted_by
from dimsweep.inference.inputs import Schema
from dimsweep.inference.vectors import holds_records, vector_length


def has_all_columns(frame: pd.DataFrame, schema: Schema) -> bool:
    """Whether the table is as wide as the one without a header that the model was trained on."""
    vectors = not has_names(frame) and len(schema.skipped) == frame.shape[1] - 1
    if vectors and any(vector_length(column) for _, column in frame.items()):
        return bool(schema.skipped)
    return bool(schema.skipped) and frame.shape[1] == schema.width + len(schema.skipped)


def label_beside(frame: pd.DataFrame, schema: Schema) -> list[int]:
    """The position of the label, or those of its one-hot columns, if the table has them."""
    names, label = list(frame.columns), schema.reading.get("label")
    keys: list[Any] = label if isinstance(label, list) else [label]
    if has_all_columns(frame, schema):
        if schema.label_position is not None:
            return [schema.label_position]
        return [key for key in keys if isinstance(key, int)]
    if has_names(frame) and all(key in names for key in keys):
        return [names.index(key) for key in keys]
    if len(names) == schema.width:
        return []
    features = set(schema.columns or ())
    return [i for i, name in enumerate(names) if is_label_name(name) and name not in features][:1]


def without_extras(frame: pd.DataFrame, schema: Schema, label: list[int]) -> pd.DataFrame:
    """For a model that takes columns by position, the table without its label and row numbers."""
    if not has_names(frame) or schema.columns or schema.skipped or frame.shape[1] <= schema.width:
        return frame
    name, first = frame.columns[0], frame.iloc[:, 0]
    numbered = not holds_records(first) and (is_identifier(str(name), first) or is_sorted_by(first))
    extra = {*label, 0} if numbered and frame.shape[1] - len(label) > schema.width else {*label}
    return frame.iloc[:, [p for p in range(frame.shape[1]) if p not in extra]]
