"""Kills a sweep at each of its writes to the store in turn, and resumes it."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import make_classification

# Each run is a process of its own, forked so as to spare it the imports.
KILLER = """
import contextlib, io, itertools, json, os, shutil, signal, sqlite3, sys, traceback

connect, left = sqlite3.connect, [float("inf")]

def count(statement):
    if statement.upper().startswith("COMMIT"):
        left[0] -= 1
        if left[0] < 0:
            os.kill(os.getpid(), signal.SIGKILL)

def counting(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.set_trace_callback(count)
    return connection

sqlite3.connect = sqlite3.dbapi2.connect = counting

import mlflow.store.model_registry.sqlalchemy_store, mlflow.store.tracking.sqlalchemy_store
import dimsweep.sweep.run, dimsweep.sweep.study, dimsweep.tracking.trial_files
from dimsweep.cli.main import main
from dimsweep.report import page
from dimsweep.selection.summary import summarise
from dimsweep.tracking import artifacts, lookup
from dimsweep.tracking.store import Store

page.write_report = lambda summary, folder: None  # it is slow, and writes nothing to the database

def describe():
    store = Store()
    (sweep,) = lookup.sweeps(store)
    members = lookup.members(store, sweep)
    everything = store.runs([sweep.experiment_id], {})
    versions = store.client.search_model_versions()
    registered = store.client.get_model_version_by_alias("m", "c").run_id
    return {
        "running": [run.name for run in everything if run.status == "RUNNING"],
        "members": sorted([r.name, r.status, r.has_model, artifacts.is_intact(r)] for r in members),
        "named": {name: r.name for name, r in summarise(store, members, sweep).model_runs.items()},
        "numbers": {name: round(value, 6) for name, value in sweep.metrics.items()},
        "registered": [store.run(registered).name, len(versions)],
        "status": sweep.status,
    }

def run(folder, writes):
    if pid := os.fork():
        return os.waitpid(pid, 0)[1]
    try:
        os.chdir(folder)
        left[0] = writes
        with contextlib.redirect_stdout(io.StringIO()):
            assert main(sys.argv[2:]) == 0
        left[0] = float("inf")
        print(json.dumps(describe()), flush=True)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)

for writes in itertools.count():
    os.mkdir(folder := f"after{writes}")
    shutil.copy(sys.argv[1], folder)
    if run(folder, writes) == 0:
        break
    assert run(folder, float("inf")) == 0, f"cannot resume after {writes} writes"
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_kill_at_any_write_changes_no_answer(new_project, empty_store):
    X, y = make_classification(150, 12, n_informative=3, n_redundant=6, class_sep=2, random_state=0)
    np.savez(path := new_project.folder / "rows.npz", X=X, y=y)
    command = ["train", "-m", "data=file", f"data.path={path}", "reducer.k=1,3,4", "data.folds=3"]
    command += ["refit=true", "register=m@c", "keep_models=1"]
    script = new_project.write("killer.py", KILLER)
    printed = subprocess.check_output([sys.executable, script, empty_store, *command], text=True)
    *resumed, whole = map(json.loads, printed.splitlines())
    assert len(resumed) >= 15
    assert whole["registered"] == [whole["named"]["best"], 1] and "refit" in whole["named"]["best"]
    assert sorted({has_model for _, _, has_model, _ in whole["members"]}) == [False, True]
    assert [writes for writes, outcome in enumerate(resumed) if outcome != whole] == []
