"""Delimited text as a stream. Rows stay text until they are wanted, which few are in a sample."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow.compute as pc

from dimsweep.arrays import Array
from dimsweep.data.formats.grid import Cells, is_remark
from dimsweep.data.formats.table_stream import TableStream
from dimsweep.data.formats.text import estimated_count, joined_text, row_blocks
from dimsweep.data.formats.tidy import TOTAL_WORDS
from dimsweep.data.tables.table import Table

if TYPE_CHECKING:
    from dimsweep.data.formats.delimited import Parser

FOOT_ROWS = 20


@dataclass(frozen=True)
class DelimitedRows(TableStream):
    path: Path
    parser: "Parser"

    def size(self) -> tuple[float, float]:
        lines = estimated_count(self.path, self.parser.reading.encoding, b"\n\r")
        return lines, self.parser.dialect.width

    def blocks(self) -> Iterator[tuple[Any, float]]:
        encoding, skipped = self.parser.reading.encoding, self.parser.skipped_lines
        return row_blocks(self.path, encoding, skipped, self._row_ends)

    def only_data(self, block: Any) -> Any:
        """The block without the empty rows, remarks and total that `content` would pass over."""
        delimiter, width = self.parser.dialect.delimiter, self.parser.dialect.width
        openings = pc.binary_slice(block, 0, 1)
        suspect = np.isin(
            np.frombuffer(joined_text([openings]), np.uint8), list(f"{delimiter}# \t\r\n".encode())
        )
        suspect |= pc.find_substring(block, delimiter).to_numpy() < 0
        suspect[-FOOT_ROWS:] = True
        places = np.flatnonzero(suspect)
        keep = np.ones(len(block), bool)
        for place, text in zip(places, block.take(places).to_pylist(), strict=True):
            row = next(self._cells([text]), [])
            is_total = row and row[0].strip().lower().rstrip(":") in TOTAL_WORDS
            is_noise = not "".join(row).strip() or (len(row) != width and is_remark(row, width))
            keep[place] = not is_noise and not (is_total and place == len(block) - 1)
        return block if keep.all() else block.filter(keep)

    def content(self, blocks: list[Any]) -> Table:
        return self.parser.table(joined_text(blocks))

    def whole(self) -> Table:
        return self.parser.table()

    def _cells(self, lines: Iterable[bytes]) -> Iterator[Cells]:
        texts = (line.decode() for line in lines)
        return csv.reader(texts, delimiter=self.parser.dialect.delimiter, skipinitialspace=True)

    def _row_ends(self, text: bytes, line_ends: Array) -> Array:
        """A line break inside quotes ends no row."""
        if b'"' not in text:
            return line_ends
        quotes = np.flatnonzero(np.frombuffer(text, np.uint8) == ord('"'))
        if not (np.searchsorted(quotes, line_ends) % 2).any():
            return line_ends
        lines = map(text.__getitem__, map(slice, [0, *line_ends], line_ends))
        reader: Any = self._cells([*lines, b"\n"])  # a row that is still open swallows the last
        numbers = [reader.line_num - 1 for _ in reader]
        return line_ends[numbers[:-1]]
