"""`keep_models`: drops a model as soon as it can no longer be among the best."""

from dimsweep.selection.leaderboard import Row, make_boards
from dimsweep.sweep.ledger import Ledger
from dimsweep.tracking.artifacts import delete_model
from dimsweep.tracking.records import Run, Tag
from dimsweep.tracking.trial_log import log_batch


class Retention:
    def __init__(self, ledger: Ledger, keep: int | None, metric: str) -> None:
        self._ledger, self._keep, self._metric = ledger, keep, metric
        self.best: list[Row] = []
        self.dropped = 0

    def consider(self, runs: list[Run]) -> None:
        """Weigh one setting's runs against the best so far."""
        if self._keep is None or runs[0].is_refit:
            return
        kept = [run for row in self.best for run in row.runs]
        boards = make_boards(kept + runs, self._metric)
        self.best = [row for board in boards for row in board.ranked[: self._keep]]
        for row in (row for board in boards for row in board.rows if row not in self.best):
            for run in row.runs:
                if run.has_model and self._is_only_ours(run):
                    # The tag comes first, so that a kill leaves no run promising a missing model.
                    log_batch(self._ledger.store, run, tags={Tag.MODEL_DROPPED: "true"})
                    delete_model(self._ledger.store, run)
                    self.dropped += 1

    def _is_only_ours(self, run: Run) -> bool:
        """Another sweep that lists the run may have promised its model to someone."""
        now = self._ledger.store.run(run.id) or run
        lists = [tag for tag in now.tags if tag.startswith(Tag.member_of(""))]
        ours = lists == [Tag.member_of(run.tags[Tag.PARENT])]
        return ours and Tag.REGISTERED not in now.tags and not self._is_registered(run)

    def _is_registered(self, run: Run) -> bool:
        """MLflow's own UI and API register a model without marking its run."""
        query = f"run_id = '{run.id}'"
        return bool(self._ledger.store.client.search_model_versions(query, max_results=1))
