"""What MLflow refuses, cuts or misreads."""

import shutil

import pytest

from dimsweep.tracking.lookup import latest_sweep
from dimsweep.tracking.store import Store


def test_any_name_of_a_setting_is_stored(project):
    long = "x" * 300
    names = f'"C++": 1, "C--": 2, "C##": 3, "a//b": 4, "../": 5, {long}a: 6, {long}b: 7'
    project.write(
        "conf/classifier/own.yaml",
        f"_target_: sklearn.dummy.DummyClassifier\nconstant: {{{names}}}",
    )
    project.sweep("reducer.k=2", "classifier=own", "+a@b=8")
    (run,) = project.runs(status="FINISHED")
    assert run.data.params["classifier.constant.C--"] == "2"
    stored = [text for key, text in run.data.params.items() if ".constant." in key]
    assert sorted(stored) == list("1234567")


def test_text_that_a_database_cannot_hold_is_escaped(project):
    project.sweep("reducer.k=2", "+file='caf\udce9','a\x00b'")
    assert {run.data.params["file"] for run in project.runs()} == {r"caf\udce9", r"a\x00b"}


@pytest.mark.parametrize(
    "swept",
    [
        f"+note=a,{'x' * 9000}",
        "classifier.class_weight={0:2},{0:3}",
        "+note='http://me:s3cr3t@a/b','http://a/b?password=s3cr3t'",
    ],
    ids=["long", "numbers as keys", "passwords"],
)
def test_a_search_resumes_with_the_values_that_it_swept(project, swept):
    project.sweep("reducer.k=2", swept)
    search = ("reducer.k=2", swept, "search.trials=2")
    assert "Fitted 0 trials, reused 2" in project.sweep(*search).out
    assert "Fitted 1 trial, reused 2" in project.sweep(*search, "refit=true").out
    project.run("compare")
    tags = [text for run in project.runs() for text in run.data.tags.values()]
    assert max(map(len, tags)) <= 5000
    assert "s3cr3t" not in "".join(tags)


def test_keep_models_spares_a_model_that_was_registered_through_mlflow(project):
    project.sweep("reducer.k=2,3,20")
    runs = {run.data.metrics["k"]: run for run in project.runs()}
    project.client.create_registered_model("mine")
    source, run_id = project.model_folder(runs[2]).as_uri(), runs[2].info.run_id
    project.client.create_model_version("mine", source, run_id)
    project.sweep("reducer.k=2,3,20", "keep_models=1")
    assert {k for k, run in runs.items() if project.model_folder(run).exists()} == {2, 20}


def test_keep_models_frees_the_disk_in_a_folder_named_like_a_url(new_project, monkeypatch):
    folder = new_project.folder / "my%20data"
    folder.mkdir()
    monkeypatch.chdir(folder)
    new_project.sweep("reducer.k=2,20", "keep_models=1")
    assert len(list(folder.rglob("MLmodel"))) == 1


def test_mlflows_default_experiment_follows_a_move(new_project, tmp_path, monkeypatch):
    new_project.sweep("reducer.k=2", "experiment=Default")
    monkeypatch.chdir(shutil.move(new_project.folder, tmp_path / "moved"))
    assert latest_sweep(Store()).artifact_uri.startswith((tmp_path / "moved").as_uri())
    assert "Fitted 0 trials" in new_project.sweep("reducer.k=2", "experiment=Default").out
