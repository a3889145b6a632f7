"""The best setting, and the smallest code that is shown to be as good."""

from collections.abc import Callable
from dataclasses import dataclass

from dimsweep.metric_names import badness
from dimsweep.selection.leaderboard import Board, Row
from dimsweep.selection.uncertainty import MAX_JOINT, Estimate, loss_bounds


@dataclass(frozen=True)
class Selection:
    best: Row
    smallest: Row
    tolerance: float
    estimates: dict[Row, Estimate]  # of the rows that were judged
    as_good: frozenset[Row]  # shown to lose no more than the tolerance
    undecided: list[Row]  # smaller than `smallest`, and shown to be neither as good nor worse


def select(board: Board, tolerance: float, estimate: Callable[[Row], Estimate]) -> Selection:
    best, *others = board.ranked
    # Reading every run of a huge board would be slow. Each code size is still judged by its best.
    leaders = {row.k: row for row in reversed(others)}
    judged = list(dict.fromkeys([*others[:MAX_JOINT], *leaders.values()]))
    estimates = {row: estimate(row) for row in [best, *judged]}
    as_good, possible = [best], []
    if judged:
        bounds = loss_bounds(estimates[best], [estimates[row] for row in judged], len(others))
        for row, lower, upper in zip(judged, *bounds, strict=True):
            if upper <= tolerance:
                as_good.append(row)
            elif lower <= tolerance:
                possible.append(row)
    smallest = min(as_good, key=lambda row: row.k)
    undecided = sorted((row for row in possible if row.k < smallest.k), key=lambda row: row.k)
    return Selection(best, smallest, tolerance, estimates, frozenset(as_good), undecided)


def pareto_front(board: Board, metric: str) -> list[Row]:
    """The settings that nothing beats on both the board's metric and this second one."""
    costs = {row: badness(metric, v) for row in board.ranked if (v := row.mean(metric)) is not None}
    front: list[Row] = []
    for row in sorted(
        costs, key=lambda r: (badness(board.metric, r.mean(board.metric) or 0), costs[r])
    ):
        if not front or costs[row] < costs[front[-1]]:
            front.append(row)
    return front
