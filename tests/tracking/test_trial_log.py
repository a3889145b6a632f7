"""What a trial's run holds, and what a kill between two writes leaves of it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.datasets import load_wine
from sklearn.metrics import confusion_matrix, f1_score

import dimsweep
from dimsweep.errors import InputError
from dimsweep.figures.confusion_picture import picture
from dimsweep.tracking import artifacts, registry
from dimsweep.tracking.store import Store
from dimsweep.tracking.trial_log import TrialLog

X, Y = load_wine(return_X_y=True)


@pytest.mark.parametrize(("test", "shown"), [(0.2, "test"), (0, "val")])
def test_folds_probabilities_and_choices_are_logged(project, test, shown):
    dimsweep.run_sweep(
        X, Y, "reducer.k=1", "data.folds=3", f"data.test={test}", "classifier.C=auto"
    )
    (run,) = project.runs()
    folder = project.artifacts(run)
    logged = pd.read_parquet(folder / "predictions.parquet")
    assert logged.fold.isna().tolist() == (logged.split == "test").tolist()
    history = project.client.get_metric_history(run.info.run_id, "fold/f1_macro")
    assert {point.step: point.value for point in history} == pytest.approx(
        {
            fold: f1_score(rows.label, rows.predicted, average="macro")
            for fold, rows in logged.groupby("fold")
        }
    )
    probabilities = logged[["p(0)", "p(1)", "p(2)"]].to_numpy()
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert probabilities.argmax(axis=1).tolist() == logged.predicted.tolist()
    rows = logged[logged.split == shown]
    counts = pd.read_csv(folder / "confusion_matrix.csv", index_col=0)
    assert np.array_equal(counts, confusion_matrix(rows.label, rows.predicted))
    config = yaml.safe_load((folder / "config.yaml").read_text())
    assert config["classifier"]["C"] == float(run.data.params["classifier.C"])


def test_a_model_that_cannot_be_stored_keeps_its_scores(project, monkeypatch):
    settle = TrialLog.settle
    extras = {"unstorable": "it holds a lock", "tables": {"t.csv": [["a"], ["=1"]]}}
    monkeypatch.setattr(
        TrialLog, "settle", lambda log, result: settle(log, replace(result, **extras))
    )
    dimsweep.run_sweep(X, Y, "reducer.k=2")
    (stored,), store = project.runs(status="FINISHED"), Store()
    run = store.run(stored.info.run_id)
    assert run.metrics["val/f1_macro"] > 0.8
    assert (run.has_model, run.why_no_model) == (False, "it holds a lock")
    assert artifacts.is_intact(run)
    assert not project.client.search_logged_models([run.experiment_id])
    assert (project.artifacts(stored) / "t.csv").read_text() == "a\n'=1\n"
    with pytest.raises(InputError, match="it holds a lock"):
        registry.register(store, run, "m")


def test_a_dropped_model_leaves_the_models_tab_and_the_disk(project):
    dimsweep.run_sweep(X, Y, "reducer.k=2")
    (stored,), store = project.runs(), Store()
    artifacts.drop_model(store, store.run(stored.info.run_id))
    assert store.run(stored.info.run_id).why_no_model == "keep_models dropped it"
    assert not project.client.search_logged_models([stored.info.experiment_id])
    assert not list(project.folder.rglob("m-*"))


def test_registering_can_be_stopped_at_any_write_and_repeated(project, monkeypatch):
    def stop(*_, **__):
        raise KeyboardInterrupt

    dimsweep.run_sweep(X, Y, "reducer.k=2")
    store = Store()
    run = store.run(project.runs()[0].info.run_id)
    assert not registry.is_registered(store, run)
    for write in (
        *("create_registered_model", "create_model_version"),
        *("set_logged_model_tags", "set_registered_model_alias"),
    ):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(store.client, write, stop)
            registry.register(store, run, f"{write}@best")
        assert registry.is_registered(store, run)
        uri = registry.register(store, run, f"{write}@best")
        assert len(project.client.search_model_versions(f"name = '{write}'")) == 1
        assert dimsweep.load_model(uri).transform(X).shape == (178, 2)


@pytest.mark.parametrize("classes", [2, 20, 21, 121, 1500])
def test_the_picture_is_darkest_where_the_counts_are(classes):
    names = [f"class\udce9 {n}" for n in range(classes)]
    blank, full = (np.zeros((classes, classes), int) for _ in range(2))
    full[0, -1] = 7
    before, after = (picture(counts, names, "a\nb") for counts in (blank, full))
    assert max(after.size) < 1500
    rows, columns = np.nonzero(np.asarray(after) != np.asarray(before))
    assert rows.mean() < after.height / 2 < columns.mean()
