"""Finds and loads a stored model."""

import re
import sys
from pathlib import Path
from typing import Any

from dimsweep.errors import InputError, one_line
from dimsweep.inference.model import Model
from dimsweep.selection.summary import summarise
from dimsweep.text import without_passwords
from dimsweep.tracking import lookup
from dimsweep.tracking.artifacts import local_folder, model_location
from dimsweep.tracking.records import Run, Tag
from dimsweep.tracking.store import Store


def load_model(name: str | Path) -> Model:
    """`name` is "best", "smallest", a run's or a sweep's id, an experiment, or a model's URI."""
    import mlflow.pyfunc

    store = Store()
    with store.explaining_errors():
        uri = _locate(store, str(name))
    try:
        # It runs on the code that it carries, whichever dimsweep made it.
        model: Any = mlflow.pyfunc.load_model(uri, suppress_warnings=True).get_raw_model()
        _ = model.front
    except (AttributeError, NotImplementedError):
        raise InputError(f"{name} is not a model made by dimsweep.") from None
    except (mlflow.MlflowException, OSError) as error:
        raise InputError(f"Cannot load {name}: {without_passwords(one_line(error))}") from None
    return model  # type: ignore[no-any-return]


def _locate(store: Store, name: str) -> str:
    if match := re.fullmatch(r"runs:/(\w+)/model/?", name):
        name = match[1]
    elif name.startswith("models:/"):
        lookup.find_run(store, None)  # or MLflow would create an empty store to look in
        return name
    elif re.match(r"[\w+-]{2,}:/", name) or (Path(name) / "MLmodel").is_file():
        return name
    run = lookup.find_run(store, None if name == "smallest" else name)
    if run.tags[Tag.ROLE] == "sweep":
        run = _winner(store, run, smallest=name == "smallest")
    if not run.has_model:
        why = "keep_models dropped it" if run.finished else f"it is {run.outcome}"
        cure = "Repeat its sweep" + " without keep_models" * run.finished
        raise InputError(f"Run {run.id} has no model: {why}. {cure}.")
    folder = local_folder(run)
    if folder and (code := re.search(r"%[0-9a-fA-F]{2}", str(folder))):
        raise InputError(
            f"MLflow cannot load a model from a path that holds {code[0]}. Rename that folder "
            f"of {folder}; the store will follow."
        )
    return model_location(store, run)


def _winner(store: Store, sweep: Run, *, smallest: bool) -> Run:
    summary = summarise(store, lookup.members(store, sweep), sweep)
    if len(summary.decisive) > 1:
        raise InputError(
            "That sweep has a winner for each of its datasets or splits. Give a run id."
        )
    run = summary.run_named("smallest" if smallest else "best")
    if not run:
        raise InputError(f"No trial of the sweep '{sweep.name}' finished. Give another's id.")
    if summary.caution:
        print(summary.caution, file=sys.stderr)
    return run
