"""What a sweep tells MLflow's pages, read back through MLflow's own search."""

import json
from itertools import pairwise
from math import isnan

import pytest

from dimsweep.tracking import entries, views
from dimsweep.tracking.records import Tag
from dimsweep.tracking.store import Store
from dimsweep.tracking.sweep_log import SweepAbout, SweepLog, distinct_name

METRIC = "val/f1_macro"


@pytest.fixture
def store(project):
    return Store()


def open_sweep(store, key="key", earlier=None):
    about = SweepAbout("tests", "wine.csv reducer.k=2:9", key, {}, METRIC, ["reducer.k"])
    return SweepLog(store, about, earlier)


def add_trial(store, log, name, score=None, k=1, *, status="FINISHED", split="a", refit=False):
    """Its setting is its name's first word, and its reducer that word's first letter."""
    tags = {Tag.ROLE: "trial", Tag.PARENT: log.run.id, Tag.member_of(log.run.id): "{}"}
    tags |= {Tag.SETTING: name.split()[0], Tag.DATA: "data", Tag.SPLIT: split}
    if refit:
        tags[Tag.REFIT] = "true"
    with store.writer.together():
        run = store.writer.create_run(log.run.experiment_id, name, tags)
        metrics = [("k", k, 0)] if score is None else [("k", k, 0), (METRIC, score, 0)]
        entries.log_batch(store, run, metrics=metrics, params={"reducer": name[0]})
        entries.end_run(store, run, status)
    return run


def first_page(project, log, view):
    """The runs that the UI asks for, when it opens this view."""
    tags = project.client.get_experiment(log.run.experiment_id).tags
    state = json.loads(json.loads(tags[views.view_tag(log.run, view)])["state"])
    order = f"{state['orderByKey']} {'ASC' if state['orderByAsc'] else 'DESC'}"
    return project.client.search_runs(
        [log.run.experiment_id], state["searchFilter"], max_results=100, order_by=[order]
    )


def tags_of(project, run):
    return project.client.get_run(run.id).data.tags


def test_the_table_leads_with_the_answer_and_keeps_splits_and_failures_apart(project, store):
    log = open_sweep(store)
    members = [
        add_trial(store, log, "failed", 0.99, status="FAILED"),
        add_trial(store, log, "elsewhere", 0.98, split="b"),
        add_trial(store, log, "lucky seed=0", 0.97),
        add_trial(store, log, "lucky seed=1", 0.5),
        add_trial(store, log, "steady", 0.8),
        small := add_trial(store, log, "small", 0.7),
        add_trial(store, log, "winner", 0.9),
        refit := add_trial(store, log, "winner refit", refit=True),
    ]
    assert first_page(project, log, "table")[0].info.run_name == "elsewhere"
    log.conclude("The answer.", {}, {"smallest": small, "best": refit}, members, "basis")
    assert [run.info.run_name for run in first_page(project, log, "table")] == [
        *("winner refit", "winner", "small", "steady", "lucky seed=0", "lucky seed=1"),
        *("elsewhere", "failed"),
    ]


def test_the_first_page_of_a_large_sweep_spans_every_curve(project, store):
    log = open_sweep(store)
    with store.writer.together():
        members = [
            add_trial(store, log, f"{reducer}{k}", k / scale, k)
            for reducer, scale in (("p", 200), ("a", 900))
            for k in range(1, 121)
        ]
    assert first_page(project, log, "charts")[0].data.metrics["k"] == 1
    log.conclude("The answer.", {}, {"best": members[119], "smallest": members[37]}, members, "b")
    drawn = first_page(project, log, "charts")
    assert [run.info.run_name for run in drawn[:2]] == ["p120", "p38"]
    for reducer in "pa":
        sizes = sorted(r.data.metrics["k"] for r in drawn if r.data.params["reducer"] == reducer)
        assert (sizes[0], sizes[-1]) == (1, 120)
        assert max(high - low for low, high in pairwise(sizes)) <= 3


def test_a_later_answer_leaves_nothing_of_an_earlier_one(project, store):
    log = open_sweep(store)
    first = add_trial(store, log, "first", 0.5)
    project.client.set_tag(first.id, Tag.DESCRIPTION, "My own words.")
    log.conclude("First won.", {"best/k": 1, "smallest/k": 1}, {"best": first}, [first], "one")
    log.close("FINISHED")
    assert tags_of(project, first)[Tag.DESCRIPTION].startswith("★ **Best** in the sweep")

    log = open_sweep(store, earlier=store.run(log.run.id))
    assert "First won" not in tags_of(project, log.run)[Tag.DESCRIPTION]
    assert "★" not in str(tags_of(project, first))
    second = add_trial(store, log, "second", 0.9, k=2)
    log.conclude("Second won.", {"best/k": 2}, {"best": second}, [first, second], "two")
    log.close("FINISHED")
    metrics = project.client.get_run(log.run.id).data.metrics
    assert metrics["best/k"] == 2 and isnan(metrics["smallest/k"])
    assert tags_of(project, second)[Tag.answer_of(log.run.id)] == "★ best"
    assert "★" not in str(tags_of(project, first))
    assert tags_of(project, first)[Tag.DESCRIPTION].endswith("My own words.")


def test_a_reused_trial_belongs_to_the_later_sweep_and_names_both(project):
    project.sweep("reducer.k=2,3")
    project.sweep("reducer.k=2,3,30")
    earlier, later = (run.info.run_id for run in project.runs("sweep"))
    tags = {run.data.metrics["k"]: run.data.tags for run in project.runs()}
    assert {each[Tag.PARENT] for each in tags.values()} == {later}
    assert earlier in tags[2][Tag.DESCRIPTION] and later in tags[2][Tag.DESCRIPTION]
    assert Tag.answer_of(earlier) in tags[3] and Tag.answer_of(later) not in tags[3]
    assert "best" in tags[30][Tag.answer_of(later)]


def test_an_experiment_leads_to_its_latest_sweep_unless_somebody_described_it(project, store):
    def description():
        return project.client.get_experiment_by_name("tests").tags[Tag.DESCRIPTION]

    first, second = open_sweep(store, "one").run, open_sweep(store, "two").run
    assert second.id in description() and first.id not in description()
    assert (first.name, second.name) == ("wine.csv reducer.k=2:9", "wine.csv #2 reducer.k=2:9")
    project.client.set_experiment_tag(first.experiment_id, Tag.DESCRIPTION, "Ours.")
    open_sweep(store, "three")
    assert description() == "Ours."


@pytest.mark.parametrize("name", ["iris", "digits reducer.k=2:9", f"{'long' * 9}.csv find"])
def test_sweeps_differ_in_their_first_twenty_characters(name):
    names = []
    for _ in range(120):
        names.append(distinct_name(name, names))
    assert len({each[:20] for each in names}) == 120
    assert all(each.startswith(name.split()[0][:10]) for each in names)


def test_each_reducer_keeps_a_colour_of_its_own(store):
    experiment, reducers = store.open_experiment("tests"), [f"reducer{n}" for n in range(12)]
    colours = [views.colour_of(store, experiment, reducer) for reducer in reducers]
    assert len(set(colours)) == 12
    assert views.colour_of(Store(), experiment, reducers[5]) == colours[5]


def test_a_view_of_many_long_settings_fits_in_a_tag(store):
    swept = [f"{n}".ljust(views.MAX_COLUMN_NAME, "é") for n in range(30)]
    log = SweepLog(store, SweepAbout("tests", "é" * 300, "key", {}, METRIC, swept), None)
    log.conclude("é" * 9000, {}, {}, [], "basis")
    assert max(map(len, store.experiment(log.run.experiment_id).tags.values())) <= 5000


def test_a_long_or_secret_json_tag_is_still_json():
    about = {"name": "http://me:s3cr3t@host/a.csv", "cautions": ["x" * 3000, "y" * 3000]}
    (text,) = entries.storable_tags({Tag.DATASET: json.dumps(about)}).values()
    assert len(text) <= entries.MAX_VALUE
    assert json.loads(text)["name"] == "http://host/a.csv"
    assert [caution[0] for caution in json.loads(text)["cautions"]] == ["x", "y"]
