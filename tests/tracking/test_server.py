"""A real `mlflow server` on PostgreSQL, which also serves the artifacts."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
import sqlalchemy
from sklearn.datasets import load_digits

from dimsweep import load_model
from dimsweep.tracking import liveness
from dimsweep.tracking.records import Tag
from harness import background, free_port, require, wait_for

PASSWORD = "s3cr3t-word"


@pytest.fixture(scope="module")
def postgres():
    found = [shutil.which("initdb"), *Path("/usr/lib/postgresql").glob("*/bin/initdb")]
    programs = Path(require(next(filter(None, found), None), "PostgreSQL")).parent
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        port = free_port()
        run("initdb", "--auth=trust", "--username=mlflow", "--no-sync", "--encoding=UTF8")
        run("pg_ctl", "-w", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F", "start")
        yield f"postgresql+psycopg2://mlflow@127.0.0.1:{port}/postgres"
        run("pg_ctl", "-m", "immediate", "stop")


class Server:
    def __init__(self, database, folder):
        self._database, self._folder = database, folder
        self.port, self._running = free_port(), ExitStack()

    def start(self):
        options = ("--backend-store-uri", self._database, "--artifacts-destination", "files")
        options += ("--host", "127.0.0.1", "--port", self.port, "--workers", 1)
        server = background("mlflow", "server", *options, folder=self._folder, port=self.port)
        self._running.enter_context(server)

    def stop(self):
        self._running.close()


@pytest.fixture
def server(postgres, new_project, tmp_path, monkeypatch):
    server = Server(postgres, tmp_path / "server")
    server.start()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:{PASSWORD}@127.0.0.1:{server.port}")
    monkeypatch.setenv("DIMSWEEP_DATA_DIR", str(tmp_path / "cache"))
    yield server
    server.stop()


def test_a_team_shares_one_store_through_outages(new_project, server, tmp_path, monkeypatch):
    project, shown = new_project, []
    command = ("train", "-m", *project.scripted(), "classifier.n=1:2", "classifier.hold_at=2")

    def is_waiting(statuses):
        """The dataset is the last of a trial's first writes."""
        runs = project.runs()
        has_begun = all(run.inputs.dataset_inputs for run in runs)
        return has_begun and sorted(run.info.status for run in runs) == statuses

    # A long outage ends the sweep.
    impatient = project.start(*command, env=os.environ | {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0"})
    wait_for(lambda: is_waiting(["FINISHED", "RUNNING"]))
    server.stop()
    go = project.write("go", "")
    shown.append(project.finish(impatient, status=1))
    assert "repeat the command to resume" in shown[-1]

    # Repeating the command resumes it, and rides out a short outage.
    go.unlink()
    server.start()
    patient = project.start(*command)
    wait_for(lambda: is_waiting(["FINISHED", "KILLED", "RUNNING"]))
    server.stop()
    project.write("go", "")
    server.start()
    shown.append(project.finish(patient))
    assert "Fitted 1 trial, reused 1" in shown[-1]
    assert f"http://127.0.0.1:{server.port}/#/experiments" in shown[-1]
    assert not {"mlruns", "mlflow.db"} & {path.name for path in project.folder.iterdir()}

    # A sweep on another machine is left alone until its heartbeat stops.
    sweep = project.runs("sweep")[0].info.run_id
    project.client.set_tag(sweep, Tag.OWNER, "another machine")
    project.client.update_run(sweep, "RUNNING")
    project.sweep("reducer.k=2", "experiment=other")
    assert project.statuses("sweep") == ["FINISHED", "RUNNING"]
    project.client.set_tag(sweep, Tag.HEARTBEAT, time.time() - liveness.SILENCE_SECONDS)
    shown.append(project.sweep("reducer.k=3,20", "keep_models=1", "register=team@best").out)
    assert project.statuses("sweep") == ["FINISHED", "FINISHED", "KILLED"]

    # A colleague, in another folder.
    project.folder = tmp_path / "colleague"
    project.folder.mkdir()
    monkeypatch.chdir(project.folder)
    X, y = load_digits(return_X_y=True)
    np.savez("new.npz", X=X, y=y)
    shown.append(project.run("compare").out)
    assert "Best: pca k=20" in shown[-1]
    project.run("report")
    shown.append(Path("report.html").read_text())
    for model in ("best", "models:/team@best"):
        shown.append(project.finish(project.start("predict", model, "new.npz", "-o", "labels.npy")))
        assert np.mean(np.load("labels.npy").ravel() == y) > 0.9
    stored = [str(run.to_dictionary()) for role in ("sweep", "trial") for run in project.runs(role)]
    assert PASSWORD not in "".join(shown + stored)


def test_a_database_is_used_directly_but_never_migrated(
    postgres, new_project, tmp_path, monkeypatch
):
    engine = sqlalchemy.create_engine(postgres, isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.exec_driver_sql("CREATE DATABASE direct")
    engine.dispose()
    uri = f"{postgres.rpartition('/')[0]}/direct"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    monkeypatch.setenv("DIMSWEEP_DATA_DIR", str(tmp_path / "cache"))
    new_project.sweep("reducer.k=20", "register=m@best")
    assert load_model("models:/m@best").transform(load_digits().data).shape == (1797, 20)

    engine = sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool)
    with engine.begin() as connection:
        connection.exec_driver_sql("DROP TABLE logged_model_tags")
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '0584bdc529eb'")
    assert "mlflow db upgrade" in new_project.run("compare", status=1).err
    assert not sqlalchemy.inspect(engine).has_table("logged_model_tags")
