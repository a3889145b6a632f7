"""`keep_models`: drops a model once it can be neither among the best nor part of the answer."""

from collections.abc import Iterable

from dimsweep.selection.leaderboard import Row, make_boards
from dimsweep.selection.summary import Summary
from dimsweep.tracking.artifacts import drop_model
from dimsweep.tracking.records import Run, Tag
from dimsweep.tracking.registry import is_registered
from dimsweep.tracking.store import Store


class Retention:
    def __init__(self, store: Store, keep: int | None, metric: str) -> None:
        self._store, self._keep, self._metric = store, keep, metric
        self._contenders: list[Run] = []
        self.dropped = 0

    def consider(self, runs: list[Run]) -> None:
        """Weigh one setting's runs against those so far, so that the disk never holds them all."""
        if self._keep is None or runs[0].is_refit:
            return
        boards = make_boards(self._contenders + runs, self._metric)
        kept = {
            row
            for board in boards
            for row in [*board.ranked[: self._keep], *_frontier(board.ranked)]
        }
        self._contenders = self._drop_all_but(kept, (row for board in boards for row in board.rows))

    def finish(self, summary: Summary) -> list[Row]:
        """Drop all but the best and those that the answer names. Return those that lack a model."""
        if self._keep is None:
            return []
        kept: set[Row] = set()
        for section in summary.sections:
            kept.update(section.board.ranked[: self._keep])
            kept.update(section.recommendation.named if section.recommendation else ())
        rows = [row for section in summary.sections for row in section.board.rows]
        self._drop_all_but(kept, rows)
        self._keep = None  # whatever is fitted from here on is wanted
        return [
            row
            for row in rows
            if row in kept and any(Tag.MODEL_DROPPED in run.tags for run in row.runs)
        ]

    def _drop_all_but(self, kept: set[Row], rows: Iterable[Row]) -> list[Run]:
        """Return the kept runs. One run may stand on several boards."""
        wanted = list(dict.fromkeys(run for row in kept for run in row.runs))
        for run in dict.fromkeys(run for row in rows for run in row.runs):
            if run not in wanted and run.has_model and not run.is_refit and self._is_only_ours(run):
                drop_model(self._store, run)
                self.dropped += 1
        return wanted

    def _is_only_ours(self, run: Run) -> bool:
        """Another sweep that lists the run may have promised its model to someone."""
        now = self._store.run(run.id) or run
        lists = [tag for tag in now.tags if tag.startswith(Tag.member_of(""))]
        return len(lists) == 1 and not is_registered(self._store, run)


def _frontier(ranked: list[Row]) -> list[Row]:
    """The rows that no better one of their kind is as small as. The smallest will be among them."""
    smallest: dict[object, float] = {}
    rows = []
    for row in ranked:
        kind = row.kind, row.is_code, row.is_rounded
        if row.code_bytes < smallest.get(kind, float("inf")):
            smallest[kind] = row.code_bytes
            rows.append(row)
    return rows
