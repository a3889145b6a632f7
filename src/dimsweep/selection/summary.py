"""Everything that can be said about a set of runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from dimsweep.arrays import Array
from dimsweep.metric_names import is_score, on_test
from dimsweep.selection.leaderboard import Board, Row, comparability, make_boards, make_rows
from dimsweep.selection.recommendation import Selection, pareto_front, select
from dimsweep.selection.uncertainty import Estimate
from dimsweep.tracking.artifacts import read_details
from dimsweep.tracking.records import Run, Tag
from dimsweep.tracking.store import Store

DEFAULT_RANKING = {
    "metrics": ["val/f1_macro"],
    "tolerance": 0.01,
    "adaptive": False,
    "published": 0,
}
CAUTIONS = {  # by the sweep's status
    "RUNNING": "This sweep has not ended, so its answer may change.",
    "KILLED": "This sweep was interrupted, so its answer may change. "
    "Repeat its command to finish it.",
}


@dataclass(eq=False)
class Section:
    """One board, and what follows from it."""

    store: Store
    board: Board
    ranking: dict[str, Any]
    sweep: Run | None

    def __post_init__(self) -> None:
        for row in self.board.rows if self.sweep else ():
            row.name = self.place(row)["name"]

    def details(self, row: Row) -> Mapping[str, Array]:
        return read_details(self.store, row.runs[0])

    def estimate(self, row: Row, split: str = "val") -> Estimate:
        details = [read_details(self.store, run) for run in row.runs]
        seeds = [run.params["seed"] for run in row.runs]
        return Estimate.of(details, seeds, split, self.board.metric.partition("/")[2])

    @cached_property
    def selection(self) -> Selection | None:
        if not self.board.ranked or not is_score(self.board.metric):
            return None
        return select(self.board, self.ranking["tolerance"], self.estimate)

    @cached_property
    def front(self) -> list[Row]:
        metrics = self.ranking["metrics"]
        return pareto_front(self.board, metrics[1]) if len(metrics) > 1 else []

    @cached_property
    def baseline(self) -> Row | None:
        """`reducer=none` with the recommended setting's classifier and splits, from any sweep."""
        if not self.selection or self.selection.smallest.is_baseline:
            return None
        chosen = self.selection.smallest
        experiments = list(self.store.experiments().values())
        tags = {Tag.DATA: chosen.runs[0].tags[Tag.DATA], Tag.BASELINE: None}
        splits = comparability(chosen)[1]
        runs = [run for run in self.store.runs(experiments, tags) if run.tags[Tag.SPLIT] in splits]
        alike = [
            row
            for row in make_rows([run for run in runs if run.finished and not run.is_refit])
            if comparability(row) == comparability(chosen)
            and row.params["classifier"] == chosen.params["classifier"]
        ]
        return max(alike, key=lambda row: row.mean(self.board.metric) or 0, default=None)

    def place(self, row: Row) -> dict[str, Any]:
        return row.runs[0].json_tag(Tag.member_of(self.sweep.id)) if self.sweep else {}

    @cached_property
    def published(self) -> list[tuple[Row, dict[str, float]]]:
        """Each published entry's figures, beside the best row that it applies to."""
        pairs = []
        for number in range(self.ranking["published"] if self.sweep else 0):
            assert self.sweep
            entry = self.sweep.json_tag(f"{Tag.PUBLISHED}.{number}")
            for row in self.board.ranked:
                if (
                    entry["arm"] in self.place(row)["arms"]
                    and row.params.items() >= entry["where"].items()
                ):
                    pairs.append((row, entry["metrics"]))
                    break
        return pairs

    def leaders(self, limit: int) -> list[Row]:
        """The best row of each arm, or else of each pairing of reducer and classifier."""
        several_arms = len({tuple(self.place(row).get("arms", ())) for row in self.board.rows}) > 1
        found: dict[Any, Row] = {}
        for row in self.board.ranked:
            kind = row.params["reducer"], row.params["classifier"]
            found.setdefault(tuple(self.place(row)["arms"]) if several_arms else kind, row)
        return list(found.values())[:limit]


@dataclass(eq=False)
class Summary:
    sections: list[Section] = field(default_factory=list)
    sweep: Run | None = None

    @property
    def decisive(self) -> list[Section]:
        """The sections with a winner and the most repeats. Several mean no one winner."""
        ranked = [section for section in self.sections if section.board.ranked]
        most = max((section.board.repeats for section in ranked), default=0)
        return [section for section in ranked if section.board.repeats == most]

    @property
    def best_run(self) -> Run | None:
        """The winner's first repeat, or its refit. Of several winners, the first."""
        return self.decisive[0].board.ranked[0].final.runs[0] if self.decisive else None

    @property
    def smallest_run(self) -> Run | None:
        selection = self.decisive[0].selection if self.decisive else None
        return selection.smallest.final.runs[0] if selection else self.best_run

    @property
    def caution(self) -> str | None:
        """Trials that were never started leave no trace, so the tables alone would look whole."""
        return CAUTIONS.get(self.sweep.status) if self.sweep else None

    @property
    def failures(self) -> int:
        return sum(section.board.tally["failed"] for section in self.sections)

    def numbers(self) -> dict[str, float]:
        """The answer, as metrics of the parent run."""
        selection = self.sections[0].selection if len(self.sections) == 1 else None
        if not selection:
            return {}
        metric = self.sections[0].board.metric
        return {
            f"{name}/{measure}": value
            for name, row in (("best", selection.best), ("smallest", selection.smallest))
            for measure in ("k", metric, on_test(metric))
            if (value := row.mean(measure)) is not None
        }


def summarise(store: Store, runs: list[Run], sweep: Run | None, like: Run | None = None) -> Summary:
    """`runs` are the members of `sweep`, or else any runs, to be ranked as the sweep `like` is."""
    ranking: dict[str, Any] = dict(DEFAULT_RANKING)
    if source := sweep or like:
        ranking |= source.json_tag(Tag.RANKING)
    ranking["adaptive"] &= sweep is not None
    boards = make_boards(runs, ranking["metrics"][0])
    return Summary([Section(store, board, ranking, sweep) for board in boards], sweep)
