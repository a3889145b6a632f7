"""Lays a section out as tables, whatever they are then written as."""

from dataclasses import dataclass, field
from math import isfinite
from statistics import fmean, stdev
from typing import Any

from dimsweep.metric_names import on_test, title
from dimsweep.report.held_out import SIDES, ClassScores, HeldOut
from dimsweep.selection.leaderboard import Row
from dimsweep.selection.summary import Section, Summary
from dimsweep.tracking.records import Tag
from dimsweep.wording import counted

MARKS = {"*": "best", ">": "smallest code that is as good", "+": "as good"}
UNEVEN = 2  # the largest class over the smallest, from which accuracy misleads


@dataclass
class Field:
    """A column of a listing."""

    name: str  # for programs
    title: str  # for people
    values: list[Any]
    spreads: list[float | None] | None = None
    is_setting: bool = False
    is_minor: bool = False  # a narrow terminal can do without it
    for_people: bool = True
    for_programs: bool = True


@dataclass
class Listing:
    """A table to show."""

    columns: list[Field]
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


def labelled(row: Row, name: object) -> Any:
    """`name`, with a warning if the row's code was made with the labels."""
    return f"{name} (tuned on labels)" if row.uses_labels else name


def value_of(row: Row, name: str) -> Any:
    if name == "k":
        if not isfinite(row.k):
            return None
        return int(row.k) if row.k % 1 == 0 else row.k
    if name == "code_bytes":
        return round(row.code_bytes) if isfinite(row.code_bytes) else None
    if name in row.params:
        return typed(row.params[name])
    if name.startswith("refit/"):
        return row.refitted and row.refitted.mean(name.removeprefix("refit/"))
    own = {"name": row.name, "status": row.outcome, "n": len(row.runs), "run_id": row.runs[0].id}
    return own[name] if name in own else row.mean(name)


def column(rows: list[Row], name: str, heading: str | None = None, **options: Any) -> Field:
    spreads = [row.spread(name) for row in rows] if any(len(row.runs) > 1 for row in rows) else []
    varied = name not in ("k", "code_bytes", "fit_seconds") and any(
        spread is not None for spread in spreads
    )
    values = [value_of(row, name) for row in rows]
    return Field(name, heading or title(name), values, spreads if varied else None, **options)


def _mark(section: Section, row: Row) -> str:
    answer, models = section.recommendation, section.models
    if row is models.get("best"):
        return "*"
    if row in models.values():
        return ">"
    return "+" if answer and row in answer.as_good else ""


def _remarks(section: Section, row: Row) -> str:
    remarks = {
        row.outcome: row.outcome != "finished",
        "tuned on labels": row.uses_labels,
        **dict.fromkeys(row.tag_values(Tag.WARNING), True),
        "equals PCA": row.tag_values(Tag.VERDICT) == ["passed"],
        "Pareto": row in section.front,
        "refit": row.runs[0].is_refit,
        "refit failed": any(run.outcome == "failed" for run in row.refits),
    }
    return ", ".join(remark for remark, applies in remarks.items() if applies)


def setting_columns(section: Section, rows: list[Row]) -> list[Field]:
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


def _telling_scores(section: Section) -> list[str]:
    """The scores that say more than F1 does on this data."""
    if not section.board.ranked or not section.board.ranked[0].values("val/balanced_accuracy"):
        return []
    sizes = HeldOut.of(section, section.board.ranked[0]).sizes
    matters = {"balanced_accuracy": sizes.max() >= UNEVEN * sizes.min(), "roc_auc": len(sizes) == 2}
    return [f"val/{score}" for score, does in matters.items() if does]


def _usual_columns(section: Section, rows: list[Row]) -> list[Field]:
    board, objectives = section.board, section.ranking.metrics
    columns = setting_columns(section, rows)
    if any(row.values("code_bytes") for row in board.rows):
        is_telling = "code_bytes" in objectives or any(row.is_rounded for row in board.ranked)
        columns.append(column(rows, "code_bytes", for_people=is_telling))
    if board.repeats > 1:
        columns.append(column(rows, "n"))
    tested = on_test(board.metric)
    major = [board.metric, tested, f"refit/{tested}", *objectives]
    metrics = [*major[:2], "test/accuracy", *major[2:], *_telling_scores(section), "fit_seconds"]
    for metric in dict.fromkeys(metrics):
        # Trials that share a fit split its time evenly, so it says little of any one of them.
        is_shown = metric != "fit_seconds" or metric in objectives
        scores = column(rows, metric, is_minor=metric not in major, for_people=is_shown)
        if metric not in ("k", "code_bytes") and any(each is not None for each in scores.values):
            columns.append(scores)
    return columns


def leaderboard(section: Section, rows: list[Row], chosen: list[Field] | None = None) -> Listing:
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
    remarks = [_remarks(section, row) for row in rows]
    columns = [
        Field("mark", "", marks, for_programs=False),
        Field("rank", "#", [ranks.get(row) for row in rows]),
        *(chosen or _usual_columns(section, rows)),
        Field("notes", "notes", remarks, for_people=any(remarks)),
        *(Field(name, name, values, for_people=False) for name, values in flags.items()),
        *(column(rows, name, for_people=False) for name in ("status", "run_id")),
    ]
    legend = "   ".join(f"{mark} {meaning}" for mark, meaning in MARKS.items() if mark in marks)
    notes = [legend] if legend and len(board.rows) > 1 else []
    return Listing(columns, notes=notes + _accounting(section, rows))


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


def class_column(scores: ClassScores, rows: list[Row], name: str) -> Field:
    repeats = [scores.values(row, name) for row in rows]
    means = [fmean(values) if values else None for values in repeats]
    spreads = [stdev(values) if len(values) > 1 else None for values in repeats]
    is_repeated = any(spread is not None for spread in spreads)
    return Field(name, scores.classes[name], means, spreads if is_repeated else None)


def per_class(
    section: Section, rows: list[Row], chosen: list[Field], scores: ClassScores
) -> Listing:
    """The `chosen` columns or else the settings, and then one for each class."""
    classes = [class_column(scores, rows, name) for name in scores.classes]
    table = leaderboard(section, rows, [*(chosen or setting_columns(section, rows)), *classes])
    taken = {
        each.title for each in table.columns if each.for_people and each.name not in scores.classes
    }
    if any(each.title in taken for each in classes):
        for each in classes:
            each.title = f"F1 {each.title}"
    table.notes.insert(0, f"Under each class is its F1 on the {SIDES[scores.side]} rows.")
    return table


def pivot(section: Section, rows: list[Row], down: str, across: str, metric: str) -> Listing:
    """Where several settings share a cell, it shows the one that ranks highest."""
    wanted, cells = set(rows), {}
    for row in reversed([row for row in section.board.ranked if row in wanted]):
        cells[labelled(row, value_of(row, down)), value_of(row, across)] = row
    sides, tops = (sorted({cell[n] for cell in cells}, key=sort_key) for n in (0, 1))
    columns = [Field(down, down.rpartition(".")[2], sides)]
    for top in tops:
        chosen = [cells.get((side, top)) for side in sides]
        name = f"{across.rpartition('.')[2]}={top}"
        columns.append(Field(name, name, [row and value_of(row, metric) for row in chosen]))
    shared = len(cells) < sum(row.outcome == "finished" for row in rows)
    note = f"Each cell is {title(metric)}"
    note += f" of the setting with the best {title(section.board.metric)} there." if shared else "."
    return Listing(columns, notes=[note, *_accounting(section, section.board.rows)])


def sort_key(value: Any) -> tuple[int, Any]:
    """Numbers come first, then text, then gaps."""
    if value is None:
        return 2, 0
    return int(isinstance(value, str)), value


def published(section: Section) -> list[Listing]:
    """Overall figures in one table, and per-class figures in another."""
    tables = []
    for by_class in (False, True):
        lines = [
            (labelled(row, row.name), metric, figure, row.final.mean(metric))
            for row, figures in section.published
            for metric, figure in figures.items()
            if metric.startswith("test/f1/") == by_class
        ]
        if lines:
            names, metrics, figures, measured = map(list, zip(*lines, strict=True))
            columns = [
                Field("setting", "setting", names),
                Field("metric", "class" if by_class else "metric", list(map(title, metrics))),
                Field("published", "published", [f"{figure:g}" for figure in figures]),
                Field("measured", "measured", measured),
            ]
            tables.append(
                Listing(columns, "Published F1 by class" if by_class else "Published figures")
            )
    return tables


def captioned(summary: Summary, tables: list[Listing]) -> list[Listing]:
    """Where there are several sections, each one's table says what it was scored on."""
    for section, table in zip(summary.sections, tables, strict=True):
        table.caption = f"Scored on {section.board.label}" if len(tables) > 1 else ""
    return tables


def leaderboards(summary: Summary) -> list[Listing]:
    return captioned(summary, [leaderboard(s, s.board.rows) for s in summary.sections])
