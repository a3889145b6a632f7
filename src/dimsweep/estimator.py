"""What dimsweep's own estimators add to scikit-learn's interface.

Any other scikit-learn estimator works in a sweep too. It just shares no work between trials.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from dimsweep.inference.step import Array, Coder, Predictor

FLOATS = (np.float64, np.float32)


class Pruned(Exception):
    """Training was stopped because the monitor asked for it."""


class Diverged(ArithmeticError):
    """The training loss blew up."""


@dataclass(frozen=True)
class Shape:
    """The training rows that an estimator will be given."""

    rows: int
    features: int
    image_shape: tuple[int, ...] | None = None  # (height, width) or (height, width, channels)


@dataclass(frozen=True)
class Epoch:
    number: int  # from 1 in each phase
    train_loss: float
    validation_loss: float | None
    phase: str = ""  # empty for a whole autoencoder; else "layer1", "layer2", ... or "tuning"


def never_stop(index: int, epoch: Epoch) -> bool:
    return False


@dataclass(frozen=True)
class Context:
    """What a trial knows beyond the training rows. Estimators use what they need."""

    validation: Array | None = None  # scaled like the training rows
    validation_labels: Array | None = None
    # For each feature, the scaled values that a bounded output layer reaches at 0 and at 1.
    target_range: tuple[Array, Array] | None = None
    image_shape: tuple[int, ...] | None = None
    device: str = "cpu"  # "auto", "cpu", "cuda" or "cuda:N"
    # Hears (position among the estimators being fitted, epoch), and answers whether to stop it.
    report: Callable[[int, Epoch], bool] = never_stop
    # An estimator of the same class, fitted earlier on these rows, whose work may be reused.
    earlier: Any = None
    encoder: Coder | None = None  # for a classifier that tunes the encoder


@dataclass(frozen=True)
class Findings:
    """What a fitted estimator wants logged."""

    metrics: dict[str, float] = field(default_factory=dict)
    arrays: dict[str, Array] = field(default_factory=dict)  # small ones, for figures
    warning: str | None = None  # a few words that flag the run in every table
    verdict: Literal["passed", "failed", "inconclusive"] | None = None  # "failed" fails the trial
    message: str | None = None  # the verdict as a sentence
    twin: Coder | None = None  # a reducer that should lead to the same predictions


class Estimator(BaseEstimator):  # type: ignore[misc]
    def settle(self, shape: Shape) -> dict[str, Any]:
        """Return the values that automatic settings take on such data, without fitting.

        Raises InputError if a setting cannot work. Sweeps ask before they create any run.
        """
        return {}

    def findings(self, X: Array) -> Findings:
        """Describe the fit, given the rows that it was fitted on."""
        return Findings()

    def _checked(self, X: Any) -> Array:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, dtype=FLOATS, reset=False))


class Reducer(TransformerMixin, Estimator):  # type: ignore[misc]
    # Each code is the first columns of every wider one, so one fit serves every k.
    nested: ClassVar[bool] = False
    # Its `step_` is a network that a classifier may go on training.
    tunable: ClassVar[bool] = False

    step_: Coder

    @classmethod
    def fit_together(
        cls, reducers: Sequence[Self], X: Array, context: Context
    ) -> list[Exception | None]:
        """Fit all in place on checked rows, sharing work. Return what stopped each, if anything."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None, context: Context | None = None) -> Self:
        X = validate_data(self, X, dtype=FLOATS, ensure_min_samples=2)
        (error,) = self.fit_together([self], X, context or Context())
        if error:
            raise error
        return self

    def transform(self, X: Any) -> Array:
        rows = self._checked(X)
        return self.step_.encode(rows)

    def inverse_transform(self, X: Any) -> Array | None:
        check_is_fitted(self)
        return self.step_.decode(check_array(X, dtype=FLOATS))


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    # It is fitted on the scaled rows with `context.encoder`, and leaves a tuned copy of that in
    # `encoder_`. Its `step_` then reads that copy's codes.
    tunes_encoder: ClassVar[bool] = False

    step_: Predictor

    def _fit(self, X: Array, labels: Array, context: Context) -> Predictor:
        """Fit on checked rows whose classes are numbered from 0."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, context: Context | None = None) -> Self:
        X, y = validate_data(self, X, y, dtype=FLOATS)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("The training rows hold only one class; a classifier needs two.")
        self.settle(Shape(*X.shape))
        self.step_ = self._fit(X, labels, context or Context())
        return self

    def predict(self, X: Any) -> Array:
        codes = self._checked(X)
        return np.asarray(self.classes_[self.step_.predict(codes)])
