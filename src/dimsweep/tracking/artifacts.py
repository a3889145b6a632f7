"""A run's files, on this disk or behind a server."""

import io
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlparse
from urllib.request import url2pathname

import numpy as np

from dimsweep.arrays import Array
from dimsweep.errors import InputError
from dimsweep.tracking.records import Run, Tag
from dimsweep.tracking.store import Store

DETAILS = "details.npz"


def local_folder(run: Run) -> Path | None:
    if run.artifact_uri.startswith("file:"):
        return Path(url2pathname(urlparse(run.artifact_uri).path))
    return Path(run.artifact_uri) if Path(run.artifact_uri).is_absolute() else None


def repository(store: Store, run: Run) -> Any:
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

    return get_artifact_repository(run.artifact_uri, tracking_uri=store.uri)


@contextmanager
def new_artifacts(store: Store, run: Run) -> Iterator[Path]:
    """What is written to this folder becomes the run's artifacts."""
    if folder := local_folder(run):
        folder.mkdir(parents=True, exist_ok=True)
        yield folder
        return
    with tempfile.TemporaryDirectory(prefix="dimsweep-") as staging:
        yield Path(staging)
        repository(store, run).log_artifacts(staging)


def model_location(store: Store, run: Run) -> str:
    """What `mlflow.pyfunc.load_model` can load the run's model from."""
    folder = local_folder(run)
    return str(folder / "model") if folder else run.model_uri


def drop_model(store: Store, run: Run) -> None:
    """The tag comes first, so that a kill leaves no run promising a missing model."""
    store.client.set_tag(run.id, Tag.MODEL_DROPPED, "true", synchronous=True)
    run.tags[Tag.MODEL_DROPPED] = "true"
    delete_model(store, run)


def delete_model(store: Store, run: Run) -> None:
    if folder := local_folder(run):  # MLflow unquotes a path twice, and would miss `my%20data`
        with suppress(FileNotFoundError):
            shutil.rmtree(folder / "model")
    else:
        repository(store, run).delete_artifacts("model")


def is_intact(run: Run) -> bool:
    """False if a finished trial's local files were removed behind MLflow's back."""
    folder = local_folder(run)
    needed = [DETAILS, *["model/MLmodel"] * run.has_model]
    return folder is None or all((folder / name).is_file() for name in needed)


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
        with tempfile.TemporaryDirectory(prefix="dimsweep-") as staging:
            content = Path(repository(store, run).download_artifacts(DETAILS, staging)).read_bytes()
    details: Mapping[str, Array] = np.load(io.BytesIO(content), allow_pickle=False)
    return details
