"""The answer: which code to keep, what to expect of it, and what else is worth knowing.

The terminal, tables, the report, refits, the registry and `keep_models` all read this one object.
"""

from collections.abc import Callable
from dataclasses import astuple, dataclass, field
from functools import cached_property

import numpy as np

from dimsweep.arrays import Array
from dimsweep.metric_names import badness, on_test
from dimsweep.model_names import Kind
from dimsweep.selection.estimates import Estimate
from dimsweep.selection.leaderboard import Board, Row
from dimsweep.selection.leads import Lead, leads
from dimsweep.selection.ranking import Ranking
from dimsweep.selection.uncertainty import (
    MAX_JOINT,
    Expected,
    Resampler,
    beats_guessing,
    interval,
    loss_bounds,
)

ROUNDING = 1e-12  # so that a loss of exactly the tolerance is within it
Estimates = Callable[[Row, str], Estimate]  # of a row, on "val" or "test"


@dataclass(frozen=True)
class Loss:
    """Against the reference. The bounds hold for all settings at once, with 95% confidence."""

    estimate: float
    lower: float
    upper: float


@dataclass(frozen=True)
class Pick:
    row: Row
    loss: Loss
    expected: Expected  # on new rows: from test rows, or else corrected for the search


@dataclass(frozen=True)
class Recommendation:
    best: Row
    reference: Pick  # what a code must be as good as
    tolerance: float
    estimates: dict[Row, Estimate]  # of the rows that were judged
    losses: dict[Row, Loss]
    # All that follows is empty if no setting does better than guessing.
    as_good: frozenset[Row] = frozenset()
    smallest: Pick | None = None  # the reference itself, if nothing smaller is as good
    by_kind: dict[Kind, Pick] = field(default_factory=dict)  # the smallest that is as good
    trades: dict[Kind, Pick] = field(default_factory=dict)  # for the kinds that have none
    shown: Row | None = None  # the smallest code whose very bound is within the tolerance
    gain: Pick | None = None  # the smallest code that is shown to beat an uncompressed reference
    fewest_bytes: Pick | None = None  # `smallest`, rounded as far as it stays as good
    leads: list[list[Lead]] = field(default_factory=list)

    @property
    def beats_guessing(self) -> bool:
        return self.smallest is not None

    @property
    def picks(self) -> dict[str, Pick]:
        """Each kind's smallest code, or else its best trade; but `smallest` is always as good."""
        if not self.smallest:
            return {}
        offered = self.trades | self.by_kind | {Kind.LABEL_FREE: self.smallest}
        return {kind.value: offered[kind] for kind in Kind if kind in offered}

    @property
    def models(self) -> dict[str, Row]:
        """By the name that `predict` and `transform` know each by."""
        named = {"best": self.best}
        named |= {name: pick.row for name, pick in self.picks.items()}
        if self.fewest_bytes:
            named["smallest-bytes"] = self.fewest_bytes.row
        return named

    @property
    def named(self) -> set[Row]:
        """Every setting that the answer offers to its reader."""
        picks = [self.gain, *self.trades.values()]
        rows = [*self.models.values(), self.shown, *(pick.row for pick in picks if pick)]
        return {row for row in rows if row}


def recommend(board: Board, ranking: Ranking, estimate: Estimates) -> Recommendation:
    """`board` has at least one ranked row, and is ranked by a score."""
    judge = _Judge(board, ranking, estimate)
    reference = judge.pick(judge.reference, among=[])
    best, estimates = judge.contenders[0], judge.estimates
    is_old_rule = ranking.rule == "shown"
    tried = len(board.ranked)
    if not is_old_rule and not beats_guessing([*estimates.values()], tried, folded=best.is_folded):
        return Recommendation(best, reference, ranking.tolerance, estimates, judge.losses)

    codes = [row for row in judge.contenders if row.is_code]
    by_kind, trades = {}, {}
    for kind in Kind:
        rivals = [row for row in codes if row.kind is kind]
        if row := judge.smallest_as_good(rivals):
            by_kind[kind] = judge.pick(row, among=rivals)
        elif rivals:
            trades[kind] = judge.best_trade(rivals)
    smallest = None if is_old_rule else by_kind.get(Kind.LABEL_FREE)
    if not smallest and Kind.LABEL_FREE in trades and ranking.reference == "none":
        smallest = reference
    if not smallest or smallest.row.code_bytes > reference.row.code_bytes:
        row = judge.smallest_as_good(judge.contenders) or reference.row
        smallest = judge.pick(row, among=judge.contenders)
    if reference.row.is_baseline and smallest.row.code_bytes >= reference.row.code_bytes:
        smallest = reference

    peers = [row for row in codes if row.kind is smallest.row.kind]
    shown = _smallest([row for row in peers if judge.losses[row].upper <= ranking.tolerance])
    gaining = _smallest([row for row in codes if judge.losses[row].upper < 0])
    rounded = [row for row in judge.rounded if row.k == smallest.row.k]
    fewest = judge.smallest_as_good(rounded)
    return Recommendation(
        best,
        reference,
        ranking.tolerance,
        estimates,
        judge.losses,
        frozenset(filter(judge.is_as_good, estimates)),
        smallest,
        by_kind,
        trades,
        shown,
        judge.pick(gaining, among=codes, by_score=True) if gaining else None,
        judge.rounding_of(smallest, fewest) if fewest else None,
        leads(codes, estimates),
    )


def _smallest(rows: list[Row]) -> Row | None:
    """Of equal sizes the first, which is the best."""
    return min(rows, key=lambda row: row.code_bytes, default=None)


class _Judge:
    """Holds each judged row against the reference."""

    def __init__(self, board: Board, ranking: Ranking, estimate: Estimates) -> None:
        self._ranking, self._estimate = ranking, estimate
        # Reading every run of a huge board would be slow. Each size is still judged by its best.
        leaders = {(row.kind, row.is_code, row.code_bytes): row for row in reversed(board.ranked)}
        wanted = {*board.ranked[: MAX_JOINT + 1], *leaders.values()}
        judged = [row for row in board.ranked if row in wanted]
        self.estimates = {row: estimate(row, "val") for row in judged}
        self.rounded = [row for row in judged if ranking.rounds_last and row.is_rounded]
        self.contenders = [row for row in judged if row not in self.rounded] or judged
        baselines = [row for row in self.contenders if row.is_baseline]
        self._references = self.contenders
        if ranking.reference == "none" and baselines:
            widest = max(row.code_bytes for row in baselines)
            self._references = [row for row in baselines if row.code_bytes == widest]
        self.reference = self._references[0]
        self.losses = {self.reference: Loss(0, 0, 0)}
        if others := [row for row in judged if row is not self.reference]:
            standard = self.estimates[self.reference]
            rivals = [self.estimates[row] for row in others]
            bounds = loss_bounds(standard, rivals, len(board.ranked) - 1)
            for row, rival, lower, upper in zip(others, rivals, *bounds, strict=True):
                self.losses[row] = Loss(standard.value - rival.value, float(lower), float(upper))

    def is_as_good(self, row: Row) -> bool:
        loss = self.losses[row]
        judged = loss.upper if self._ranking.rule == "shown" else loss.estimate
        return judged <= self._ranking.tolerance + ROUNDING

    def smallest_as_good(self, rows: list[Row]) -> Row | None:
        return _smallest([row for row in rows if self.is_as_good(row)])

    def best_trade(self, rows: list[Row]) -> Pick:
        """The smallest code that is as good as the best of these."""
        floor = self.estimates[rows[0]].value - self._ranking.tolerance
        row = _smallest([row for row in rows if self.estimates[row].value >= floor])
        assert row
        return self.pick(row, among=rows, against=rows)

    def rounding_of(self, unrounded: Pick, row: Row) -> Pick:
        """It owes as much to the search as the code that it rounds, and can only lose beside it."""
        if row.final.values(on_test(self._ranking.metric)):
            return self.pick(row, among=[])
        cost = max(0.0, self.losses[row].estimate - unrounded.loss.estimate)
        figures = (max(0.0, figure - cost) for figure in astuple(unrounded.expected))
        return Pick(row, self.losses[row], Expected(*figures))

    def pick(
        self, row: Row, among: list[Row], against: list[Row] | None = None, by_score: bool = False
    ) -> Pick:
        """`row` is the smallest `among` these that is as good as the best of `against`.

        With `by_score`, its score is what singled it out.
        """
        if row.final.values(on_test(self._ranking.metric)):
            return Pick(row, self.losses[row], interval(self._estimate(row.final, "test")))
        numbers = {each: number for number, each in enumerate(self.estimates)}
        rivals = np.array([numbers[each] for each in among], dtype=int)
        standards = np.array([numbers[each] for each in against or self._references])
        sizes = np.array([each.code_bytes for each in among])

        def choose(scores: Array) -> Array:
            standard = standards[scores[:, standards].argmax(axis=1)]
            if not among:
                return np.asarray(standard)
            own = scores[:, rivals]
            if by_score:
                return np.asarray(rivals[own.argmax(axis=1)])
            floor = scores[:, standards].max(axis=1) - self._ranking.tolerance
            # Where none is as good, the best stands in. Scores only break ties of size.
            floor = np.minimum(floor, own.max(axis=1))
            costs = np.where(own >= floor[:, None], sizes - own / 2, np.inf)
            return np.asarray(rivals[costs.argmin(axis=1)])

        return Pick(row, self.losses[row], self._resampler.expected(numbers[row], choose))

    @cached_property
    def _resampler(self) -> Resampler:
        return Resampler(list(self.estimates.values()))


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
