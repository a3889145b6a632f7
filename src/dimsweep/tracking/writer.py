"""Every kind of write that a sweep makes, through MLflow's client.

`SqlWriter` makes the same ones directly in a SQLite file.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import isnan
from time import time
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from dimsweep.tracking.records import Run

if TYPE_CHECKING:
    from mlflow import MlflowClient

MODEL_NAME = "model"  # by which `runs:/<id>/model` finds it
DATASET_CONTEXT = ("mlflow.data.context", "training")


class Measurement(NamedTuple):
    name: str
    value: float
    step: int = 0


@dataclass(frozen=True)
class DatasetInput:
    """The fields of MLflow's `Dataset`."""

    name: str
    digest: str
    source_type: str
    source: str
    profile: str


@dataclass(frozen=True)
class LoggedModel:
    id: str
    artifact_uri: str


class Writer(Protocol):
    def together(self) -> Any:
        """A context whose writes arrive in order, and all or none of them if the store can."""

    def create_experiment(self, name: str, location: str | None, tags: dict[str, str]) -> None: ...

    def tag_experiment(self, experiment_id: str, key: str, text: str) -> None: ...

    def create_run(self, experiment_id: str, name: str, tags: dict[str, str]) -> Run: ...

    def log(
        self, run: Run, metrics: list[Measurement], params: dict[str, str], tags: dict[str, str]
    ) -> None: ...

    def log_dataset(self, run: Run, dataset: DatasetInput) -> None: ...

    def delete_tag(self, run: Run, key: str) -> None: ...

    def set_status(self, run: Run, status: str) -> None: ...

    def create_model(self, run: Run, params: dict[str, str], tags: dict[str, str]) -> LoggedModel:
        """A logged model that waits for its files."""

    def finish_model(
        self, run: Run, model: LoggedModel, scores: list[Measurement], dataset: DatasetInput
    ) -> None:
        """Make it ready and an output of the run. `scores` go to both."""

    def delete_model(self, model_id: str) -> None: ...


def now() -> int:
    """In MLflow's unit, milliseconds."""
    return int(time() * 1000)


def to_record(run: Any) -> Run:
    """From one of MLflow's own runs."""
    info, data = run.info, run.data
    return Run(
        *(info.run_id, info.run_name, info.status, info.start_time),
        *(str(info.experiment_id), info.artifact_uri, dict(data.params)),
        {name: value for name, value in data.metrics.items() if not isnan(value)},
        dict(data.tags),
    )


class ClientWriter:
    def __init__(self, client: "MlflowClient") -> None:
        self._client = client

    @contextmanager
    def together(self) -> Iterator[None]:
        yield

    def create_experiment(self, name: str, location: str | None, tags: dict[str, str]) -> None:
        from mlflow.exceptions import MlflowException

        try:
            self._client.create_experiment(name, location, tags)
        except MlflowException:
            if not self._client.get_experiment_by_name(name):  # else another process was first
                raise

    def tag_experiment(self, experiment_id: str, key: str, text: str) -> None:
        self._client.set_experiment_tag(experiment_id, key, text)

    def create_run(self, experiment_id: str, name: str, tags: dict[str, str]) -> Run:
        return to_record(self._client.create_run(experiment_id, None, tags, name))

    def log(
        self, run: Run, metrics: list[Measurement], params: dict[str, str], tags: dict[str, str]
    ) -> None:
        from mlflow.entities import Metric, Param, RunTag

        moment = now()
        self._client.log_batch(  # which splits a batch that is too large
            run.id,
            [Metric(name, value, moment, step) for name, value, step in metrics],
            [Param(*param) for param in params.items()],
            [RunTag(*tag) for tag in tags.items()],
            synchronous=True,
        )

    def log_dataset(self, run: Run, dataset: DatasetInput) -> None:
        from mlflow import entities

        context = [entities.InputTag(*DATASET_CONTEXT)]
        used = entities.DatasetInput(entities.Dataset(**vars(dataset)), context)
        self._client.log_inputs(run.id, [used])

    def delete_tag(self, run: Run, key: str) -> None:
        self._client.delete_tag(run.id, key)

    def set_status(self, run: Run, status: str) -> None:
        if status == "RUNNING":
            self._client.update_run(run.id, status)
        else:
            self._client.set_terminated(run.id, status)

    def create_model(self, run: Run, params: dict[str, str], tags: dict[str, str]) -> LoggedModel:
        model = self._client.create_logged_model(
            run.experiment_id, MODEL_NAME, run.id, tags, params
        )
        return LoggedModel(model.model_id, model.artifact_location)

    def finish_model(
        self, run: Run, model: LoggedModel, scores: list[Measurement], dataset: DatasetInput
    ) -> None:
        from mlflow.entities import LoggedModelOutput, Metric

        moment, about = now(), (model.id, dataset.name, dataset.digest)
        metrics = [Metric(name, value, moment, step, *about) for name, value, step in scores]
        self._client.log_batch(run.id, metrics, synchronous=True)
        self._client.log_outputs(run.id, [LoggedModelOutput(model.id, 0)])
        self._client.finalize_logged_model(model.id, "READY")

    def delete_model(self, model_id: str) -> None:
        from mlflow.exceptions import MlflowException

        try:
            self._client.delete_logged_model(model_id)
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
