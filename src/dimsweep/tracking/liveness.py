"""Tells a live sweep from a dead one, and closes what a dead one left open.

On one machine a file lock says so at once, as it dies with its process. Across machines that share
a server, a heartbeat does.
"""

import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from time import sleep, time

from filelock import BaseFileLock, FileLock, Timeout

from dimsweep.digest import digest
from dimsweep.tracking.entries import end_run
from dimsweep.tracking.lookup import sweeps
from dimsweep.tracking.records import Run, Tag
from dimsweep.tracking.store import Store

HEARTBEAT_SECONDS = 20
# Longer than MLflow's own retries, and than clocks are likely to disagree.
SILENCE_SECONDS = 330


def owner(store: Store) -> str:
    return digest(socket.gethostname(), str(store.state))


def _lock(store: Store, key: str) -> BaseFileLock:
    return FileLock(store.state / f"{digest(key)}.lock", thread_local=False)


def _lives_elsewhere(store: Store, sweep: Run) -> bool:
    remote = not store.file and sweep.tags.get(Tag.OWNER) != owner(store)
    recent = time() - float(sweep.tags.get(Tag.HEARTBEAT, 0)) < SILENCE_SECONDS
    return sweep.status == "RUNNING" and remote and recent


def sweeps_with_key(store: Store, key: str) -> list[Run]:
    experiments = list(store.experiments().values())
    return store.runs_of_any_format(experiments, {Tag.ROLE: "sweep", Tag.KEY: key})


@contextmanager
def exclusively(store: Store, key: str, on_wait: Callable[[], None]) -> Iterator[None]:
    """Hold a sweep's identity, after waiting for any process that is running the same sweep."""
    lock = _lock(store, key)
    try:
        lock.acquire(timeout=0.5)  # another process may just be checking on it
    except Timeout:
        on_wait()
        lock.acquire()
    try:
        waited = False
        while any(_lives_elsewhere(store, sweep) for sweep in sweeps_with_key(store, key)):
            if not waited:
                on_wait()
            waited = True
            sleep(2)
        yield
    finally:
        lock.release()


@contextmanager
def heartbeat(store: Store, sweep: Run) -> Iterator[None]:
    stopped = Event()

    def beat() -> None:
        while not stopped.wait(HEARTBEAT_SECONDS):
            with suppress(Exception):  # the sweep's own next write reports an outage
                store.client.set_tag(sweep.id, Tag.HEARTBEAT, str(time()))

    if not store.file:
        Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        stopped.set()


def close_open_trials(store: Store, sweep: Run) -> None:
    for run in store.runs([sweep.experiment_id], {Tag.PARENT: sweep.id}):
        if run.status == "RUNNING":
            if Tag.MODEL in run.tags:  # it stopped while it stored its model
                store.writer.delete_model(run.tags[Tag.MODEL])
            end_run(store, run, "KILLED")


def close_dead_sweeps(store: Store, held_key: str) -> None:
    """`held_key` is the caller's own, so no other process here can be running that sweep."""
    for sweep in sweeps(store):
        if (
            sweep.status != "RUNNING"
            or sweep.is_from_newer_release
            or _lives_elsewhere(store, sweep)
        ):
            continue
        key = sweep.tags[Tag.KEY]
        lock = _lock(store, key)
        with suppress(Timeout):
            if key != held_key:
                lock.acquire(blocking=False)
            try:
                # It may have ended by itself since it was read.
                if (now := store.run(sweep.id)) and now.status == "RUNNING":
                    close_open_trials(store, sweep)
                    end_run(store, sweep, "KILLED")
            finally:
                lock.release()
