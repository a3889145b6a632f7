"""Lays a section out as tables, whatever they are then written as."""

from dataclasses import dataclass, field
from math import isfinite
from typing import Any

from dimsweep.metric_names import class_metrics, on_test, title
from dimsweep.selection.leaderboard import Row
from dimsweep.selection.summary import Section, Summary
from dimsweep.tracking.records import Tag
from dimsweep.wording import counted

MARKS = {"*": "best", ">": "smallest code that is as good", "+": "as good"}


@dataclass
class Column:
    name: str  # for programs
    title: str  # for people
    values: list[Any]
    spreads: list[float | None] | None = None
    is_setting: bool = False
    is_minor: bool = False  # a narrow terminal can do without it
    for_people: bool = True
    for_programs: bool = True


@dataclass
class Table:
    columns: list[Column]
    caption: str = ""
    notes: list[str] = field(default_factory=list)


def typed(text: str | None) -> Any:
    """A param as the number that it is, if it is one."""
    for kind in (int, float):
        try:
            number = kind(text or "")
        except ValueError:
            continue
        return number if isfinite(number) else text
    return None if text == "None" else text


def value_of(row: Row, name: str) -> Any:
    if name == "k":
        return None if not isfinite(row.k) else int(row.k) if row.k % 1 == 0 else row.k
    if name == "code_bytes":
        return round(row.code_bytes) if isfinite(row.code_bytes) else None
    if name in row.params:
        return typed(row.params[name])
    if name.startswith("refit/"):
        return row.refitted and row.refitted.mean(name.removeprefix("refit/"))
    own = {"name": row.name, "status": row.outcome, "n": len(row.runs), "run_id": row.runs[0].id}
    return own[name] if name in own else row.mean(name)


def column(rows: list[Row], name: str, heading: str | None = None, **options: Any) -> Column:
    spreads = [row.spread(name) for row in rows] if any(len(row.runs) > 1 for row in rows) else []
    varied = name not in ("k", "code_bytes", "fit_seconds") and any(
        spread is not None for spread in spreads
    )
    values = [value_of(row, name) for row in rows]
    return Column(name, heading or title(name), values, spreads if varied else None, **options)


def _mark(section: Section, row: Row) -> str:
    answer, models = section.recommendation, section.models
    if row is models.get("best"):
        return "*"
    if row in models.values():
        return ">"
    return "+" if answer and row in answer.as_good else ""


def _remarks(section: Section, row: Row) -> str:
    remarks = [
        *([row.outcome] if row.outcome != "finished" else []),
        *["tuned on labels"] * row.uses_labels,
        *row.tag_values(Tag.WARNING),
        *["equals PCA"] * (row.tag_values(Tag.VERDICT) == ["passed"]),
        *["Pareto"] * (row in section.front),
        *["refit"] * row.runs[0].is_refit,
        *["refit failed"] * any(run.outcome == "failed" for run in row.refits),
    ]
    return ", ".join(remarks)


def setting_columns(section: Section, rows: list[Row]) -> list[Column]:
    keys = [key for key in section.board.keys if key not in ("reducer", "reducer.k")]
    leaves = [key.rpartition(".")[2] for key in keys]
    headings = [
        leaf if leaves.count(leaf) == 1 else key for key, leaf in zip(keys, leaves, strict=True)
    ]
    return [
        column(rows, "reducer", is_setting=True),
        column(rows, "k"),
        *(column(rows, key, h, is_setting=True) for key, h in zip(keys, headings, strict=True)),
    ]


def leaderboard(section: Section, rows: list[Row], chosen: list[Column] | None = None) -> Table:
    """`chosen` columns take the place of the usual settings and metrics."""
    board, selection = section.board, section.recommendation
    as_good = selection.as_good if selection else board.ranked[:1]
    marks = [_mark(section, row) for row in rows]
    ranks = {row: number for number, row in enumerate(board.ranked, 1)}
    flags = {
        "best": [mark == "*" for mark in marks],
        "as_good": [row in as_good for row in rows],
        "smallest": [
            selection is not None and row is section.models.get("smallest") for row in rows
        ],
    }
    if chosen is None:
        metrics = [board.metric, on_test(board.metric), "test/accuracy"]
        metrics += [
            f"refit/{on_test(board.metric)}",
            *section.ranking.metrics[1:],
            "fit_seconds",
        ]
        minor = {"test/accuracy", "fit_seconds"} - {
            on_test(board.metric),
            *section.ranking.metrics,
        }
        scores = [column(rows, m, is_minor=m in minor) for m in dict.fromkeys(metrics) if m != "k"]
        chosen = [
            *setting_columns(section, rows),
            *([column(rows, "code_bytes")] if any(row.is_rounded for row in board.ranked) else []),
            *[column(rows, "n")] * (board.repeats > 1),
            *(score for score in scores if any(value is not None for value in score.values)),
        ]
    remarks = [_remarks(section, row) for row in rows]
    columns = [
        Column("mark", "", marks, for_programs=False),
        Column("rank", "#", [ranks.get(row) for row in rows]),
        *chosen,
        Column("notes", "notes", remarks, for_people=any(remarks)),
        *(Column(name, name, values, for_people=False) for name, values in flags.items()),
        *(column(rows, name, for_people=False) for name in ("status", "run_id")),
    ]
    legend = "   ".join(f"{mark} {meaning}" for mark, meaning in MARKS.items() if mark in marks)
    notes = [legend] * (len(board.rows) > 1 and bool(legend))
    return Table(columns, notes=notes + _accounting(section, rows))


def _accounting(section: Section, shown: list[Row]) -> list[str]:
    board, selection, notes = section.board, section.recommendation, []
    tally = board.tally
    if tally["finished"] != tally.total():
        parts = ", ".join(f"{number:,} {outcome}" for outcome, number in tally.most_common())
        notes.append(f"{counted(tally.total(), 'trial')}: {parts}.")
    if board.repeats > 1:
        notes.append("Scores are the mean ± the standard deviation over n repeats.")
    if len(shown) < len(board.rows):
        notes.append(f"Showing {len(shown):,} of {len(board.rows):,} settings.")
    if selection and len(selection.estimates) < len(board.ranked):
        notes.append(f"Only the {len(selection.estimates):,} leading settings were tested as good.")
    if len({frozenset(row.params.items()) for row in board.ranked}) < len(board.ranked):
        notes.append(
            "Some settings appear more than once, fitted by different versions of the code."
        )
    return notes


def per_class_columns(section: Section, rows: list[Row]) -> list[Column]:
    if not section.board.ranked:
        return []
    classes = section.details(section.board.ranked[0])["classes"].tolist()
    return [column(rows, m, name) for m, name in zip(class_metrics(classes), classes, strict=True)]


def pivot(section: Section, rows: list[Row], down: str, across: str, metric: str) -> Table:
    """Where several settings share a cell, it shows the one that ranks highest."""
    wanted, cells = set(rows), {}
    for row in reversed([row for row in section.board.ranked if row in wanted]):
        side = value_of(row, down)
        side = f"{side} (tuned on labels)" if row.uses_labels else side
        cells[side, value_of(row, across)] = row
    sides, tops = (sorted({cell[n] for cell in cells}, key=sort_key) for n in (0, 1))
    columns = [Column(down, down.rpartition(".")[2], sides)]
    for top in tops:
        chosen = [cells.get((side, top)) for side in sides]
        name = f"{across.rpartition('.')[2]}={top}"
        columns.append(Column(name, name, [row and value_of(row, metric) for row in chosen]))
    shared = len(cells) < sum(row.outcome == "finished" for row in rows)
    note = f"Each cell is {title(metric)}"
    note += f" of the setting with the best {title(section.board.metric)} there." if shared else "."
    return Table(columns, notes=[note, *_accounting(section, section.board.rows)])


def sort_key(value: Any) -> tuple[int, Any]:
    return (2, 0) if value is None else (1, value) if isinstance(value, str) else (0, value)


def published(section: Section) -> list[Table]:
    """Overall figures in one table, and per-class figures in another."""
    tables = []
    for per_class in (False, True):
        lines = [
            (
                row.name + " (tuned on labels)" * row.uses_labels,
                metric,
                figure,
                row.final.mean(metric),
            )
            for row, figures in section.published
            for metric, figure in figures.items()
            if metric.startswith("test/f1/") == per_class
        ]
        if lines:
            names, metrics, figures, measured = map(list, zip(*lines, strict=True))
            columns = [
                Column("setting", "setting", names),
                Column("metric", "class" if per_class else "metric", list(map(title, metrics))),
                Column("published", "published", [f"{figure:g}" for figure in figures]),
                Column("measured", "measured", measured),
            ]
            tables.append(
                Table(columns, "Published F1 by class" if per_class else "Published figures")
            )
    return tables


def captioned(summary: Summary, tables: list[Table]) -> list[Table]:
    """Where there are several sections, each one's table says what it was scored on."""
    for section, table in zip(summary.sections, tables, strict=True):
        table.caption = f"Scored on {section.board.label}" if len(tables) > 1 else ""
    return tables


def leaderboards(summary: Summary) -> list[Table]:
    return captioned(summary, [leaderboard(s, s.board.rows) for s in summary.sections])
