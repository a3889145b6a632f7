"""Parquet files, and folders of them, whose subfolders such as year=2024 give further columns."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from dimsweep.data.formats import parquet_parts
from dimsweep.data.formats.arrow import from_arrow
from dimsweep.data.formats.faults import blaming
from dimsweep.data.formats.stream import block_rows
from dimsweep.data.formats.table_stream import TableStream
from dimsweep.data.memory import BYTES_PER_VALUE
from dimsweep.data.reading import Reading
from dimsweep.data.tables.table import Table
from dimsweep.errors import InputError

TEST_NAME = r"(?i)([^=]*[-_./])?test(ing)?[-_./]"
NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
MIN_BLOCK_ROWS = 1024  # each column of each block has a cost of its own


def stream(path: Path, reading: Reading) -> "ParquetRows":
    if not path.is_dir():
        # A model finds its columns in the path of a part that is read alone.
        schema = reading.schema
        wanted = [*(schema.columns or ()), schema.reading.get("label")] if schema else []
        keys = _keys(path.absolute())
        return ParquetRows({path: {name: keys[name] for name in keys if name in wanted}})
    parts = parquet_parts(path)
    if not parts:
        raise InputError(f"{path} holds no Parquet files: name a file, or another folder")
    if (path / "_delta_log").exists():
        raise InputError(f"{path} is a Delta table, which keeps deleted rows: save it as Parquet")
    names = [part.relative_to(path) for part in parts]
    tests = [name for name in names if re.match(TEST_NAME, name.as_posix())]
    if reading.schema is None and 0 < len(tests) < len(names):
        raise InputError(
            f"{path} holds test rows, in {tests[0]}, beside others: "
            "give the training rows as data.path, and these as data.test_path"
        )
    return ParquetRows({path / name: _keys(name) for name in names})


class ParquetRows(TableStream):
    def __init__(self, keys: dict[Path, dict[str, str | None]]) -> None:
        self.keys = keys  # for each part, the columns that its folders name
        self.text_keys = {
            name for found in keys.values() for name, text in found.items() if not _is_whole(text)
        }

    def size(self) -> tuple[float, float]:
        rows, values = 0, 0.0
        for part in self.keys:
            with _opened(part) as file:
                rows += file.metadata.num_rows
                values += file.metadata.num_rows * _width(file)
        return rows, values / max(1, rows)

    def blocks(self) -> Iterator[tuple[Any, float]]:
        total, done = self.size()[0], 0
        for part in self.keys:
            with _opened(part) as file:
                step = block_rows(_width(file))
                if file.metadata.num_columns > MIN_BLOCK_ROWS:
                    step = max(step, min(MIN_BLOCK_ROWS, 4 * step))
                for batch in file.iter_batches(step):
                    done += len(batch)
                    yield self._with_keys(pa.table(batch), part), done / total

    def content(self, blocks: list[Any]) -> Table:
        filled = [block for block in blocks if len(block)] or blocks[:1]
        return from_arrow(pa.concat_tables(filled, promote_options="permissive"))

    def whole(self) -> Table:
        tables = []
        for part in self.keys:
            with blaming(part), ParquetFile(part) as file:
                tables.append(self._with_keys(file.read(), part))
        return self.content(tables)

    def _with_keys(self, table: Any, part: Path) -> Any:
        for name, text in self.keys[part].items():
            if name not in table.schema.names:
                kind = pa.string() if name in self.text_keys else pa.int64()
                value = pa.scalar(text, pa.string()).cast(kind)
                table = table.append_column(name, pa.repeat(value, len(table)))
        return table


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """Without a buffer, Arrow would hold a whole row group, which may be the whole file."""
    with blaming(path), ParquetFile(path, pre_buffer=False, buffer_size=1 << 16) as file:
        yield file


def _keys(path: Path) -> dict[str, str | None]:
    pairs = (folder.split("=", 1) for folder in path.parent.parts if "=" in folder)
    return {unquote(name): None if text == NO_VALUE else unquote(text) for name, text in pairs}


def _is_whole(text: str | None) -> bool:
    """Whether a number would say all that the text does, unlike 007."""
    return text is None or (text.isdecimal() and len(text) < 19 and str(int(text)) == text)


def _width(file: Any) -> float:
    """The values in a row, going by the first rows. Long text counts as several."""
    if not file.metadata.num_rows:
        return 0
    group = file.metadata.row_group(0)
    values = sum(group.column(column).num_values for column in range(group.num_columns))
    return float(max(values, group.total_byte_size / BYTES_PER_VALUE) / max(1, group.num_rows))
