"""Lets estimator objects stand beside the options that YAML files give.

Each object gets an option file of its own for as long as its sweep runs. So it is composed, swept,
logged and reused like any other, and nothing further down knows the difference.
"""

import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from math import isfinite
from pathlib import Path
from typing import Any

import yaml
from sklearn.base import clone

from dimsweep.config.branch import CODE_SIZE
from dimsweep.config.composer import Composer
from dimsweep.config.overrides import Override
from dimsweep.config.plan import Plan, make_plan
from dimsweep.config.sweep_file import SweepFile, read_sweep_file
from dimsweep.errors import InputError, one_line
from dimsweep.sweep.fingerprint import fingerprint
from dimsweep.trial.foreign import is_native

SIZE_PARAMETERS = ("n_components", "k")
_held: list[tuple[str, Any]] = []  # each object of the sweeps that are running, by its fingerprint


def given(fingerprint: str, estimator: str, k: int | None = None, **settings: Any) -> Any:
    """The `_target_` of an object's option: a fresh copy with these settings.

    `estimator` only tells a run's reader what the object was.
    """
    copy = clone(dict(_held)[fingerprint])
    if k is not None:
        settings[_size_parameter(copy) or "k"] = k
    try:
        return copy.set_params(**settings)
    except ValueError as error:
        raise InputError(f"Cannot set up {estimator}: {one_line(error)}") from None


@contextmanager
def plan_with(objects: Mapping[str, Mapping[str, Any]], texts: list[str]) -> Iterator[Plan]:
    """The plan of the overrides `texts`, with `objects` (by group and name) as further options."""
    own, typed = Composer(), [Override.read(text) for text in texts]
    files = [each.value.strip("'\"") for each in typed if each.key == "sweep"]
    file = read_sweep_file(files[-1]) if files and files[-1] != "null" else SweepFile()
    arms = [{each.key: each for each in [*lines, *typed]} for lines in file.arms.values()]
    automatic = {key for arm in arms for key, each in arm.items() if each.value == "auto"}
    held, choices = [], []
    with tempfile.TemporaryDirectory(prefix="dimsweep-") as folder:
        for group, named in objects.items():
            (Path(folder) / group).mkdir()
            for name, estimator in named.items():
                _check(group, name, estimator, own.options(group))
                held.append((fingerprint(copy := clone(estimator)), copy))
                option = _option(group, *held[-1], automatic)
                (Path(folder) / group / f"{name}.yaml").write_text(yaml.safe_dump(option), "utf-8")
            chosen = [option for arm in arms for option in _chosen(group, arm, own)]
            choices.append(f"{group}={','.join(dict.fromkeys([*chosen, *named]))}")
        plan = make_plan([*texts, *choices], multirun=True, composer=Composer([folder]))
    if all(each.key != "reducer" for each in typed):  # a sweep file's own stay optional
        for branch in plan.branches:
            is_ours = branch.options["reducer"] not in objects.get("reducer", ())
            branch.is_optional = is_ours and CODE_SIZE in branch.automatic
    _held.extend(held)
    try:
        names = [f"+{name}" for named in objects.values() for name in named]
        yield replace(plan, overrides=[*texts, *names])
    finally:
        _held[:] = [entry for entry in _held if not any(entry is each for each in held)]


def _chosen(group: str, arm: dict[str, Override], composer: Composer) -> list[str]:
    """The options that the group would have without any object."""
    if group in arm:
        return arm[group].options(composer.options(group))
    return [composer.compose([])[0][group]]


def _check(group: str, name: Any, estimator: Any, taken: list[str]) -> None:
    is_name = isinstance(name, str) and re.fullmatch(r"[A-Za-z][\w-]{0,59}", name, re.ASCII)
    if not is_name or Override.read(f"{group}={name}").options([]) != [name]:
        raise InputError(f"{name!r} cannot name a {group}. Use letters, digits and _, as in my_1.")
    if name.lower() in map(str.lower, taken):
        raise InputError(f"There is a {group} {name} already. Call yours my_{name}, say.")
    if isinstance(estimator, type):
        raise InputError(f"The {group} {name} is a class. Pass an object: {estimator.__name__}().")
    needed = ("get_params", "fit", "transform" if group == "reducer" else "predict")
    if lacking := [method for method in needed if not hasattr(estimator, method)]:
        raise InputError(f"{name} cannot be a {group}: it has no {lacking[0]} method.")
    try:
        clone(estimator)
    except (AttributeError, RuntimeError, TypeError) as error:
        raise InputError(f"scikit-learn cannot clone {name}: {one_line(error)}") from None


def _size_parameter(estimator: Any) -> str | None:
    """Its own or, as in a Pipeline, that of the last of its parts which has one."""
    names = [name for name in estimator.get_params() if name.split("__")[-1] in SIZE_PARAMETERS]
    return next((name for name in (*SIZE_PARAMETERS, *names[::-1]) if name in names), None)


def _option(group: str, key: str, estimator: Any, automatic: set[str]) -> dict[str, Any]:
    """Its plain parameters become settings, which are logged and can be swept."""
    size = _size_parameter(estimator) if group == "reducer" else None
    option = {
        name: value
        for name, value in estimator.get_params(deep=False).items()
        if _is_plain(value)
        and name not in (size, "k", "estimator", "fingerprint")
        # Only dimsweep's own can choose a value, so any other keeps the one that it came with.
        and (is_native(estimator) or f"{group}.{name}" not in automatic)
    }
    if option.get("random_state") is None:  # it then follows `seed`
        option.pop("random_state", None)
    if isinstance(weights := getattr(estimator, "class_weight", None), dict):
        option["class_weight"] = {str(name): float(weight) for name, weight in weights.items()}
    if size:
        own = estimator.get_params()[size]
        option["k"] = own if type(own) is int else None
    described = {"fingerprint": key, "estimator": type(estimator).__name__}
    return {"_target_": f"{__name__}.{given.__name__}", **described, **option}


def _is_plain(value: Any) -> bool:
    """Whether YAML and Hydra hand it back unchanged."""
    if type(value) is str:
        return re.fullmatch(r"[A-Za-z][\w -]*", value) is not None
    return value is None or type(value) in (bool, int) or (type(value) is float and isfinite(value))
