import json
import shutil

import numpy as np
import optuna
import pandas as pd
import pytest
from optuna.storages.journal import JournalFileBackend, JournalStorage
from sklearn.datasets import load_wine

import dimsweep


def table(project):
    return json.loads(project.run("compare", "--format", "json").out)


def test_a_repeat_fits_nothing_and_a_wider_range_only_what_is_new(project):
    project.sweep("reducer.k=3:6")
    assert "Fitted 0 trials, reused 4" in project.sweep("reducer.k=3:6").out
    assert len(project.runs("sweep")) == 1
    listed = project.sweep("reducer.k=3:8", "dry_run=true").out
    assert "6 trials: 4 done, 2 to fit" in listed
    assert len(project.runs()) == 4
    assert "Fitted 2 trials, reused 4" in project.sweep("reducer.k=3:8").out
    assert sorted(row["k"] for row in table(project)) == [3, 4, 5, 6, 7, 8]
    project.sweep("reducer.k=3:6")
    assert len(table(project)) == 4
    assert "Fitted 4 trials in" in project.sweep("reducer.k=3:6", "rerun=true").out


def test_the_study_visits_each_grid_point_once(project):
    project.sweep("reducer=none,pca", "reducer.k=3:5", "classifier.C=0.1,1")
    journal = project.artifacts(project.runs("sweep")[0]) / "optuna.log"
    study = optuna.load_study(
        study_name=None, storage=JournalStorage(JournalFileBackend(str(journal)))
    )
    visited = [(t.params.get("reducer.k", 0), t.params["classifier.C"]) for t in study.trials]
    assert sorted(visited) == [(k, C) for k in (0, 3, 4, 5) for C in (0.1, 1)]
    assert study.best_value == max(run.data.metrics["val/f1_macro"] for run in project.runs())


def test_other_data_or_another_split_is_never_answered_from_old_runs(project):
    frame = load_wine(as_frame=True).frame
    frame.to_csv("wine.csv", index=False)
    command = ("train", "data=file", "data.label=target", "reducer.k=2")
    project.run(*command, "data.path=wine.csv")
    shutil.copy("wine.csv", "copy.csv")
    assert "Fitted 0" in project.run(*command, "data.path=copy.csv").out
    assert "Fitted 1" in project.run(*command, "data.path=wine.csv", "data.seed=1").out
    frame.iloc[5, 0] += 0.01
    frame.to_csv("wine.csv", index=False)
    assert "Fitted 1" in project.run(*command, "data.path=wine.csv").out
    assert "ranked apart" in project.run("compare", "dimsweep").out


def test_an_edit_to_a_users_estimator_or_its_helper_is_noticed(project):
    overrides = project.scripted()
    source = project.folder / "scripted.py"
    source.write_text(source.read_text() + "\ndef later():\n    from helpers import shrink\n")
    project.write("helpers.py", "shrink = 1")
    project.sweep(*overrides)
    assert "Fitted 0" in project.sweep(*overrides).out
    project.write("helpers.py", "shrink = 2")
    assert "Fitted 1" in project.sweep(*overrides).out
    assert (
        project.model_folder(project.runs()[-1]) / "code/helpers.py"
    ).read_text() == "shrink = 2"


def test_deleted_runs_and_lost_artifacts_are_fitted_again(project):
    project.sweep("reducer.k=3:5")
    first, second, _ = project.runs()
    project.client.delete_run(first.info.run_id)
    shutil.rmtree(project.artifacts(second))
    assert "Fitted 2 trials, reused 1" in project.sweep("reducer.k=3:5").out
    assert len(table(project)) == 3


def test_a_failure_is_reported_and_the_rest_go_on(project):
    overrides = (*project.scripted(), "classifier.n=1:3", "classifier.fail_at=2")
    assert "n=2 FAILED: RuntimeError: no luck" in project.sweep(*overrides, status=1).err
    assert project.statuses() == ["FAILED", "FINISHED", "FINISHED"]
    (failed,) = project.runs(status="FAILED")
    assert "scripted.py" in (project.artifacts(failed) / "traceback.txt").read_text()
    project.write("go", "")
    assert "Fitted 1 trial, reused 2" in project.sweep(*overrides).out
    assert [row["status"] for row in table(project)] == ["finished"] * 3


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("reducer.k=60:70", "choose k from 1 to 64"),
        ("reducer.k=1:70 search.trials=3", "choose k from 1 to 64"),
        ("refit=true data.test=0", "no rows to score on"),
        ("data.test=0.2,0.3 register=a@b", "one winner"),
        (
            "reducer=none reducer._target_=sklearn.cluster.Birch +reducer.k=3",
            "takes reducer.k",
        ),
        ("reducer._target_=__main__.Mine", "module of its own"),
        ("classifier=softmax", "Cannot pair pca with softmax"),
        ("+reducer.whiten=true", "whiten"),
        ("classifier.class_weight={cat:2}", "names no class"),
        ("reducer.k=2,3 search.trials=2 search.sampler=tpee", "Did you mean tpe"),
    ],
)
def test_mistakes_that_need_the_data_still_come_before_any_run(new_project, overrides, message):
    assert message in new_project.sweep(*overrides.split(), status=2).err
    assert not list(new_project.folder.iterdir())


def test_repeats_become_one_row_ranked_by_its_mean(project):
    output = project.sweep("reducer.k=4,30", "data.seed=0,1", "data.folds=3").out
    assert "±" in output
    best = table(project)[0]
    scores = [r.data.metrics["val/f1_macro"] for r in project.runs() if r.data.metrics["k"] == 30]
    assert (best["k"], best["n"]) == (30, 2)
    assert best["val/f1_macro"] == pytest.approx(np.mean(scores))
    assert best["val/f1_macro_std"] == pytest.approx(np.std(scores, ddof=1))


def test_refit_is_a_run_of_its_own_that_is_never_ranked(project):
    project.sweep("reducer.k=4,30")
    output = project.sweep("reducer.k=4,30", "refit=true").out
    (refit,) = [run for run in project.runs() if run.data.params.get("refit") == "True"]
    assert refit.data.metrics["k"] == 30
    assert "val/f1_macro" not in refit.data.metrics
    assert set(pd.read_parquet(project.artifacts(refit) / "predictions.parquet").split) == {"test"}
    assert f"runs:/{refit.info.run_id}/model" in output
    assert len(table(project)) == 2
    assert len(project.runs("sweep")) == 1


def test_keep_models_stores_only_the_best_and_harms_no_other_sweep(project):
    def stored():
        return sorted(
            r.data.metrics["k"]
            for r in project.runs()
            if "dimsweep.model_dropped" not in r.data.tags
            and (project.model_folder(r) / "MLmodel").exists()
        )

    project.sweep("reducer.k=1")
    project.sweep("reducer.k=1,2,3,20,30", "keep_models=2")
    assert stored() == [1, 20, 30]
    assert "Fitted 1 trial" in project.sweep("reducer.k=2,3", "keep_models=1").out
    assert stored() == [1, 3, 20, 30]


def test_keep_models_keeps_whatever_the_answer_names(project):
    project.sweep("reducer.k=8,40,50,60", "keep_models=1", "search.tolerance=0.03")
    numbers = project.runs("sweep")[0].data.metrics
    assert numbers["smallest/k"] == 40 < numbers["best/k"]
    assert dimsweep.load_model("smallest").transform(np.full((1, 64), 15)).shape == (1, 40)
    assert len(project.runs()) == 4
    assert len(project.client.search_logged_models([project.runs()[0].info.experiment_id])) < 4


def answer(project, *overrides):
    return " ".join(project.sweep(*overrides).out.split())


def test_advice_on_the_range_can_be_followed(project):
    assert "data.folds=5" in answer(
        project, "reducer.k=20,30,40", "data.validation=0.1", "search.tolerance=0.03"
    )
    assert "k=8 is at the upper edge" in answer(project, "reducer.k=2,8")
    assert "larger code" not in answer(project, "reducer=lda", "reducer.k=2,9")
    assert "k=50 is at the lower edge" in answer(
        project, "reducer.k=50,60", "search.tolerance=0.05"
    )


def test_a_code_is_held_only_against_a_baseline_that_is_like_it(project):
    project.sweep("reducer=none")
    assert "Against reducer=none" in answer(project, "reducer.k=20")
    for other in (
        "scaling=center",
        "classifier.C=10",
        "classifier.C=auto",
        "code_scaling=standard",
    ):
        assert "Against reducer=none" not in answer(project, "reducer.k=20", other)


def test_a_gain_over_an_untuned_baseline_is_called_that(project):
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, 200)
    np.savez("rows.npz", X=rng.normal(size=(200, 100)) + 0.25 * labels[:, None], y=labels)
    command = ("train", "-m", "data=file", "data.path=rows.npz", "reducer=none,pca", "reducer.k=1")
    assert "baseline is untuned" in " ".join(project.run(*command).out.split())
    assert "untuned" not in project.run(*command, "classifier.C=auto").out


def test_one_run_holds_all_folds_and_what_was_chosen(project):
    project.sweep("reducer=none,pca", "reducer.k=10", "classifier.C=auto", "scaling=auto")
    runs = project.runs()
    assert len(runs) == 2
    for run in runs:
        assert run.data.params["scaling"] in ("standard", "common")
        assert float(run.data.params["classifier.C"]) in (0.001, 0.01, 0.1, 1, 10)
        logged = pd.read_parquet(project.artifacts(run) / "predictions.parquet")
        assert sorted(logged.row) == list(range(1797))
        held_out = logged[logged.split == "val"]
        by_fold = (held_out.label == held_out.predicted).groupby(held_out.fold).mean()
        history = project.client.get_metric_history(run.info.run_id, "fold/accuracy")
        assert {point.step: point.value for point in history} == pytest.approx(by_fold.to_dict())


def test_a_module_edited_while_python_runs_is_imported_again(project):
    overrides = project.scripted()
    project.sweep(*overrides)
    source = project.folder / "scripted.py"
    source.write_text(source.read_text().replace("model_.predict(X)", "model_.predict(X) * 0"))
    project.sweep(*overrides)
    before, after = (run.data.metrics["test/accuracy"] for run in project.runs())
    assert after < 0.2 < before
