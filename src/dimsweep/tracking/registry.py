"""MLflow's model registry, which is always the one in the store that holds the runs."""

from dimsweep.errors import InputError, one_line
from dimsweep.tracking.records import Run, Tag
from dimsweep.tracking.store import Store
from dimsweep.tracking.trial_log import log_batch


def register(store: Store, run: Run, name_and_alias: str) -> str:
    """Put the run's model in the registry, once, and return its URI there."""
    from mlflow.exceptions import MlflowException

    name, _, alias = name_and_alias.partition("@")
    client = store.client
    try:
        client.create_registered_model(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    versions = [v for v in client.search_model_versions(f"run_id = '{run.id}'") if v.name == name]
    log_batch(store, run, tags={Tag.REGISTERED: name})
    source = f"{run.artifact_uri}/model"
    version = (
        versions[0] if versions else client.create_model_version(name, source, run.id)
    ).version
    if not alias:
        return f"models:/{name}/{version}"
    client.set_registered_model_alias(name, alias, version)
    return f"models:/{name}@{alias}"


def is_registered(store: Store, run: Run) -> bool:
    """Whether the registry holds the run's model. MLflow's own UI does not mark the run."""
    if Tag.REGISTERED in (store.run(run.id) or run).tags:
        return True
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
            version = max(int(v.version) for v in store.client.get_latest_versions(name))
        return str(store.client.get_model_version_download_uri(name, version))
    except MlflowException as error:
        raise InputError(f"Cannot find {uri} in {store.address}: {one_line(error)}") from None
