"""Direct access to a store that is a SQLite file.

MLflow cannot create one safely, follow it when it moves, or read thousands of runs quickly.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from time import time
from typing import Any

from filelock import FileLock

from dimsweep.tracking.records import Experiment, Run
from dimsweep.tracking.schema import REVISION_QUERY, empty_database

HOME_TAG = "dimsweep.home"
_ARTIFACT_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
    ("model_versions", "source"),
)


class SqliteFile:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.artifacts = self.path.parent / "mlruns"
        self.state = self.artifacts / ".dimsweep"

    def exists(self) -> bool:
        return self.path.is_file() and self.path.stat().st_size > 0

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.path, timeout=60)) as connection, connection:
            yield connection

    def _select(self, query: str, *values: object) -> list[Any]:
        if not self.exists():
            return []
        with self._connect() as database:
            return database.execute(query, values).fetchall()

    def commit(self, statements: list[tuple[str, list[Any]]]) -> None:
        """Run each statement on each of its rows, in one transaction."""
        with self._connect() as database:
            database.execute("PRAGMA foreign_keys = ON")
            database.execute("BEGIN IMMEDIATE")
            for statement, rows in statements:
                database.executemany(statement, rows)

    def create(self) -> None:
        """Built aside and then renamed, so that a kill leaves no half-made database."""
        if self.exists():
            return
        self.state.mkdir(parents=True, exist_ok=True)
        with FileLock(self.state / "create.lock"):
            if self.exists():
                return
            draft = SqliteFile(self.state / "new.db")
            for leftover in self.state.glob("new.db*"):
                leftover.unlink()
            draft.path.write_bytes(empty_database())
            settle_default = (
                "UPDATE experiments SET artifact_location = :home || '/' || experiment_id, "
                "creation_time = :now, last_update_time = :now"
            )
            values = {"home": self.artifacts.as_uri(), "now": int(time() * 1000)}
            draft.commit([(settle_default, [values])])
            draft.path.replace(self.path)

    def revision(self) -> str:
        """The version of MLflow's tables."""
        return ",".join(revision for (revision,) in self._select(REVISION_QUERY))

    def has_workspaces(self) -> bool:
        return bool(self._select("SELECT 1 FROM experiments WHERE workspace != 'default' LIMIT 1"))

    def follow_move(self) -> None:
        """Point artifact paths here, if the store was moved or copied. MLflow's are absolute."""
        here = self.artifacts.as_uri()
        if not self.artifacts.is_dir():
            return
        query = "SELECT DISTINCT value FROM experiment_tags WHERE key = ? AND value != ?"
        homes = self._select(query, HOME_TAG, here)
        if not homes:
            return
        moves = [{"old": f"{home}/", "new": f"{here}/"} for (home,) in homes]
        statements: list[tuple[str, list[Any]]] = [
            (
                f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                f"WHERE substr({column}, 1, length(:old)) = :old",
                moves,
            )
            for table, column in _ARTIFACT_COLUMNS
        ]
        rehome = "UPDATE experiment_tags SET value = ? WHERE key = ?"
        self.commit([*statements, (rehome, [(here, HOME_TAG)])])

    def experiments(self) -> list[tuple[str, str, bool]]:
        rows = self._select("SELECT name, experiment_id, lifecycle_stage FROM experiments")
        return [(name, str(number), stage == "active") for name, number, stage in rows]

    def experiment(self, number: str) -> Experiment:
        ((location,),) = self._select(
            "SELECT artifact_location FROM experiments WHERE experiment_id = ?", number
        )
        tags = self._select(
            "SELECT key, value FROM experiment_tags WHERE experiment_id = ?", number
        )
        return Experiment(number, location, dict(tags))

    def has_model_version(self, run_id: str) -> bool:
        query = "SELECT 1 FROM model_versions WHERE run_id = ? AND current_stage != ?"
        return bool(self._select(query, run_id, "Deleted_Internal"))

    def run(self, run_id: str) -> Run | None:
        return next(iter(self._runs("r.run_uuid = ?", [run_id])), None)

    def runs(self, experiment_ids: list[str], tags: dict[str, str | None]) -> list[Run]:
        if not experiment_ids:
            return []
        has_tag = (
            "EXISTS (SELECT 1 FROM tags t WHERE t.run_uuid = r.run_uuid AND t.key = ?"
            " AND t.value = coalesce(?, t.value))"
        )
        conditions = [
            "r.lifecycle_stage = 'active'",
            f"r.experiment_id IN ({', '.join('?' for _ in experiment_ids)})",
            *(has_tag for _ in tags),
        ]
        values = [*experiment_ids, *(part for tag in tags.items() for part in tag)]
        return self._runs(" AND ".join(conditions), values)

    def _runs(self, condition: str, values: list[Any]) -> list[Run]:
        if not self.exists():
            return []
        with self._connect() as database:
            database.execute("BEGIN")  # one consistent view across the four queries
            columns = (
                "run_uuid, name, status, start_time, CAST(experiment_id AS TEXT), artifact_uri"
            )
            rows = database.execute(f"SELECT {columns} FROM runs r WHERE {condition}", values)
            runs = {row[0]: Run(*row) for row in rows}
            for part, table in (("params",) * 2, ("tags",) * 2, ("metrics", "latest_metrics")):
                valid = " AND NOT x.is_nan" if part == "metrics" else ""
                # CROSS JOIN fixes the order, so that each run's tags are tested only once.
                query = (
                    f"SELECT r.run_uuid, x.key, x.value FROM runs r CROSS JOIN {table} x "
                    f"ON x.run_uuid = r.run_uuid WHERE {condition}{valid}"
                )
                targets = {run.id: getattr(run, part) for run in runs.values()}
                for run_id, key, value in database.execute(query, values):
                    targets[run_id][key] = value
        return list(runs.values())
