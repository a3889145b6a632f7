"""MLflow's model registry, which is always the one in the store that holds the runs."""

import json
import re

from dimsweep.errors import InputError, one_line
from dimsweep.tracking.artifacts import model_artifact_uri, model_location
from dimsweep.tracking.entries import log_batch
from dimsweep.tracking.records import Run, Tag
from dimsweep.tracking.store import Store


def register(store: Store, run: Run, name_and_alias: str) -> str:
    """Put the run's model in the registry, and return its URI there.

    Each step can be repeated, so a second call finishes what a killed one began.
    """
    from mlflow.exceptions import MlflowException

    if not run.has_model:
        raise InputError(f"Cannot register run {run.id}, which has no model: {run.why_no_model}.")
    name, _, alias = name_and_alias.partition("@")
    client, model_id = store.client, run.tags.get(Tag.MODEL)
    log_batch(store, run, tags={Tag.REGISTERED: name})
    try:
        client.create_registered_model(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    versions = list(client.search_model_versions(f"run_id = '{run.id}'"))
    if not any(version.name == name for version in versions):
        # By its location: MLflow would look a `models:/` source up in its global store.
        source = model_artifact_uri(store, run)
        versions.append(client.create_model_version(name, source, run.id, model_id=model_id))
    number = next(version.version for version in versions if version.name == name)
    if model_id:  # for the Models tab
        listed = [{"name": version.name, "version": version.version} for version in versions]
        client.set_logged_model_tags(model_id, {"mlflow.modelVersions": json.dumps(listed)})
    if not alias:
        return f"models:/{name}/{number}"
    client.set_registered_model_alias(name, alias, number)
    return f"models:/{name}@{alias}"


def is_registered(store: Store, run: Run) -> bool:
    """Whether the registry holds the run's model. MLflow's own UI does not mark the run."""
    if Tag.REGISTERED in (store.run(run.id) or run).tags:
        return True
    if store.file:
        return store.file.has_model_version(run.id)
    return bool(store.client.search_model_versions(f"run_id = '{run.id}'", max_results=1))


def resolve(store: Store, uri: str) -> str:
    """Where the files of `models:/NAME@ALIAS`, `/NAME/VERSION` or `/ID` are, in this store."""
    from mlflow.exceptions import MlflowException

    path = uri.removeprefix("models:/").rstrip("/")
    name, _, version = path.partition("/")
    try:
        if "@" in path:
            name, _, alias = path.rpartition("@")
            version = store.client.get_model_version_by_alias(name, alias).version
        elif not version:
            return str(store.client.get_logged_model(name).artifact_location)
        elif version == "latest":
            latest = store.client.get_registered_model(name).latest_versions
            version = str(max((int(each.version) for each in latest), default=1))
        location = str(store.client.get_model_version_download_uri(name, version))
    except MlflowException as error:
        raise InputError(f"Cannot find {uri} in {store.address}: {one_line(error)}") from None
    # MLflow would look for the run of a version that it registered itself in its global store.
    match = re.fullmatch(r"runs:/(\w+)/model/?", location)
    run = store.run(match[1]) if match else None
    return model_location(store, run) if run and Tag.ROLE in run.tags else location
