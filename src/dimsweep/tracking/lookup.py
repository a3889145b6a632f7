"""Finds the runs that a user names."""

import re

from dimsweep.errors import InputError, suggestion
from dimsweep.tracking.records import Run, Tag
from dimsweep.tracking.store import Store


def sweeps(store: Store) -> list[Run]:
    """The one whose command was run last comes last."""
    found = store.runs(list(store.experiments().values()), {Tag.ROLE: "sweep"})
    return sorted(found, key=lambda sweep: float(sweep.tags.get(Tag.OPENED, 0)))


def latest_sweep(store: Store) -> Run | None:
    return next(reversed(sweeps(store)), None)


def members(store: Store, sweep: Run) -> list[Run]:
    return store.runs([sweep.experiment_id], {Tag.member_of(sweep.id): None})


def find_run(store: Store, name: str | None) -> Run:
    """By its id, or the start of that. Without a name, the latest sweep."""
    known = sweeps(store)
    if not known:
        raise InputError(
            f"There is no sweep in {store.address}. Run 'dimsweep train' first, or go to the "
            "folder where you ran it, or set MLFLOW_TRACKING_URI."
        )
    if name is None or name in ("latest", "best"):
        return known[-1]
    experiments = store.experiments()
    found = []
    if re.fullmatch(r"[0-9a-f]{4,32}", name):
        found = [sweep for sweep in known if sweep.id.startswith(name)]
        if not found and len(name) == 32:
            found = [run for run in [store.run(name)] if run and Tag.ROLE in run.tags]
        elif not found:
            trials = store.runs(list(experiments.values()), {Tag.ROLE: "trial"})
            found = [run for run in trials if run.id.startswith(name)]
    elif name in experiments:
        found = [sweep for sweep in known if sweep.experiment_id == experiments[name]][-1:]
    if len(found) > 1:
        raise InputError(f"Several runs have an id that starts with {name}. Give more of it.")
    if not found:
        used = {sweep.experiment_id for sweep in known}
        names = [
            "latest",
            "best",
            *(each for each, number in experiments.items() if number in used),
        ]
        raise InputError(f"'{name}' is no run id or experiment. {suggestion(name, names)}")
    return found[0]


def find_sweep(store: Store, name: str | None) -> Run:
    """A trial stands for the sweep that fitted it."""
    run = find_run(store, name)
    return run if run.tags[Tag.ROLE] == "sweep" else find_run(store, run.tags[Tag.PARENT])


def select(store: Store, names: list[str]) -> tuple[list[Run], list[Run]]:
    """The trials of these sweeps, runs and experiments; and the sweep named by each, if any.

    An experiment names its latest sweep.
    """
    trials, parents = [], []
    experiments = store.experiments()
    for name in names or ["latest"]:
        if names and name in experiments:
            trials += store.runs([experiments[name]], {Tag.ROLE: "trial"})
            parents += [s for s in sweeps(store) if s.experiment_id == experiments[name]][-1:]
        elif (run := find_run(store, name)).tags[Tag.ROLE] == "sweep":
            trials += members(store, run)
            parents.append(run)
        else:
            trials.append(run)
    return trials, parents
