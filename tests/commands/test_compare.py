import io
import json

import numpy as np
import pandas as pd
import pytest
from rich.cells import cell_len
from sklearn.metrics import f1_score

from dimsweep import run_sweep
from dimsweep.report.formats import as_latex, as_markdown
from dimsweep.report.tables import Field, Listing


@pytest.fixture
def compare(project):
    project.sweep(
        "reducer=none,pca", "reducer.k=2,10,30", "classifier=logistic,knn", "data.folds=null"
    )
    return lambda *arguments, **options: project.run("compare", *arguments, **options)


def frame(compare, *arguments):
    return pd.read_csv(io.StringIO(compare("--format", "csv", *arguments).out))


def test_the_table_agrees_with_mlflow_and_shows_only_what_differs(project, compare):
    table = frame(compare)
    assert [name for name in table if "." in name] == []
    assert {"reducer", "k", "classifier"} <= set(table)
    stored = {run.info.run_id: run.data.metrics["val/f1_macro"] for run in project.runs()}
    assert dict(zip(table.run_id, table["val/f1_macro"], strict=True)) == pytest.approx(stored)
    assert table["val/f1_macro"].is_monotonic_decreasing
    assert table.best.tolist() == [True] + [False] * 7
    assert [row["run_id"] for row in json.loads(compare("--format", "json").out)] == list(
        table.run_id
    )


def test_filter_sort_columns_and_pivot(compare):
    chosen = frame(
        compare,
        "--filter",
        "classifier=knn",
        "--filter",
        "k<64",
        "--sort",
        "reducer.k",
        "--columns",
        "k,explained_variance",
    )
    assert chosen.k.tolist() == [2, 10, 30]
    assert chosen.explained_variance.is_monotonic_increasing
    grid, whole = frame(compare, "--pivot"), frame(compare)
    assert list(grid) == ["reducer", "k=2", "k=10", "k=30", "k=64"]
    assert (
        grid.set_index("reducer").loc["pca", "k=10"] == whole[whole.k == 10]["val/f1_macro"].max()
    )
    assert "test/f1/7" in frame(compare, "--per-class")
    assert "Did you mean test/accuracy" in compare("--sort", "test/acuracy", status=2).err


def test_every_table_fits_80_columns(project, compare):
    outputs = [
        compare(*arguments).out for arguments in ((), ("--per-class",), ("--pivot",), ("--list",))
    ]
    project.sweep(
        "classifier=svm",
        "classifier.C=1,10",
        "classifier.kernel=rbf,sigmoid",
        "scaling=minmax,standard",
        "code_scaling=none,standard",
        "data.folds=null",
    )
    outputs.append(compare("dimsweep").out)
    assert max(cell_len(line) for output in outputs for line in output.splitlines()) <= 80


def test_runs_and_sweeps_can_be_named_and_other_splits_are_kept_apart(project, compare):
    first, second, *_ = (run.info.run_id for run in project.runs())
    assert set(frame(compare, first, second[:8]).run_id) == {first, second}
    project.sweep("reducer.k=3", "data.seed=1")
    table = frame(compare, *(run.info.run_id for run in project.runs("sweep")))
    assert table.scored_on.nunique() == 2
    assert table.best.sum() == 2


def test_an_empty_folder_gets_advice_and_no_store(new_project):
    for command in ("compare", "report", "ui"):
        assert "dimsweep train" in new_project.run(command, status=2).err
    assert not list(new_project.folder.iterdir())


def test_users_text_stays_text_in_latex_and_markdown():
    table = Listing([Field("name", "a_b", ["50% \\input{x} & $y$ | <b>"])])
    assert r"50\% \textbackslash{}input\{x\} \& \$y\$" in as_latex([table])
    assert r"\| \<b\> |" in as_markdown([table])


def test_a_setting_scored_on_a_further_split_keeps_its_place(project):
    project.sweep("reducer.k=2,30")
    project.sweep("reducer.k=30", "data.seed=1", "search.metric=val/accuracy")
    rows = json.loads(project.run("compare", "dimsweep", "--format", "json").out)
    assert sorted((row["k"], row.get("n", 1), row["best"]) for row in rows) == [
        (2, 1, False),
        (30, 1, True),
        (30, 2, True),
    ]
    assert "val/accuracy" in rows[0]


@pytest.mark.parametrize(("test_share", "side"), [(0.3, "test"), (0, "val")])
def test_classes_keep_their_own_names_with_or_without_test_rows(project, test_share, side):
    classes = ["<5", ">5", "_5", "k", "x_seconds"]
    numbers = np.arange(150) % 5
    X = np.random.default_rng(0).normal(size=(150, 5)) + 2 * np.eye(5)[numbers]
    run_sweep(X, np.array(classes)[numbers], "reducer.k=2,4", f"data.test={test_share}")
    arguments = "compare", "--per-class", "--sort", f"{side}/f1/>5", "--format"
    rows = json.loads(project.run(*arguments, "json").out)
    for row in rows:
        run = project.client.get_run(row["run_id"])
        logged = pd.read_parquet(project.artifacts(run) / "predictions.parquet")
        logged = logged[logged.split == side]
        truth = f1_score(logged.label, logged.predicted, labels=classes, average=None)
        assert [row[f"{side}/f1/{name}"] for name in classes] == pytest.approx(truth)
        assert row["k"] == run.data.metrics["k"]
    assert rows[0][f"{side}/f1/>5"] >= rows[1][f"{side}/f1/>5"]
    assert list(pd.read_csv(io.StringIO(project.run(*arguments, "csv").out))) == list(rows[0])
    assert r"| F1 \<5 | F1 \>5 | F1 \_5 | F1 k |" in project.run(*arguments, "markdown").out


def test_further_scores_and_bytes_show_only_where_they_matter(project):
    X, place = np.random.default_rng(0).normal(size=(90, 4)), np.arange(90)
    run_sweep(X, place % 3, "reducer.k=2")
    heading = project.run("compare", "--format", "markdown").out.splitlines()[0]
    assert not any(word in heading for word in ("balanced", "AUC", "bytes", "seconds"))
    run_sweep(X, place < 20, "reducer.k=2", "code_bits=32,4")
    heading = project.run("compare", "--format", "markdown").out.splitlines()[0]
    assert all(word in heading for word in ("balanced", "AUC", "bytes"))
