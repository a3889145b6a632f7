"""CSV, TSV and other delimited text, compressed or not."""

import csv
import io
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from dimsweep.data.formats.decimals import decimal_mark
from dimsweep.data.formats.delimited_rows import DelimitedRows
from dimsweep.data.formats.grid import SAMPLE_ROWS, Cells, Start, find_start, is_remark
from dimsweep.data.formats.spelling import possible_labels, split_spelling
from dimsweep.data.formats.text import open_text, open_utf8
from dimsweep.data.formats.tidy import tidy_table
from dimsweep.data.reading import Reading
from dimsweep.data.tables.kinds import FREE_TEXT_CURE, PROSE_WORDS
from dimsweep.data.tables.table import Spelled, Table
from dimsweep.errors import InputError
from dimsweep.inference.cells import clean
from dimsweep.wording import counted

DELIMITERS = "\t;|,"  # a tie goes to the earlier, since commas also occur inside numbers
SPACES = " "
COMMON_GAPS = ["", "NA", "NaN", "nan", "?"]  # others are found later, and more slowly


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    rows: list[Cells]  # the first ones
    lines: list[int]  # the number of lines above each of them, and above the next
    width: int

    @property
    def agreement(self) -> int:
        return sum(len(row) == self.width for row in self.rows) if self.width > 1 else 0


def stream(path: Path, reading: Reading) -> DelimitedRows:
    return DelimitedRows(path, find_parser(path, reading))


def find_parser(path: Path, reading: Reading) -> "Parser":
    """Settle from the first lines how every row is read."""
    with open_text(path, reading.encoding) as text:
        lines = [line.removeprefix("\N{BYTE ORDER MARK}") for line in islice(text, SAMPLE_ROWS)]
    if any("\0" in line for line in lines):
        raise UnicodeError
    if not "".join(lines).strip():
        raise InputError(f"{path} is empty: give a file with rows of data")
    dialect = _find_dialect(lines)
    if 2 * dialect.agreement < sum(map(any, dialect.rows)) and _is_prose(lines):
        raise InputError(f"{path} is free text, not a table: {FREE_TEXT_CURE}")
    start = find_start(dialect.rows, dialect.width, reading)
    mark = decimal_mark(dialect.rows[start.row :], reading, dialect.delimiter)
    labels = possible_labels(dialect.rows[start.row :], start, dialect.width, reading)
    if len(lines) < SAMPLE_ROWS and not any(map(any, dialect.rows[start.row :])):
        raise InputError(f"{path} has a header but no rows of data")
    return Parser(path, reading, dialect, start, mark, labels)


def _is_prose(lines: list[str]) -> bool:
    words = [word.strip(".,").isalpha() for line in lines for word in line.split()]
    return sum(words) > max(0.7 * len(words), PROSE_WORDS * sum(map(bool, map(str.strip, lines))))


def _find_dialect(lines: list[str]) -> Dialect:
    """The delimiter under which most rows have one width."""
    present = [delimiter for delimiter in DELIMITERS if any(delimiter in line for line in lines)]
    best = max((_cut(lines, each) for each in present or ","), key=lambda each: each.agreement)
    if 2 * best.agreement >= sum(map(any, best.rows)):
        return best
    spaced = _cut([line.replace("\t", " ").strip() for line in lines], SPACES)
    return spaced if spaced.agreement > best.agreement else best


def _cut(lines: list[str], delimiter: str) -> Dialect:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows, above = [], [0]
    try:
        for row in reader:
            rows.append(row)
            above.append(reader.line_num)
    except csv.Error:  # a whole line of a wide table is too long for one cell
        return Dialect(delimiter, [[line] for line in lines], list(range(len(lines) + 1)), 1)
    widths = Counter(len(row) for row in reversed(rows) if any(row))
    width = max(widths, key=lambda width: (widths[width], width), default=1)
    return Dialect(delimiter, rows, above, width)


@dataclass(frozen=True)
class Parser:
    path: Path
    reading: Reading
    dialect: Dialect
    start: Start
    mark: str
    labels: list[int]  # the columns whose spelling may matter

    @property
    def skipped_lines(self) -> int:
        return self.dialect.lines[self.start.row]

    def table(self, rows: Any = None) -> Table:
        """The whole file, or only `rows`: an Arrow buffer with some of its rows in UTF-8."""
        frame, spelled, remarks = self._parse(rows, COMMON_GAPS)
        if frame.iloc[:, 0].hasnans and frame.isna().all(axis=1).any():
            # An empty row is dropped, but a row of NA is not.
            frame, spelled, remarks = self._parse(rows, [""])
        notes = [f"skipped {counted(remarks, 'line')} of remarks"] if remarks else []
        return tidy_table(frame, self.start, self.mark, self.reading, notes, spelled)

    def _parse(self, rows: Any, gaps: list[str]) -> tuple[pd.DataFrame, Spelled, int]:
        """The rows below the header, labels as they were spelled, and the number of remarks."""
        skipped = self.skipped_lines if rows is None else 0
        with (
            open_utf8(self.path, self.reading.encoding)
            if rows is None
            else pa.BufferReader(rows) as file
        ):
            if self.dialect.delimiter != SPACES:
                return self._parse_file(file, self.dialect.delimiter, skipped, gaps)
            # Arrow knows no runs of spaces, so each becomes one tab.
            lines = io.TextIOWrapper(file, "utf-8-sig")
            spaced = (line.replace("\t", " ").strip() for line in lines)
            cells = csv.reader(spaced, delimiter=SPACES, skipinitialspace=True)
            text = "".join("\t".join(row) + "\n" for row in cells)
        return self._parse_file(pa.BufferReader(text.encode()), "\t", skipped, gaps)

    def _text_columns(self) -> list[int]:
        """Those that the model takes as text, which they stay where all cells look like numbers."""
        schema = self.reading.schema
        if schema is None:
            return []
        if self.start.names and schema.columns:
            wanted = {schema.columns[column] for column in schema.text_columns}
            return [p for p, name in enumerate(self.start.names) if clean(name) in wanted]
        features = list(range(self.dialect.width))
        if len(features) != schema.width:
            features = [position for position in features if position not in schema.skipped]
        return [features[p] for p in schema.text_columns] if len(features) == schema.width else []

    def _parse_file(
        self, file: Any, delimiter: str, skipped_lines: int, gaps: list[str]
    ) -> tuple[pd.DataFrame, Spelled, int]:
        width, texts = self.dialect.width, self._text_columns()
        labels = [position for position in self.labels if position not in texts]
        types = dict.fromkeys(labels, pa.binary()) | dict.fromkeys(texts, pa.string())
        odd_lines: list[str] = []

        def set_aside(row: Any) -> str:
            odd_lines.append(row.text)
            return "skip"

        table = pyarrow.csv.read_csv(
            file,
            pyarrow.csv.ReadOptions(
                column_names=[str(position) for position in range(width)],
                skip_rows=skipped_lines,
                block_size=max(1 << 20, min(width << 14, 1 << 26)),  # many rows, however wide
            ),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, invalid_row_handler=set_aside
            ),
            pyarrow.csv.ConvertOptions(
                column_types={str(position): kind for position, kind in types.items()},
                null_values=gaps,
                decimal_point=self.mark,
            ),
        )
        spelled = {}
        for position in labels:
            numbers, written = split_spelling(table[position], self.mark)
            table = table.set_column(position, str(position), numbers)
            if written is not None:
                spelled[position] = written.to_numpy(zero_copy_only=False)
        if pa.binary() in table.schema.types:
            raise UnicodeError
        # Text keeps marks such as NA, which only the table's settings can give a meaning.
        for position, kind in enumerate(table.schema.types):
            if kind == pa.string():
                cells = pc.if_else(pc.equal(table[position], ""), None, table[position])
                table = table.set_column(position, str(position), cells)
        remarks = [
            row for row in csv.reader(odd_lines, delimiter=delimiter) if "".join(row).strip()
        ]
        for row in remarks:
            if not is_remark(row, width):
                raise InputError(
                    f"a row of {self.path} has {counted(len(row), 'cell')} where the others have "
                    f"{width}: mend or delete the line that starts {delimiter.join(row)[:50]!r}"
                )
        return table.to_pandas().set_axis(range(width), axis=1), spelled, len(remarks)
