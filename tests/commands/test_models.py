"""predict, transform, the registry, serving and the Python API."""

import io

import numpy as np
import pandas as pd
import pytest
import requests
from PIL import Image
from sklearn.datasets import load_digits, load_wine

import dimsweep
from harness import background, free_port


@pytest.fixture
def wine(project):
    """A table with text, gaps and a hostile label, and a sweep on it."""
    frame = load_wine(as_frame=True).frame
    frame["target"] = frame["target"].map({0: "=1+1", 1: "rosé", 2: "white"})
    frame["cellar"] = np.random.default_rng(0).choice(["north", "south"], len(frame))
    frame.loc[::9, "ash"] = np.nan
    frame.to_csv("wine.csv", index=False)
    project.run(
        "train",
        "-m",
        "data=file",
        "data.path=wine.csv",
        "data.label=target",
        "reducer.k=1,6",
        "register=wine@champion",
    )
    return frame


def best_run(project):
    return next(run for run in project.runs() if run.data.metrics["k"] == 6)


def logged(project):
    """The stored model's own predictions. Those of validation rows are by the folds' models."""
    table = pd.read_parquet(project.artifacts(best_run(project)) / "predictions.parquet")
    return table[table.split == "test"]


def test_every_way_of_naming_a_model_gives_the_logged_predictions(project, wine):
    wine.drop(columns="target").iloc[:, ::-1].to_csv("new.csv", index=False, sep=";")
    run, expected = best_run(project).info.run_id, logged(project)
    folder = project.model_folder(best_run(project))
    assert len(expected) > 20
    for name in ("best", run, run[:8], f"runs:/{run}/model", "models:/wine@champion", folder):
        project.run("predict", name, "new.csv", "--output", "labels.parquet")
        found = pd.read_parquet("labels.parquet").set_index("row").predicted
        assert found[expected.row].tolist() == expected.predicted.tolist()


def test_predict_says_what_it_could_not_take_as_it_stands(project, wine):
    lines = wine.assign(cellar=wine.cellar.str.upper())[:3].to_csv(index=False).splitlines()
    project.write("new.csv", "\n".join([*lines[:2], "," * 14, *lines[2:]]))
    said = project.run("predict", "best", "new.csv").err
    assert "new.csv: skipped 1 empty row." in said
    assert "cellar has 3 values that the model does not know (it knows north, south)" in said
    assert "new.csv" not in project.run("predict", "best", "wine.csv").err


def test_a_report_never_replaces_another_kind_of_file(project, wine):
    assert "is not a report" in project.run("report", "-o", "wine.csv", status=2).err
    assert len(pd.read_csv("wine.csv")) == len(wine)


def test_class_weights_may_mix_numbers_and_words(project):
    X, y = load_wine(return_X_y=True)
    labels = np.array(["0", "1", "other"])[y]
    table = dimsweep.run_sweep(X, labels, "reducer.k=2", "classifier.class_weight={0:1,other:2}")
    assert table.status.tolist() == ["finished"]


def test_probabilities_and_text_that_stays_text(project, wine):
    printed = project.run("predict", "best", "wine.csv", "--probabilities")
    table = pd.read_csv(io.StringIO(printed.out))
    assert list(table) == ["row", "predicted", "p(=1+1)", "p(rosé)", "p(white)"]
    assert set(table.predicted) == {"'=1+1", "rosé", "white"}
    assert table.iloc[:, 2:].sum(axis=1).tolist() == pytest.approx([1] * len(wine))
    assert "of 178 predictions match" in printed.err


def test_transform_writes_codes_or_reconstructions(project, wine):
    project.run("transform", "best", "wine.csv", "-o", "codes.npy")
    assert np.load("codes.npy").shape == (178, 6)
    project.run("transform", "best", "wine.csv", "--reconstruct", "-o", "back.tsv")
    assert pd.read_csv("back.tsv", sep="\t").proline.corr(wine.proline) > 0.8


def test_mistakes_are_named_and_nothing_is_overwritten(project, wine):
    wine.drop(columns="hue").to_csv("short.csv", index=False)
    kept = project.write("labels.csv", "precious")
    assert (
        "'hue'" in project.run("predict", "best", "short.csv", "-o", kept, "--force", status=2).err
    )
    assert kept.read_text() == "precious"
    assert (
        "is the input" in project.run("predict", "best", "wine.csv", "-o", "wine.csv", status=2).err
    )
    assert "no run id" in project.run("predict", "bset", "wine.csv", status=2).err
    project.run("train", "data=file", "data.path=wine.csv", "data.label=target", "classifier=svm")
    assert (
        "no probabilities"
        in project.run("predict", "best", "wine.csv", "--probabilities", status=2).err
    )


def test_a_registered_winner_is_served_over_http(project, wine):
    expected, port = logged(project), free_port()
    rows = wine.drop(columns="target").iloc[expected.row].to_json(orient="split", index=False)
    serve = ("models", "serve", "-m", "models:/wine@champion", "--env-manager", "local", "-p", port)
    with background("mlflow", *serve, folder=project.folder, port=port):
        answer = requests.post(
            f"http://127.0.0.1:{port}/invocations",
            data=f'{{"dataframe_split": {rows}}}',
            headers={"Content-Type": "application/json"},
            timeout=60,
        )
    assert answer.json()["predictions"] == expected.predicted.tolist()


def test_a_folder_of_images_in_and_a_label_for_each_file_out(project):
    digits = load_digits()
    for number in np.flatnonzero(digits.target < 3)[:99]:
        folder = project.folder / ("new" if number < 10 else f"faces/n{digits.target[number]}")
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray((digits.images[number] * 15).astype(np.uint8)).save(
            folder / f"{number}.png"
        )
    project.run(
        "train", "-m", "data=file", "data.path=faces/", "reducer.k=5:15:5", "classifier=svm"
    )
    project.run("predict", "best", "new/", "--output", "labels.csv")
    found = pd.read_csv("labels.csv")
    assert dict(zip(found.file, found.predicted, strict=True)) == {
        f"{n}.png": f"n{n}" for n in range(3)
    }


def test_the_python_api_runs_the_same_sweep_as_the_command(project):
    X, y = load_digits(return_X_y=True)
    np.savez("digits.npz", X=X, y=y)
    frame = dimsweep.run_sweep(X, y, "reducer.k=5,20")
    assert frame.k.tolist() == [20, 5]
    assert "Best: pca k=20" in frame.attrs["answer"]
    assert np.mean(dimsweep.load_model(frame.attrs["best_model"]).predict(X) == y) > 0.9
    command = ("train", "-m", "data=file", "data.path=digits.npz", "reducer.k=5,20")
    assert "Fitted 0 trials, reused 2" in project.run(*command).out


def test_smallest_names_the_recommended_model(project):
    output = project.sweep("reducer.k=2,12,40", "search.tolerance=0.4").out
    assert "Smallest:   runs:/" in output
    X = load_digits().data
    assert [dimsweep.load_model(name).transform(X).shape[1] for name in ("best", "smallest")] == [
        40,
        12,
    ]


def test_labels_in_another_order_than_their_rows_are_refused(project):
    wine = load_wine(as_frame=True)
    with pytest.raises(ValueError, match="two orders"):
        dimsweep.run_sweep(wine.data.sample(frac=1, random_state=0), wine.target)
