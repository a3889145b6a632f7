"""Clears away what people and spreadsheets leave around a table."""

import numpy as np
import pandas as pd

from dimsweep.arrays import Array
from dimsweep.data.formats.decimals import plain_column
from dimsweep.data.formats.grid import Start
from dimsweep.data.reading import Reading
from dimsweep.data.tables.table import Spelled, Table, with_clean_names
from dimsweep.inference.inputs import Schema
from dimsweep.wording import counted

TOTAL_WORDS = {"total", "totals", "grand total", "sum"}


def tidy_table(
    frame: pd.DataFrame,
    start: Start,
    mark: str,
    reading: Reading,
    notes: list[str],
    spelled: Spelled | None = None,
) -> Table:
    """Name the columns, and take away stray spaces, empty rows, empty margins and a total."""
    for position in np.flatnonzero([dtype.kind == "O" for dtype in frame.dtypes]).tolist():
        frame.isetitem(position, plain_column(frame.iloc[:, position], mark).array)
    present = frame.notna().to_numpy()
    columns = _used_columns(np.asarray(present.any(axis=0)), start, reading.schema)
    rows = np.flatnonzero(present.any(axis=1))
    notes = [*notes] if start.names else [*notes, "no header"]
    if start.titles:
        notes.append(f"skipped {counted(start.titles, 'title row')}")
    if len(rows) > 2 and _ends_in_total(frame.iloc[:, int(present[rows[-1]].argmax())], rows[-1]):
        rows = rows[:-1]
        notes.append("skipped a row of totals")
    if len(rows) and (gaps := int(rows[-1] - rows[0]) + 1 - len(rows)):
        notes.append(f"skipped {counted(gaps, 'empty row')}")
    if len(rows) < len(frame):
        frame = frame.iloc[rows].reset_index(drop=True)
    if start.names:
        frame = frame.set_axis(start.names, axis=1)
    if spare := frame.shape[1] - len(columns):
        frame = frame.iloc[:, columns]
        notes += [] if start.names else [f"skipped {counted(spare, 'empty column')} at the edge"]
    kept = {columns.index(p): texts[rows] for p, texts in (spelled or {}).items() if p in columns}
    return Table(with_clean_names(frame), notes, kept, typed=False)


def _used_columns(filled: Array, start: Start, schema: Schema | None) -> list[int]:
    """Without a header, an empty column between others stays, so that positions hold."""
    if start.names:
        return [i for i, name in enumerate(start.names) if filled[i] or name.strip()]
    if schema and len(filled) in (schema.width, schema.width + len(schema.skipped)):
        return list(range(len(filled)))
    used = np.flatnonzero(filled)
    return list(range(used[0], used[-1] + 1)) if len(used) else []


def _ends_in_total(column: "pd.Series", last: int) -> bool:
    cell = column.iloc[last]
    return str(cell).lower().rstrip(":") in TOTAL_WORDS and int((column == cell).sum()) == 1
