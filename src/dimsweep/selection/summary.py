"""A set of runs as boards, each with its recommendation."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from dimsweep.errors import InputError
from dimsweep.metric_names import is_score, on_test
from dimsweep.selection.estimates import Details, Estimate
from dimsweep.selection.evidence import Evidence
from dimsweep.selection.leaderboard import Board, Row, comparability, make_boards, make_rows
from dimsweep.selection.ranking import Ranking
from dimsweep.selection.recommendation import Recommendation, pareto_front, recommend
from dimsweep.tracking.records import Run, Tag
from dimsweep.tracking.store import Store

FEW_ROWS = 10  # of a class among the held-out ones: its own score is then mostly luck
CAUTIONS = {  # by the sweep's status
    "RUNNING": "This sweep has not ended, so its answer may change.",
    "KILLED": "This sweep was interrupted, so its answer may change. "
    "Repeat its command to finish it.",
}


@dataclass(eq=False)
class Section:
    """One board, and what follows from it."""

    evidence: Evidence
    board: Board
    ranking: Ranking
    sweep: Run | None

    def __post_init__(self) -> None:
        if self.sweep:
            for row in self.board.rows:
                row.name = self.place(row)["name"]

    def details(self, row: Row) -> Details:
        return self.evidence.details(row.runs[0])

    def estimate(self, row: Row, side: str = "val") -> Estimate:
        return self.evidence.estimate(row, side, self.ranking.score)

    @cached_property
    def recommendation(self) -> Recommendation | None:
        """None if nothing finished, or if the board is not ranked by a score."""
        if not self.board.ranked or not is_score(self.board.metric):
            return None
        return recommend(self.board, self.ranking, self.estimate)

    @property
    def models(self) -> dict[str, Row]:
        """The rows that `MODEL_NAMES` stand for here."""
        if self.recommendation:
            return self.recommendation.models
        return (
            dict.fromkeys(("best", "smallest"), self.board.ranked[0]) if self.board.ranked else {}
        )

    @cached_property
    def front(self) -> list[Row]:
        metrics = self.ranking.metrics
        return pareto_front(self.board, metrics[1]) if len(metrics) > 1 else []

    @cached_property
    def baseline(self) -> Row | None:
        """The recommended setting without its reducer, on the same splits, from any sweep."""
        smallest = self.recommendation and self.recommendation.smallest
        if not smallest or smallest.row.is_baseline:
            return None
        chosen, store = smallest.row, self.evidence.store
        tags = {Tag.DATA: chosen.runs[0].tags[Tag.DATA], Tag.BASELINE: None}
        splits = comparability(chosen)[1]
        runs = store.runs_of_any_format(list(store.experiments().values()), tags)
        runs = [run for run in runs if not run.is_from_newer_release]
        runs = [r for r in runs if r.finished and not r.is_refit and r.tags[Tag.SPLIT] in splits]
        alike = [
            row
            for row in make_rows(runs)
            if comparability(row) == comparability(chosen)
            and row.around_reducer == chosen.around_reducer
            and not row.is_rounded
            and row.values(self.board.metric)
        ]
        return max(alike, key=lambda row: row.runs[0].start_time, default=None)

    @cached_property
    def rare_classes(self) -> list[str]:
        """Those with too few held-out rows for their own scores to mean much."""
        if not self.board.ranked:
            return []
        runs = [self.evidence.details(run) for run in self.board.ranked[0].runs]
        if "val_rows" not in runs[0]:
            return []
        rows, labels = (
            np.concatenate([r[f"val_{part}"] for r in runs]) for part in ("rows", "labels")
        )
        classes = runs[0]["classes"].tolist()
        sizes = np.bincount(labels[np.unique(rows, return_index=True)[1]], minlength=len(classes))
        return [name for name, size in zip(classes, sizes, strict=True) if size < FEW_ROWS]

    @property
    def dataset(self) -> dict[str, Any]:
        """Its `name`, the `summary` of what was read, and `cautions`, as far as they are stored."""
        return self.board.rows[0].runs[0].json_tag(Tag.DATASET)

    def place(self, row: Row) -> dict[str, Any]:
        return row.runs[0].json_tag(Tag.member_of(self.sweep.id)) if self.sweep else {}

    @cached_property
    def published(self) -> list[tuple[Row, dict[str, float]]]:
        """Each published entry's figures, beside the best row that it applies to."""
        if not self.sweep:
            return []
        pairs = []
        for number in range(self.ranking.published):
            entry = self.sweep.json_tag(f"{Tag.PUBLISHED}.{number}")
            for row in self.board.ranked:
                in_arm = entry["arm"] in self.place(row)["arms"]
                if in_arm and row.params.items() >= entry["where"].items():
                    pairs.append((row, entry["metrics"]))
                    break
        return pairs

    def leaders(self, limit: int) -> list[Row]:
        """The best row of each arm, or else of each pairing of reducer and classifier."""
        several_arms = len({tuple(self.place(row).get("arms", ())) for row in self.board.rows}) > 1
        found: dict[Any, Row] = {}
        for row in self.board.ranked:
            pairing = row.reducer, row.params["classifier"]
            found.setdefault(tuple(self.place(row)["arms"]) if several_arms else pairing, row)
        return list(found.values())[:limit]


@dataclass(eq=False)
class Summary:
    sections: list[Section] = field(default_factory=list)
    sweep: Run | None = None
    is_final: bool = False  # the sweep is about to end, whatever its run's status still says

    @property
    def decisive(self) -> list[Section]:
        """The sections with a winner and the most repeats. Several mean no one winner."""
        ranked = [section for section in self.sections if section.board.ranked]
        most = max((section.board.repeats for section in ranked), default=0)
        return [section for section in ranked if section.board.repeats == most]

    @property
    def model_runs(self) -> dict[str, Run]:
        """By model name, the row's first repeat or its refit. Of several winners, the first's."""
        rows = self.decisive[0].models if self.decisive else {}
        return {name: row.final.runs[0] for name, row in rows.items()}

    def run_named(self, name: str) -> Run:
        """One of `MODEL_NAMES`. Raises InputError with the reason if it stands for no run."""
        if len(self.decisive) > 1:
            raise InputError(
                "That sweep has a winner for each of its datasets or splits. Give a run id."
            )
        if not self.decisive:
            raise InputError("No trial of that sweep finished. Give another sweep's id.")
        if run := self.model_runs.get(name):
            return run
        recommendation = self.decisive[0].recommendation
        if recommendation and not recommendation.beats_guessing:
            raise InputError(
                "That sweep recommends nothing, as its scores are no better than guessing. "
                "To apply a model all the same, give a run id, or best."
            )
        raise InputError(f"That sweep has no {name}. It has: {', '.join(self.model_runs)}.")

    @property
    def caution(self) -> str | None:
        """Trials that were never started leave no trace, so the tables alone would look whole."""
        return CAUTIONS.get(self.sweep.status) if self.sweep and not self.is_final else None

    @property
    def failures(self) -> int:
        return sum(section.board.tally["failed"] for section in self.sections)

    def numbers(self) -> dict[str, float]:
        """The answer, as metrics of the sweep's run."""
        answer = self.sections[0].recommendation if len(self.sections) == 1 else None
        if not answer:
            return {}
        metric = self.sections[0].board.metric
        numbers = {
            f"{name}/{measure}": value
            for name, row in answer.models.items()
            for measure in ("k", "code_bytes", metric, on_test(metric))
            if (value := row.mean(measure)) is not None
        }
        for name, pick in answer.picks.items():
            numbers[f"{name}/expected"] = pick.expected.value
            numbers[f"{name}/expected_low"] = pick.expected.low
            numbers[f"{name}/expected_high"] = pick.expected.high
        return numbers


def summarise(store: Store, runs: list[Run], sweep: Run | None, like: Run | None = None) -> Summary:
    """`runs` are the members of `sweep`, or else any runs, to be ranked as the sweep `like` is."""
    source = sweep or like
    ranking = Ranking(**source.json_tag(Tag.RANKING)) if source else Ranking()
    if not sweep:
        ranking = replace(ranking, adaptive=False, left_out=[])
    return summarise_by(ranking, Evidence(store), runs, sweep)


def summarise_by(
    ranking: Ranking, evidence: Evidence, runs: list[Run], sweep: Run | None = None
) -> Summary:
    boards = make_boards(runs, ranking.metric)
    return Summary([Section(evidence, board, ranking, sweep) for board in boards], sweep)
