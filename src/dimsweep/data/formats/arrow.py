"""Turns an Arrow table, as Parquet and JSON Lines give one, into a table of ours."""

from typing import Any

import pandas as pd
import pyarrow as pa

from dimsweep.data.tables.table import Table, with_clean_names


def from_arrow(table: Any) -> Table:
    """Lists and tensors of numbers become columns of flat vectors. Other nested columns go."""
    notes = []
    for field in table.schema:
        kind = getattr(field.type, "storage_type", field.type)
        if not pa.types.is_nested(kind):
            continue
        position = table.schema.get_field_index(field.name)
        if _holds_numbers(kind):
            vectors = _flat(table[position].cast(kind))
            table = table.set_column(position, field.name, vectors)
        else:
            table = table.remove_column(position)
            notes.append(f"dropped {field.name}, which holds lists or records")
    frame = table.to_pandas(
        types_mapper=lambda kind: pd.ArrowDtype(kind) if _is_list(kind) else None
    )
    # A named index may be the label or the group, unless it only repeats a column.
    if named := [name for name in frame.index.names if name is not None and name not in frame]:
        frame = frame.reset_index(named)
    return Table(with_clean_names(frame.reset_index(drop=True)), notes)


def _is_list(kind: Any) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def _holds_numbers(kind: Any) -> bool:
    if not _is_list(kind):
        return False
    inner = kind.value_type
    is_number = pa.types.is_floating(inner) or pa.types.is_integer(inner)
    return bool(is_number or pa.types.is_boolean(inner) or _holds_numbers(inner))


def _flat(column: Any) -> Any:
    """Each row's lists within lists as one list."""
    while _is_list(inner := column.type.value_type):
        rows = column.cast(pa.large_list(pa.large_list(inner.value_type))).combine_chunks()
        offsets = rows.values.offsets.take(rows.offsets)
        flat = pa.LargeListArray.from_arrays(offsets, rows.values.values, mask=rows.is_null())
        column = pa.chunked_array([flat])
    return column
