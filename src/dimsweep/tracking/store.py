"""Where runs are kept, and how they are found. MLflow is imported only when it is needed."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from dimsweep.digest import digest
from dimsweep.disk import cache_folder
from dimsweep.errors import InputError, StoreError, one_line
from dimsweep.text import without_passwords
from dimsweep.tracking import format1, schema
from dimsweep.tracking.records import Experiment, Run, Tag
from dimsweep.tracking.sql_writer import SqlWriter
from dimsweep.tracking.sqlite import HOME_TAG, SqliteFile
from dimsweep.tracking.writer import ClientWriter, Writer, to_record

if TYPE_CHECKING:
    from mlflow import MlflowClient

PAGE = 1000
_DATABASE_SERVERS = ("postgresql", "mysql", "mssql")
_LIBRARIES = ("mlflow", "sqlalchemy", "alembic", "requests", "boto", "google", "azure")


class Store:
    """The MLflow store at `uri`: by default MLFLOW_TRACKING_URI, or else ./mlflow.db."""

    def __init__(self, uri: str | None = None) -> None:
        self.uri = uri or os.environ.get("MLFLOW_TRACKING_URI") or "sqlite:///mlflow.db"
        self.file: SqliteFile | None = None
        if self.uri.startswith("sqlite:///"):
            self.file = SqliteFile(Path(unquote(self.uri.removeprefix("sqlite:///").split("?")[0])))
            self.uri = schema.sqlite_uri(self.file.path)
        elif "://" not in self.uri.removeprefix("file://") and self.uri != "databricks":
            raise InputError(
                f"MLFLOW_TRACKING_URI={self.uri} is a folder, which MLflow no longer accepts. "
                "Unset it, or give sqlite:///path/mlflow.db or a server's address."
            )
        self.address = without_passwords(self.uri)
        self.is_server = self.uri.startswith(("http://", "https://"))
        if self.file:
            with self.explaining_errors():
                self._open_file(self.file)

    def _open_file(self, file: SqliteFile) -> None:
        if file.exists() and (revision := file.revision()) != schema.KNOWN_REVISION:
            schema.check_revision(revision, self.address)
        switched_on = os.environ.get("MLFLOW_ENABLE_WORKSPACES", "").lower() in ("true", "1")
        if switched_on or file.has_workspaces():
            raise StoreError(
                f"Cannot use the store {self.address} with MLflow's workspaces. Unset "
                "MLFLOW_ENABLE_WORKSPACES and use a store without any, or give a server's address."
            )
        file.follow_move()

    @cached_property
    def state(self) -> Path:
        """Holds this machine's locks and Optuna journals."""
        folder = self.file.state if self.file else cache_folder() / "stores" / digest(self.address)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    @cached_property
    def client(self) -> "MlflowClient":
        """MLflow's own, for the runs and for the registry alike."""
        from mlflow import MlflowClient

        if self.file:
            self.file.create()
            schema.check_revision(self.file.revision(), self.address)
        elif self.is_server:
            self.knock(retries=4)
        elif self.uri.startswith(_DATABASE_SERVERS):
            with needing_packages(f"The store {self.address}"):
                schema.check_database(self.uri, self.address)
        return MlflowClient(self.uri, self.uri)

    @cached_property
    def writer(self) -> Writer:
        if self.file:
            self.file.create()
            if self.file.revision() == schema.KNOWN_REVISION:
                return SqlWriter(self.file)
        return ClientWriter(self.client)

    def knock(self, retries: int) -> None:
        """Raise within seconds if a server is silent, where MLflow's retries would take minutes."""
        from mlflow.utils.credentials import get_default_host_creds
        from mlflow.utils.rest_utils import http_request

        host = get_default_host_creds(self.uri)
        http_request(host, "/health", "GET", max_retries=retries, backoff_factor=0.7, timeout=10)

    @contextmanager
    def explaining_errors(self, cure: str = "") -> Iterator[None]:
        try:
            yield
        except Exception as error:
            foreign = type(error).__module__.startswith(_LIBRARIES)
            failing = isinstance(error, OSError | sqlite3.Error)
            if not (foreign or failing) or isinstance(error, BrokenPipeError):
                raise
            cause = without_passwords(one_line(error))[:300]
            if any(words in str(error) for words in ("No space left", "disk is full", "quota")):
                cause = "the disk is full"
            elif "Max retries exceeded" in str(error):
                cause = "the server does not answer"
            elif any(words in str(error) for words in ("is malformed", "is not a database")):
                cause, cure = "its file is damaged", "Restore it from a copy, or move it away."
            message = f"Cannot use the store {self.address}: {cause.rstrip('.')}. {cure}"
            raise StoreError(message.strip()) from None

    def _experiments(self) -> list[tuple[str, str, bool]]:
        """Each one's name and id, and whether it is active."""
        if self.file:
            return self.file.experiments()
        from mlflow.entities import ViewType

        found = _pages(self.client.search_experiments, view_type=ViewType.ALL)
        return [(e.name, e.experiment_id, e.lifecycle_stage == "active") for e in found]

    def experiments(self) -> dict[str, str]:
        return {name: number for name, number, active in self._experiments() if active}

    def experiment(self, number: str) -> Experiment:
        if self.file:
            return self.file.experiment(number)
        found = self.client.get_experiment(number)
        return Experiment(number, found.artifact_location, dict(found.tags))

    def find_experiment(self, name: str) -> str | None:
        for other, number, active in self._experiments():
            if other == name and not active:
                raise InputError(
                    f"The experiment '{name}' was deleted. Choose another with experiment=NAME, "
                    f"or run: mlflow experiments restore --experiment-id {number}"
                )
            if other == name:
                return number
        return None

    def open_experiment(self, name: str) -> str:
        """The id of the experiment of that name, which is created if there is none."""
        writer, home = self.writer, self.file.artifacts.as_uri() if self.file else None
        if self.find_experiment(name) is None:
            tags, location = {"mlflow.experimentKind": "custom_model_development"}, None
            if home:  # beside the database, wherever the command is run from
                tags[HOME_TAG], location = home, f"{home}/{digest(name)[:8]}"
            writer.create_experiment(name, location, tags)
        experiment = self.experiment(str(self.find_experiment(name)))
        at_home = home and experiment.artifact_uri.startswith(f"{home}/")
        # MLflow makes `Default` itself, and it too must follow a move.
        if home and at_home and HOME_TAG not in experiment.tags:
            writer.tag_experiment(experiment.id, HOME_TAG, home)
        return experiment.id

    def runs(self, experiment_ids: list[str], tags: dict[str, str | None]) -> list[Run]:
        """The undeleted runs that have these tags (None: with any value), oldest first.

        Raises a StoreError if a newer dimsweep made one of them.
        """
        runs = self.runs_of_any_format(experiment_ids, tags)
        for run in runs:
            run.check_format()
        return runs

    def runs_of_any_format(
        self, experiment_ids: list[str], tags: dict[str, str | None]
    ) -> list[Run]:
        """For looking through a whole store, where a colleague's newer run must stop nothing."""
        runs = (self.file.runs if self.file else self.search_runs)(experiment_ids, tags)
        return sorted(map(_upgraded, runs), key=lambda run: (run.start_time, run.id))

    def search_runs(self, experiment_ids: list[str], tags: dict[str, str | None]) -> list[Run]:
        if not experiment_ids:
            return []
        # Keys and values here are dimsweep's own names and hashes, never users' text.
        query = " and ".join(
            f"tags.`{key}` != ''" if value is None else f"tags.`{key}` = '{value}'"
            for key, value in tags.items()
        )
        found = _pages(self.client.search_runs, experiment_ids=experiment_ids, filter_string=query)
        # A run created meanwhile shifts the pages, so that one may come twice.
        return list({run.info.run_id: to_record(run) for run in found}.values())

    def run(self, run_id: str) -> Run | None:
        run = self.file.run(run_id) if self.file else self._get_run(run_id)
        if run is None:
            return None
        run.check_format()
        return _upgraded(run)

    def _get_run(self, run_id: str) -> Run | None:
        from mlflow.exceptions import MlflowException

        with suppress(MlflowException):
            return to_record(self.client.get_run(run_id))
        return None


@contextmanager
def needing_packages(subject: str) -> Iterator[None]:
    """MLflow imports the driver of a database or of a cloud's storage only as it uses it."""
    try:
        yield
    except ImportError as error:
        package = (error.name or one_line(error)).replace("botocore", "boto3")  # which brings it
        raise StoreError(f"{subject} needs the Python package {package}. Install it.") from None


def _upgraded(run: Run) -> Run:
    if run.tags.get(Tag.FORMAT) == "1":
        format1.upgrade(run)
    return run


def _pages(search: Any, **query: Any) -> Iterator[Any]:
    page = search(max_results=PAGE, **query)
    yield from page
    while page.token:
        page = search(max_results=PAGE, page_token=page.token, **query)
        yield from page
