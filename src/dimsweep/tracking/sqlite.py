"""Direct access to a store that is a SQLite file.

MLflow cannot create one safely, follow it when it moves, or read thousands of runs quickly.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from dimsweep.tracking.records import Run

HOME_TAG = "dimsweep.home"
_ARTIFACT_COLUMNS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


class SqliteFile:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.artifacts = self.path.parent / "mlruns"
        self.state = self.artifacts / ".dimsweep"

    @staticmethod
    def uri_of(path: Path) -> str:
        return f"sqlite:///{quote(path.as_posix(), safe='/: ')}"

    def exists(self) -> bool:
        return self.path.is_file() and self.path.stat().st_size > 0

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.path, timeout=60)) as connection, connection:
            yield connection

    def create(self) -> None:
        """Built aside and then renamed, so that a kill leaves no half-made database."""
        if self.exists():
            return
        from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

        self.state.mkdir(parents=True, exist_ok=True)
        with FileLock(self.state / "create.lock"):
            if self.exists():
                return
            draft = self.state / "new.db"
            for leftover in self.state.glob("new.db*"):
                leftover.unlink()
            SqlAlchemyStore(self.uri_of(draft), self.artifacts.as_uri()).engine.dispose()
            draft.replace(self.path)

    def follow_move(self) -> None:
        """Point artifact paths here, if the store was moved or copied. MLflow's are absolute."""
        here = self.artifacts.as_uri()
        if not self.exists() or not self.artifacts.is_dir():
            return
        with self._connect() as database:
            homes = database.execute(
                "SELECT DISTINCT value FROM experiment_tags WHERE key = ? AND value != ?",
                (HOME_TAG, here),
            )
            for (home,) in homes.fetchall():
                for table, column in _ARTIFACT_COLUMNS.items():
                    database.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                        f"WHERE substr({column}, 1, length(:old)) = :old",
                        {"old": f"{home}/", "new": f"{here}/"},
                    )
                database.execute(
                    "UPDATE experiment_tags SET value = ? WHERE key = ?", (here, HOME_TAG)
                )

    def experiments(self) -> list[tuple[str, str, bool]]:
        if not self.exists():
            return []
        with self._connect() as database:
            rows = database.execute("SELECT name, experiment_id, lifecycle_stage FROM experiments")
            return [(name, str(number), stage == "active") for name, number, stage in rows]

    def runs(self, experiment_ids: list[str], tags: dict[str, str | None]) -> list[Run]:
        if not experiment_ids:
            return []
        chosen = "FROM runs r {} WHERE r.lifecycle_stage = 'active' AND r.experiment_id IN "
        chosen += f"({', '.join('?' * len(experiment_ids))})"
        chosen += len(tags) * (
            " AND EXISTS (SELECT 1 FROM tags t WHERE t.run_uuid = r.run_uuid AND t.key = ?"
            " AND t.value = coalesce(?, t.value))"
        )
        values = [*experiment_ids, *(part for tag in tags.items() for part in tag)]
        with self._connect() as database:
            database.execute("BEGIN")  # one consistent view across the four queries
            columns = (
                "run_uuid, name, status, start_time, CAST(experiment_id AS TEXT), artifact_uri"
            )
            rows = database.execute(f"SELECT {columns} {chosen.format('')}", values)
            runs = {row[0]: Run(*row) for row in rows}
            for part, table in (("params",) * 2, ("tags",) * 2, ("metrics", "latest_metrics")):
                # CROSS JOIN fixes the order, so that each run's tags are tested only once.
                joined = chosen.format(f"CROSS JOIN {table} x ON x.run_uuid = r.run_uuid")
                valid = " AND NOT x.is_nan" if part == "metrics" else ""
                query = f"SELECT r.run_uuid, x.key, x.value {joined}{valid}"
                targets = {run.id: getattr(run, part) for run in runs.values()}
                for run_id, key, value in database.execute(query, values):
                    targets[run_id][key] = value
        return list(runs.values())
