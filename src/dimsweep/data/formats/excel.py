"""Excel and OpenDocument workbooks."""

import warnings
import zipfile
from pathlib import Path

import pandas as pd
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from dimsweep.data.formats.decimals import decimal_mark
from dimsweep.data.formats.grid import SAMPLE_ROWS, find_start
from dimsweep.data.formats.tidy import tidy_table
from dimsweep.data.memory import check_fits
from dimsweep.data.reading import Reading
from dimsweep.data.tables.table import Table
from dimsweep.errors import InputError
from dimsweep.wording import listed

XML_BYTES_PER_CELL = 30
MEMORY_PER_CELL = 8  # as a multiple of an array's: every cell passes through a Python object


def read(path: Path, reading: Reading) -> Table:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        check_fits(path, size / XML_BYTES_PER_CELL * MEMORY_PER_CELL, "save it as CSV or Parquet")
    # Newer versions announce a change to how merged cells are listed, which is not used here.
    quiet = warnings.catch_warnings(action="ignore", category=DeprecationWarning)
    with quiet, CalamineWorkbook.from_path(path) as book:
        names = book.sheet_names
        if reading.features not in (None, *names) and reading.schema is None:
            raise InputError(f"{path} has no sheet {reading.features}: it has {listed(names)}")
        shown = [
            sheet.name
            for sheet in book.sheets_metadata
            if (sheet.visible, sheet.typ) == (SheetVisibleEnum.Visible, SheetTypeEnum.WorkSheet)
        ]
        wanted = [reading.features] if reading.features in names else shown or names
        sheets = (book.get_sheet_by_name(str(name)) for name in wanted)
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
        cells = sheet.to_python()
    sample = [[*map(_as_shown, row)] for row in cells[:SAMPLE_ROWS]]
    start = find_start(sample, sheet.width, reading)
    frame = pd.DataFrame(cells[start.row :], columns=range(sheet.width), dtype=object)
    frame = frame.mask(frame == "").infer_objects()
    notes = [f"sheet {sheet.name}"] if len(names) > 1 else []
    mark = decimal_mark(sample[start.row :], reading)
    return tidy_table(frame, start, mark, reading, notes)


def _as_shown(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
