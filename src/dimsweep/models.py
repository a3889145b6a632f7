"""Finds and loads a stored model."""

import re
import sys
from pathlib import Path
from zipfile import BadZipFile

import yaml

from dimsweep.applying.model import StoredModel, lasting_folder, read_model
from dimsweep.errors import InputError, one_line
from dimsweep.model_names import MODEL_NAMES
from dimsweep.selection.summary import summarise
from dimsweep.text import without_passwords
from dimsweep.tracking import lookup
from dimsweep.tracking.artifacts import model_location
from dimsweep.tracking.records import Run, Tag
from dimsweep.tracking.store import Store


def load_model(name: str | Path) -> StoredModel:
    """Loads a model, which then has `predict`, `transform`, `reconstruct` and `transformer`.

    `name` is "best", "smallest", "smallest-supervised", "smallest-features" or "smallest-bytes"
    (of the latest sweep), a run's or a sweep's id, an experiment, or a model's URI or folder.
    """
    folder = _folder_of(str(name))
    try:
        return read_model(folder)
    except (OSError, ImportError, ValueError, BadZipFile, yaml.YAMLError) as error:
        raise InputError(f"Cannot load {name}: {one_line(error).rstrip('.')}.") from None


def _folder_of(name: str) -> Path:
    if name not in MODEL_NAMES and (Path(name) / "MLmodel").is_file():
        return Path(name)
    store = Store()
    with store.explaining_errors():
        location = _locate(store, name)
    if Path(location).is_absolute():
        return Path(location)
    from mlflow import MlflowException, artifacts

    try:
        target = str(lasting_folder())
        return Path(artifacts.download_artifacts(location, dst_path=target, tracking_uri=store.uri))
    except (MlflowException, OSError) as error:
        raise InputError(f"Cannot load {name}: {without_passwords(one_line(error))}") from None


def _locate(store: Store, name: str) -> str:
    """A folder on this disk, or a URI that MLflow can download."""
    if match := re.fullmatch(r"runs:/(\w+)/model/?", name):
        name = match[1]
    elif name.startswith("models:/"):
        from dimsweep.tracking import registry

        lookup.find_run(store, None)  # or MLflow would create an empty store to look in
        return registry.resolve(store, name)
    elif re.match(r"[\w+-]{2,}:/", name):
        return name
    run = lookup.find_run(store, None if name in MODEL_NAMES else name)
    if run.tags[Tag.ROLE] == "sweep":
        run = _named_by(store, run, name if name in MODEL_NAMES else "best")
    if run.why_no_model:
        cure = "Give another run"
        if Tag.MODEL_DROPPED in run.tags:
            cure = "Repeat its sweep without keep_models"
        elif not run.finished:
            cure = "Repeat its sweep"
        raise InputError(f"Run {run.id} has no model: {run.why_no_model.rstrip('.')}. {cure}.")
    return model_location(store, run)


def _named_by(store: Store, sweep: Run, name: str) -> Run:
    summary = summarise(store, lookup.members(store, sweep), sweep)
    run = summary.run_named(name)
    if summary.caution:
        print(summary.caution, file=sys.stderr)
    return run
