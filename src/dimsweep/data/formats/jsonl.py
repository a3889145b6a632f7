"""JSON Lines, compressed or not: one record on each line."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from dimsweep.data.formats.arrow import from_arrow
from dimsweep.data.formats.table_stream import TableStream
from dimsweep.data.formats.text import (
    estimated_count,
    joined_text,
    open_text,
    open_utf8,
    row_blocks,
)
from dimsweep.data.reading import Reading
from dimsweep.data.tables.table import Table
from dimsweep.errors import InputError

BYTES_PER_NUMBER = 8  # of text, at a low estimate
MEASURED_LINES = 100
LONGEST_LINE = 1 << 22


def stream(path: Path, reading: Reading) -> "JsonRows":
    return JsonRows(path, reading.encoding)


@dataclass(frozen=True)
class JsonRows(TableStream):
    path: Path
    encoding: str
    met: dict[str, Any] = field(default_factory=dict)  # the types of earlier blocks' columns

    def size(self) -> tuple[float, float]:
        with open_text(self.path, self.encoding) as text:
            lines = list(islice(text, MEASURED_LINES))
        values = sum(max(line.count(",") + 1, len(line) / BYTES_PER_NUMBER) for line in lines)
        return estimated_count(self.path, self.encoding, b"\n"), values / max(1, len(lines))

    def blocks(self) -> Iterator[tuple[Any, float]]:
        for block, share in row_blocks(self.path, self.encoding):
            filled = pc.greater_equal(pc.find_substring(block, "{"), 0)
            if filled.true_count:
                yield block.filter(filled) if filled.false_count else block, share

    def content(self, blocks: list[Any]) -> Table:
        table = _parsed(self.path, pa.BufferReader(joined_text(blocks)))
        self.met.update({column.name: column.type for column in table.schema})
        for name in self.met.keys() - table.schema.names:  # records may leave out a missing value
            table = table.append_column(name, pa.nulls(len(table), self.met[name]))
        return from_arrow(table)

    def whole(self) -> Table:
        with open_utf8(self.path, self.encoding) as file:
            return from_arrow(_parsed(self.path, file))


def _parsed(path: Path, file: Any) -> Any:
    try:
        return pyarrow.json.read_json(file, pyarrow.json.ReadOptions(block_size=LONGEST_LINE))
    except pa.ArrowInvalid as error:
        raise InputError(
            f"{path} is not read as JSON Lines ({error}): "
            "write one record on each line, with one type of value in each field"
        ) from error
