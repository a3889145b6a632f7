"""Where runs are kept, and how they are found. MLflow is imported only when it is needed."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from dimsweep.digest import digest
from dimsweep.disk import cache_folder
from dimsweep.errors import InputError, StoreError, one_line
from dimsweep.text import without_passwords
from dimsweep.tracking.records import Run
from dimsweep.tracking.sqlite import HOME_TAG, SqliteFile

if TYPE_CHECKING:
    from mlflow import MlflowClient

PAGE = 1000


class Store:
    def __init__(self, uri: str | None = None) -> None:
        self.uri = uri or os.environ.get("MLFLOW_TRACKING_URI") or "sqlite:///mlflow.db"
        self.file: SqliteFile | None = None
        if self.uri.startswith("sqlite:///"):
            self.file = SqliteFile(Path(unquote(self.uri.removeprefix("sqlite:///").split("?")[0])))
            self.uri = SqliteFile.uri_of(self.file.path)
            self.file.follow_move()
        elif "://" not in self.uri.removeprefix("file://") and self.uri != "databricks":
            raise InputError(
                f"MLFLOW_TRACKING_URI={self.uri} is a folder, which MLflow no longer accepts. "
                "Unset it, or give sqlite:///path/mlflow.db or a server's address."
            )
        self.address = without_passwords(self.uri)
        self.is_server = self.uri.startswith(("http://", "https://"))

    @cached_property
    def state(self) -> Path:
        """Holds this machine's locks and Optuna journals."""
        folder = self.file.state if self.file else cache_folder() / "stores" / digest(self.address)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    @cached_property
    def client(self) -> "MlflowClient":
        from mlflow import MlflowClient

        if self.file:
            self.file.create()
        elif self.is_server:
            self._knock()
        return MlflowClient(self.uri, self.uri)

    def _knock(self) -> None:
        """A wrong address is reported in seconds, where MLflow's retries would take minutes."""
        from mlflow.utils.credentials import get_default_host_creds
        from mlflow.utils.rest_utils import http_request

        credentials = get_default_host_creds(self.uri)
        http_request(credentials, "/health", "GET", max_retries=4, backoff_factor=0.7, timeout=10)

    @contextmanager
    def explaining_errors(self, cure: str = "") -> Iterator[None]:
        try:
            yield
        except Exception as error:
            foreign = type(error).__module__.startswith(("mlflow", "sqlalchemy", "requests"))
            failing = isinstance(error, OSError | sqlite3.Error)
            if not (foreign or failing) or isinstance(error, BrokenPipeError):
                raise
            cause = without_passwords(one_line(error))[:300]
            if any(words in str(error) for words in ("No space left", "disk is full", "quota")):
                cause = "the disk is full"
            elif "Max retries exceeded" in str(error):
                cause = "the server does not answer"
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

    def check_writable(self, experiment: str) -> None:
        """Raise a one-line error if a sweep could not be stored in this experiment."""
        self.find_experiment(experiment)

    def open_experiment(self, name: str) -> str:
        found = self.find_experiment(name)
        if found is None:
            found = self._create_experiment(name)
        if self.file:  # MLflow makes `Default` itself, and it too must follow a move
            experiment, home = self.client.get_experiment(found), self.file.artifacts.as_uri()
            at_home = experiment.artifact_location.startswith(f"{home}/")
            if at_home and HOME_TAG not in experiment.tags:
                self.client.set_experiment_tag(found, HOME_TAG, home)
        return found

    def _create_experiment(self, name: str) -> str:
        from mlflow.exceptions import MlflowException

        client, location = self.client, None
        tags = {"mlflow.experimentKind": "custom_model_development"}
        if self.file:  # beside the database, wherever the command is run from
            tags[HOME_TAG] = self.file.artifacts.as_uri()
            location = f"{tags[HOME_TAG]}/{digest(name)[:8]}"
        try:
            return client.create_experiment(name, location, tags)
        except MlflowException:
            if (found := self.find_experiment(name)) is None:  # else another process was first
                raise
            return found

    def runs(self, experiment_ids: list[str], tags: dict[str, str | None]) -> list[Run]:
        """The undeleted runs that have these tags (None: with any value), oldest first."""
        runs = (self.file.runs if self.file else self.search_runs)(experiment_ids, tags)
        return sorted(runs, key=lambda run: (run.start_time, run.id))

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
        from mlflow.exceptions import MlflowException

        with suppress(MlflowException):
            return to_record(self.client.get_run(run_id))
        return None


def to_record(run: Any) -> Run:
    info, data = run.info, run.data
    return Run(
        *(info.run_id, info.run_name, info.status, info.start_time),
        *(str(info.experiment_id), info.artifact_uri, dict(data.params)),
        {name: value for name, value in data.metrics.items() if not isnan(value)},
        dict(data.tags),
    )


def _pages(search: Any, **query: Any) -> Iterator[Any]:
    page = search(max_results=PAGE, **query)
    yield from page
    while page.token:
        page = search(max_results=PAGE, page_token=page.token, **query)
        yield from page
