"""Which reducer leads at each size, among those that are a fair match for one another."""

from collections.abc import Mapping
from dataclasses import dataclass

from dimsweep.selection.estimates import Estimate
from dimsweep.selection.leaderboard import Kind, Row
from dimsweep.selection.uncertainty import loss_bounds


@dataclass(frozen=True)
class Lead:
    leader: Row
    runner_up: Row  # the best of any other reducer at that size
    margin: float
    is_shown: bool  # it holds with 95% confidence, at all sizes at once


def leads(codes: list[Row], estimates: Mapping[Row, Estimate]) -> list[list[Lead]]:
    """For each contest, its leads from the smallest size up. `codes` come best first."""
    contests = [[row for row in codes if row.kind is kind] for kind in Kind]
    found = [pairs for rows in contests if (pairs := _pairs(rows))]
    if not found and (across_kinds := _pairs(codes)):
        found = [across_kinds]
    return [[_lead(*pair, estimates, len(pairs)) for pair in pairs] for pairs in found]


def _pairs(rows: list[Row]) -> list[tuple[Row, Row]]:
    by_size: dict[tuple[float, float], dict[str, Row]] = {}
    for row in rows:
        by_size.setdefault((row.code_bytes, row.k), {}).setdefault(row.reducer, row)
    ranked = (list(by_size[size].values()) for size in sorted(by_size))
    return [(rivals[0], rivals[1]) for rivals in ranked if len(rivals) > 1]


def _lead(leader: Row, runner_up: Row, estimates: Mapping[Row, Estimate], sizes: int) -> Lead:
    first, second = estimates[leader], estimates[runner_up]
    (lower,), _ = loss_bounds(first, [second], comparisons=2 * sizes)  # either might have led
    return Lead(leader, runner_up, first.value - second.value, bool(lower > 0))
