"""Finds the table in a grid of cells, past any title rows, and whether it has a header."""

import math
from dataclasses import dataclass
from itertools import pairwise

from dimsweep.data.formats.decimals import SPELLING
from dimsweep.data.reading import Reading, is_label_name
from dimsweep.inference.cells import as_number, clean

SAMPLE_ROWS = 100
SAMPLE_COLUMNS = 30  # at each end

Cells = list[str]  # one row, as text


@dataclass(frozen=True)
class Start:
    row: int  # the first row of data
    names: Cells | None
    titles: int  # rows of text above the table


def find_start(rows: list[Cells], width: int, reading: Reading) -> Start:
    """`rows` are the first of the grid, and `width` is that of its data."""
    counts = [_filled(row) for row in rows]
    filled = [number for number, count in enumerate(counts) if count]
    whole = [number for number in filled if len(rows[number]) == width]
    if not filled:
        return Start(len(rows), None, 0)
    body = [_ends(rows[number]) for number in whole]
    numeric = _numeric_columns(body[len(body) // 2 :])

    def is_data(row: Cells) -> bool:
        numbers, words = _tally(row, numeric)
        return len(row) == width and numbers > words and 2 * _filled(row) > width

    first_data = next((number for number in filled if is_data(rows[number])), filled[-1])
    above = [number for number in filled if number <= first_data]
    used = max((counts[number] for number in whole), default=width)
    full = [n for n in above if abs(len(rows[n]) - width) < 2 and not _is_title(rows[n], used)]
    while len(full) > 2 and rows[full[0]][0].startswith("# "):  # a comment above the header
        del full[0]
    top = (full or filled)[0]
    if reading.header is None:
        below = [rows[number] for number in whole if number > top]
        header = _is_header(rows[top], below, numeric, reading)
        header = header or (reading.transpose and _names_samples(rows[top]))
    else:
        header = reading.header
    if header:
        names = _fitted(rows[top], width, rows[top + 1 :])
        return Start(top + 1, names, filled.index(top))
    # Without a header nothing marks the start, so only what cannot be a row is passed over.
    top = next((n for n in filled if n == top or not is_remark(rows[n], width)), top)
    return Start(top, None, filled.index(top))


def is_remark(row: Cells, width: int) -> bool:
    """A comment, or a single cell of text in a wider table."""
    cells = [cell.strip() for cell in row if cell.strip()]
    if not cells or (cells[0].startswith("#") and len(row) != width):
        return True
    return len(cells) == 1 and (width > 2 or len(row) < width) and is_word(cells[0])


def _is_title(row: Cells, used: int) -> bool:
    return 2 * _filled(row) <= used and not (used == 2 and not row[0].strip())


def _is_header(row: Cells, below: list[Cells], numeric: list[int], reading: Reading) -> bool:
    cells = [clean(cell) for cell in row]
    numbers, words = _tally(row, numeric)
    if words > 1 and not numbers:
        return True
    columns = [*zip(_ends(cells), *map(_ends, below), strict=False)]
    if any(is_word(first) and first in map(clean, rest) for first, *rest in columns):
        return False  # a value that comes up again below it is data
    expected = {str(reading.label), *((reading.schema and reading.schema.columns) or ())}
    if any(
        is_word(cell) and (cell in expected or (below and len(cell) > 1 and is_label_name(cell)))
        for cell in cells
    ):
        return True
    if sum(is_word(first) and 0 < 10 * len(set(rest)) <= len(rest) for first, *rest in columns) > 2:
        return True  # new words above several columns of a few categories
    # pandas writes row numbers under a blank name, and a Series without a name under 0.
    indexed = not cells[0] and all(other[0] for other in below)
    if not numeric or (indexed and (numeric == [0] or cells == ["", "0"])):
        return len(set(cells)) == len(cells)
    return words >= max(1, numbers) or _is_scale(row, below)


def _names_samples(row: Cells) -> bool:
    """Above samples in columns there may be their numbers, or their classes again and again."""
    cells = [clean(cell) for cell in row]
    if not cells[0] or is_label_name(cells[0]) or not any(map(_is_number, cells)):
        return True
    numbers = [cell for cell in cells if _is_number(cell)]
    return is_word(cells[0]) and all(map(str.isdigit, numbers)) and len({*numbers}) == len(numbers)


def _is_scale(row: Cells, below: list[Cells]) -> bool:
    """Columns named 0, 1, 2 as pandas does, or by wavelengths or years, unlike any row below."""

    def numbers(cells: Cells) -> list[float]:
        found = (as_number(cell.replace(",", ".")) for cell in cells[:SAMPLE_COLUMNS])
        return [number for number in found if number is not None and not math.isnan(number)]

    def is_steady(values: list[float]) -> bool:
        steps = {(b > a) - (b < a) for a, b in pairwise(values)}
        return steps in ({1}, {-1})

    scale = numbers(row)
    counts = len(scale) > 1 and scale == list(range(len(scale)))
    if counts and (len(scale) > 5 or any(n % 1 for other in below for n in numbers(other))):
        return bool(below)
    steady = len(scale) >= 12 and is_steady(scale) and len(below) >= 5
    return steady and not any(is_steady(numbers(other)) for other in below)


def _fitted(names: Cells, width: int, below: list[Cells]) -> Cells:
    """One name for each column. R leaves out the first, and a closing delimiter adds a last."""
    names = [names[0].strip().removeprefix("# "), *names[1:]]  # as `numpy.savetxt` writes it
    if len(names) > width and names[0] == "#":
        return names[1:]
    if len(names) < width:
        closed = not any(row[-1].strip() for row in below if len(row) == width)
        return [*names, ""] if closed else ["", *names]
    return names[:width]


def _numeric_columns(rows: list[Cells]) -> list[int]:
    return [
        position
        for position, cells in enumerate(zip(*rows, strict=True))
        if sum(map(_is_number, cells)) > sum(map(is_word, cells))
    ]


def _tally(row: Cells, numeric: list[int]) -> tuple[int, int]:
    """How many numbers, and how many words, the row has in the numeric columns."""
    ends = _ends(row)
    cells = [ends[position] for position in numeric if position < len(ends)]
    return sum(map(_is_number, cells)), sum(map(is_word, cells))


def _ends(row: Cells) -> Cells:
    wide = len(row) > 2 * SAMPLE_COLUMNS
    return row[:SAMPLE_COLUMNS] + row[-SAMPLE_COLUMNS:] if wide else row


def _filled(row: Cells) -> int:
    return sum(map(bool, map(str.strip, row)))


def _is_number(cell: str) -> bool:
    number = as_number(cell.strip())
    if number is None:
        return any(spelling.fullmatch(cell.strip()) for spelling in SPELLING.values())
    return not math.isnan(number)


def is_word(cell: str) -> bool:
    """Neither a number nor a mark for a missing one."""
    return as_number(cell.strip()) is None and not _is_number(cell)
