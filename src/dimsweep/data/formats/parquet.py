"""Parquet files."""

from pathlib import Path

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from dimsweep.data.memory import check_fits
from dimsweep.data.reading import Reading
from dimsweep.data.tables.table import Table, with_clean_names


def read(path: Path, reading: Reading) -> Table:
    with ParquetFile(path) as file:
        check_fits(path, file.metadata.num_rows * file.metadata.num_columns)
        table = file.read()
    nested = [field.name for field in table.schema if pa.types.is_nested(field.type)]
    frame = table.drop_columns(nested).to_pandas()
    if any(name is not None for name in frame.index.names):  # it may be the label or the group
        frame = frame.reset_index()
    notes = [f"dropped {name}, which holds lists or records" for name in nested]
    return Table(with_clean_names(frame), notes)
