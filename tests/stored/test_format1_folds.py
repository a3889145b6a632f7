"""A store written by release 0.2.0, in another folder, must open whole.

Its experiments are `folded` (folds, seeds, a refit, a registered model), `tuned` (a baseline and
networks) and `killed`. That one was killed as its refit began and then repeated, after which 0.2.0
named the loser. Beside them is what `compare` printed then. Pictures and reports are left out.
Never write it again with later code.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dimsweep
from dimsweep.tracking import lookup
from dimsweep.tracking.records import Tag
from dimsweep.tracking.store import Store


@pytest.fixture
def old(project):
    shutil.unpack_archive(Path(__file__).with_name("format1_folds.tar.xz"), filter="data")
    Store()  # which follows the move
    return project


def trials(experiment):
    return lookup.select(Store(), [experiment])[0]


@pytest.mark.parametrize("experiment", ["folded", "tuned"])
def test_its_tables_are_unchanged(old, experiment):
    now = json.loads(old.run("compare", experiment, "--format", "json").out)
    assert now == json.loads(Path(f"{experiment}.json").read_bytes())


def test_each_model_repeats_its_logged_predictions(old):
    runs, table = old.runs(status="FINISHED"), pd.read_csv("table.csv")
    assert len(runs) == 16
    for run in runs:
        logged = pd.read_parquet(old.artifacts(run) / "predictions.parquet")
        predicted = dimsweep.load_model(run.info.run_id).predict(table)
        assert predicted[logged.row].tolist() == logged.predicted.tolist()


def test_its_registered_model_is_the_winners_refit(old):
    table = pd.read_csv("table.csv")
    codes = dimsweep.load_model("models:/folded@best").transform(table)
    assert codes.shape == (90, 3)
    assert np.array_equal(codes, dimsweep.load_model("folded").transform(table))


def test_a_killed_refit_does_not_cost_the_winner_its_place(old):
    (killed,) = [run for run in trials("killed") if not run.finished]
    assert not killed.params
    assert killed.is_refit
    assert dimsweep.load_model("killed").transform(pd.read_csv("table.csv")).shape == (90, 3)


def test_old_runs_say_what_they_are(old):
    traits = {run.name: run.traits for run in trials("tuned")}
    assert [name for name, each in traits.items() if each.keeps_everything] == ["none logistic"]
    assert [name for name, each in traits.items() if each.uses_labels] == [
        "autoencoder k=2 softmax"
    ]
    assert traits["autoencoder k=2 logistic"].by_epochs
    folded = trials("folded")
    assert all(run.traits.nested and run.traits.decodes for run in folded)
    assert {run.tags[Tag.SETTING_NAME] for run in folded} == {"pca k=1", "pca k=3"}
    assert sum(run.is_refit for run in folded) == 2
    assert folded[0].json_tag(Tag.DATASET)["summary"] == "table.csv: 90 rows, 6 features, 3 classes"
    assert lookup.find_sweep(Store(), "folded").json_tag(Tag.RANKING)["rule"] == "shown"


def test_reading_and_reporting_rewrite_nothing(old):
    def dump():
        with closing(sqlite3.connect("mlflow.db")) as database:
            return list(database.iterdump())

    before = dump()
    old.run("compare", "killed")
    old.run("report", "folded", "--output", "again.html")
    assert "pca k=3" in Path("again.html").read_text(encoding="utf-8")
    assert dump() == before
