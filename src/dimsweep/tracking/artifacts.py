"""The files of runs and of their models, on this disk or behind a server."""

import io
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from os.path import relpath
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import urlparse
from urllib.request import url2pathname

import numpy as np

from dimsweep.arrays import Array
from dimsweep.errors import InputError
from dimsweep.text import without_passwords
from dimsweep.tracking.records import Experiment, Run, Tag
from dimsweep.tracking.store import Store, needing_packages
from dimsweep.tracking.writer import LoggedModel

DETAILS = "details.npz"


class HasArtifacts(Protocol):
    """A run, a logged model or an experiment."""

    @property
    def artifact_uri(self) -> str: ...


def local_folder(owner: HasArtifacts) -> Path | None:
    """Where its files are, unless they are behind a server or in a cloud."""
    uri = owner.artifact_uri
    if not uri.startswith("file:"):
        return Path(uri) if Path(uri).is_absolute() else None
    parts = urlparse(uri)
    # The host of a Windows share, as in file://server/share, is a part of its path.
    host = "" if parts.netloc in ("", "localhost") else f"////{parts.netloc}"
    return Path(url2pathname(host + parts.path))


def shown_path(path: Path) -> str:
    """Relative to the current folder, or whole where Windows has no way from one to the other."""
    try:
        return relpath(path)
    except ValueError:
        return str(path)


def _repository(store: Store, owner: HasArtifacts) -> Any:
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

    return get_artifact_repository(owner.artifact_uri, tracking_uri=store.uri)


@contextmanager
def _remote(store: Store, owner: HasArtifacts) -> Iterator[Any]:
    with needing_packages(f"The artifact location {without_passwords(owner.artifact_uri)}"):
        yield _repository(store, owner)


def check_artifact_root(store: Store, experiment: Experiment) -> None:
    """Raise if the experiment's folder cannot be written, or its remote location be reached."""
    if folder := local_folder(experiment):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"room")
    else:
        with _remote(store, experiment) as repository:
            repository.list_artifacts("probe")


@contextmanager
def new_artifacts(store: Store, owner: HasArtifacts) -> Iterator[Path]:
    """What is written to this folder becomes the artifacts of the run or model."""
    if folder := local_folder(owner):
        folder.mkdir(parents=True, exist_ok=True)
        yield folder
        return
    with tempfile.TemporaryDirectory(prefix="dimsweep-") as staging:
        yield Path(staging)
        with _remote(store, owner) as repository:
            repository.log_artifacts(staging)


def model_folder(run: Run) -> Path | None:
    """Where the run's model is or was, if that is on this disk."""
    folder = local_folder(run)
    if folder is None:
        return None
    if Tag.MODEL in run.tags:
        return folder.parents[1] / "models" / run.tags[Tag.MODEL] / "artifacts"
    return folder / "model"  # format 1 kept it among the run's own files


def model_artifact_uri(store: Store, run: Run) -> str:
    if Tag.MODEL in run.tags:
        return str(store.client.get_logged_model(run.tags[Tag.MODEL]).artifact_location)
    return f"{run.artifact_uri}/model"


def model_location(store: Store, run: Run) -> str:
    """What `mlflow.pyfunc.load_model` can load the run's model from."""
    return str(model_folder(run) or model_artifact_uri(store, run))


def drop_model(store: Store, run: Run) -> None:
    """The tag comes first, so that a kill leaves no run promising a missing model."""
    dropped = {Tag.MODEL_DROPPED: "true"}
    with store.writer.together():
        store.writer.log(run, [], {}, dropped)
        if Tag.MODEL in run.tags:
            store.writer.delete_model(run.tags[Tag.MODEL])
    run.tags |= dropped
    delete_model(store, run)


def delete_model(store: Store, run: Run) -> None:
    """Remove the files of the run's model. It may have none."""
    if folder := model_folder(run):  # MLflow unquotes a path twice, and would miss `my%20data`
        with suppress(FileNotFoundError):
            shutil.rmtree(folder.parent if Tag.MODEL in run.tags else folder)
    elif Tag.MODEL in run.tags:
        # The store no longer answers for a deleted model, but its place follows from the run's.
        root, model_id = run.artifact_uri.rsplit("/", 2)[0], run.tags[Tag.MODEL]
        with _remote(store, LoggedModel(model_id, f"{root}/models/{model_id}")) as repository:
            repository.delete_artifacts("artifacts")
    else:
        with _remote(store, run) as repository:
            repository.delete_artifacts("model")


def is_intact(run: Run) -> bool:
    """False if a finished trial's local files were removed behind MLflow's back."""
    folder, model = local_folder(run), model_folder(run)
    if folder is None or model is None:
        return True
    return (folder / DETAILS).is_file() and (not run.has_model or (model / "MLmodel").is_file())


def read_details(store: Store, run: Run) -> Mapping[str, Array]:
    """Each array is unpacked when it is asked for."""
    if folder := local_folder(run):
        if not (folder / DETAILS).is_file():
            raise InputError(
                f"The artifacts of run {run.id} are missing from {folder}. Keep mlflow.db and "
                "mlruns/ together, or repeat the sweep to fit it again."
            )
        content = (folder / DETAILS).read_bytes()
    else:
        with (
            tempfile.TemporaryDirectory(prefix="dimsweep-") as staging,
            _remote(store, run) as repository,
        ):
            content = Path(repository.download_artifacts(DETAILS, staging)).read_bytes()
    details: Mapping[str, Array] = np.load(io.BytesIO(content), allow_pickle=False)
    return details
