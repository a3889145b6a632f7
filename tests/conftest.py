import os
import shutil
import sys

import pytest

from harness import Project

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["MLFLOW_MODEL_CATALOG_URI"] = ""
os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
# Tests run side by side, and threads that spin for a busy core would slow them all.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["COLUMNS"] = "80"


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    from dimsweep.tracking.sqlite import SqliteFile

    store = SqliteFile(tmp_path_factory.mktemp("empty") / "mlflow.db")
    store.create()
    return store.path


@pytest.fixture
def new_project(tmp_path, monkeypatch, capsys):
    """An empty folder."""
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "")
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield Project(folder, capsys)
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.fixture
def project(new_project, empty_store, monkeypatch):
    """A folder with an empty store, which spares each test the creation of one."""
    shutil.copy(empty_store, new_project.folder)
    # MLflow's own functions would otherwise stay with the first store that they saw.
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{new_project.folder}/mlflow.db")
    return new_project
