"""What a result was computed from. An old run answers for a new trial only if all of it is equal.

The code is found by following imports, from the estimators and from what runs a trial. So an edit
to one estimator leaves the others' results valid.
"""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import packages_distributions, version
from typing import Any

from dimsweep import __version__
from dimsweep.data.splits.partition import Partition
from dimsweep.digest import digest
from dimsweep.sweep.estimators import candidates_of
from dimsweep.sweep.imports import follow_imports
from dimsweep.tracking.model_files import Extras
from dimsweep.trial.classify import fit_classifiers
from dimsweep.trial.course import course
from dimsweep.trial.reduce import fit_reducers

# By import name. Of the libraries that dimsweep's own code uses, only these can change a number.
NUMERICAL_LIBRARIES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "torch": "torch",
    "pytorch_lightning": "pytorch-lightning",
}
# Settings that say where values lie, and not what they mean.
PLACES_IN_A_FILE = ("features", "label", "group")
_installed = cache(packages_distributions)
_version = cache(version)


@dataclass(frozen=True)
class Code:
    digest: str
    extras: Extras  # what a model must carry of it


@cache
def versions() -> dict[str, str]:
    libraries = (*NUMERICAL_LIBRARIES.values(), "mlflow", "optuna", "hydra-core")
    own = {"dimsweep": __version__, "python": sys.version.split()[0]}
    return own | {name: _version(name) for name in libraries}


def code_of(modules: Iterable[str]) -> Code:
    """Of a trial whose estimators are defined in these modules."""
    runners = (candidates_of, course, fit_reducers, fit_classifiers)
    reached = follow_imports(modules, ours=[function.__module__ for function in runners])
    files = {}
    for name, path in reached.users.items():
        depth = name.count(".") + (2 if path.name == "__init__.py" else 1)
        files["/".join(path.parts[-depth:])] = path.read_bytes()
    needed = {"skops"} if reached.users or reached.installed_for_user else set()
    for package in reached.installed_for_user:
        needed.update([package] if package == "dimsweep" else _installed().get(package, ()))
    numerical = (
        NUMERICAL_LIBRARIES[n] for n in reached.installed_for_us & NUMERICAL_LIBRARIES.keys()
    )
    pins = {name: _version(name) for name in {*numerical, *needed} - {"dimsweep"}}
    return Code(digest(reached.ours, files, pins), Extras(files, frozenset(needed)))


def setting_key(
    options: dict[str, str],
    config: dict[str, Any],
    partition: Partition,
    code: Code,
    score: str | None,
) -> str:
    """Shared by trials that differ only in their seeds. `score` is what chooses inside, if any."""
    # Where the data lies is left out: its content is in the fingerprint.
    named = {group: option for group, option in options.items() if group != "data"}
    recipe = {key: value for key, value in config.items() if key not in ("data", "seed")}
    source = partition.source
    # A model reads later files as its own were read, so one of equal values is no stand-in.
    reading = {
        name: value
        for name, value in source.schema.reading.items()
        if value is not None and name not in PLACES_IN_A_FILE
    }
    return digest(named, recipe, score, partition.settled, source.fingerprint, reading, code.digest)


def trial_key(setting: str, config: dict[str, Any], partition: Partition, *, refit: bool) -> str:
    return digest(setting, partition.fingerprint, config["seed"], config["data"]["seed"], refit)
