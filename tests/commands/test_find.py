"""`dimsweep find`, on data whose right answer is known."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.decomposition import NMF

import dimsweep
from dimsweep.sweep.sizes import between, ladder


def planted(rows, seed=0, informative=3, features=40):
    """Each of the widest directions holds one more bit of what tells the classes apart."""
    rng = np.random.default_rng(seed)
    signs = rng.integers(0, 2, (rows, informative))
    labels = signs @ 2 ** np.arange(informative)
    latent = rng.normal(size=(rows, features)) * 0.5
    latent[:, :informative] += signs * 5
    turn = np.linalg.qr(np.random.default_rng(99).normal(size=(features, features))).Q
    return pd.DataFrame(latent @ turn).add_prefix("f").assign(label=[f"c{n}" for n in labels])


def find(project, frame, *overrides, name="table.csv", status=0):
    frame.to_csv(name, index=False)
    return " ".join(project.run("find", name, *overrides, status=status).out.split())


def table(project):
    return json.loads(project.run("compare", "--format", "json").out)


def test_it_finds_the_planted_size_and_expects_what_new_rows_give(project):
    text = find(project, planted(300), "register=m@c")
    assert "Keep 3 of 40 numbers (pca): 13 times smaller." in text
    assert "Next: dimsweep transform smallest new.csv" in text
    assert "Left out ordered_autoencoder" in text
    (sweep,), new = project.runs("sweep"), planted(4000, seed=1)
    numbers, model = sweep.data.metrics, dimsweep.load_model("smallest")
    truth = metrics.f1_score(new.label, model.predict(new), average="macro")
    assert numbers["smallest/k"] == model.transform(new).shape[1] == 3
    assert numbers["smallest/expected_low"] <= truth <= numbers["smallest/expected_high"] + 1e-9
    assert dimsweep.load_model("models:/m@c").transform(new).shape[1] == 3
    assert dimsweep.load_model("smallest-supervised").transform(new).shape[1] <= 3
    assert dimsweep.load_model("smallest-bytes").pack(new).shape[1] <= 3

    kept = dimsweep.load_model("smallest-features")
    assert (kept.predict(new[kept.code_names]) == kept.predict(new)).all()
    for run in project.runs():
        params = run.data.params
        assert params["scaling"] in ("standard", "common") and float(params["classifier.C"]) > 0
        assert (params["data.folds"], params["data.test"]) == ("5", "0.0")
    assert "Fitted 0 trials" in find(project, planted(300), "register=m@c")
    assert len(project.runs("sweep")) == 1
    for name in ("smallest-features", "smallest-bytes"):
        again = find(project, planted(300), f"search.winner={name}", "register=m@other")
        assert "Fitted 0 trials" in again
        assert dimsweep.load_model("models:/m@other").run_id == dimsweep.load_model(name).run_id


def test_it_is_the_shipped_sweep_and_always_has_its_baseline(project):
    find(project, planted(100), "reducer=pca", name="it's a, ${table}.csv")
    assert {row["reducer"] for row in table(project)} == {"none", "pca"}
    shutil.copy("it's a, ${table}.csv", "plain.csv")
    command = ("train", "sweep=find", "data=file", "data.path=plain.csv", "reducer=none,pca")
    assert "Fitted 0 trials" in project.run(*command).out


def test_noise_gets_no_recommendation(project):
    noise = planted(120).assign(label=np.random.default_rng(3).integers(0, 2, 120))
    text = find(project, noise, "register=m@c")
    assert "no better than guessing" in text and "Nothing is registered" in text
    assert "Keep" not in text and "Next:" not in text
    assert not [
        name for name in project.runs("sweep")[0].data.metrics if name.startswith("smallest")
    ]
    assert "recommends nothing" in project.run("transform", "smallest", "table.csv", status=2).err


def test_where_no_code_is_as_good_the_uncompressed_model_is_the_answer(project):
    rng = np.random.default_rng(0)
    shared, faint = rng.normal(size=(300, 3)), rng.normal(size=300)
    frame = pd.DataFrame(shared, columns=[*"abc"]).assign(d=shared.sum(axis=1) + 0.5 * faint)
    text = find(project, frame.assign(label=faint > 0), "reducer=pca")
    assert "No code is as good as all 4 numbers." in text and "The best trade" in text
    assert "larger code" not in text and "Next: dimsweep predict smallest" in text
    assert dimsweep.load_model("smallest").transform(frame).shape[1] == 4


@pytest.mark.parametrize("score", ["f1_macro", "balanced_accuracy", "roc_auc"])
def test_every_score_equals_scikit_learns_on_the_logged_predictions(project, score):
    frame = planted(160, informative=2, features=6)
    frame.iloc[:, :6] += np.random.default_rng(1).normal(size=(160, 6)) * 2
    find(
        project,
        frame,
        "reducer=pca",
        f"search.metric=val/{score}",
        "data.test=0.25",
        "code_bits=32",
    )
    for run in project.runs():
        logged = pd.read_parquet(project.artifacts(run) / "predictions.parquet")
        for side, rows in logged.groupby("split", observed=True):
            pair, chances = (rows.label, rows.predicted), rows.filter(like="p(").to_numpy()
            expected = {
                "accuracy": metrics.accuracy_score(*pair),
                "balanced_accuracy": metrics.balanced_accuracy_score(*pair),
                "f1_macro": metrics.f1_score(*pair, average="macro"),
                "roc_auc": metrics.roc_auc_score(rows.label, chances, multi_class="ovr"),
            }
            assert {name: run.data.metrics[f"{side}/{name}"] for name in expected} == pytest.approx(
                expected
            )
    rows = table(project)
    floor = next(row[f"val/{score}"] for row in rows if row["reducer"] == "none") - 0.01
    smallest = min(row["k"] for row in rows if row[f"val/{score}"] >= floor)
    assert project.runs("sweep")[0].data.metrics["smallest/k"] == smallest


def test_large_data_keeps_its_test_rows_and_refits_the_recommended_code(project):
    planted(14_000, informative=2, features=5).to_parquet("large.parquet")
    project.run("find", "large.parquet", "reducer=pca", "code_bits=32")
    (refit,) = [run for run in project.runs() if "refit" in run.data.params]
    (first,) = [run for run in project.runs() if run.info.run_name == "pca k=2"]
    assert refit.data.metrics["k"] == 2
    assert [refit.data.params[key] for key in ("scaling", "classifier.C")] == [
        first.data.params[key] for key in ("scaling", "classifier.C")
    ]
    numbers = project.runs("sweep")[0].data.metrics
    assert numbers["smallest/expected"] == pytest.approx(refit.data.metrics["test/f1_macro"])


def test_classes_that_are_too_small_to_judge_are_named(project):
    frame = planted(90, informative=2, features=4)
    frame.loc[:2, "label"] = "rare"
    assert "the class rare." in find(project, frame, "reducer=pca", "code_bits=32")


def test_swept_bits_make_smallest_mean_bytes(project):
    planted(300).to_csv("table.csv", index=False)
    options = (
        "data=file",
        "data.path=table.csv",
        "reducer.k=3,8",
        "code_bits=32,4",
        "search.tolerance=0.05",
    )
    assert "in 2 bytes a row" in project.run("train", "-m", *options).out
    assert sorted(row["code_bytes"] for row in table(project)) == [2, 4, 12, 32]


def test_it_says_which_reducer_leads_and_whether_that_is_shown(project):
    text = " ".join(project.sweep("reducer=pca,truncate", "reducer.k=2,4,64").out.split())
    assert "pca leads at k=2 to 4 (shown with 95% confidence)" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "Give a file"),
        (("a.csv", "b.csv"), "takes one dataset"),
        (("absent.csv",), "does not exist"),
    ],
)
def test_mistakes_are_named(new_project, arguments, message):
    assert message in new_project.run("find", *arguments, status=2).err


def test_the_sizes_stay_within_their_limit_and_narrow_a_bracket():
    assert ladder(9) == [1, 2, 4, 8, 9]
    assert ladder(783) == [1, 2, 4, 8, 16, 32, 64, 128, 256]
    assert between(32, 64, is_shown=False) == between(32, 64, is_shown=True) == 45
    assert between(45, 64, is_shown=True) == 54
    assert between(45, 64, is_shown=False) is between(3, 4, is_shown=True) is None


def test_a_reducer_that_is_never_among_the_first_two_is_still_named(project):
    text = " ".join(project.sweep("reducer=lda,pls,select", "reducer.k=2").out.split())
    assert "With labels, of lda and pls:" in text
    three = ("reducer=pca,truncate,linear_autoencoder", "reducer.k=2")
    assert "Of linear_autoencoder, pca and truncate:" in " ".join(project.sweep(*three).out.split())


def test_each_file_is_read_in_its_own_encoding(project):
    frame = planted(120, features=4).assign(city=["Köln", "Bonn", "Zürich"] * 40)
    frame["label"] = frame.city == "Köln"
    frame.to_csv("old.csv", index=False, encoding="cp1252")
    frame.drop(columns="label").to_csv("new.csv", index=False)
    project.run("train", "data=file", "data.path=old.csv", "data.encoding=cp1252", "reducer=none")
    for source in (["new.csv"], ["old.csv", "data.encoding=cp1252"]):
        project.run("predict", "best", *source, "--output", "labels.csv")
        assert list(pd.read_csv("labels.csv", dtype=str).predicted) == list(map(str, frame.label))
    assert "data.encoding" in project.run("predict", "best", "old.csv", status=2).err


def test_equal_values_in_another_layout_get_a_model_that_reads_that_layout(project):
    frame = planted(120, features=4)
    X, y = frame.drop(columns="label").to_numpy(), frame.label.to_numpy(str)
    np.save("y.npy", y)
    for name, rows, layout in (("turned.npy", X.T, "true"), ("plain.npy", X, "false")):
        np.save(name, rows)
        data = (f"data.path={name}", "data.labels_path=y.npy", f"data.transpose={layout}")
        project.run("train", "data=file", *data, "reducer=none")
    np.save("square.npy", X[:4])
    project.run("transform", "best", "square.npy", "--reconstruct", "--output", "rebuilt.npy")
    np.testing.assert_allclose(np.load("rebuilt.npy"), X[:4], atol=1e-4)


def test_a_code_of_sparse_rows_is_measured_against_their_own_bytes(project):
    y = np.arange(300) % 3
    X = sparse.random_array((300, 900), density=0.002, rng=0).tolil()
    X[np.arange(300), y] = 5
    row_bytes = 8 * X.nnz / 300
    wide, narrow = (
        " ".join(dimsweep.run_sweep(X.tocsr(), y, f"reducer.k={k}").attrs["answer"].split())
        for k in (32, 2)
    )
    assert f"takes 128 bytes, and a sparse row of the input only about {row_bytes:.0f}." in wide
    assert f"{row_bytes / 8:.2g} times smaller than the sparse rows" in narrow


def test_packed_codes_are_unpacked_from_any_file_and_never_taken_for_numbers(project):
    (frame := planted(200)).to_csv("table.csv", index=False)
    project.run("train", "data=file", "data.path=table.csv", "reducer.k=3", "code_bits=8")
    model = dimsweep.load_model("best")
    for name, read in (("codes.parquet", pd.read_parquet), ("codes.csv", pd.read_csv)):
        project.run("transform", "best", "table.csv", "--output", name)
        cells = read(name)["code"]
        for packed in (cells, cells.tolist(), cells.to_frame()):
            np.testing.assert_array_equal(model.unpack(packed), model.transform(frame))
        np.testing.assert_array_equal(model.unpack(cells[0]), model.transform(frame[:1]))
    with pytest.raises(ValueError, match="through unpack"):
        model.predict_codes(model.pack(frame))


def test_groups_that_are_a_column_of_the_rows_are_no_feature(project):
    frame = planted(120, features=4).assign(patient=[f"p{n % 30}" for n in range(120)])
    X = frame.drop(columns="label")
    table = dimsweep.run_sweep(X, frame.label, "reducer=none", groups=X.patient)
    assert list(table.k) == [4]


def test_codes_that_all_failed_are_not_called_untried(project):
    frame = planted(120, features=4)
    X, nmf = frame.drop(columns="label"), {"nmf": NMF()}
    assert "every code failed" in dimsweep.find(X, frame.label, "reducer=nmf", reducers=nmf).answer
