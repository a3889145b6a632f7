"""The orders in which the MLflow UI lists and draws a concluded sweep's runs.

MLflow sorts by one column, so each order is written out as a tag on every run.
"""

from collections.abc import Iterable
from math import inf
from statistics import fmean

from dimsweep.metric_names import badness
from dimsweep.tracking.records import Run, Tag

PAGE = 100  # the runs that the UI loads at first


def table_order(members: list[Run], marked: Iterable[Run], metric: str) -> list[Run]:
    """The marked settings, then the rest from best to worst, one dataset and split at a time.

    A setting's seeds and its refit stay together. Those that did not finish come last.
    """
    marks = list(dict.fromkeys(run.id for run in marked))
    settings: dict[str, list[Run]] = {}
    for run in members:
        settings.setdefault(run.tags[Tag.SETTING], []).append(run)

    def mark(run: Run) -> int:
        return marks.index(run.id) if run.id in marks else len(marks)

    def standing(runs: list[Run]) -> tuple[object, ...]:
        trials = [run for run in runs if not run.is_refit]
        scores = [run.metrics[metric] for run in trials if run.finished and metric in run.metrics]
        is_ranked = bool(trials) and len(scores) == len(trials)
        score = round(badness(metric, fmean(scores)), 12) if is_ranked else inf
        board = boards.index(_scored_on(runs))
        return min(map(mark, runs)), not is_ranked, board, score, runs[0].metrics.get("k", inf)

    by_mark = sorted(settings.values(), key=lambda runs: min(map(mark, runs)))
    boards = list(dict.fromkeys(map(_scored_on, by_mark)))
    return [
        run
        for runs in sorted(by_mark, key=standing)
        for run in sorted(runs, key=lambda run: (mark(run), not run.finished, not run.is_refit))
    ]


def _scored_on(runs: list[Run]) -> frozenset[tuple[str, str]]:
    return frozenset((run.tags[Tag.DATA], run.tags[Tag.SPLIT]) for run in runs if not run.is_refit)


def chart_order(table: list[Run], marked: Iterable[Run]) -> list[Run]:
    """The table's order, but with a first page that spans every reducer's curve from end to end."""
    if len(table) <= PAGE:
        return table
    best_at: dict[tuple[str, float], Run] = {}
    for run in table:
        if run.finished and not run.is_refit and "k" in run.metrics:
            best_at.setdefault((run.params.get("reducer", ""), run.metrics["k"]), run)
    curves: dict[str, list[Run]] = {}
    for (reducer, _), run in sorted(best_at.items()):
        curves.setdefault(reducer, []).append(run)
    first = {run.id for run in marked}
    room = max((PAGE - len(first)) // max(len(curves), 1), 2)
    for curve in curves.values():
        first.update(curve[round(n * (len(curve) - 1) / (room - 1))].id for n in range(room))
    return sorted(table, key=lambda run: run.id not in first)
