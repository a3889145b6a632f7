"""A store written by release 0.1.0, in another folder, must open whole.

The archive holds two sweeps, the generated data that they ran on, and what `compare` printed then.
Their rendered reports are left out. Never write it again with later code.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import pytest
from optuna.storages.journal import JournalFileBackend, JournalStorage

import dimsweep
from dimsweep.data.files import load_file


@pytest.fixture
def old(project):
    shutil.unpack_archive(Path(__file__).with_name("format1.tar.xz"), filter="data")
    project.run("compare")  # any command follows the move
    return project


def test_its_table_is_unchanged(old):
    now = json.loads(old.run("compare", "--format", "json").out)
    assert now == json.loads(Path("compare.json").read_bytes())


def test_each_model_repeats_its_logged_predictions(old):
    runs = old.runs()
    assert len(runs) == 6
    for run in runs:
        logged = pd.read_parquet(old.artifacts(run) / "predictions.parquet")
        old.run("predict", run.info.run_id, run.data.params["data.path"], "-o", "now.parquet")
        now = pd.read_parquet("now.parquet").predicted
        assert now[logged.row].tolist() == logged.predicted.tolist()


def test_its_registered_model_still_transforms(old):
    codes = dimsweep.load_model("models:/insects@best").transform(pd.read_csv("table.csv"))
    assert codes.shape == (120, 3) and np.isfinite(codes).all()


def test_each_sweep_is_reported_on_and_its_study_opens(old):
    for sweep in old.runs("sweep"):
        old.run("report", sweep.info.run_id, "--output", "again.html")
        assert "Best: " in Path("again.html").read_text(encoding="utf-8")
        storage = JournalStorage(JournalFileBackend(str(old.artifacts(sweep) / "optuna.log")))
        trials = optuna.load_study(study_name=None, storage=storage).trials
        members = [r for r in old.runs() if r.data.tags["mlflow.parentRunId"] == sweep.info.run_id]
        assert sorted(trial.value for trial in trials) == sorted(
            run.data.metrics["val/f1_macro"] for run in members
        )


def test_new_runs_on_the_same_file_compare_with_the_old(old):
    for run in old.runs():
        source = load_file(run.data.params["data.path"])
        assert source.fingerprint == run.data.tags["dimsweep.data"]
    old.run("train", "data=file", "data.path=table.csv", "reducer.k=2", "data.folds=null")
    runs = [run for run in old.runs() if run.data.params["data.path"] == "table.csv"]
    assert len(runs) == 5
    assert len({run.data.tags["dimsweep.split"] for run in runs}) == 1
