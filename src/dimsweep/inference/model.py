"""A whole pipeline: raw input in, the user's own labels out."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .blocks import Array
from .front import Front
from .step import Coder, Predictor, Step

FORMAT = 1


@dataclass(frozen=True, eq=False)
class Model(Step):
    """Each method takes an array, a stack of images or a DataFrame."""

    front: Front
    reducer: Coder
    code_scaling: Coder
    classifier: Predictor
    classes: list[Any]
    tuned_encoder: Coder | None = None  # encodes in the reducer's place; it has no decoder
    format: int = FORMAT

    def transform(self, data: Any) -> Array:
        """The codes that the classifier reads: (rows, k)."""
        matrix = self.front.schema.to_matrix(data)
        codes = self.front.encode(matrix, self.tuned_encoder or self.reducer)
        return self.code_scaling.encode(codes)

    def predict(self, data: Any) -> Array:
        return np.asarray(np.array(self.classes)[self.classifier.predict(self.transform(data))])

    def predict_proba(self, data: Any) -> Array:
        """(rows, classes), in the order of `classes`."""
        probabilities = self.classifier.probabilities(self.transform(data))
        if probabilities is None:
            raise ValueError("this model's classifier gives no probabilities; logistic and knn do")
        return probabilities

    def reconstruct(self, data: Any) -> Array:
        """(rows, features), in the input's own units."""
        codes = self.front.encode(self.front.schema.to_matrix(data), self.reducer)
        rows = self.front.decode(codes, self.reducer)
        if rows is None:
            raise ValueError("this model's reducer cannot reconstruct; pca and autoencoders can")
        return rows
