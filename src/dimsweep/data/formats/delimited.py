"""CSV, TSV and other delimited text, compressed or not."""

import codecs
import csv
import io
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from dimsweep.data.formats.decimals import decimal_mark
from dimsweep.data.formats.grid import SAMPLE_ROWS, Row, find_start, is_remark
from dimsweep.data.formats.spelling import possible_labels, split_spelling
from dimsweep.data.formats.tidy import tidy_table
from dimsweep.data.memory import check_fits
from dimsweep.data.reading import Reading
from dimsweep.data.tables.table import Spelled, Table
from dimsweep.errors import InputError
from dimsweep.wording import counted

DELIMITERS = "\t;|,"  # a tie goes to the earlier, since commas also occur inside numbers
SPACES = " "
CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
COMMON_GAPS = ["", "NA", "NaN", "nan", "?"]  # others are found later, and more slowly
SAMPLE_BYTES = 1 << 20


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    rows: list[Row]  # the first ones
    lines: list[int]  # the number of lines above each of them, and above the next
    width: int

    @property
    def agreement(self) -> int:
        return sum(len(row) == self.width for row in self.rows) if self.width > 1 else 0


def read(path: Path, reading: Reading) -> Table:
    try:
        codecs.lookup(reading.encoding)
    except LookupError as error:
        raise InputError(f"data.encoding={reading.encoding} is unknown: try utf-8") from error
    try:
        return _read(path, reading)
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {reading.encoding} text: save it as UTF-8, "
            "or set data.encoding, such as cp1252 or utf-16"
        ) from error


def _read(path: Path, reading: Reading) -> Table:
    lines, total_lines = _first_lines(path, reading.encoding)
    if not "".join(lines).strip():
        raise InputError(f"{path} is empty: give a file with rows of data")
    dialect = _find_dialect(lines)
    check_fits(path, total_lines * dialect.width)
    start = find_start(dialect.rows, dialect.width, reading)
    mark = decimal_mark(dialect.rows[start.row :], reading, dialect.delimiter)
    labels = possible_labels(dialect.rows[start.row :], start, dialect.width, reading)
    parser = Parser(path, reading.encoding, dialect, dialect.lines[start.row], mark, labels)
    if len(lines) < SAMPLE_ROWS and not any(map(any, dialect.rows[start.row :])):
        raise InputError(f"{path} has a header but no rows of data")
    frame, spelled, remarks = parser.parse(COMMON_GAPS)
    if frame.iloc[:, 0].hasnans and frame.isna().all(axis=1).any():
        # An empty row is dropped, but a row of NA is not.
        frame, spelled, remarks = parser.parse([""])
    notes = [f"skipped {counted(remarks, 'line')} of remarks"] if remarks else []
    return tidy_table(frame, start, mark, reading, notes, spelled)


def _open(path: Path, raw: Any) -> Any:
    return pa.input_stream(raw, compression=CODECS.get(path.suffix.lower()))


def _first_lines(path: Path, encoding: str) -> tuple[list[str], float]:
    """The first lines, and an estimate of how many there are in all."""
    with pa.OSFile(str(path)) as raw:
        text = io.TextIOWrapper(_open(path, raw), encoding)
        lines = list(islice(text, SAMPLE_ROWS))
        count = len(lines) + len(text.readlines(SAMPLE_BYTES))
        total = count * path.stat().st_size / max(1, raw.tell())
    if any("\0" in line for line in lines):
        raise UnicodeError
    return [line.removeprefix("\N{BYTE ORDER MARK}") for line in lines], total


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
    encoding: str
    dialect: Dialect
    skipped_lines: int
    mark: str
    labels: list[int]  # the columns whose spelling may matter

    def parse(self, gaps: list[str]) -> tuple[pd.DataFrame, Spelled, int]:
        """The rows below the header, labels as they were spelled, and the number of remarks."""
        with pa.OSFile(str(self.path)) as raw:
            if self.dialect.delimiter != SPACES:
                return self._parse(_open(self.path, raw), gaps)
            # Arrow knows no runs of spaces, so each becomes one tab.
            lines = io.TextIOWrapper(_open(self.path, raw), self.encoding)
            spaced = (
                line.replace("\t", " ").strip().strip("\N{BYTE ORDER MARK}") for line in lines
            )
            rows = csv.reader(spaced, delimiter=SPACES, skipinitialspace=True)
            text = "".join("\t".join(row) + "\n" for row in rows)
        tabbed = replace(self, encoding="utf-8", dialect=replace(self.dialect, delimiter="\t"))
        return tabbed._parse(pa.BufferReader(text.encode()), gaps)

    def _parse(self, file: Any, gaps: list[str]) -> tuple[pd.DataFrame, Spelled, int]:
        width, delimiter = self.dialect.width, self.dialect.delimiter
        odd_lines: list[str] = []

        def set_aside(row: Any) -> str:
            odd_lines.append(row.text)
            return "skip"

        table = pyarrow.csv.read_csv(
            file,
            pyarrow.csv.ReadOptions(
                column_names=[str(position) for position in range(width)],
                skip_rows=self.skipped_lines,
                encoding=self.encoding,
                block_size=max(1 << 20, min(width << 14, 1 << 26)),  # many rows, however wide
            ),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, invalid_row_handler=set_aside
            ),
            pyarrow.csv.ConvertOptions(
                column_types={str(position): pa.binary() for position in self.labels},
                null_values=gaps,
                strings_can_be_null=True,
                decimal_point=self.mark,
            ),
        )
        spelled = {}
        for position in self.labels:
            numbers, texts = split_spelling(table[position], self.mark)
            table = table.set_column(position, str(position), numbers)
            if texts is not None:
                spelled[position] = texts.to_numpy(zero_copy_only=False)
        if pa.binary() in table.schema.types:
            raise UnicodeError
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
