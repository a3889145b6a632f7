import csv
import shutil
import subprocess
import sys

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.datasets import load_digits
from sklearn.metrics import confusion_matrix, f1_score

from dimsweep import run_sweep
from dimsweep.tracking import store as store_module
from dimsweep.tracking.store import Store
from harness import Project

X, Y = load_digits(return_X_y=True)

WITHOUT_DIMSWEEP = """
import sys
sys.modules["dimsweep"] = None
import mlflow.pyfunc, numpy, pandas
from sklearn.datasets import load_digits
X = load_digits().data
for folder in sys.argv[1:]:
    logged = pandas.read_parquet(f"{folder}/predictions.parquet").query("split == 'test'")
    model, rows = mlflow.pyfunc.load_model(f"{folder}/model"), X[logged.row]
    forms = [rows.astype(kind) for kind in ("uint8", "int64", "float32")]
    for data in [*forms, pandas.DataFrame(rows), rows.reshape(-1, 8, 8)]:
        assert (model.predict(data) == logged.predicted).all(), folder
    assert model.predict(rows, params={"method": "reconstruct"}).shape == rows.shape
    assert "torch" not in sys.modules
    print("same")
"""


def test_a_run_holds_what_scripts_rely_on(project):
    project.sweep("reducer=pca", "reducer.k=10,20")
    (parent,), runs = project.runs("sweep"), project.runs()
    run = next(run for run in runs if run.info.run_name == "pca k=10")
    assert run.data.tags["mlflow.parentRunId"] == parent.info.run_id
    assert {
        "reducer": "pca",
        "reducer.k": "10",
        "classifier.C": "1.0",
    }.items() <= run.data.params.items()
    assert {"k": 10, "data/rows": 1797, "data/features": 64}.items() <= run.data.metrics.items()
    assert {"fit_seconds", "reducer_seconds", "explained_variance"} <= run.data.metrics.keys()
    folder = project.artifacts(run)
    predictions = pd.read_parquet(folder / "predictions.parquet")
    assert list(predictions)[:4] == ["split", "row", "label", "predicted"]
    assert np.array_equal(predictions.label, Y[predictions.row])
    for split, rows in predictions.groupby("split"):
        expected = f1_score(rows.label, rows.predicted, average="macro")
        assert run.data.metrics[f"{split}/f1_macro"] == pytest.approx(expected)
    test = predictions[predictions.split == "test"]
    stored = pd.read_csv(folder / "confusion_matrix.csv", index_col=0)
    assert np.array_equal(stored, confusion_matrix(test.label, test.predicted))
    by_class = f1_score(test.label, test.predicted, average=None)
    assert pd.read_csv(folder / "per_class.csv").f1.tolist() == pytest.approx(by_class)
    assert [run.data.metrics[f"test/f1/{n}"] for n in range(10)] == pytest.approx(by_class)
    assert Image.open(folder / "confusion_matrix.png").width > 400
    assert "k: 10" in (folder / "config.yaml").read_text()
    names = {path.name for path in project.artifacts(parent).iterdir()}
    assert {"leaderboard.csv", "report.html", "score_vs_k.png"} <= names
    assert {path.name for path in project.folder.iterdir()} == {"mlflow.db", "mlruns"}


def test_every_model_gives_its_logged_predictions_without_dimsweep_or_torch(project, tmp_path):
    reducers = "reducer=none,pca,autoencoder,stacked_autoencoder,conv_autoencoder"
    output = project.sweep(
        reducers,
        "reducer.k=6",
        "reducer.epochs=2",
        "classifier=logistic,softmax",
        "classifier.epochs=2",
        "data.folds=null",
    ).out
    assert "Left out none with softmax, pca with softmax" in output
    assert "tuned on labels" in output
    project.sweep("reducer.k=6", "classifier=svm,knn", "code_scaling=standard")
    folders = [
        shutil.copytree(project.artifacts(run), tmp_path / run.info.run_id)
        for run in project.runs()
    ]
    for run, folder in zip(project.runs(), folders, strict=True):
        shutil.copytree(project.model_folder(run), folder / "model")
    assert not [path for folder in folders for path in folder.rglob("*.pkl")]
    command = [sys.executable, "-c", WITHOUT_DIMSWEEP, *folders]
    checked = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert checked.stdout.count("same") == 10, checked.stderr


def test_any_scikit_learn_estimator_needs_only_a_yaml_file(project):
    project.write(
        "conf/reducer/kernel.yaml", "_target_: sklearn.decomposition.KernelPCA\nk: 5\nkernel: rbf"
    )
    project.write(
        "conf/classifier/forest.yaml",
        "_target_: sklearn.ensemble.RandomForestClassifier\nn_estimators: 10",
    )
    project.sweep("reducer=kernel", "reducer.k=4,8", "classifier=forest")
    assert sorted(run.data.metrics["k"] for run in project.runs()) == [4, 8]
    run = project.runs()[0]
    logged = pd.read_parquet(project.artifacts(run) / "predictions.parquet")
    logged = logged[logged.split == "test"]  # the others were predicted by their folds' models
    model = mlflow.pyfunc.load_model(f"runs:/{run.info.run_id}/model")
    assert np.array_equal(model.predict(X[logged.row]), logged.predicted)
    assert np.mean(logged.predicted == logged.label) > 0.6


def test_networks_log_their_curves_and_the_linear_one_its_verdict(project):
    output = project.sweep(
        "reducer=autoencoder", "reducer.width=5", "reducer.activation=relu,linear"
    ).out
    runs = {run.data.params["reducer.activation"]: run for run in project.runs()}
    curve = project.client.get_metric_history(runs["relu"].info.run_id, "val/loss")
    assert [point.step for point in curve] == list(range(1, len(curve) + 1))
    assert curve[-1].value < curve[0].value
    assert (project.artifacts(runs["relu"]) / "reconstructions.png").exists()
    linear = runs["linear"].data
    assert (linear.params["reducer.solver"], linear.params["reducer.output"]) == ("exact", "linear")
    assert linear.metrics["equivalence/passed"] == 1
    assert linear.metrics["equivalence/agreement"] > 0.995
    assert (project.artifacts(runs["linear"]) / "equivalence.png").exists()
    assert "equals PCA" in " ".join(output.split())


def test_a_failed_equivalence_check_fails_the_trial(project):
    project.sweep("reducer=linear_autoencoder", "reducer.k=5", "reducer.epochs=1", status=1)
    (run,) = project.runs()
    assert (run.info.status, run.data.metrics["equivalence/passed"]) == ("FAILED", 0)


def test_any_class_name_is_safe(project):
    names = ["T-shirt/top", "=1+1", "<b>", "$x^$", "衬衫", "../up", "a b", "A B", "_", "x" * 300]
    run_sweep(X, np.array(names)[Y], "reducer.k=8,9")
    run = project.runs()[0]
    assert sum(name.startswith("test/f1/") for name in run.data.metrics) == 10
    assert "test/f1/T-shirt/top" in run.data.metrics
    with (project.artifacts(run) / "per_class.csv").open(encoding="utf-8") as file:
        assert "'=1+1" in [row[0] for row in csv.reader(file)]
    model = mlflow.pyfunc.load_model(f"runs:/{run.info.run_id}/model")
    assert set(model.predict(X)) == set(names)
    assert "\\<b\\>" in project.run("compare", "--per-class", "--format", "markdown").out


def test_more_metrics_and_longer_values_than_mlflow_takes_at_once(project):
    labels = np.repeat(np.arange(1050), 6)
    features = np.random.default_rng(0).normal(size=(len(labels), 3))
    run_sweep(features, labels, "classifier=knn", f"+note={'x' * 9000}")
    (run,) = project.runs(status="FINISHED")
    assert sum(name.startswith("test/f1/") for name in run.data.metrics) > 1000


def test_reading_sqlite_directly_gives_what_mlflows_paged_search_does(project, monkeypatch):
    project.sweep("reducer.k=2:6")
    project.client.delete_run(project.runs()[0].info.run_id)
    monkeypatch.setattr(store_module, "PAGE", 3)
    store = Store()
    experiments = list(store.experiments().values())
    for tags in ({"dimsweep.role": "trial"}, {"dimsweep.key": None}):
        direct, searched = store.runs(experiments, tags), store.search_runs(experiments, tags)
        assert len(direct) >= 4
        assert {run.id: vars(run) for run in direct} == {run.id: vars(run) for run in searched}


def test_a_deleted_experiment_is_named_with_its_cure(project):
    project.client.delete_experiment(project.client.create_experiment("old"))
    assert "experiments restore" in project.sweep("experiment=old", status=2).err


@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_folder_keeps_working(new_project, carry, tmp_path, monkeypatch, capsys):
    new_project.finish(new_project.start("train", "data=digits", "reducer.k=5", "register=m@best"))
    old, moved = new_project.folder, Project(tmp_path / "new place 脸", capsys)
    carry(old, moved.folder)
    before = sorted(old.rglob("*"))
    monkeypatch.chdir(moved.folder)
    assert "Fitted 1 trial, reused 1" in moved.sweep("reducer.k=5,6").out
    np.savez(moved.folder / "x.npz", X=X)
    moved.finish(moved.start("predict", "models:/m@best", "x.npz"))
    assert sorted(old.rglob("*")) == before
    for run in moved.runs():
        assert moved.artifacts(run).is_relative_to(moved.folder)
        model = moved.client.get_logged_model(run.data.tags["dimsweep.model"])
        assert model.artifact_location.startswith(moved.folder.as_uri())
