"""What follows the last trial: refits, the parent's report, and the registry."""

import shutil
from dataclasses import replace
from pathlib import Path
from time import time

from dimsweep.digest import digest, source_digest
from dimsweep.report.answer import sentences
from dimsweep.selection.leaderboard import Row, make_boards
from dimsweep.selection.summary import Summary, summarise
from dimsweep.sweep.ledger import Ledger
from dimsweep.sweep.planner import Planner, Point
from dimsweep.text import markdown
from dimsweep.tracking.artifacts import model_artifact_uri, new_artifacts
from dimsweep.tracking.lookup import latest_sweep
from dimsweep.tracking.records import Run, Tag
from dimsweep.tracking.store import Store
from dimsweep.tracking.trial_log import log_batch


def point_of(row: Row, planner: Planner, ledger: Ledger, *, refit: bool = False) -> Point:
    place = ledger.places[row.runs[0].tags[Tag.SETTING]]
    return replace(planner.point(place["branch"], place["values"], refit=refit), arms=place["arms"])


def refits(planner: Planner, ledger: Ledger, metric: str) -> list[Point]:
    """Each arm's winner, on training and validation rows together."""
    winners: dict[tuple[int, str], Row] = {}
    for number, board in enumerate(make_boards(list(ledger.members.values()), metric)):
        for row in board.ranked:
            for arm in ledger.places[row.runs[0].tags[Tag.SETTING]]["arms"]:
                winners.setdefault((number, arm), row)
    return [point_of(row, planner, ledger, refit=True) for row in dict.fromkeys(winners.values())]


def conclude(ledger: Ledger, journal: Path) -> Summary:
    """Write the parent's report, unless the one it has was built from the same runs."""
    store, members = ledger.store, list(ledger.members.values())
    basis = digest(
        sorted((run.id, run.has_model) for run in members),
        {key: text for key, text in ledger.description().items() if key != Tag.COMMAND},
        source_digest("report", "figures"),
    )
    earlier = ledger.earlier
    if (
        earlier
        and earlier.status in ("FINISHED", "FAILED")
        and earlier.tags.get(Tag.CONCLUDED) == basis
    ):
        if (latest := latest_sweep(store)) and latest.id != earlier.id:
            log_batch(store, earlier, tags={Tag.OPENED: str(time())})
        return summarise(store, members, earlier)
    from dimsweep.report.page import write_report
    from dimsweep.tracking.views import save_views

    parent = ledger.parent
    summary = summarise(store, members, parent)
    with new_artifacts(store, parent) as folder:
        write_report(summary, folder)
        shutil.copyfile(journal, folder / "optuna.log")
    boards = [section.board for section in summary.sections]
    swept = list(dict.fromkeys(key for board in boards for key in board.keys))
    save_views(store, parent, boards[0].metric, swept)
    note = "\n\n".join(markdown(line) for s in summary.sections for line in sentences(s))
    tags = {Tag.NOTE: note, Tag.CONCLUDED: basis}
    log_batch(store, parent, metrics=[(k, v, 0) for k, v in summary.numbers().items()], tags=tags)
    return summary


def register(store: Store, run: Run, name_and_alias: str) -> str:
    """Put the run's model in the registry, once, and return its URI there."""
    from mlflow.exceptions import MlflowException

    name, _, alias = name_and_alias.partition("@")
    client = store.client
    try:
        client.create_registered_model(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    versions = [v for v in client.search_model_versions(f"run_id = '{run.id}'") if v.name == name]
    log_batch(store, run, tags={Tag.REGISTERED: name})
    source = model_artifact_uri(store, run)
    version = (
        versions[0]
        if versions
        else client.create_model_version(name, source, run.id, model_id=run.tags[Tag.MODEL])
    ).version
    if not alias:
        return f"models:/{name}/{version}"
    client.set_registered_model_alias(name, alias, version)
    return f"models:/{name}@{alias}"
