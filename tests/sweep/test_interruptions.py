"""Real processes, stopped in real ways."""

import errno
import json
import random
import signal
import sqlite3
import time
from contextlib import closing

import pytest
import requests

from dimsweep.tracking import trial_files
from harness import free_port, listens, wait_for

ARTIFACTS = ("confusion_matrix.png", "per_class.csv", "predictions.parquet")


def held_sweep(project):
    command = ("train", "-m", *project.scripted(), "classifier.n=1:4", "classifier.hold_at=3")
    process = project.start(*command)
    wait_for(lambda: project.statuses() == ["FINISHED", "FINISHED", "RUNNING"])
    return command, process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_finished_trials_and_marks_the_open_ones(project, number):
    command, process = held_sweep(project)
    process.send_signal(number)
    output = project.finish(process, status=128 + number)
    assert "repeat the command" in output
    assert "Traceback" not in output
    assert project.statuses() == ["FINISHED", "FINISHED", "KILLED"]
    assert project.statuses("sweep") == ["KILLED"]
    assert "This sweep was interrupted" in project.run("compare").out
    project.write("go", "")
    output = project.run(*command).out
    assert "Fitted 2 trials, reused 2" in output and "This sweep" not in output
    assert project.statuses("sweep") == ["FINISHED"]


def test_the_next_start_closes_a_dead_sweep_and_spares_a_live_one(project):
    _, process = held_sweep(project)
    project.sweep("reducer.k=2")
    assert "RUNNING" in project.statuses()
    process.kill()
    process.communicate()
    project.sweep("reducer.k=2")
    assert project.statuses() == ["FINISHED"] * 3 + ["KILLED"]
    assert project.statuses("sweep") == ["FINISHED", "KILLED"]


def test_the_same_command_twice_does_the_work_once(project):
    command, first = held_sweep(project)
    second = project.start(*command)
    wait_for(lambda: "Waiting" in second.stdout.readline())
    project.write("go", "")
    project.finish(first)
    assert "Fitted 0 trials, reused 4" in project.finish(second)
    assert [n for n, _ in project.fits()] == [1, 2, 3, 4]


def run_count(project):
    if not (project.folder / "mlflow.db").exists():
        return -1
    with closing(sqlite3.connect(project.folder / "mlflow.db", timeout=30)) as database:
        return database.execute("SELECT count(*) FROM runs").fetchone()[0]


def test_a_signal_stops_a_sweep_whose_results_come_faster_than_they_are_logged(project):
    grid = ("reducer.k=2:60", "classifier=svm", "classifier.C=0.5,2,5,20,50", "data.validation=0.1")
    process = project.start("train", "-m", "data=digits", *grid)
    before = wait_for(lambda: (count := run_count(project)) > 10 and count)
    process.send_signal(signal.SIGINT)
    project.finish(process, status=128 + signal.SIGINT)
    assert run_count(project) < before + 100


@pytest.mark.parametrize("search", [(), ("search.trials=30",)])
def test_kills_at_many_moments_lose_and_double_nothing(new_project, search):
    project, chance = new_project, random.Random(len(search))
    command = ("train", "-m", "data=digits", "reducer.k=1:30", *search)
    process = project.start(*command)
    wait_for((project.folder / "mlruns").exists)  # the store is about to be created
    for _ in range(9):
        time.sleep(chance.uniform(0, 0.25))
        process.kill()
        process.communicate()
        before, process = run_count(project), project.start(*command)
        wait_for(lambda: run_count(project) > before or process.poll() is not None)  # noqa: B023
    project.finish(process)
    finished = project.runs(status="FINISHED")
    assert sorted(run.data.metrics["k"] for run in finished) == list(range(1, 31))
    assert set(project.statuses()) <= {"FINISHED", "KILLED"}
    assert project.statuses("sweep") == ["FINISHED"]
    for run in finished:
        assert all((project.artifacts(run) / name).stat().st_size for name in ARTIFACTS)
        assert (project.model_folder(run) / "MLmodel").stat().st_size
    assert len(json.loads(project.run("compare", "--format", "json").out)) == 30


def test_a_full_disk_gives_a_clear_error_and_the_sweep_resumes(project, monkeypatch):
    write, calls = trial_files._write_predictions, []

    def filling(*arguments):
        calls.append(1)
        if len(calls) > 2:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(trial_files, "_write_predictions", filling)
        assert "the disk is full" in project.sweep("reducer.k=2:6", status=1).err
    assert "Fitted 3 trials, reused 2" in project.sweep("reducer.k=2:6").out
    assert "RUNNING" not in project.statuses()


def test_four_sweeps_create_one_store_while_the_ui_reads_it(new_project):
    project, port = new_project, free_port()
    sweeps = [
        project.start("train", "-m", "data=digits", f"reducer.k={k}:{k + 14}")
        for k in (1, 16, 31, 46)
    ]
    wait_for(lambda: run_count(project) > 0)
    ui = project.start("ui", "--no-browser", "--port", port)
    try:
        assert "Leaderboard" in ui.stdout.readline()
        search = f"http://127.0.0.1:{port}/api/2.0/mlflow/runs/search"

        def read_until_done():
            requests.post(search, json={"experiment_ids": ["1"]}, timeout=60).raise_for_status()
            time.sleep(0.3)
            return all(sweep.poll() is not None for sweep in sweeps)

        wait_for(read_until_done)
    finally:
        ui.terminate()
    for process in [*sweeps, ui]:
        project.finish(process)
    assert project.statuses() == ["FINISHED"] * 60
    wait_for(lambda: not listens(port))
