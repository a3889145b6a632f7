"""`report.html`: one file that needs no network."""

from collections.abc import Iterator
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from dimsweep.figures import raster
from dimsweep.figures.charts import Plot
from dimsweep.figures.style import to_bytes
from dimsweep.report import tables
from dimsweep.report.answer import sentences
from dimsweep.report.formats import as_csv
from dimsweep.report.gallery import exhibits
from dimsweep.report.gallery.curves import main_curve
from dimsweep.report.gallery.exhibit import Palette
from dimsweep.report.page import drawing, facts, grids
from dimsweep.selection.summary import Summary
from dimsweep.tracking.records import Tag

PRINT_DPI = 300


def export_figures(summary: Summary, kind: str) -> Iterator[tuple[str, bytes]]:
    """Each figure's file name and content, at a resolution for print."""
    palette = Palette(summary)
    for number, section in enumerate(summary.sections, 1):
        ending = f".{kind}" if number == 1 else f"_table{number}.{kind}"
        for part in exhibits(section, palette).values():
            for exhibit in part:
                content = to_bytes([exhibit.chart], kind, PRINT_DPI, exhibit.title)
                yield exhibit.stem + ending, content


def render(summary: Summary) -> tuple[str, Plot | None]:
    """The page, and its curve of score against size if it has one."""
    palette = Palette(summary)
    sections = [
        {
            "label": section.board.label,
            "sentences": sentences(section),
            "dataset": facts.dataset(section),
            "method": facts.method(section),
            "usage": facts.usage(section),
            "models": grids.models(section),
            "leaderboard": grids.leaderboard(section),
            "published": [grids.plain(table) for table in tables.published(section)],
            "errors": [
                (row.name, error)
                for row in section.board.rows
                for error in row.tag_values(Tag.ERROR)
            ],
            "exhibits": exhibits(section, palette),
        }
        for section in summary.sections
    ]
    environment = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # a template is compiled to be used once
    )
    environment.globals["draw"] = drawing
    assert summary.sweep
    page = environment.get_template("page.html").render(
        sections=sections,
        caution=summary.caution,
        sweep=summary.sweep,
        command=summary.sweep.tags.get(Tag.COMMAND, ""),
        versions=summary.sweep.json_tag(Tag.VERSIONS),
    )
    return page, main_curve(summary)


def write_report(summary: Summary, folder: Path) -> None:
    """The artifacts of a sweep's parent run."""
    page, curve = render(summary)
    (folder / "report.html").write_text(page, encoding="utf-8")
    (folder / "leaderboard.csv").write_text(as_csv(tables.leaderboards(summary)), encoding="utf-8")
    if curve:
        (folder / "score_vs_k.png").write_bytes(raster.png(raster.plot_picture(curve)))
