"""Writes tables as CSV, JSON, Markdown or LaTeX."""

import json
from collections.abc import Callable
from typing import Any

from dimsweep.report.tables import Field, Listing
from dimsweep.text import csv_text, latex, markdown


def cells(column: Field) -> list[str]:
    """As people read them."""

    def cell(value: Any, spread: float | None) -> str:
        if not isinstance(value, float):
            return "" if value is None else str(value)
        if column.name.endswith("_seconds") and "/f1/" not in column.name:
            return f"{value:.2f}"
        plain = (
            column.is_setting or column.name == "k" or not (value == 0 or 0.01 <= abs(value) <= 1)
        )
        text = f"{value:.4g}" if plain else f"{value:.4f}"
        if spread is None:
            return text
        return f"{text}±{spread:.2g}" if plain else f"{text}±{spread:.3f}"

    return list(map(cell, column.values, column.spreads or [None] * len(column.values)))


def is_numeric(column: Field) -> bool:
    return not any(isinstance(value, str) for value in column.values)


def records(tables: list[Listing]) -> list[dict[str, Any]]:
    """At full precision. With several tables, each record says which it belongs to."""
    found = []
    for table in tables:
        columns: dict[str, list[Any]] = {}
        for column in (column for column in table.columns if column.for_programs):
            columns[column.name] = column.values
            if column.spreads:
                columns[f"{column.name}_std"] = column.spreads
        origin = {"scored_on": table.caption} if len(tables) > 1 else {}
        found += [
            origin | dict(zip(columns, row, strict=True))
            for row in zip(*columns.values(), strict=True)
        ]
    return found


def as_csv(tables: list[Listing]) -> str:
    rows = records(tables)
    names = list(dict.fromkeys(name for row in rows for name in row))
    names = names or [column.name for column in tables[0].columns if column.for_programs]
    return csv_text([names, *([row.get(name) for name in names] for row in rows)])


def as_json(tables: list[Listing]) -> str:
    lines = (json.dumps(record, ensure_ascii=False) for record in records(tables))
    return "[\n" + ",\n".join(lines) + "\n]\n"


def _escaped(table: Listing, escape: Callable[[str], str]) -> tuple[list[bool], list[list[str]]]:
    """Which columns are numeric, and the heading and the rows."""
    columns = [column for column in table.columns if column.for_people]
    texts = [list(map(escape, [column.title, *cells(column)])) for column in columns]
    return list(map(is_numeric, columns)), [list(row) for row in zip(*texts, strict=True)]


def as_markdown(tables: list[Listing]) -> str:
    blocks = []
    for table in tables:
        numeric, (heading, *rows) = _escaped(table, markdown)
        rule = ["---:" if right else "---" for right in numeric]
        body = "\n".join(f"| {' | '.join(row)} |" for row in [heading, rule, *rows])
        blocks += [markdown(table.caption), body, *map(markdown, table.notes)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def as_latex(tables: list[Listing]) -> str:
    blocks = []
    for table in tables:
        numeric, rows = _escaped(table, latex)
        heading, *body = (" & ".join(row) + r" \\" for row in rows)
        start = rf"\begin{{tabular}}{{{''.join('r' if right else 'l' for right in numeric)}}}"
        lines = [start, r"\hline", heading, r"\hline", *body, r"\hline", r"\end{tabular}"]
        blocks += [latex(table.caption), "\n".join(lines), *map(latex, table.notes)]
    return "\n\n".join(filter(None, blocks)) + "\n"


FORMATS = {"csv": as_csv, "markdown": as_markdown, "latex": as_latex, "json": as_json}
