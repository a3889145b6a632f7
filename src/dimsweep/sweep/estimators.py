"""Builds a trial's unfitted candidates from its config, and checks them against the data."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from functools import cache, partial
from inspect import signature
from itertools import product
from typing import Any

from sklearn.base import is_regressor

from dimsweep.config.targets import imported, instantiated
from dimsweep.digest import digest
from dimsweep.errors import InputError, one_line, suggestion
from dimsweep.estimator import Shape
from dimsweep.trial.fits import Candidate, Treatment
from dimsweep.trial.foreign import ForeignClassifier, ForeignReducer, is_native, needs_labels

# Both give the features a variance of 1 on average, so that one range of C suits any units.
AUTOMATIC_SCALINGS = ("standard", "common")
# From here a part of the rows says little about a network, and all of them cost too much twice.
COSTLY_TRAINING_ROWS = 8000


@dataclass(frozen=True)
class Built:
    estimator: Any  # a Reducer or a Classifier
    automatic: dict[str, Any]  # the values that settings left open take on this data
    modules: frozenset[str]  # that define it and its parts


def candidates_of(
    config: dict[str, Any], reducer: Any, classifier: Any, shape: Shape, device: str
) -> list[Candidate]:
    """One for each combination of the values that the trial is to choose among."""
    treatment = Treatment(config["code_scaling"], config["code_bits"])
    if treatment.rounds:
        treatment = Treatment(treatment.code_scaling, treatment.bits, config["share_bits"])
    if classifier.traits.tunes_encoder:
        if treatment.rounds:
            raise InputError(
                f"code_bits={treatment.bits} cannot round a code that the classifier goes on "
                "training. Choose another classifier, or leave out code_bits."
            )
        treatment = Treatment()
    scalings: list[dict[str, Any]] = [{}]
    if config["scaling"] == "auto":
        is_costly = reducer.traits.by_epochs and shape.rows > COSTLY_TRAINING_ROWS
        scalings = [{"scaling": each} for each in AUTOMATIC_SCALINGS[: 1 if is_costly else None]]
    variants = product(scalings, _variants("reducer", reducer), _variants("classifier", classifier))
    return [
        Candidate(
            reducing,
            classifying,
            scaled.get("scaling", config["scaling"]),
            treatment,
            scaled | reduced | classified,
            device,
        )
        for scaled, (reducing, reduced), (classifying, classified) in variants
    ]


def _variants(group: str, estimator: Any) -> Iterator[tuple[Any, dict[str, Any]]]:
    choices = estimator.choices()
    for values in product(*choices.values()):
        variant, chosen = copy(estimator), {}
        for name, value in zip(choices, values, strict=True):
            setattr(variant, name, value)
            chosen[f"{group}.{name}"] = value
        yield variant, chosen


def target_modules(config: Any) -> list[str]:
    """The module of every `_target_` in a config, however deep it lies."""
    if isinstance(config, list):
        return [module for item in config for module in target_modules(item)]
    if not isinstance(config, dict):
        return []
    modules = target_modules(list(config.values()))
    if isinstance(target := config.get("_target_"), str):
        modules.append(target.rpartition(".")[0])
    return modules


def build(group: str, config: dict[str, Any], seed: int, shape: Shape, classes: list[Any]) -> Built:
    """`group` is "reducer" or "classifier", and `config` is that group's."""
    estimator = unchecked(group, config, seed, classes)
    automatic = estimator.settle(shape)
    estimator.set_params(**automatic)  # so that every fold has the same
    parts = [getattr(estimator, "estimator", estimator), *estimator.get_params().values()]
    return Built(estimator, automatic, frozenset([*target_modules(config), *_modules(parts)]))


def unchecked(group: str, config: dict[str, Any], seed: int, classes: list[Any]) -> Any:
    """The Reducer or Classifier, before it is held against the data's shape."""
    arguments = {
        key: value for key, value in config.items() if key not in ("_target_", "uses_labels")
    }
    if isinstance(arguments.get("class_weight"), dict):
        arguments["class_weight"] = _by_number(arguments["class_weight"], classes)
    estimator = _construct(group, config.get("_target_"), arguments)
    needed = ("get_params", "fit", "transform" if group == "reducer" else "predict")
    if lacking := [method for method in needed if not hasattr(estimator, method)]:
        raise InputError(
            f"{config['_target_']} cannot be a {group}: it has no {lacking[0]} method."
        )
    if group == "classifier" and hasattr(estimator, "__sklearn_tags__") and is_regressor(estimator):
        raise InputError(f"{config['_target_']} is a regressor. Choose a classifier.")
    parameters = estimator.get_params()
    unseeded = [k for k in parameters if k.split("__")[-1] == "random_state" and k not in arguments]
    if seeds := {k: seed for k in unseeded if k == "random_state" or parameters[k] is None}:
        estimator.set_params(**seeds)
    if is_native(estimator):
        return estimator
    if group == "classifier":
        return ForeignClassifier(estimator)
    uses_labels = config.get("uses_labels", needs_labels(estimator))
    return ForeignReducer(estimator, digest(config, seed), bool(uses_labels))


def _construct(group: str, target: str | None, arguments: dict[str, Any]) -> Any:
    if target is None:
        raise InputError(f"The {group}'s YAML file needs a _target_: the estimator's class.")
    kind = imported(target, f"the {group}")
    accepted, arguments = _parameters(kind), dict(arguments)
    if "width" not in accepted and arguments.keys() >= {"k", "width"}:  # another name for k
        del arguments["width"]
    if "k" in arguments and "k" not in accepted:
        size = arguments.pop("k")
        if "n_components" in accepted:
            arguments.setdefault("n_components", size)
        if size not in _leaves(arguments):
            raise InputError(
                f"Nothing in {target} takes {group}.k. In its YAML file, pass it to "
                f"the setting that gives the code size, as in 'n_clusters: ${{{group}.k}}'."
            )
    if target_modules(arguments):
        return instantiated({"_target_": kind, **arguments}, f"the {group}")
    try:
        return kind(**arguments)
    except TypeError as error:
        raise InputError(f"Cannot build the {group}: {one_line(error)}.") from None


@cache
def _parameters(kind: Any) -> frozenset[str]:
    return frozenset(signature(kind).parameters)


def _leaves(value: Any) -> list[Any]:
    if not isinstance(value, dict | list):
        return [value]
    items = value.values() if isinstance(value, dict) else value
    return [leaf for item in items for leaf in _leaves(item)]


def _modules(parts: list[Any]) -> Iterator[str]:
    for part in parts:
        if hasattr(part, "get_params") and not isinstance(part, type):
            yield type(part).__module__
        elif isinstance(part, partial):
            yield from _modules([part.func, *part.args, *part.keywords.values()])
        elif callable(part) and getattr(part, "__module__", None):
            yield part.__module__


def _by_number(weights: dict[Any, float], classes: list[Any]) -> dict[int, float]:
    """Estimators see classes as numbers, and users write their names."""
    numbers = {str(name): number for number, name in enumerate(classes)}
    if unknown := [name for name in map(str, weights) if name not in numbers]:
        cure = suggestion(unknown[0], numbers)
        raise InputError(f"classifier.class_weight names no class '{unknown[0]}'. {cure}")
    return {numbers[str(name)]: weight for name, weight in weights.items()}
