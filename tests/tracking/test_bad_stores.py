"""A store that cannot be used gets one line, and is left as it was."""

import errno
import ntpath
import nturl2path
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest
from sklearn.datasets import load_digits

import dimsweep
from dimsweep.errors import InputError, StoreError
from dimsweep.tracking import artifacts, registry, schema, trial_log
from dimsweep.tracking.records import Experiment
from dimsweep.tracking.store import Store

COMMANDS = [("train", "data=digits"), ("compare",), ("report",), ("ui", "--no-browser")]


def execute(*statements):
    with closing(sqlite3.connect("mlflow.db")) as database, database:
        for statement in statements:
            database.execute(statement)


def refusal(project, *command):
    (line,) = project.run(*command, status=1).err.strip().splitlines()
    return line


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (
            lambda: execute(
                "DROP TABLE logged_model_tags",
                "UPDATE alembic_version SET version_num = '0584bdc529eb'",
            ),
            "mlflow db upgrade",
        ),
        (lambda: os.truncate("mlflow.db", 300_000), "damaged"),
        (lambda: Path("mlflow.db").write_text("no database at all"), "damaged"),
        (lambda: execute("UPDATE experiments SET workspace = 'team'"), "workspaces"),
    ],
    ids=["older", "cut off", "text", "workspaces"],
)
def test_no_command_touches_a_database_that_it_cannot_use(project, spoil, words):
    spoil()
    before = Path("mlflow.db").read_bytes()
    for command in COMMANDS:
        assert words in refusal(project, *command)
    assert Path("mlflow.db").read_bytes() == before


def test_an_older_database_on_a_server_is_not_migrated_either(project):
    schema.check_database("sqlite:///mlflow.db", "here")
    execute("UPDATE alembic_version SET version_num = '0584bdc529eb'")
    with pytest.raises(StoreError, match="mlflow db upgrade"):
        schema.check_database("sqlite:///mlflow.db", "here")


def test_workspaces_that_are_switched_on_are_named(project, monkeypatch):
    monkeypatch.setenv("MLFLOW_ENABLE_WORKSPACES", "true")
    assert "MLFLOW_ENABLE_WORKSPACES" in refusal(project, "train", "data=digits")


@pytest.mark.parametrize("role", ["trial", "sweep"])
def test_a_run_of_a_newer_release_is_neither_read_nor_written(project, role):
    sweep = ("train", "data=digits", "reducer.k=2")
    project.run(*sweep)
    (run,) = project.runs(role)
    project.client.set_tag(run.info.run_id, "dimsweep.format", "99")
    project.client.update_run(run.info.run_id, "RUNNING")
    before = project.client.get_run(run.info.run_id).to_dictionary()
    for command in (sweep, ("compare",), ("report", run.info.run_id)):
        assert "made by a newer dimsweep" in refusal(project, *command)
    project.run(*sweep, "experiment=another")
    assert project.client.get_run(run.info.run_id).to_dictionary() == before


def test_an_artifact_root_that_cannot_be_used_stops_a_sweep_before_any_run(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    project.client.create_experiment("cloud", "s3://bucket/runs")
    assert "package boto3" in refusal(project, "train", "data=digits", "experiment=cloud")
    project.client.create_experiment("blocked", (project.write("file", "") / "runs").as_uri())
    assert "Not a directory" in refusal(project, "train", "data=digits", "experiment=blocked")
    assert project.runs() == project.runs("sweep") == []


def test_a_full_disk_leaves_no_run_open_and_no_half_model(project, monkeypatch):
    def fill(*arguments):
        (arguments[-1] / "MLmodel").touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(trial_log, "write_model", fill)
        assert "the disk is full" in refusal(project, "train", "data=digits")
    assert project.statuses() == project.statuses("sweep") == ["KILLED"]
    assert not list(project.folder.rglob("MLmodel"))
    project.run("train", "data=digits")
    assert len(project.client.search_logged_models([project.runs()[0].info.experiment_id])) == 1


@pytest.mark.parametrize("name", ["josé", "100%25 sure?"])
def test_a_store_makes_no_folder_but_its_own(tmp_path, monkeypatch, name):
    (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / name)
    store = Store("sqlite:///mlflow.db")
    experiment = store.open_experiment("mine")
    assert store.client.get_experiment(experiment).name == "mine"
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_an_experiment_may_be_named_like_an_id(project):
    for name, k in (("face", 2), ("2024", 3)):
        project.sweep(f"reducer.k={k}", f"experiment='{name}'")
    X = load_digits().data
    assert [dimsweep.load_model(name).transform(X).shape[1] for name in ("face", "2024")] == [2, 3]
    project.run("report", "face")


def test_the_registry_is_the_stores_own(project, empty_store, tmp_path, monkeypatch):
    other = shutil.copy(empty_store, tmp_path / "other.db")
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", f"sqlite:///{other}")
    project.sweep("reducer.k=4", "register=m@c")
    (run,), store = project.runs(), Store()
    model, folder = run.data.tags["dimsweep.model"], project.model_folder(run)
    for uri in ("models:/m@c", "models:/m/1", "models:/m/latest", f"models:/{model}"):
        assert registry.resolve(store, uri) == folder.as_uri()
    with pytest.raises(InputError, match="Cannot find models:/m@d"):
        registry.resolve(store, "models:/m@d")
    assert dimsweep.load_model("models:/m@c").transform(load_digits().data).shape == (1797, 4)


@pytest.mark.parametrize(
    ("uri", "folder"),
    [
        ("file://server/share/my%20runs/1", r"\\server\share\my runs\1"),
        ("file:///C:/runs/1", r"C:\runs\1"),
        ("file://localhost/C:/runs/1", r"C:\runs\1"),
    ],
)
def test_windows_keeps_the_host_of_a_share(monkeypatch, uri, folder):
    monkeypatch.setattr(artifacts, "url2pathname", nturl2path.url2pathname)
    monkeypatch.setattr(artifacts, "Path", PureWindowsPath)
    assert str(artifacts.local_folder(Experiment("1", uri, {}))) == folder


def test_a_path_on_another_drive_is_shown_whole(monkeypatch):
    monkeypatch.setattr(artifacts, "relpath", lambda path: ntpath.relpath(path, r"C:\work"))
    assert artifacts.shown_path(PureWindowsPath(r"C:\work\a\b")) == r"a\b"
    assert artifacts.shown_path(PureWindowsPath(r"D:\a\b")) == r"D:\a\b"
