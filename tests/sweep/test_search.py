import json

import optuna
import pytest
from optuna.storages.journal import JournalFileBackend, JournalStorage

from harness import background, free_port


def study_of(project):
    journal = project.artifacts(project.runs("sweep")[-1]) / "optuna.log"
    return optuna.load_study(
        study_name=None, storage=JournalStorage(JournalFileBackend(str(journal)))
    )


@pytest.mark.parametrize("sampler", ["tpe", "random", "nsgaii"])
def test_an_exhausted_space_ends_the_search_with_no_repeat(project, sampler):
    project.sweep("reducer.k=3:16", "search.trials=40", f"search.sampler={sampler}")
    assert sorted(run.data.metrics["k"] for run in project.runs()) == list(range(3, 17))
    assert len(study_of(project).trials) == 14


def test_a_larger_budget_continues_the_same_search(project):
    space = ("reducer.k=2:60", "classifier.C=tag(log, interval(0.001, 10))")
    project.sweep(*space, "search.trials=4")
    assert "Fitted 0 trials, reused 4" in project.sweep(*space, "search.trials=4").out
    assert "Fitted 4 trials, reused 4" in project.sweep(*space, "search.trials=8").out
    assert len(project.runs("sweep")) == 1
    resumed = [trial.params for trial in study_of(project).trials]
    project.sweep(*space, "search.trials=8", "experiment=at once")
    assert [trial.params for trial in study_of(project).trials] == resumed
    distributions = study_of(project).trials[0].distributions
    assert distributions["reducer.k"] == optuna.distributions.IntDistribution(2, 60)
    assert distributions["classifier.C"].log


def test_a_spent_time_budget_stays_spent(project):
    overrides = ("classifier.C=interval(0.1, 10)", "search.timeout=0.01")
    project.sweep(*overrides)
    assert "Fitted 0 trials, reused 4" in project.sweep(*overrides).out


def test_each_option_is_asked_only_for_its_own_settings(project):
    project.sweep(
        *(
            "reducer=pca,autoencoder",
            "reducer.k=4:8",
            "reducer.epochs=2",
            "reducer.lr=0.001:0.005:0.001",
        ),
        *(
            "classifier=logistic,knn",
            "classifier.C=0.1,1",
            "classifier.n_neighbors=1:9",
            "search.trials=12",
        ),
    )
    trials = study_of(project).trials
    assert len({trial.params["reducer+classifier"] for trial in trials}) > 2
    for trial in trials:
        reducer, classifier = trial.params["reducer+classifier"].split("+")
        assert ("reducer.lr" in trial.params) == (reducer == "autoencoder")
        assert ("classifier.C" in trial.params) == (classifier == "logistic")
    rates = {run.data.params.get("reducer.lr", "0.001") for run in project.runs()}
    assert rates <= {"0.001", "0.002", "0.003", "0.004", "0.005"}


def test_hopeless_networks_are_pruned_only_against_their_own_size(project):
    overrides = (
        "reducer=autoencoder",
        "reducer.k=2,16",
        "reducer.epochs=10",
        "search.trials=14",
        "search.batch=1",
    )
    overrides += ("reducer.lr=tag(log, interval(0.00001, 0.03))",)
    output = project.sweep(*overrides).out
    pruned = [run for run in project.runs() if run.data.tags["dimsweep.outcome"] == "pruned"]
    assert len(pruned) >= 3
    assert f"{len(pruned)} pruned" in output
    assert len(study_of(project).get_trials(states=[optuna.trial.TrialState.PRUNED])) == len(pruned)
    for run in pruned:
        assert 2 <= len(project.client.get_metric_history(run.info.run_id, "val/loss")) <= 10
    firsts = {run.data.params["reducer.k"]: run.info.status for run in reversed(project.runs())}
    assert firsts == {"2": "FINISHED", "16": "FINISHED"}
    assert "Fitted 0 trials" in project.sweep(*overrides).out


def test_two_objectives_give_optunas_pareto_front(project):
    project.sweep(
        "reducer.k=1:40",
        "classifier.C=0.001,1",
        "search.trials=12",
        "search.metric=[val/f1_macro,k]",
    )
    rows = json.loads(project.run("compare", "--format", "json").out)
    front = {(row["val/f1_macro"], row["k"]) for row in rows if "Pareto" in row["notes"]}
    assert front == {tuple(trial.values) for trial in study_of(project).best_trials}


def test_the_printed_command_opens_the_study_in_the_dashboard(project):
    import requests

    output = project.sweep("reducer.k=2:9", "search.trials=3").out
    journal, port = output.split("optuna-dashboard ")[1].split()[0], free_port()
    with background("optuna-dashboard", journal, "--port", port, folder=project.folder, port=port):
        study = requests.get(f"http://127.0.0.1:{port}/api/studies/0", timeout=30).json()
    assert [trial["state"] for trial in study["trials"]] == ["Complete"] * 3


def test_arms_that_overlap_fit_their_shared_setting_once(project):
    project.write("sweeps/two.yaml", 'arms: {a: ["reducer.k=4,8"], b: ["reducer.k=8,16"]}')
    project.sweep("sweep=two", "reducer=autoencoder", "reducer.epochs=2", "search.trials=9")
    assert sorted(run.data.metrics["k"] for run in project.runs()) == [4, 8, 16]


def test_a_resumed_qmc_search_goes_on_along_its_sequence(project):
    space = ("reducer.k=2", "classifier.C=interval(0.1, 10)", "search.sampler=qmc")
    project.sweep(*space, "search.trials=8")
    project.sweep(*space, "search.trials=12")
    resumed = [trial.params for trial in study_of(project).trials]
    project.sweep(*space, "search.trials=12", "experiment=at once")
    assert [trial.params for trial in study_of(project).trials] == resumed


def test_choices_that_python_cannot_tell_apart_are_all_searched(project):
    space = ("reducer.k=2", "classifier.C=interval(0.1, 10)", "+share=1,1.0,nan")
    project.sweep(*space, "search.trials=12", "search.sampler=random")
    assert {run.data.params["share"] for run in project.runs()} == {"1", "1.0", "nan"}
    assert {trial.params["share"] for trial in study_of(project).trials} == {"1", "1.0", "nan"}


def test_one_setting_may_be_whole_in_one_option_and_not_in_another(project):
    project.write("conf/classifier/own.yaml", "_target_: loose.Loose\ndegree: 3")
    project.write(
        "loose.py",
        """
        from sklearn.neighbors import NearestCentroid

        class Loose(NearestCentroid):
            def __init__(self, degree=3):
                super().__init__()
                self.degree = degree
        """,
    )
    space = ("reducer.k=2", "classifier=svm,own", "classifier.degree=interval(1,3)")
    project.sweep(*space, "search.trials=6")
    assert {run.data.params["classifier"] for run in project.runs()} == {"svm", "own"}


@pytest.mark.parametrize(
    "choice",
    [
        ["search.sampler=optuna.samplers.BruteForceSampler"],
        ["search.sampler=optuna.pruners.MedianPruner"],
        ["search.pruner=optuna.samplers.TPESampler"],
        ["search.sampler={_target_:5}"],
        ["search.sampler=cmaes", "search.metric=[val/f1_macro,k]"],
    ],
)
def test_an_unusable_sampler_or_pruner_is_refused_before_any_run(project, choice):
    refusal = project.sweep("reducer.k=2:4", "search.trials=3", *choice, status=2).err
    assert choice[0].split("=")[0] in refusal
    assert not project.runs("sweep")


def test_a_search_resumes_from_a_tag_that_holds_a_mapping_as_json(project):
    search = ("reducer.k=2", "classifier.class_weight={0:2},{0:3}")
    project.sweep(*search, "search.trials=1")
    (sweep,), (run,) = project.runs("sweep"), project.runs()
    tag = f"dimsweep.sweep.{sweep.info.run_id}"
    place = json.loads(run.data.tags[tag])
    del place["digests"]
    weight = int(run.data.params["classifier.class_weight.0"])
    place["values"] = {"classifier.class_weight": {"0": weight}}
    project.client.set_tag(run.info.run_id, tag, json.dumps(place))
    assert "Fitted 1 trial, reused 1" in project.sweep(*search, "search.trials=2").out
