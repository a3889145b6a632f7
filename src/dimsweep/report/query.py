"""The filters, order and columns that a user asks of a table."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from dimsweep.errors import InputError, suggestion
from dimsweep.metric_names import is_score
from dimsweep.report import tables
from dimsweep.report.held_out import ClassScores
from dimsweep.selection.leaderboard import Row
from dimsweep.selection.summary import Section, Summary

COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}
_FILTER = re.compile(r"\s*([^<>=!]+?)\s*(<=|>=|!=|==?|<|>)\s*([^<>=].*?)\s*")


@dataclass(frozen=True)
class Query:
    filters: list[str] = field(default_factory=list)
    sort: str | None = None
    columns: str | None = None
    pivot: str | None = None
    per_class: bool = False
    top: int | None = None

    def apply(self, summary: Summary) -> list[tables.Listing]:
        if self.top is not None and self.top < 1:
            raise InputError("--top needs a number of rows, from 1.")
        listings = [self._table(each, _Names(summary, each)) for each in summary.sections]
        return tables.captioned(summary, listings)

    def _table(self, section: Section, names: "_Names") -> tables.Listing:
        tests = [_test(text, names) for text in self.filters]
        rows = [row for row in section.board.rows if all(test(row) for test in tests)]
        for key in reversed(self.sort.split(",") if self.sort else []):
            rows = _sorted(rows, key, names)
        rows = rows[: self.top]
        chosen = [names.find(name) for name in self.columns.split(",")] if self.columns else []
        if self.pivot:
            sides = [names.find(name) for name in self.pivot.split(",")]
            if len(sides) != 2 or len(chosen) > 1:
                raise InputError(
                    "--pivot takes two settings, as in reducer,k, and one metric in --columns."
                )
            return tables.pivot(
                section, rows, sides[0], sides[1], [*chosen, section.board.metric][0]
            )
        columns = [names.column(rows, name) for name in chosen]
        if self.per_class:
            return tables.per_class(section, rows, columns, names.class_scores)
        return tables.leaderboard(section, rows, columns)


class _Names:
    """The columns that a user may name, and their values in one section."""

    def __init__(self, summary: Summary, section: Section) -> None:
        runs = [row.runs[0] for each in summary.sections for row in each.board.rows]
        self._section = section
        self.params: set[str] = set().union(*(run.params for run in runs))
        metrics: set[str] = set().union(*(run.metrics for run in runs))
        self._all = self.params | metrics | {"k", "n", "name", "status", "run_id"}

    @cached_property
    def class_scores(self) -> ClassScores:
        return ClassScores(self._section)

    def is_of_class(self, name: str) -> bool:
        return "/f1/" in name and name in self.class_scores.classes

    def column(self, rows: list[Row], name: str) -> tables.Field:
        if self.is_of_class(name):
            return tables.class_column(self.class_scores, rows, name)
        return tables.column(rows, name, is_setting=name in self.params)

    def value(self, row: Row, name: str) -> Any:
        return self.column([row], name).values[0]

    def find(self, name: str) -> str:
        """A full name, or a param's last part if only one has it."""
        name = name.strip().removeprefix("params.").removeprefix("metrics.")
        if name.removeprefix("refit/") in self._all or self.is_of_class(name):
            return name
        alike = sorted(param for param in self.params if param.endswith(f".{name}"))
        if len(alike) == 1:
            return alike[0]
        raise InputError(
            f"These runs have no one column '{name}'. {suggestion(name, alike or self._all)}"
        )


def _test(text: str, names: _Names) -> Callable[[Row], bool]:
    match = _FILTER.fullmatch(text)
    if not match:
        raise InputError(f"Cannot read the filter '{text}'. Write reducer=pca or 'k<=32'.")
    name, sign = names.find(match[1]), match[2]
    if sign in COMPARISONS:
        limit = tables.typed(match[3])
        if not isinstance(limit, int | float):
            raise InputError(f"The filter '{text}' needs a number after {sign}.")
        return lambda row: (
            isinstance(value := names.value(row, name), int | float)
            and COMPARISONS[sign](value, limit)
        )
    wanted: list[Any] = [tables.typed(part) for part in [match[3], *match[3].split(",")]]
    return lambda row: (names.value(row, name) in wanted) == (sign != "!=")


def _sorted(rows: list[Row], key: str, names: _Names) -> list[Row]:
    """Scores fall and everything else rises, unless the key ends in :asc or :desc."""
    stem, _, order = key.rpartition(":") if key.endswith((":asc", ":desc")) else (key, "", "")
    name = names.find(stem)
    values = {row: names.value(row, name) for row in rows}
    falling = order == "desc" or (not order and (is_score(name) or "/f1/" in name))
    known = [row for row in rows if values[row] is not None]
    known.sort(key=lambda row: tables.sort_key(values[row]), reverse=falling)
    return known + [row for row in rows if values[row] is None]
