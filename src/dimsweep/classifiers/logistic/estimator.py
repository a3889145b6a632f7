"""The scikit-learn face of the solvers."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np

from dimsweep.arrays import Array, Matrix
from dimsweep.classifiers.logistic.scheduling import Regression, Request, regress
from dimsweep.classifiers.weights import check_class_weight, weigh_classes
from dimsweep.errors import InputError
from dimsweep.estimator import Classifier, Context, Findings, Shape
from dimsweep.inference.linear import LinearSoftmax
from dimsweep.settings.classifiers import LogisticSettings
from dimsweep.traits import Traits


class Logistic(LogisticSettings, Classifier):
    """The problem that scikit-learn's `LogisticRegression(C=C)` poses.

    On many rows, `context.earlier` may give a warm start. It was fitted on the same rows, with any
    settings and any number of these columns.
    """

    traits = Traits(batched=True, takes_sparse=True)
    step_: LinearSoftmax
    regression_: Regression

    def choices(self) -> dict[str, list[Any]]:
        return {"C": [0.001, 0.01, 0.1, 1.0, 10.0]} if self.C == "auto" else {}

    def settle(self, shape: Shape) -> dict[str, Any]:
        if self.C != "auto" and not 0 < self.C < np.inf:
            raise InputError(f"classifier.C={self.C} must be a number above 0.")
        if self.max_iter < 1:
            raise InputError(f"classifier.max_iter={self.max_iter} must be at least 1.")
        check_class_weight(self.class_weight)
        return {}

    @classmethod
    def fit_together(
        cls,
        classifiers: Sequence[Self],
        sizes: Sequence[int],
        X: Matrix,
        labels: Array,
        context: Context,
    ) -> Iterator[int]:
        classes, positions = np.arange(labels.max() + 1), {}
        for index, (classifier, size) in enumerate(zip(classifiers, sizes, strict=True)):
            classifier.classes_, classifier.n_features_in_ = classes, size
            positions[classifier._request(size, labels)] = index
        for regression in _regress(list(positions), X, labels, context):
            index = positions[regression.request]
            classifiers[index]._adopt(regression)
            yield index

    def _fit(self, X: Matrix, labels: Array, context: Context) -> LinearSoftmax:
        (regression,) = _regress([self._request(X.shape[1], labels)], X, labels, context)
        self._adopt(regression)
        return self.step_

    def _request(self, size: int, labels: Array) -> Request:
        row_weights = weigh_classes(self.class_weight, self.classes_, labels)[labels]
        total = row_weights.sum()
        # With two classes scikit-learn penalises one vector: the difference of the two here.
        C = float(self.C) / (2 if len(self.classes_) == 2 else 1)
        return Request(size, row_weights / total, 1 / (C * total), self.max_iter)

    def _adopt(self, regression: Regression) -> None:
        self.regression_, self.step_ = regression, regression.step
        self.n_iter_ = max(1, regression.solution.iterations)

    def predict_proba(self, X: Any) -> Array:
        codes = self._checked(X)
        return self.step_.probabilities(codes)

    def findings(self, X: Matrix) -> Findings:
        solution = self.regression_.solution
        return Findings(
            metrics={
                "converged": float(solution.converged),
                "logistic/objective": solution.objective,
                "logistic/iterations": solution.iterations,
            },
            warning=None if solution.converged else "not converged",
        )


def _regress(
    requests: list[Request], X: Matrix, labels: Array, context: Context
) -> Iterator[Regression]:
    earlier = context.earlier.regression_ if context.earlier else None
    return regress(requests, X, labels, scoring_only=context.scoring_only, earlier=earlier)
