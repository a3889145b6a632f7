"""Steps that are a shift, a scale or one matrix product.

They compute in float64, so that a row's prediction does not depend on the rows around it.
"""

from dataclasses import dataclass

import numpy as np

from .blocks import Array
from .step import Coder, Predictor


@dataclass(frozen=True, eq=False)
class Identity(Coder):
    def encode(self, rows: Array) -> Array:
        return rows

    def decode(self, codes: Array) -> Array:
        return codes


@dataclass(frozen=True, eq=False)
class Scaling(Coder):
    offset: Array  # (features,) float64
    scale: Array  # (features,) float64

    def encode(self, rows: Array) -> Array:
        scaled: Array = rows - self.offset
        scaled /= self.scale
        return scaled

    def decode(self, codes: Array) -> Array:
        return np.asarray(codes * self.scale + self.offset)


@dataclass(frozen=True, eq=False)
class Projection(Coder):
    mean: Array  # (features,) float64
    components: Array  # (k, features), orthonormal rows

    def encode(self, rows: Array) -> Array:
        return np.asarray((rows - self.mean) @ self.components.T)

    def decode(self, codes: Array) -> Array:
        return np.asarray(codes @ self.components + self.mean)

    def first(self, k: int) -> "Projection":
        return Projection(self.mean, self.components[:k])

    def loadings(self) -> Array:
        return self.components


@dataclass(frozen=True, eq=False)
class LinearSoftmax(Predictor):
    weights: Array  # (classes, k) float64
    intercept: Array  # (classes,) float64

    def logits(self, codes: Array) -> Array:
        return np.asarray(codes @ self.weights.T + self.intercept)

    def predict(self, codes: Array) -> Array:
        return np.asarray(self.logits(codes).argmax(axis=1))

    def probabilities(self, codes: Array) -> Array:
        logits = self.logits(codes)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))
