"""Gives any scikit-learn estimator the interface of dimsweep's own."""

import inspect
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from dimsweep.arrays import Array
from dimsweep.errors import InputError, one_line
from dimsweep.estimator import Classifier, Context, Findings, Reducer
from dimsweep.inference.foreign import Archive, ForeignCoder, ForeignPredictor
from dimsweep.inference.step import Coder, Predictor, Step
from dimsweep.traits import Traits

STORING = ("skops.io",)


@dataclass(frozen=True)
class _Unstored:
    """Stands in for an `Archive` until a model is wanted, and where none can be written."""

    estimator: Any


@dataclass(eq=False, repr=False)
class ForeignReducer(Reducer):
    estimator: Any
    identity: str  # of its config and its seed
    uses_labels: bool

    @property
    def traits(self) -> Traits:  # type: ignore[override]
        decodes = hasattr(self.estimator, "inverse_transform")
        return Traits(uses_labels=self.uses_labels, decodes=decodes, late_imports=STORING)

    def nest(self) -> str:
        return self.identity

    def _fit(self, X: Array, context: Context) -> Coder:
        targets = context.labels
        if targets is not None and _regresses(self.estimator):
            targets = np.eye(targets.max() + 1)[targets]  # class numbers are no amounts
        try:
            self.fitted_, self.converged_ = _fit_copy(self.estimator, X, targets)
        except (AttributeError, TypeError, ValueError) as error:
            if targets is None and "None" in str(error):
                raise InputError(
                    f"{one_line(error)}. If this reducer needs the labels, add "
                    "'uses_labels: true' to its YAML file."
                ) from error
            raise
        return ForeignCoder(_Unstored(self.fitted_))  # type: ignore[arg-type]

    def findings(self, X: Array) -> Findings:
        return _convergence(self.converged_)


@dataclass(eq=False, repr=False)
class ForeignClassifier(Classifier):
    estimator: Any

    traits = Traits(late_imports=STORING)

    def _fit(self, X: Array, labels: Array, context: Context) -> Predictor:
        self.fitted_, self.converged_ = _fit_copy(self.estimator, X, labels)
        return ForeignPredictor(_Unstored(self.fitted_))  # type: ignore[arg-type]

    def findings(self, X: Array) -> Findings:
        return _convergence(self.converged_)


def is_native(estimator: Any) -> bool:
    """Whether its fitted step computes what its own methods would."""
    if not isinstance(estimator, Reducer | Classifier):
        return False
    methods = ("fit", "transform", "predict")
    definitions = [
        next(kind for kind in type(estimator).__mro__ if name in vars(kind))
        for name in methods
        if hasattr(estimator, name)
    ]
    return all(_ships(kind, levels=1) for kind in definitions)


def needs_labels(estimator: Any) -> bool:
    """Whether a foreign reducer, or any part of it, says that it learns from labels."""
    return bool(_supervised_parts(estimator))


def storable_coder(reducer: Reducer) -> tuple[Coder, str | None]:
    """The step to store; or one that only runs here, and why."""
    if _is_stored_as_arrays(reducer):
        return reducer.step_, None
    archive, fault = _archived(getattr(reducer, "fitted_", reducer))
    return ForeignCoder(archive), fault


def storable_predictor(classifier: Classifier) -> tuple[Predictor, str | None]:
    """The step to store; or one that only runs here, and why."""
    if _is_stored_as_arrays(classifier):
        return classifier.step_, None
    archive, fault = _archived(getattr(classifier, "fitted_", classifier))
    return ForeignPredictor(archive), fault


def _is_stored_as_arrays(estimator: Reducer | Classifier) -> bool:
    """A model carries only the steps that are defined beside `Step`."""
    is_adapter = isinstance(estimator, ForeignReducer | ForeignClassifier)
    return not is_adapter and _ships(type(estimator.step_), levels=0)


def _ships(kind: type, *, levels: int) -> bool:
    """Whether a class is defined in the folder of `Step`, or that many levels above it."""
    return Path(inspect.getfile(kind)).is_relative_to(Path(inspect.getfile(Step)).parents[levels])


def _archived(estimator: Any) -> tuple[Any, str | None]:
    try:
        archive = Archive.of(estimator)
        _ = archive.estimator  # some archives can be written, but not read
    except Exception as error:
        name = type(estimator).__name__
        return _Unstored(None), f"skops cannot store {name}: {one_line(error)[:200]}"
    for kind in archive.types:
        if kind.startswith("__main__."):  # no other process could find it
            return _Unstored(None), (
                f"{kind.removeprefix('__main__.')} is defined in a notebook or script. "
                "Put it in a module to get its model"
            )
    return archive, None


def _fit_copy(estimator: Any, X: Array, targets: Array | None) -> tuple[Any, bool]:
    """A fitted copy, and whether it converged."""
    fitted = clone(estimator)
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always", ConvergenceWarning)
        fitted.fit(np.array(X), targets)  # a copy, as it may write to its input
    return fitted, not any(issubclass(each.category, ConvergenceWarning) for each in heard)


def _convergence(converged: bool) -> Findings:
    return Findings() if converged else Findings({"converged": 0.0}, warning="not converged")


def _supervised_parts(estimator: Any) -> list[Any]:
    parts = [estimator, *estimator.get_params().values()]
    fitted = [p for p in parts if hasattr(p, "fit") and not isinstance(p, type | Pipeline)]
    return [part for part in fitted if _is_supervised(part)]


def _is_supervised(part: Any) -> bool:
    second = list(inspect.signature(part.fit).parameters.values())[1:2]
    if any(p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD for p in second):
        return True
    if not hasattr(part, "__sklearn_tags__"):
        return False
    return bool(get_tags(part).target_tags.required or is_classifier(part))


def _regresses(estimator: Any) -> bool:
    """Whether all that read the labels are regressors which can take a column for each class."""
    parts = _supervised_parts(estimator)
    return bool(parts) and all(
        hasattr(part, "__sklearn_tags__")
        and is_regressor(part)
        and get_tags(part).target_tags.multi_output
        for part in parts
    )
