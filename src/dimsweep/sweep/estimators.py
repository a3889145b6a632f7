"""Builds an unfitted estimator from its config, and checks it against the data."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from inspect import signature
from typing import Any

from hydra.errors import HydraException
from hydra.utils import get_object, instantiate
from sklearn.base import is_regressor

from dimsweep.errors import InputError, one_line, suggestion
from dimsweep.estimator import Shape
from dimsweep.trial.types import is_built_in


@dataclass(frozen=True)
class Built:
    estimator: Any
    automatic: dict[str, Any]  # the values that settings left open take on this data
    modules: frozenset[str]  # that define its parts, other than dimsweep's


@cache
def _parameters(kind: Any) -> frozenset[str]:
    return frozenset(signature(kind).parameters)


def estimator_class(group: str, config: dict[str, Any]) -> Any:
    if "_target_" not in config:
        raise InputError(f"The {group}'s YAML file needs a _target_: the estimator's class.")
    try:
        return get_object(config["_target_"])
    except (ImportError, ValueError) as error:
        cause = one_line(error.__cause__ or error)
        raise InputError(f"Cannot import the {group} {config['_target_']}: {cause}.") from None


def build(group: str, config: dict[str, Any], seed: int, shape: Shape, classes: list[Any]) -> Built:
    kind = estimator_class(group, config)
    accepted = _parameters(kind)
    arguments = {key: value for key, value in config.items() if key != "_target_"}
    if "width" not in accepted and arguments.keys() >= {"k", "width"}:  # another name for k
        del arguments["width"]
    if "k" in arguments and "k" not in accepted:
        size = arguments.pop("k")
        if "n_components" in accepted:
            arguments.setdefault("n_components", size)
        if not re.search(rf"\b{size}\b", repr(arguments)):
            raise InputError(
                f"Nothing in {config['_target_']} takes {group}.k. In its YAML file, pass it to "
                f"the setting that gives the code size, as in 'n_clusters: ${{{group}.k}}'."
            )
    if isinstance(arguments.get("class_weight"), dict):
        arguments["class_weight"] = _by_number(arguments["class_weight"], classes)
    try:
        if "_target_" in repr(arguments):
            estimator = instantiate({"_target_": kind, **arguments}, _convert_="all")
        else:
            estimator = kind(**arguments)
    except (HydraException, TypeError) as error:
        raise InputError(
            f"Cannot build the {group}: {one_line(error.__cause__ or error)}."
        ) from None
    needed = ("get_params", "fit", "transform" if group == "reducer" else "predict")
    for method in (method for method in needed if not hasattr(estimator, method)):
        raise InputError(f"{config['_target_']} cannot be a {group}: it has no {method} method.")
    if group == "classifier" and hasattr(estimator, "__sklearn_tags__") and is_regressor(estimator):
        raise InputError(f"{config['_target_']} is a regressor. Choose a classifier.")
    parameters = estimator.get_params()
    unseeded = [k for k in parameters if k.split("__")[-1] == "random_state" and k not in arguments]
    if seeds := {k: seed for k in unseeded if k == "random_state" or parameters[k] is None}:
        estimator.set_params(**seeds)
    if is_built_in(estimator):
        return Built(estimator, estimator.settle(shape), frozenset())
    return Built(estimator, {}, frozenset(_modules([estimator, *parameters.values()])))


def _modules(parts: list[Any]) -> Iterator[str]:
    for part in parts:
        if hasattr(part, "get_params"):
            yield type(part).__module__
        elif callable(part) and getattr(part, "__module__", None):
            yield part.__module__


def _by_number(weights: dict[Any, float], classes: list[Any]) -> dict[int, float]:
    """Estimators see classes as numbers, and users write their names."""
    numbers = {str(name): number for number, name in enumerate(classes)}
    for name in (name for name in map(str, weights) if name not in numbers):
        raise InputError(
            f"classifier.class_weight names no class '{name}'. {suggestion(name, numbers)}"
        )
    return {numbers[str(name)]: weight for name, weight in weights.items()}
