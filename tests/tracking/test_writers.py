"""What dimsweep writes without MLflow must be what MLflow would have written."""

import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from math import nan
from time import sleep

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from dimsweep import run_sweep
from dimsweep.tracking import schema
from dimsweep.tracking.sql_writer import SqlWriter
from dimsweep.tracking.store import Store
from dimsweep.tracking.writer import ClientWriter, DatasetInput, Measurement


def write_everything(store, writer):
    for _ in range(2):
        writer.create_experiment("é", "file:///anywhere", {"kind": "ours"})
    experiment = store.find_experiment("é")
    for text in ("first", "second"):
        writer.tag_experiment(experiment, "view", text)
    dataset = DatasetInput("wine.csv", "abcd", "local", '{"uri": "wine.csv"}', "{}")
    for name in ("kept", "dropped"):
        with writer.together():
            run = writer.create_run(
                experiment, name, {"mlflow.user": "someone", "a": "1", "b": "2"}
            )
            curve = [Measurement("loss", 0.5, 2), Measurement("loss", 0.9, 1)]
            writer.log(run, [*curve, Measurement("old", 3.0)], {"p": "1"}, {"a": "again"})
            writer.log_dataset(run, dataset)
        sleep(0.002)  # of two values at one step, the later one counts
        writer.log(run, [Measurement("loss", 0.7, 0), Measurement("old", nan)], {"p": "1"}, {})
        writer.log_dataset(run, dataset)
        writer.delete_tag(run, "b")
        model = writer.create_model(run, {"p": "1"}, {"t": "2"})
        writer.finish_model(run, model, [Measurement("val/f1", 0.25)], dataset)
        writer.set_status(run, "FINISHED")
    writer.delete_model(model.id)
    writer.set_status(run, "RUNNING")
    writer.create_model(run, {}, {})


def rows(path):
    """Every table's, with ids replaced by what they lead to, and times by a word."""
    with closing(sqlite3.connect(path)) as database:
        names = {}
        for table, column in [
            ("runs", "run_uuid"),
            ("logged_models", "model_id"),
            ("datasets", "dataset_uuid"),
            ("inputs", "input_uuid"),
        ]:
            ids = database.execute(f"SELECT {column} FROM {table} ORDER BY rowid")
            names |= {found[-32:]: f"<{table} {n}>" for n, (found,) in enumerate(ids)}
        text = "\n".join(line for line in database.iterdump() if line.startswith("INSERT"))
    text = re.sub(r"[0-9a-f]{32}", lambda match: names.get(match[0], match[0]), text)
    return sorted(re.sub(r"\b\d{13}\b", "<time>", text).splitlines())


def test_the_direct_writer_leaves_the_rows_that_mlflows_client_does(empty_store, tmp_path):
    direct, client = (
        Store(f"sqlite:///{shutil.copy(empty_store, tmp_path / name)}") for name in ("a.db", "b.db")
    )
    assert isinstance(direct.writer, SqlWriter), "MLflow's tables changed: review SqlWriter"
    write_everything(direct, direct.writer)
    write_everything(client, ClientWriter(client.client))
    assert len(rows(direct.file.path)) > 45
    assert rows(direct.file.path) == rows(client.file.path)


def test_writes_that_belong_together_arrive_whole_or_not_at_all(project):
    store = Store()
    experiment = store.open_experiment("whole")
    with pytest.raises(KeyboardInterrupt), store.writer.together():
        store.writer.create_run(experiment, "half", {})
        raise KeyboardInterrupt
    assert project.client.search_runs([experiment]) == []


def test_the_tables_of_a_later_mlflow_are_written_through_its_client(project, monkeypatch):
    monkeypatch.setattr(schema, "KNOWN_REVISION", "earlier")
    monkeypatch.setattr(schema, "KNOWN_RELEASE", "0.")
    assert isinstance(Store().writer, ClientWriter)
    project.sweep("reducer.k=2,20", "keep_models=1", "register=m@best")
    assert project.statuses() == ["FINISHED"] * 2
    assert len(list(project.folder.rglob("MLmodel"))) == 1


def test_a_sweep_in_a_new_folder_never_imports_mlflow(new_project, empty_store):
    command = [sys.executable, "-X", "importtime", "-m", "dimsweep", "train", "-m", "data=digits"]
    command += ["reducer.k=2,20", "keep_models=1"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "dimsweep.tracking.sql_writer" in imported
    assert not imported & {"mlflow", "alembic"}
    assert new_project.statuses() == ["FINISHED"] * 2


def test_a_damaged_copy_of_the_empty_database_is_made_again(tmp_path, monkeypatch):
    whole = schema.empty_database()
    monkeypatch.setenv("DIMSWEEP_DATA_DIR", str(tmp_path))
    monkeypatch.setattr(schema, "_built_by_mlflow", lambda: whole)
    schema.empty_database.__wrapped__()
    (kept,) = tmp_path.rglob("*.db")
    kept.write_bytes(whole[:9000])
    assert schema.empty_database.__wrapped__() == kept.read_bytes() == whole


def test_the_charts_pictures_are_named_as_log_image_names_them(project):
    project.sweep("reducer.k=2")
    (run,), client = project.runs(), project.client
    theirs = client.create_run(run.info.experiment_id)
    picture = Image.new("RGB", (4, 4))
    client.log_image(theirs.info.run_id, picture, key="confusion_matrix", step=0, synchronous=True)

    def shapes(run):
        names = (path.name for path in (project.artifacts(run) / "images").iterdir())
        return sorted(re.sub(r"\d{13}\+[\w-]+", "<time>+<id>", name) for name in names)

    assert shapes(run) == shapes(theirs)
    assert client.get_run(theirs.info.run_id).data.tags.items() & run.data.tags.items() == {
        ("mlflow.loggedImages", "True")
    }


@pytest.mark.parametrize("kind", ["array", "images", "table"])
def test_a_model_is_a_logged_model_with_scores_and_an_example_that_it_takes(project, kind):
    generator = np.random.default_rng(0)
    y = np.arange(120) % 3
    X = generator.normal(size=(120, 4, 4)) + y[:, None, None]
    if kind != "images":
        X = X.reshape(120, -1)
    if kind == "table":
        X = pd.DataFrame(X).add_prefix("x").assign(town=generator.choice(["north", "south"], 120))
    run_sweep(X, y, "reducer.k=3")
    (run,) = project.runs()
    (logged,) = project.client.search_logged_models([run.info.experiment_id])
    assert (logged.source_run_id, logged.status) == (run.info.run_id, "READY")
    assert [output.model_id for output in run.outputs.model_outputs] == [logged.model_id]
    scores = {metric.key: metric.value for metric in logged.metrics}
    assert {"k", "val/f1_macro"} <= scores.keys()
    assert scores.items() <= run.data.metrics.items()
    assert logged.params == run.data.params
    (used,) = run.inputs.dataset_inputs
    assert run.data.tags["dimsweep.data"].startswith(used.dataset.digest)
    assert run.info.user_id != "unknown" and run.data.tags["mlflow.source.name"]
    assert len(list(project.folder.rglob("MLmodel"))) == 1
    for uri in (logged.model_uri, f"runs:/{run.info.run_id}/model"):
        model = mlflow.pyfunc.load_model(uri)
        assert np.mean(model.predict(X) == y) > 0.8
        assert len(model.predict(model.input_example)) == 1
        assert model.metadata.get_output_schema().input_types()[0].name == "long"
