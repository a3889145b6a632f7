"""What dimsweep's own estimators add to scikit-learn's interface.

Any other scikit-learn estimator works in a sweep too. It just shares no work between trials.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from dimsweep.arrays import Array, Matrix
from dimsweep.digest import digest
from dimsweep.inference.step import Coder, Predictor
from dimsweep.traits import Traits

FLOATS = (np.float64, np.float32)


class Pruned(Exception):
    """Training was stopped because the monitor asked for it."""


class Diverged(ArithmeticError):
    """The training loss blew up."""


@dataclass(frozen=True)
class Shape:
    """The training rows that an estimator will be given. With folds, the fewest."""

    rows: int
    features: int
    image_shape: tuple[int, ...] | None = None  # (height, width) or (height, width, channels)
    classes: int | None = None
    sparse: bool = False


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

    labels: Array | None = None  # (rows,) numbered from 0; only for a reducer that `uses_labels`
    groups: Array | None = None  # (rows,) equal for training rows that no inner split may part
    validation: Matrix | None = None  # scaled like the training rows; only if it trains `by_epochs`
    # For each feature, the scaled values that a bounded output layer reaches at 0 and at 1.
    target_range: tuple[Array, Array] | None = None
    image_shape: tuple[int, ...] | None = None
    device: str = "cpu"  # "auto", "cpu", "cuda" or "cuda:N"
    # Hears (position among the estimators being fitted, epoch), and answers whether to stop it.
    report: Callable[[int, Epoch], bool] = never_stop
    # An estimator that was fitted earlier on these rows, and whose work may be reused: for a
    # reducer, one with the same `nest`; for a classifier, one of the same class.
    earlier: Any = None
    encoder: Coder | None = None  # for a classifier that tunes the encoder
    scoring_only: bool = False  # the fit only predicts held-out rows, and is then thrown away


@dataclass(frozen=True)
class Findings:
    """What a fitted estimator wants logged."""

    metrics: dict[str, float] = field(default_factory=dict)
    arrays: dict[str, Array] = field(default_factory=dict)  # small ones, for figures
    tags: dict[str, str] = field(default_factory=dict)  # each is logged as `dimsweep.<name>`
    warning: str | None = None  # a few words that flag the run in every table
    verdict: Literal["passed", "failed", "inconclusive"] | None = None  # "failed" fails the trial
    message: str | None = None  # the verdict as a sentence
    twin: Coder | None = None  # a reducer that should lead to the same predictions


@dataclass(frozen=True, eq=False)
class Lesson:
    """Unfitted reducers of one class, and the rows that they are all to be fitted on."""

    reducers: Sequence[Any]
    X: Matrix
    context: Context


class Estimator(BaseEstimator):  # type: ignore[misc]
    # A subclass may use a property instead, where a trait depends on a setting.
    traits: ClassVar[Traits] = Traits()

    def settle(self, shape: Shape) -> dict[str, Any]:
        """Return the values that automatic settings take on such data, without fitting.

        Raises InputError if a setting cannot work. Sweeps ask before they create any run.
        """
        return {}

    def choices(self) -> dict[str, list[Any]]:
        """For each setting that a trial chooses on its held-out rows, the values to try.

        A tie goes to the earlier value.
        """
        return {}

    def findings(self, X: Matrix) -> Findings:
        """Describe the fit, given the rows that it was fitted on."""
        return Findings()

    def _checked(self, X: Any) -> Matrix:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, **self._accepted())

    def _accepted(self) -> dict[str, Any]:
        return {"dtype": FLOATS, "accept_sparse": self.traits.takes_sparse and "csr"}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.traits.takes_sparse
        tags.target_tags.required |= self.traits.uses_labels
        return tags


class Reducer(TransformerMixin, Estimator):  # type: ignore[misc]
    """A subclass writes `_fit`, or else `fit_together`. A nested one has a setting `k`."""

    size_settings: ClassVar[tuple[str, ...]] = ("k",)  # they only say where a nested code is cut
    step_: Coder

    def largest_k(self, shape: Shape) -> int:
        """The widest code that it can make of such data."""
        return min(shape.rows, shape.features)

    def useful_k(self, shape: Shape) -> int:
        """The widest code that is worth trying, where dimsweep chooses the sizes."""
        return self.largest_k(shape)

    def suits(self, shape: Shape) -> str | None:
        """Why it has no chance on such data, if it has none. `find` then leaves it out."""
        return None

    def nest(self) -> str:
        """Equal for reducers of which one fit gives all the codes."""
        cut = self.size_settings if self.traits.nested else ()
        settings = {name: value for name, value in self.get_params().items() if name not in cut}
        return digest(type(self).__module__, type(self).__qualname__, settings)

    def _fit(self, X: Matrix, context: Context) -> Coder:
        """Fit on checked (rows, features), and return the step that encodes."""
        raise NotImplementedError

    @classmethod
    def fit_together(
        cls, reducers: Sequence[Self], X: Matrix, context: Context
    ) -> list[Exception | None]:
        """Fit all in place on checked rows, sharing work. Return what stopped each, if anything."""
        widest: dict[str, Self] = {}
        for reducer in sorted(reducers, key=lambda each: -(getattr(each, "k", None) or 0)):
            first = widest.setdefault(reducer.nest(), reducer)
            if first is reducer:
                reducer.step_ = reducer._fit(X, context)
                continue
            for name, value in vars(first).items():
                if name.endswith("_"):  # as scikit-learn names what was fitted
                    setattr(reducer, name, value)
            if reducer.traits.nested:
                reducer.step_ = first.step_.first(reducer.k)
        return [None] * len(reducers)

    @classmethod
    def fit_lessons(cls, lessons: Sequence[Lesson]) -> list[list[Exception | None]]:
        """`fit_together` on each lesson. A batched reducer may share steps between folds here."""
        return [cls.fit_together(each.reducers, each.X, each.context) for each in lessons]

    def fit(self, X: Any, y: Any = None, context: Context | None = None) -> Self:
        context = context or Context()
        if self.traits.uses_labels:
            X, y = validate_data(self, X, y, ensure_min_samples=2, **self._accepted())
            check_classification_targets(y)
            context = replace(context, labels=np.unique(y, return_inverse=True)[1])
        else:
            X = validate_data(self, X, ensure_min_samples=2, **self._accepted())
        (error,) = self.fit_together([self], X, context)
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
    """One that `tunes_encoder` is fitted on the scaled rows with `context.encoder`, and leaves a
    tuned copy of that in `encoder_`. Its `step_` then reads that copy's codes.
    """

    step_: Predictor

    def _fit(self, X: Matrix, labels: Array, context: Context) -> Predictor:
        """Fit on checked rows whose classes are numbered from 0."""
        raise NotImplementedError

    @classmethod
    def fit_together(
        cls,
        classifiers: Sequence[Self],
        sizes: Sequence[int],
        X: Matrix,
        labels: Array,
        context: Context,
    ) -> Iterator[int]:
        """Fit each in place on its first `sizes[i]` columns, and yield each i once it is done.

        `labels` are numbered from 0, and hold every class. No setting is left to `choices`.
        """
        classes = np.arange(labels.max() + 1)
        for index, (classifier, size) in enumerate(zip(classifiers, sizes, strict=True)):
            classifier.classes_, classifier.n_features_in_ = classes, size
            columns = X if size == X.shape[1] else X[:, :size]
            classifier.step_ = classifier._fit(columns, labels, context)
            context = replace(context, earlier=classifier)
            yield index

    def fit(self, X: Any, y: Any, context: Context | None = None) -> Self:
        X, y = validate_data(self, X, y, **self._accepted())
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("The training rows hold only one class; a classifier needs two.")
        if undecided := self.choices():
            raise ValueError(f"Only a sweep can choose {', '.join(undecided)}. Give a value.")
        self.settle(Shape(*X.shape))
        self.step_ = self._fit(X, labels, context or Context())
        return self

    def predict(self, X: Any) -> Array:
        codes = self._checked(X)
        return np.asarray(self.classes_[self.step_.predict(codes)])
