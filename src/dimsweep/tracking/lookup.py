"""Finds the runs that a user names."""

import re

from dimsweep.errors import InputError, suggestion
from dimsweep.tracking.records import Run, Tag
from dimsweep.tracking.store import Store


def sweeps(store: Store) -> list[Run]:
    """The one whose command was run last comes last."""
    found = store.runs_of_any_format(list(store.experiments().values()), {Tag.ROLE: "sweep"})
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
        found = known[-1:]
    else:
        # An experiment's whole name, such as `face` or `2024`, outranks the start of an id.
        experiment = store.experiments().get(name)
        found = [sweep for sweep in known if sweep.experiment_id == experiment][-1:]
        found = found or _by_id(store, name, known)
        if not found:
            raise InputError(f"'{name}' is no run id or experiment. {_nearest(store, name, known)}")
    if len(found) > 1:
        raise InputError(f"Several runs have an id that starts with {name}. Give more of it.")
    found[0].check_format()
    return found[0]


def _by_id(store: Store, start: str, known: list[Run]) -> list[Run]:
    if not re.fullmatch(r"[0-9a-f]{4,32}", start):
        return []
    if found := [sweep for sweep in known if sweep.id.startswith(start)]:
        return found
    if len(start) == 32:
        return [run for run in [store.run(start)] if run and Tag.ROLE in run.tags]
    trials = store.runs_of_any_format(list(store.experiments().values()), {Tag.ROLE: "trial"})
    return [run for run in trials if run.id.startswith(start)]


def _nearest(store: Store, name: str, known: list[Run]) -> str:
    used = {sweep.experiment_id for sweep in known}
    experiments = [each for each, number in store.experiments().items() if number in used]
    return suggestion(name, ["latest", "best", *experiments])


def find_sweep(store: Store, name: str | None) -> Run:
    """A trial stands for the latest sweep that used it."""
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
