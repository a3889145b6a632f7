"""What follows the last trial: refits, and the answer on the sweep's own run."""

import shutil
from pathlib import Path
from time import time
from typing import Protocol

from dimsweep.digest import digest, source_digest
from dimsweep.model_names import Kind
from dimsweep.selection.leaderboard import Row
from dimsweep.selection.summary import Section, Summary
from dimsweep.sweep.ledger import Ledger
from dimsweep.tracking.artifacts import new_artifacts
from dimsweep.tracking.entries import log_batch
from dimsweep.tracking.lookup import latest_sweep
from dimsweep.tracking.records import Tag


class Publisher(Protocol):
    """What turns a sweep's outcome into words and pictures."""

    def prepare(self) -> None:
        """Do what can be done before any result, while the driver has nothing to log."""

    def publish(self, summary: Summary, folder: Path) -> str:
        """Write the report into `folder`, and return the answer as Markdown."""


def rows_to_refit(section: Section, ledger: Ledger) -> list[Row]:
    """The recommended codes, or else each arm's best."""
    if section.ranking.winner != "best":
        names = [*(kind.value for kind in Kind), section.ranking.winner]
        rows = map(section.models.get, names)
        return list(dict.fromkeys(row for row in rows if row))
    winners: dict[str, Row] = {}
    for row in section.board.ranked:
        for arm in ledger.places[row.runs[0].tags[Tag.SETTING]]["arms"]:
            winners.setdefault(arm, row)
    return list(dict.fromkeys(winners.values()))


def conclude(ledger: Ledger, journal: Path, publisher: Publisher) -> Summary:
    """Write the sweep's report, unless the one that it has was built from the same runs."""
    store, members, earlier = ledger.store, list(ledger.members.values()), ledger.earlier
    basis = digest(
        sorted((run.id, run.has_model) for run in members),
        {key: text for key, text in ledger.about.tags.items() if key != Tag.COMMAND},
        source_digest("selection", "report", "figures"),
    )
    has_ended = earlier and earlier.status in ("FINISHED", "FAILED")
    if earlier and has_ended and earlier.tags.get(Tag.CONCLUDED) == basis:
        if (latest := latest_sweep(store)) and latest.id != earlier.id:
            log_batch(store, earlier, tags={Tag.OPENED: str(time())})
        return ledger.summary(earlier)
    log = ledger.open()
    summary = ledger.summary(log.run)
    summary.is_final = True
    with new_artifacts(store, log.run) as folder:
        note = publisher.publish(summary, folder)
        shutil.copyfile(journal, folder / "optuna.log")
    log.conclude(note, summary.numbers(), summary.model_runs, members, basis)
    return summary
