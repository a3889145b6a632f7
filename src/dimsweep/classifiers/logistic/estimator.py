"""The scikit-learn face of the solver."""

from typing import Any

import numpy as np

from dimsweep.arrays import Array
from dimsweep.classifiers.logistic.curvature import Dense
from dimsweep.classifiers.logistic.problem import Problem
from dimsweep.classifiers.logistic.solver import Solution, minimise
from dimsweep.classifiers.weights import check_class_weight, weigh_classes
from dimsweep.errors import InputError
from dimsweep.estimator import Classifier, Context, Findings, Shape
from dimsweep.inference.linear import LinearSoftmax
from dimsweep.inference.threads import one_blas_thread
from dimsweep.settings.classifiers import LogisticSettings
from dimsweep.traits import Traits

THREADED_FEATURES = 1000  # from here on, the preconditioner's own products are worth BLAS threads


class Logistic(LogisticSettings, Classifier):
    """The problem that scikit-learn's `LogisticRegression(C=C)` poses.

    `context.earlier`, fitted on these columns and perhaps more after them, gives a warm start.
    """

    traits = Traits(batched=True)
    step_: LinearSoftmax
    solution_: Solution

    def choices(self) -> dict[str, list[Any]]:
        return {"C": [0.001, 0.01, 0.1, 1.0, 10.0]} if self.C == "auto" else {}

    def settle(self, shape: Shape) -> dict[str, Any]:
        if self.C != "auto" and not 0 < self.C < np.inf:
            raise InputError(f"classifier.C={self.C} must be a number above 0.")
        if self.max_iter < 1:
            raise InputError(f"classifier.max_iter={self.max_iter} must be at least 1.")
        check_class_weight(self.class_weight)
        return {}

    def _fit(self, X: Array, labels: Array, context: Context) -> LinearSoftmax:
        wide = X.shape[1] > len(X)
        centre = X.mean(axis=0, dtype=np.float64) if wide else np.zeros(X.shape[1])
        basis = None
        if wide:
            X, basis = _row_space(X - centre)
        row_weights = weigh_classes(self.class_weight, self.classes_, labels)[labels]
        # With two classes scikit-learn penalises one vector: the difference of the two here.
        C = float(self.C) / (2 if len(self.classes_) == 2 else 1)
        problem = Problem(X, labels, row_weights, C)
        start, hessian = self._start(problem, None if wide else context.earlier)
        with one_blas_thread(X.shape[1] < THREADED_FEATURES):
            self.solution_ = minimise(problem, start, hessian, self.max_iter)
        self.n_iter_ = max(1, self.solution_.iterations)
        self._warm = not wide
        weights = self.solution_.weights[1:]
        intercept = self.solution_.weights[0] - problem.mean @ weights
        if basis is not None:
            weights = basis @ weights
        return LinearSoftmax(np.ascontiguousarray(weights.T), intercept - centre @ weights)

    def _start(self, problem: Problem, earlier: "Logistic | None") -> tuple[Array, Dense | None]:
        width, classes = problem.design.shape[1], problem.classes
        # After many columns are dropped, the old weights are a worse start than none.
        if not (earlier and earlier._warm and width <= len(earlier.solution_.weights) < 2 * width):
            return np.zeros((width, classes)), None
        weights, hessian = earlier.solution_.weights, earlier.solution_.hessian
        if hessian:
            hessian = Dense(hessian.factor[: width * classes, : width * classes])
        return weights[:width], hessian

    def predict_proba(self, X: Any) -> Array:
        codes = self._checked(X)
        return self.step_.probabilities(codes)

    def findings(self, X: Array) -> Findings:
        solution = self.solution_
        return Findings(
            metrics={
                "converged": float(solution.converged),
                "logistic/objective": solution.objective,
                "logistic/iterations": solution.iterations,
            },
            warning=None if solution.converged else "not converged",
        )


def _row_space(centred: Array) -> tuple[Array, Array]:
    """The rows in an orthonormal basis of their span, where the penalised optimum lies; and it."""
    squares, left = np.linalg.eigh(centred @ centred.T)
    kept = squares > 1e-13 * squares[-1]
    if not kept.any():
        return centred[:, :1], np.eye(centred.shape[1], 1)
    lengths = np.sqrt(squares[kept])
    return left[:, kept] * lengths, centred.T @ (left[:, kept] / lengths)
