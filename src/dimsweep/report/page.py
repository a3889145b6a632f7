"""`report.html`: one file that needs no network."""

from base64 import b64encode
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined
from matplotlib.figure import Figure

from dimsweep.figures.style import to_bytes
from dimsweep.report import gallery, tables
from dimsweep.report.answer import sentences
from dimsweep.report.formats import as_csv, cells, is_numeric
from dimsweep.selection.summary import Section, Summary
from dimsweep.tracking.records import Tag

PRINT_DPI = 300


def _figures(summary: Summary) -> Iterator[tuple[Section, str, Figure]]:
    for number, section in enumerate(summary.sections, 1):
        for stem, figure in gallery.draw(section):
            yield section, stem if number == 1 else f"{stem}_table{number}", figure


def export_figures(summary: Summary, kind: str) -> Iterator[tuple[str, bytes]]:
    """Each figure's file name and content, at a resolution for print."""
    for _, stem, figure in _figures(summary):
        yield f"{stem}.{kind}", to_bytes(figure, kind, PRINT_DPI)


def _laid_out(table: tables.Table) -> dict[str, Any]:
    columns = [column for column in table.columns if column.for_people]
    by_column = [
        [
            (text, "" if value is None else value, is_numeric_)
            for text, value in zip(cells(c), c.values, strict=True)
        ]
        for c, is_numeric_ in zip(columns, map(is_numeric, columns), strict=True)
    ]
    return {
        "caption": table.caption,
        "headings": [(column.title, is_numeric(column)) for column in columns],
        "rows": list(zip(*by_column, strict=True)),
        "notes": table.notes,
    }


def render(summary: Summary) -> tuple[str, dict[str, bytes]]:
    """The page, and its figures as PNG."""
    drawn = [
        (section, stem, to_bytes(figure, "png")) for section, stem, figure in _figures(summary)
    ]
    sections = [
        {
            "label": section.board.label,
            "headline": sentences(section)[0],
            "sentences": sentences(section)[1:],
            "tables": [
                _laid_out(table)
                for table in (
                    tables.leaderboard(section, section.board.rows),
                    *tables.published(section),
                )
            ],
            "errors": [
                (row.name, error)
                for row in section.board.rows
                for error in row.tag_values(Tag.ERROR)
            ],
            "figures": [(stem, b64encode(png).decode()) for s, stem, png in drawn if s is section],
        }
        for section in summary.sections
    ]
    template = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    assert summary.sweep
    page = environment.from_string(template).render(
        sections=sections,
        name=summary.sweep.name,
        sweep_id=summary.sweep.id,
        command=summary.sweep.tags.get(Tag.COMMAND, ""),
        versions=summary.sweep.json_tag(Tag.VERSIONS),
        best=summary.model_runs.get("best"),
    )
    return page, {stem: png for _, stem, png in drawn}


def write_report(summary: Summary, folder: Path) -> None:
    """The artifacts of a sweep's parent run."""
    page, figures = render(summary)
    (folder / "report.html").write_text(page, encoding="utf-8")
    (folder / "leaderboard.csv").write_text(as_csv(tables.leaderboards(summary)), encoding="utf-8")
    if "score_vs_k" in figures:
        (folder / "score_vs_k.png").write_bytes(figures["score_vs_k"])
