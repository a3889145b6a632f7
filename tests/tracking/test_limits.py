"""What MLflow refuses, cuts or misreads."""

import pytest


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
