"""Decimal commas and thousands separators."""

import re

import pandas as pd

from dimsweep.data.reading import Reading
from dimsweep.errors import InputError

SPACERS = " '\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
SIGN = "[-+\N{MINUS SIGN}]?"
OTHER_MARK = {".": ",", ",": "."}
SPELLING = {
    mark: re.compile(
        rf"{SIGN}(([1-9]\d{{0,2}}([{other}{SPACERS}]\d{{3}})+|\d+)([{mark}]\d+)?|[{mark}]\d+)"
        r"([eE][-+]?\d+)?"
    )
    for mark, other in OTHER_MARK.items()
}


def decimal_mark(rows: list[list[str]], reading: Reading, delimiter: str | None = None) -> str:
    """Go by the cells that can be read in one way only, and then by the delimiter."""
    given = {"point": ".", "comma": ",", None: None}[reading.decimal]
    if given and reading.schema is None:  # for a model's later files, it only settles ties
        return given
    cells = {cell.strip() for row in rows for cell in row[:200]}
    if not given and not any("," in cell for cell in cells):
        return "."
    points, commas = ({cell for cell in cells if SPELLING[mark].fullmatch(cell)} for mark in ".,")
    if points != commas:
        return "." if len(points) >= len(commas) else ","
    unclear = min((cell for cell in commas if "," in cell), default=None)
    if unclear and not given and delimiter not in (",", ";"):
        raise InputError(
            f"{unclear} may have a decimal comma or a thousands separator: "
            "set data.decimal to comma or point"
        )
    return given or ("," if unclear and delimiter == ";" else ".")


def plainly_spelled(text: str, mark: str) -> str:
    """1.234,5 gives 1234.5 if the mark is a comma. Anything but a number is left as it is."""
    if not SPELLING[mark].fullmatch(text):
        return text
    return re.sub(f"[{OTHER_MARK[mark]}{SPACERS}]", "", text).replace(mark, ".")


def plain_column(column: "pd.Series", mark: str) -> "pd.Series":
    """Without stray spaces, with plain numbers, and with None in blank cells."""
    codes, values = pd.factorize(column)
    cells = values.tolist()
    plain = [
        plainly_spelled(cell.strip(), mark) or None if isinstance(cell, str) else cell
        for cell in cells
    ]
    if plain == cells:
        return column
    return pd.Series(pd.array([*plain, None], dtype=object)[codes], dtype=object)
