"""Tables as the page needs them: every cell with its text, its place in a sort, and its look."""

from dataclasses import dataclass
from typing import Any

from dimsweep.metric_names import title
from dimsweep.report import tables
from dimsweep.report.formats import cells, is_numeric
from dimsweep.report.gallery.exhibit import name_of, recommended
from dimsweep.report.tables import Field, Listing
from dimsweep.selection.leaderboard import Row, natural
from dimsweep.selection.summary import Section


@dataclass(frozen=True)
class Grid:
    caption: str
    headings: list[tuple[str, str]]  # text, and CSS classes
    rows: list[tuple[tuple[str, int | None, str], ...]]  # text, place in a sort, and CSS classes
    notes: list[str]
    chosen: int | None = None  # the row to stand out


def _order(value: Any) -> tuple[int, Any]:
    return (1, natural(value)) if isinstance(value, str) else (0, value)


def plain(table: Listing, looks: dict[str, str] | None = None, chosen: int | None = None) -> Grid:
    """`looks` gives some columns, by name, a further CSS class."""
    headings, columns = [], []
    for column in (column for column in table.columns if column.for_people):
        look = (looks or {}).get(column.name, "")
        if is_numeric(column):
            look = f"number {look}".strip()
        known = sorted({value for value in column.values if value not in (None, "")}, key=_order)
        places = {value: place for place, value in enumerate(known)}
        headings.append((column.title, look))
        pairs = zip(cells(column), column.values, strict=True)
        columns.append([(text, places.get(value), look) for text, value in pairs])
    return Grid(table.caption, headings, list(zip(*columns, strict=True)), table.notes, chosen)


def _in_full(section: Section, row: Row) -> str:
    """Its name, and what it chose for itself where others chose otherwise."""
    keys = [key for key in row.chosen if key in section.board.keys and key in row.params]
    return " ".join([name_of(row), *(f"{key.split('.')[-1]}={row.params[key]}" for key in keys)])


def leaderboard(section: Section) -> Grid:
    """On paper and on a phone, one column of names stands in for those of the settings."""
    rows = section.board.rows
    table = tables.leaderboard(section, rows)
    looks = {column.name: "wide" for column in tables.setting_columns(section, rows)}
    # A phone leaves out sizes and repeats too, so that a name has its score beside it.
    looks |= {"name": "narrow", "code_bytes": "roomy", "n": "roomy"}
    table.columns.insert(2, Field("name", "setting", [_in_full(section, row) for row in rows]))
    chosen = recommended(section)
    if chosen and len(rows) > 1:
        table.notes.insert(0, "The shaded row is the recommended one.")
    return plain(table, looks, rows.index(chosen) if chosen else None)


def models(section: Section) -> Grid | None:
    """The models that the answer names, if it names several."""
    if not recommended(section) or len(set(section.models.values())) < 2:
        return None
    names = sorted(section.models, key=lambda name: (name == "best", name))
    rows = [section.models[name] for name in names]
    runs = [row.final.runs[0] for row in rows]
    metric = section.board.metric
    columns = [
        Field("model", "name", names),
        Field("name", "setting", [name_of(row) for row in rows]),
        Field(metric, title(metric), [row.mean(metric) for row in rows]),
        tables.column(rows, "code_bytes", "bytes a row"),
        Field("uri", "model", [run.model_uri if run.has_model else "not stored" for run in runs]),
    ]
    note = "While this is the latest sweep, a name will do in place of a run's id."
    return plain(Listing(columns, notes=[note]), {"uri": "address"}, chosen=0)
