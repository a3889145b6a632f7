"""Nearest neighbours, stored as plain arrays."""

from typing import Any

import numpy as np

from dimsweep.arrays import Array
from dimsweep.errors import InputError
from dimsweep.estimator import Classifier, Context, Shape
from dimsweep.inference.neighbours import Neighbours
from dimsweep.settings.classifiers import KNNSettings


class KNN(KNNSettings, Classifier):
    step_: Neighbours

    def settle(self, shape: Shape) -> dict[str, Any]:
        if not 1 <= self.n_neighbors <= shape.rows:
            raise InputError(
                f"classifier.n_neighbors={self.n_neighbors} must be from 1 to {shape.rows}, "
                "the number of training rows."
            )
        if self.weights not in ("uniform", "distance"):
            raise InputError(f"classifier.weights={self.weights} must be uniform or distance.")
        return {}

    def _fit(self, X: Array, labels: Array, context: Context) -> Neighbours:
        return Neighbours(np.ascontiguousarray(X), labels, self.n_neighbors, self.weights)

    def predict_proba(self, X: Any) -> Array:
        codes = self._checked(X)
        return self.step_.probabilities(codes)
