"""Real schedulers and workers, each in its own process and folder."""

import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from pickle import dumps
from types import SimpleNamespace

import dask
import psutil
import pytest
from distributed import Client, LocalCluster, Status

from dimsweep.errors import ClusterError
from dimsweep.execution import connection
from dimsweep.execution.cluster import DaskExecutor
from harness import ROOT, background, free_port, kill_tree, wait_for


class Cluster:
    def __init__(self, folder, stack):
        self._folder, self._stack, port = folder, stack, free_port()
        self.address, self._workers = f"tcp://127.0.0.1:{port}", 0
        self.scheduler = self._start("scheduler", "--port", port, port=port)

    def _start(self, role, *arguments, **options):
        private = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        folder = self._folder / f"{role}{free_port()}"
        started = background("dask", role, *arguments, *private, folder=folder, **options)
        return self._stack.enter_context(started)

    def add_workers(self, count, *options, code=""):
        path = os.pathsep.join([str(code), os.environ.get("PYTHONPATH", "")])
        environment = {"MLFLOW_TRACKING_URI": "sqlite:////nowhere/mlflow.db", "PYTHONPATH": path}
        self._workers += count
        for _ in range(count):
            self._start("worker", self.address, "--nthreads", 1, *options, **environment)
        with Client(self.address, set_as_default=False) as client:
            wait_for(lambda: len(client.nthreads()) == self._workers, 60)


@pytest.fixture
def cluster(tmp_path):
    with ExitStack() as stack:
        yield Cluster(tmp_path, stack)


def outcomes(project, experiment):
    number = project.client.get_experiment_by_name(experiment).experiment_id
    runs = (run for run in project.runs() if run.info.experiment_id == number)
    return {run.info.run_name: run.data.metrics.get("val/f1_macro", -1) for run in runs}


def test_where_a_sweep_runs_changes_no_answer(project, cluster):
    cluster.add_workers(2)
    grid = (
        "reducer=pca,autoencoder",
        "reducer.k=4,8",
        "reducer.epochs=3",
        "classifier=logistic,knn",
    )
    search = ("reducer=autoencoder", "reducer.k=8", "reducer.epochs=8", "search.trials=8")
    search += ("reducer.lr=tag(log, interval(0.00001, 0.03))",)
    for name, overrides in (("grid", grid), ("search", search)):
        project.sweep(*overrides, f"experiment={name}")
        project.sweep(*overrides, f"experiment={name}2", f"cluster={cluster.address}")
        assert outcomes(project, f"{name}2") == pytest.approx(outcomes(project, name), abs=1e-9)
    assert -1 in outcomes(project, "search2").values()  # some were pruned


def test_local_workers_listen_on_loopback_and_survive_kills(project):
    overrides = (
        *project.scripted(),
        "classifier.n=1:6",
        "classifier.hold_at=2",
        "classifier.die_at=5",
    )
    process = project.start("train", "-m", *overrides, "workers=2")
    held = wait_for(lambda: dict(project.fits()).get(2))
    family = [psutil.Process(process.pid), psutil.Process(held)]
    listening = [c for member in family for c in member.net_connections() if c.status == "LISTEN"]
    assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
    os.kill(held, signal.SIGKILL)
    project.write("go", "")
    output = project.finish(process, status=1)
    assert "n=5 FAILED: it killed its worker" in output
    assert "distributed" not in output
    assert project.statuses() == ["FAILED"] + ["FINISHED"] * 5
    assert [n for n, _ in project.fits()].count(1) == 1


def test_each_local_worker_knows_its_place():
    with closing(connection.Connection(2, print)) as cluster:
        places = cluster.client.run(os.getenv, "DIMSWEEP_WORKER")
    assert sorted(places.values()) == ["0/2", "1/2"]


@pytest.fixture
def in_process():
    """A cluster without workers. Those that it starts are threads, which start at once."""
    private = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set({"distributed.worker.memory.pause": False}),
        LocalCluster(n_workers=0, threads_per_worker=1, processes=False, **private) as cluster,
    ):
        yield cluster


def test_an_adaptive_cluster_grows_to_what_is_wanted_and_shrinks_afterwards(in_process):
    in_process.adapt(minimum=0, maximum=8, interval="50ms")
    with closing(DaskExecutor(print, in_process.scheduler_address, "sweep", print)) as executor:
        assert executor.slots() == 0
        executor.want(3)
        wait_for(lambda: executor.slots() == 3, 30)
        assert len(in_process.plan) == 3
    wait_for(lambda: not in_process.scheduler.workers, 30)


def test_only_a_cluster_that_starts_workers_is_awaited_for_long(in_process, cluster, monkeypatch):
    wait_for(lambda: "cluster-manager-info" in in_process.scheduler.task_metadata)
    monkeypatch.setattr(connection, "NO_WORKER_SECONDS", -1)
    with closing(connection.Connection(in_process.scheduler_address, print)) as managed:
        assert managed.slots() == 0
    with pytest.raises(ClusterError, match="has no workers"):
        connection.Connection(cluster.address, print)


def test_a_task_is_taken_back_from_a_paused_worker(in_process, monkeypatch):
    monkeypatch.setattr(connection, "STALLED_SECONDS", 0)
    in_process.scale(1)
    in_process.wait_for_workers(1, timeout=30)
    (first,), notes = in_process.workers.values(), []
    with closing(connection.Connection(in_process.scheduler_address, notes.append)) as cluster:
        busy, waiting = (cluster.submit(time.sleep, 1) for _ in range(2))
        wait_for(lambda: len(first.state.tasks) == 2)
        in_process.loop.add_callback(setattr, first, "status", Status.paused)
        in_process.scale(2)
        wait_for(lambda: cluster.slots() == 1 and notes and busy.done() and waiting.done(), 30)
    assert f"The worker at {first.address} is paused for lack of memory" in notes[0]


def test_workers_that_lack_memory_are_reported_with_a_limit_that_is_enough(project, cluster):
    # Paused from the start, and yet never killed, whatever the libraries weigh.
    cluster.add_workers(1, "--memory-limit", "50MB", "--no-nanny")
    error = project.sweep(f"cluster={cluster.address}", status=1).err
    assert "Every worker is paused for lack of memory" in error
    cluster.add_workers(1, *re.search(r"--memory-limit \w+", error)[0].split())
    project.sweep(f"cluster={cluster.address}")


def test_a_worker_that_dies_under_too_small_a_limit_is_reported(in_process):
    in_process.worker_spec[0] = in_process.new_spec | {
        "options": in_process.new_spec["options"] | {"memory_limit": "20MB"}
    }
    in_process.scale(1)
    in_process.wait_for_workers(1, timeout=30)
    with closing(connection.Connection(in_process.scheduler_address, print)) as cluster:
        cluster.submit(time.sleep, 2)
        in_process.scale(0)
        with pytest.raises(ClusterError, match=r"died for lack of memory.*--memory-limit \d+MB"):
            wait_for(lambda: cluster.slots() < 0, 30)


def test_a_killed_driver_leaves_nothing_on_the_cluster(project, cluster):
    overrides = (*project.scripted(), "classifier.hold_at=0", f"cluster={cluster.address}")
    cluster.add_workers(1, code=project.folder)
    process = project.start("train", *overrides)
    wait_for(project.fits)
    with Client(cluster.address, set_as_default=False) as client:

        def left():
            names = client.run_on_scheduler(
                lambda dask_scheduler: [
                    *dask_scheduler.worker_plugins,
                    *dask_scheduler.extensions["queues"].queues,
                ]
            )
            names += client.run(lambda dask_worker: list(dask_worker.plugins)).popitem()[1]
            return [name for name in names if name.startswith("dimsweep")]

        assert left()
        kill_tree(process)
        project.write("go", "")
        wait_for(lambda: not left(), 30)


def test_a_lost_scheduler_is_an_error_and_the_sweep_resumes(project, cluster):
    command = ("train", "-m", *project.scripted(), "classifier.n=1:4", "classifier.hold_at=3")
    cluster.add_workers(1, code=project.folder)
    process = project.start(*command, f"cluster={cluster.address}")
    wait_for(lambda: project.statuses() == ["FINISHED", "FINISHED", "RUNNING"])
    kill_tree(cluster.scheduler)
    output = project.finish(process, status=1)
    assert "Lost the Dask scheduler" in output
    assert "Traceback" not in output
    project.write("go", "")
    assert "Fitted 2 trials, reused 2" in project.run(*command).out


def test_a_sweep_outlives_a_restart_of_its_cluster(project, cluster):
    overrides = (*project.scripted(), "classifier.n=1:3", "classifier.hold_at=2")
    cluster.add_workers(1, code=project.folder)
    process = project.start("train", "-m", *overrides, f"cluster={cluster.address}")
    wait_for(lambda: len(project.fits()) == 2)
    with Client(cluster.address, set_as_default=False) as client:
        client.restart()
    project.write("go", "")
    project.finish(process)
    assert project.statuses() == ["FINISHED"] * 3


def test_a_result_that_cannot_be_read_is_an_error_and_not_a_hang(project, cluster, monkeypatch):
    def unreadable(content):
        raise ModuleNotFoundError("No module named 'elsewhere'")

    cluster.add_workers(1)
    pickle = SimpleNamespace(dumps=dumps, loads=unreadable)
    monkeypatch.setattr("dimsweep.execution.cluster.pickle", pickle)
    assert "'elsewhere'" in project.sweep(f"cluster={cluster.address}", status=1).err


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc reads Dask's setting")
def test_freed_memory_is_reused_while_a_job_runs_and_only_then():
    program = """if True:
        import resource
        from dimsweep.execution.allocator import reusing_memory
        def faults():
            before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
            for _ in range(50):
                bytearray(b"x") * 2**20
            print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
        with reusing_memory():
            faults()
        faults()
    """
    # Once Dask no longer sets this for its workers, the allocator needs nothing from us.
    threshold = dask.config.get("distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_")
    environment = os.environ | {"MALLOC_TRIM_THRESHOLD_": str(threshold)}
    output = subprocess.check_output([sys.executable, "-c", program], env=environment)
    during, after = map(int, output.split())
    assert 10 * during < after


def test_a_worker_with_another_version_is_reported(project, cluster, tmp_path):
    package = shutil.copytree(ROOT / "src/dimsweep", tmp_path / "other/dimsweep")
    (package / "__init__.py").write_text('__version__ = "9.9"')
    cluster.add_workers(1, code=package.parent)
    assert "has dimsweep 9.9" in project.sweep(f"cluster={cluster.address}", status=1).err
    assert not project.runs()


def test_an_address_where_nothing_listens_is_reported(project):
    error = project.sweep(f"cluster=tcp://127.0.0.1:{free_port()}", status=1).err
    assert "No Dask scheduler answers" in error
