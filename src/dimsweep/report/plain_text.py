"""Fits a table to a terminal's width."""

from dataclasses import dataclass
from itertools import zip_longest
from textwrap import wrap

from rich.cells import cell_len, chop_cells

from dimsweep.report.formats import cells, is_numeric
from dimsweep.report.tables import Field, Listing
from dimsweep.text import printable

GAP = 2
NARROWEST_TEXT = 18


@dataclass
class _Strip:
    texts: list[str]  # the heading first
    numeric: bool
    width: int

    @classmethod
    def of(cls, column: Field) -> "_Strip":
        texts = [printable(text).replace("\n", " ") for text in [column.title, *cells(column)]]
        return cls(texts, is_numeric(column), max(map(cell_len, set(texts))))

    def lines(self, row: int) -> list[str]:
        text = self.texts[row]
        if cell_len(text) <= self.width:
            return [text]
        lines = wrap(text, self.width, break_on_hyphens=False)
        return [part for line in lines for part in chop_cells(line, self.width)]

    def pad(self, text: str) -> str:
        room = " " * (self.width - cell_len(text))
        return room + text if self.numeric else text + room


def _needed(strips: list[_Strip]) -> int:
    return sum(strip.width + GAP for strip in strips) - GAP


def _as_word(column: Field, text: str) -> str:
    if text in ("True", "False"):
        return column.title if text == "True" else ""
    is_option = column.name in ("reducer", "classifier")
    return text if is_option or not text else f"{column.title}={text}"


def _merge_settings(columns: list[Field]) -> list[Field]:
    settings = [column for column in columns if column.is_setting]
    if len(settings) < 2:
        return columns
    words = [[_as_word(column, text) for text in cells(column)] for column in settings]
    merged = Field(
        "setting", "setting", [" ".join(filter(None, row)) for row in zip(*words, strict=True)]
    )
    return [
        merged if c is settings[0] else c for c in columns if c is settings[0] or not c.is_setting
    ]


def as_text(table: Listing, width: int) -> str:
    """Too wide a table gets one column for all settings, then loses its minor columns, then wraps,
    and at last is cut into parts.
    """
    columns = [column for column in table.columns if column.for_people]
    strips = list(map(_Strip.of, columns))
    if _needed(strips) > width:
        columns = _merge_settings(columns)
        strips = list(map(_Strip.of, columns))
    for number in reversed(range(len(columns))):
        if columns[number].is_minor and _needed(strips) > width:
            del strips[number]
    for strip in sorted(strips, key=lambda strip: -strip.width):
        if not strip.numeric and strip.width > NARROWEST_TEXT and _needed(strips) > width:
            strip.width = max(NARROWEST_TEXT, strip.width - (_needed(strips) - width))
    # Each part repeats the column that says which row is which.
    leading = 2 if columns[0].name == "mark" else 1
    parts = [strips[:leading]]
    for strip in strips[leading:]:
        if _needed([*parts[-1], strip]) > width:
            parts.append(strips[:leading])
        parts[-1].append(strip)
    body = "\n\n".join(map(_render, parts))
    notes = [line for note in table.notes for line in wrap(printable(note), width)]
    return "\n".join([*wrap(printable(table.caption), width), body, *notes])


def _render(strips: list[_Strip]) -> str:
    return "\n".join(
        (" " * GAP)
        .join(strip.pad(text) for strip, text in zip(strips, texts, strict=True))
        .rstrip()
        for row in range(len(strips[0].texts))
        for texts in zip_longest(*(strip.lines(row) for strip in strips), fillvalue="")
    )
