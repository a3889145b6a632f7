"""Whether time, memory and the store grow only as they must."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.shapes import fashion_mnist
from benchmarks.timing import DIMSWEEP, Workspace, print_heading, print_row, python, stored_runs

TRAIN = (*DIMSWEEP, "train", "-m")


def run(workspace: Workspace) -> None:
    print_heading("Case", "Measured")
    if workspace.wants("rows"):
        _more_rows(workspace)
    if workspace.wants("k=1:784"):
        _every_k(workspace)
    if workspace.wants("500 trials"):
        _many_trials(workspace)


def _more_rows(workspace: Workspace) -> None:
    paths = [fashion_mnist(workspace.folder, copies) for copies in (1, 10)]
    one, ten = (
        workspace.sweep(*TRAIN, "data=file", f"data.path={p}", "reducer.k=130:145") for p in paths
    )
    share = ten.megabytes / (700_000 * 784 * 4 / 1e6)
    text = f"{ten}: {ten.seconds / one.seconds:.1f}x the time, {share:.1f}x the float32 data"
    print_row("The headline sweep on 700,000 rows", text)


def _every_k(workspace: Workspace) -> None:
    with workspace.project() as folder:
        measured = python(*TRAIN, "reducer.k=1:784", folder=folder)
        stored = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    needed = 4 * 784 * sum(range(1, 785))
    text = (
        f"{measured}; the store takes {stored / 1e6:,.0f} MB, the components {needed / 1e6:,.0f} MB"
    )
    print_row("reducer.k=1:784", text)


def _many_trials(workspace: Workspace) -> None:
    spaces = {
        "grid": lambda n: ("reducer.k=11:60", f"classifier.C=1:{n // 50}"),
        "search": lambda n: (
            "reducer.k=11:60",
            "classifier.C=interval(1,10)",
            f"search.trials={n}",
        ),
    }
    for name, space in spaces.items():
        few = workspace.sweep(*TRAIN, "data=digits", *space(100))
        with workspace.project() as folder:
            many = python(*TRAIN, "data=digits", *space(500), folder=folder)
            starts = [run.start_time for run in stored_runs(folder)][1:]
            early, late = (np.mean(np.diff(part)) for part in (starts[20:120], starts[-100:]))
            text = f"{many} ({few.megabytes:.0f} MB for 100); "
            text += f"a trial takes {early:.0f} ms, then {late:.0f} ms"
            print_row(f"A {name} of 500 trials on digits", text)
            if name == "grid":
                _copy_runs(folder, 9)
                ours = python(*DIMSWEEP, "compare", folder=folder)
                rows = json.loads(
                    python(*DIMSWEEP, "compare", "--format", "json", folder=folder).output
                )
                plain = python("-m", "benchmarks.peers.commands", "compare", folder=folder)
                print_row(f"compare on {len(rows):,} runs", f"{ours}; mlflow.search_runs: {plain}")


def _copy_runs(folder: Path, copies: int) -> None:
    """Each trial again, as a setting of its own that shares the original's artifacts."""
    trials = "SELECT run_uuid FROM tags WHERE value = 'trial' AND length(run_uuid) = 32"
    with closing(sqlite3.connect(folder / "mlflow.db")) as database, database:
        for copy in range(copies):
            for table in ("runs", "params", "latest_metrics", "tags"):
                database.execute(
                    f"CREATE TEMP TABLE copy AS SELECT * FROM {table} WHERE run_uuid IN ({trials})"
                )
                database.execute("UPDATE copy SET run_uuid = ? || substr(run_uuid, 3)", [copy])
                if table in ("params", "tags"):
                    keys = "'dimsweep.key', 'dimsweep.setting', 'classifier.C'"
                    database.execute(
                        f"UPDATE copy SET value = value || ? WHERE key IN ({keys})", [f"{copy}1"]
                    )
                database.execute(f"INSERT INTO {table} SELECT * FROM copy")
                database.execute("DROP TABLE copy")
