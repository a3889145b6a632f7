"""Which reducer leads at each size, among those that are a fair match for one another."""

from collections.abc import Mapping
from dataclasses import dataclass

from dimsweep.model_names import Kind
from dimsweep.selection.estimates import Estimate
from dimsweep.selection.leaderboard import Row
from dimsweep.selection.uncertainty import loss_bounds


@dataclass(frozen=True)
class Lead:
    leader: Row
    rivals: list[Row]  # the best of each other reducer at that size, from the runner-up down
    margin: float  # over the runner-up
    is_shown: bool  # it holds with 95% confidence, at all sizes at once


def leads(codes: list[Row], estimates: Mapping[Row, Estimate]) -> list[list[Lead]]:
    """For each contest, its leads from the smallest size up. `codes` come best first."""
    contests = [[row for row in codes if row.kind is kind] for kind in Kind]
    found = [heats for rows in contests if (heats := _heats(rows))]
    if not found and (across_kinds := _heats(codes)):
        found = [across_kinds]
    return [[_lead(heat, estimates, len(heats)) for heat in heats] for heats in found]


def _heats(rows: list[Row]) -> list[list[Row]]:
    """For each size at which several reducers were tried, the best row of each."""
    by_size: dict[tuple[float, float], dict[str, Row]] = {}
    for row in rows:
        by_size.setdefault((row.code_bytes, row.k), {}).setdefault(row.reducer, row)
    ranked = (list(by_size[size].values()) for size in sorted(by_size))
    return [heat for heat in ranked if len(heat) > 1]


def _lead(heat: list[Row], estimates: Mapping[Row, Estimate], sizes: int) -> Lead:
    leader, *rivals = heat
    first, second = estimates[leader], estimates[rivals[0]]
    (lower,), _ = loss_bounds(first, [second], comparisons=2 * sizes)  # either might have led
    return Lead(leader, rivals, first.value - second.value, bool(lower > 0))
