"""Runs dimsweep in a folder of its own, and reads the outcome back through MLflow itself."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

import psutil
import pytest

ROOT = Path(__file__).parents[1]
SCRIPTS = Path(sys.executable).parent

# A classifier whose behaviour a test steers through its settings and through files.
SCRIPTED = """
    import os, pathlib, signal, time
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.neighbors import NearestCentroid

    class Scripted(ClassifierMixin, BaseEstimator):
        def __init__(self, n=0, fail_at=None, hold_at=None, die_at=None, folder="."):
            self.n, self.fail_at, self.hold_at = n, fail_at, hold_at
            self.die_at, self.folder = die_at, folder

        def fit(self, X, y):
            folder = pathlib.Path(self.folder)
            with (folder / "fits.log").open("a") as log:
                print(self.n, os.getpid(), file=log)
            if self.n == self.fail_at and not (folder / "go").exists():
                raise RuntimeError("no luck")
            if self.n == self.die_at:
                os.kill(os.getpid(), signal.SIGKILL)
            while self.n == self.hold_at and not (folder / "go").exists():
                time.sleep(0.05)
            self.model_ = NearestCentroid().fit(X, y)
            return self

        def predict(self, X):
            return self.model_.predict(X)
"""


@dataclass
class Finished:
    status: int
    out: str
    err: str


class Project:
    def __init__(self, folder, capsys):
        self.folder, self._capsys = folder, capsys

    @property
    def client(self):
        from mlflow import MlflowClient

        return MlflowClient(
            os.environ.get("MLFLOW_TRACKING_URI", f"sqlite:///{self.folder}/mlflow.db")
        )

    def run(self, *arguments, status=0):
        """In this process, which spares each call the imports."""
        from dimsweep.cli.main import main

        self._capsys.readouterr()
        finished = Finished(
            main([str(argument) for argument in arguments]), *self._capsys.readouterr()
        )
        assert finished.status == status, finished.out + finished.err
        return finished

    def sweep(self, *overrides, status=0):
        return self.run("train", "-m", "data=digits", *overrides, status=status)

    def start(self, *arguments, **options):
        command = [sys.executable, "-m", "dimsweep", *map(str, arguments)]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=self.folder, **streams | options)

    def finish(self, process, status=0):
        output = process.communicate(timeout=240)[0]
        assert process.returncode == status, output
        return output

    def runs(self, role="trial", status=None):
        client = self.client
        experiments = [experiment.experiment_id for experiment in client.search_experiments()]
        found = client.search_runs(
            experiments, f"tags.`dimsweep.role` = '{role}'", order_by=["start_time"]
        )
        return [run for run in found if status in (None, run.info.status)]

    def statuses(self, role="trial"):
        return sorted(run.info.status for run in self.runs(role))

    def artifacts(self, run):
        return Path(self.client.download_artifacts(run.info.run_id, ""))

    def model_folder(self, run):
        """Where the run's logged model is, or was."""
        model = run.data.tags["dimsweep.model"]
        return self.artifacts(run).parents[1] / "models" / model / "artifacts"

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text), encoding="utf-8")
        return path

    def scripted(self):
        """The overrides that choose the scripted classifier."""
        self.write("scripted.py", SCRIPTED)
        settings = f"n: 0\nfail_at: null\nhold_at: null\ndie_at: null\nfolder: {self.folder}"
        self.write("conf/classifier/scripted.yaml", f"_target_: scripted.Scripted\n{settings}")
        return "data=digits", "data.validation=0.1", "reducer.k=8", "classifier=scripted"

    def fits(self):
        """(n, process id) for each fit that the scripted classifier began."""
        log = self.folder / "fits.log"
        lines = log.read_text().splitlines() if log.exists() else []
        return [tuple(map(int, line.split())) for line in lines]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def kill_tree(process):
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(process.pid)
        for member in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()


@contextmanager
def background(program, *arguments, folder, port=None, **environment):
    """One of this environment's programs, ended with all that it started."""
    folder.mkdir(parents=True, exist_ok=True)
    environment = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"} | environment
    with (folder / f"{program}.out").open("a") as log:
        command = [SCRIPTS / program, *map(str, arguments)]
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        if port:
            wait_for(lambda: listens(port) or process.poll() is not None)
            assert process.poll() is None, Path(log.name).read_text()
        yield process
    finally:
        kill_tree(process)


def require(found, what):
    """CI must have everything. Elsewhere a test without its program or data is skipped."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
    return found
