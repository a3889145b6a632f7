"""scikit-learn's `SVC`, with the pairs of classes fitted side by side."""

from itertools import combinations
from typing import Any

import numpy as np

from dimsweep.arrays import Array
from dimsweep.classifiers.weights import check_class_weight, weigh_classes
from dimsweep.errors import InputError
from dimsweep.estimator import Classifier, Context, Findings, Shape
from dimsweep.inference.neighbours import SupportVectors
from dimsweep.inference.threads import in_threads
from dimsweep.settings.classifiers import SVMSettings

KERNELS = ("rbf", "linear", "poly", "sigmoid")
# Below this, calling SVC once for each pair costs more than the threads win.
MIN_PAIR_ROWS = 600
# libsvm can run for hours on a linear kernel with unscaled codes. Such a fit is flagged instead.
MAX_ITERATIONS = 10_000_000


class SVM(SVMSettings, Classifier):
    step_: SupportVectors

    def choices(self) -> dict[str, list[Any]]:
        return {"C": [0.1, 1.0, 10.0, 100.0]} if self.C == "auto" else {}

    def settle(self, shape: Shape) -> dict[str, Any]:
        if self.C != "auto" and not 0 < self.C < np.inf:
            raise InputError(f"classifier.C={self.C} must be a number above 0.")
        if self.kernel not in KERNELS:
            raise InputError(
                f"classifier.kernel={self.kernel} must be one of {', '.join(KERNELS)}."
            )
        if self.gamma not in ("scale", "auto") and (isinstance(self.gamma, str) or self.gamma <= 0):
            raise InputError(f"classifier.gamma={self.gamma} must be scale, auto or above 0.")
        if shape.rows > self.max_rows:
            raise InputError(
                f"An SVM's time grows with the square of the rows, and {shape.rows:,} could take "
                f"hours. Use classifier=logistic or knn, or set classifier.max_rows={shape.rows}."
            )
        check_class_weight(self.class_weight)
        return {}

    def _fit(self, X: Array, labels: Array, context: Context) -> SupportVectors:
        from sklearn.svm import SVC  # slow to import, and most sweeps never need it

        classes = len(self.classes_)
        weights = weigh_classes(self.class_weight, self.classes_, labels)
        kernel: dict[str, Any] = {
            "kernel": self.kernel,
            "gamma": self._gamma(X),
            "degree": self.degree,
            "coef0": self.coef0,
        }
        coefficients = np.zeros((classes - 1, len(X)))

        def fit_classes(chosen: tuple[int, ...]) -> Any:
            rows = np.flatnonzero(np.isin(labels, chosen))
            class_weight = {label: weights[label] for label in chosen}
            svc = SVC(C=self.C, class_weight=class_weight, max_iter=MAX_ITERATIONS, **kernel)
            svc.fit(X[rows], labels[rows])
            support = rows[svc.support_]
            if len(chosen) > 2:
                coefficients[:, support] = svc.dual_coef_
                return svc.intercept_, svc.fit_status_
            # With two classes scikit-learn flips libsvm's signs.
            against = np.where(labels[support] == chosen[0], chosen[1] - 1, chosen[0])
            coefficients[against, support] = -svc.dual_coef_[0]
            return -svc.intercept_, svc.fit_status_

        size = 2 if 2 * len(X) / classes >= MIN_PAIR_ROWS else classes
        fits = in_threads(fit_classes, combinations(range(classes), size))
        self.converged_ = not any(status for _, status in fits)
        support = np.flatnonzero(coefficients.any(axis=0))
        support = support[np.argsort(labels[support], kind="stable")]
        counts = np.bincount(labels[support], minlength=classes)
        intercepts = np.concatenate([intercept for intercept, _ in fits])
        return SupportVectors(X[support], counts, coefficients[:, support], intercepts, **kernel)

    def _gamma(self, X: Array) -> float:
        """One value for all pairs, as a single `SVC` would choose it."""
        if self.gamma == "scale":
            variance = float(X.var(dtype=np.float64))
            return 1 / (X.shape[1] * variance) if variance else 1.0
        return 1 / int(X.shape[1]) if self.gamma == "auto" else float(self.gamma)

    def findings(self, X: Array) -> Findings:
        return Findings(
            metrics={
                "converged": float(self.converged_),
                "support_vectors": len(self.step_.vectors),
            },
            warning=None if self.converged_ else "not converged",
        )
