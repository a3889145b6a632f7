"""Writes into a SQLite store the very rows that MLflow's client would.

That spares a sweep MLflow's import, and makes a trial two commits in place of a dozen. It is used
only on the tables that it was written for, and a test compares its rows with the client's.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from math import isnan
from typing import Any
from uuid import uuid4

from dimsweep.tracking.records import Run, Tag
from dimsweep.tracking.sqlite import SqliteFile
from dimsweep.tracking.writer import (
    DATASET_CONTEXT,
    MODEL_NAME,
    DatasetInput,
    LoggedModel,
    Measurement,
    now,
)

_PENDING, _READY = 1, 2  # of a logged model
_METRIC_COLUMNS = "(key, value, timestamp, step, is_nan, run_uuid) VALUES (?, ?, ?, ?, ?, ?)"
_INPUT_COLUMNS = "(input_uuid, source_type, source_id, destination_type, destination_id)"


class SqlWriter:
    def __init__(self, file: SqliteFile) -> None:
        self._file = file
        self._waiting: list[tuple[str, list[Any]]] | None = None
        self._locations: dict[str, str] = {}

    @contextmanager
    def together(self) -> Iterator[None]:
        """Statements wait until the end, so the database is locked only for the commit."""
        if self._waiting is not None:
            yield
            return
        statements = self._waiting = []
        try:
            yield
        finally:
            self._waiting = None
        if statements:
            self._file.commit(statements)

    def _write(self, statement: str, *rows: Any) -> None:
        with self.together():
            assert self._waiting is not None
            if rows:
                self._waiting.append((statement, list(rows)))

    def _location(self, experiment_id: str) -> str:
        if experiment_id not in self._locations:
            self._locations[experiment_id] = self._file.experiment(experiment_id).artifact_uri
        return self._locations[experiment_id].rstrip("/")

    def create_experiment(self, name: str, location: str | None, tags: dict[str, str]) -> None:
        with self.together():  # another process may be first
            self._write(
                "INSERT OR IGNORE INTO experiments (name, artifact_location, lifecycle_stage, "
                "creation_time, last_update_time) VALUES (?, ?, 'active', ?, ?)",
                (name, location, now(), now()),
            )
            self._write(
                "INSERT OR IGNORE INTO experiment_tags (key, value, experiment_id) "
                "SELECT ?, ?, experiment_id FROM experiments WHERE name = ?",
                *((*tag, name) for tag in tags.items()),
            )

    def tag_experiment(self, experiment_id: str, key: str, text: str) -> None:
        self._write(
            "INSERT OR REPLACE INTO experiment_tags (key, value, experiment_id) VALUES (?, ?, ?)",
            (key, text, experiment_id),
        )

    def create_run(self, experiment_id: str, name: str, tags: dict[str, str]) -> Run:
        run_id, tags = uuid4().hex, tags | {"mlflow.runName": name}
        location = f"{self._location(experiment_id)}/{run_id}/artifacts"
        run = Run(run_id, name, "RUNNING", now(), experiment_id, location, tags=tags)
        user = tags.get(Tag.USER, "unknown")
        with self.together():
            self._write(
                "INSERT INTO runs (run_uuid, name, user_id, start_time, artifact_uri, "
                "experiment_id, status, lifecycle_stage, source_type, source_name, "
                "entry_point_name, source_version) "
                "VALUES (?, ?, ?, ?, ?, ?, 'RUNNING', 'active', 'UNKNOWN', '', '', '')",
                (run_id, name, user, run.start_time, location, experiment_id),
            )
            self.log(run, [], {}, tags)
        return run

    def log(
        self, run: Run, metrics: list[Measurement], params: dict[str, str], tags: dict[str, str]
    ) -> None:
        with self.together():
            self._log_metrics(run, metrics, now())
            for table, entries in (("params", params), ("tags", tags)):
                self._write(
                    f"INSERT OR REPLACE INTO {table} (key, value, run_uuid) VALUES (?, ?, ?)",
                    *((*entry, run.id) for entry in entries.items()),
                )

    def _log_metrics(self, run: Run, metrics: list[Measurement], moment: int) -> None:
        rows = [
            (name, 0.0 if isnan(value) else value, moment, step, isnan(value), run.id)
            for name, value, step in metrics
        ]
        self._write(f"INSERT OR IGNORE INTO metrics {_METRIC_COLUMNS}", *rows)
        self._write(
            f"INSERT INTO latest_metrics {_METRIC_COLUMNS} ON CONFLICT (key, run_uuid) DO UPDATE "
            "SET value = excluded.value, timestamp = excluded.timestamp, step = excluded.step, "
            "is_nan = excluded.is_nan "
            "WHERE (excluded.step, excluded.timestamp, excluded.value) > (step, timestamp, value)",
            *rows,
        )

    def log_dataset(self, run: Run, dataset: DatasetInput) -> None:
        values = vars(dataset) | {"experiment": run.experiment_id, "run": run.id}
        values |= {"dataset": uuid4().hex, "input": uuid4().hex}
        with self.together():
            self._write(
                "INSERT OR IGNORE INTO datasets (dataset_uuid, experiment_id, name, digest, "
                "dataset_source_type, dataset_source, dataset_profile) "
                "VALUES (:dataset, :experiment, :name, :digest, :source_type, :source, :profile)",
                values,
            )
            self._write(
                f"INSERT OR IGNORE INTO inputs {_INPUT_COLUMNS} "
                "SELECT :input, 'DATASET', dataset_uuid, 'RUN', :run FROM datasets "
                "WHERE experiment_id = :experiment AND name = :name AND digest = :digest",
                values,
            )
            self._write(
                "INSERT INTO input_tags (input_uuid, name, value) "
                "SELECT input_uuid, ?, ? FROM inputs WHERE input_uuid = ?",
                (*DATASET_CONTEXT, values["input"]),
            )

    def delete_tag(self, run: Run, key: str) -> None:
        self._write("DELETE FROM tags WHERE key = ? AND run_uuid = ?", (key, run.id))

    def set_status(self, run: Run, status: str) -> None:
        self._write(
            "UPDATE runs SET status = ?, end_time = coalesce(?, end_time) WHERE run_uuid = ?",
            (status, None if status == "RUNNING" else now(), run.id),
        )

    def create_model(self, run: Run, params: dict[str, str], tags: dict[str, str]) -> LoggedModel:
        model_id = f"m-{uuid4().hex}"
        location = f"{self._location(run.experiment_id)}/models/{model_id}/artifacts"
        with self.together():
            self._write(
                "INSERT INTO logged_models (model_id, experiment_id, name, artifact_location, "
                "creation_timestamp_ms, last_updated_timestamp_ms, status, source_run_id, "
                "lifecycle_stage) VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'active')",
                (model_id, run.experiment_id, MODEL_NAME, location, now(), now(), _PENDING, run.id),
            )
            for kind, entries in (("param", params), ("tag", tags)):
                self._write(
                    f"INSERT INTO logged_model_{kind}s "
                    f"(model_id, experiment_id, {kind}_key, {kind}_value) VALUES (?, ?, ?, ?)",
                    *((model_id, run.experiment_id, *entry) for entry in entries.items()),
                )
        return LoggedModel(model_id, location)

    def finish_model(
        self, run: Run, model: LoggedModel, scores: list[Measurement], dataset: DatasetInput
    ) -> None:
        moment, about = now(), (model.id, run.experiment_id, run.id, dataset.name, dataset.digest)
        with self.together():
            self._log_metrics(run, scores, moment)
            self._write(
                "INSERT INTO logged_model_metrics (metric_name, metric_value, metric_step, "
                "metric_timestamp_ms, model_id, experiment_id, run_id, dataset_name, "
                "dataset_digest) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *((*score, moment, *about) for score in scores),
            )
            self._write(
                f"INSERT INTO inputs {_INPUT_COLUMNS} "
                "VALUES (?, 'RUN_OUTPUT', ?, 'MODEL_OUTPUT', ?)",
                (uuid4().hex, run.id, model.id),
            )
            self._update_model(model.id, "status", _READY)

    def delete_model(self, model_id: str) -> None:
        self._update_model(model_id, "lifecycle_stage", "deleted")

    def _update_model(self, model_id: str, column: str, value: object) -> None:
        self._write(
            f"UPDATE logged_models SET {column} = ?, last_updated_timestamp_ms = ? "
            "WHERE model_id = ?",
            (value, now(), model_id),
        )
