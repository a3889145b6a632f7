"""scikit-learn's `SVC`, with the pairs of classes fitted side by side."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any, Self

import numpy as np

from dimsweep.arrays import Array
from dimsweep.classifiers.weights import check_class_weight, weigh_classes
from dimsweep.errors import InputError
from dimsweep.estimator import Classifier, Context, Findings, Shape
from dimsweep.inference.neighbours import SupportVectors
from dimsweep.inference.threads import in_threads
from dimsweep.settings.classifiers import SVMSettings
from dimsweep.traits import Traits

KERNELS = ("rbf", "linear", "poly", "sigmoid")
# Below this, calling SVC once for each pair costs more than the threads win.
MIN_PAIR_ROWS = 600
# libsvm can run for hours on a linear kernel with unscaled codes. Such a fit is flagged instead.
MAX_ITERATIONS = 10_000_000
# Up to here the whole kernel matrix is small, and BLAS makes it far quicker than libsvm does.
MAX_MATRIX_ROWS = 3000


class SVM(SVMSettings, Classifier):
    # scikit-learn's SVC is slow to import, and most sweeps never need it.
    traits = Traits(batched=True, late_imports=("sklearn.svm",))
    step_: SupportVectors

    def choices(self) -> dict[str, list[Any]]:
        if self.C != "auto":
            return {}
        if self.kernel == "linear":  # it has no gamma, so its values grow with the columns
            return {"C": [0.001, 0.01, 0.1, 1.0]}
        return {"C": [0.1, 1.0, 10.0, 100.0]}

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

    @classmethod
    def fit_together(
        cls,
        classifiers: Sequence[Self],
        sizes: Sequence[int],
        X: Array,
        labels: Array,
        context: Context,
    ) -> Iterator[int]:
        """Classifiers that differ only in C or class weights share one kernel matrix."""
        groups: dict[tuple[Any, ...], list[int]] = {}
        for index, (each, size) in enumerate(zip(classifiers, sizes, strict=True)):
            each.classes_, each.n_features_in_ = np.arange(labels.max() + 1), size
            key = (size, each.kernel, each.gamma, each.degree, each.coef0)
            groups.setdefault(key, []).append(index)
        for (size, *_), indices in groups.items():
            columns = X[:, :size]
            kernel = classifiers[indices[0]]._kernel(columns)
            matrix = _kernel_matrix(columns, **kernel)
            for index in indices:
                classifiers[index].step_ = classifiers[index]._solve(
                    columns, labels, kernel, matrix
                )
                yield index

    def _fit(self, X: Array, labels: Array, context: Context) -> SupportVectors:
        kernel = self._kernel(X)
        return self._solve(X, labels, kernel, _kernel_matrix(X, **kernel))

    def _solve(
        self, X: Array, labels: Array, kernel: dict[str, Any], matrix: Array | None
    ) -> SupportVectors:
        from sklearn.svm import SVC

        classes = len(self.classes_)
        weights = weigh_classes(self.class_weight, self.classes_, labels)
        coefficients = np.zeros((classes - 1, len(X)))

        def fit_classes(chosen: tuple[int, ...]) -> Any:
            rows = np.flatnonzero(np.isin(labels, chosen))
            class_weight = {label: weights[label] for label in chosen}
            solver = partial(SVC, C=self.C, class_weight=class_weight, max_iter=MAX_ITERATIONS)
            if matrix is None:
                svc = solver(**kernel).fit(X[rows], labels[rows])
            else:
                among = matrix if len(rows) == len(X) else matrix[np.ix_(rows, rows)]
                svc = solver(kernel="precomputed").fit(among, labels[rows])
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

    def _kernel(self, X: Array) -> dict[str, Any]:
        return {
            "kernel": self.kernel,
            "gamma": self._gamma(X),
            "degree": self.degree,
            "coef0": self.coef0,
        }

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


def _kernel_matrix(X: Array, kernel: str, **settings: Any) -> Array | None:
    """(rows, rows), or None if that is too large."""
    from sklearn.metrics import pairwise_kernels

    if len(X) > MAX_MATRIX_ROWS:
        return None
    rows = X.astype(np.float64)
    if kernel == "rbf":  # distances ignore a shift, and lose fewer digits near the origin
        rows -= rows.mean(axis=0)
    return np.asarray(pairwise_kernels(rows, metric=kernel, filter_params=True, **settings))
