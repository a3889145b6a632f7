"""Classifiers that compare a row with stored training rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .blocks import Array, in_blocks
from .step import Predictor


@dataclass(frozen=True, eq=False)
class SupportVectors(Predictor):
    """One-against-one voting, with the coefficients laid out as libsvm does."""

    vectors: Array  # (support vectors, k), ordered by class
    counts: Array  # (classes,) support vectors of each class
    coefficients: Array  # (classes - 1, support vectors), against each other class in turn
    intercepts: Array  # (pairs,) in the order (0, 1), (0, 2), ...
    kernel: str
    gamma: float
    degree: int
    coef0: float

    def predict(self, codes: Array) -> Array:
        return self._in_blocks(lambda rows: self._votes(self._margins(rows)).argmax(axis=1), codes)

    def leanings(self, codes: Array) -> Array:
        """scikit-learn's one-against-rest decision values; with two classes, (-value, value)."""
        return self._in_blocks(self._lean, codes)

    def _in_blocks(self, function: Callable[[Array], Array], codes: Array) -> Array:
        return in_blocks(function, codes, len(self.counts) ** 2 + 4096)

    @cached_property
    def _centre(self) -> Array:
        # Distances ignore a shift, and lose fewer digits near the origin.
        if self.kernel == "rbf":
            return np.asarray(self.vectors.mean(axis=0, dtype=np.float64))
        return np.zeros(self.vectors.shape[1])

    @cached_property
    def _by_class(self) -> list[tuple[Array, Array]]:
        """Each class's vectors, extended as `_kernel` needs, and their coefficients."""
        vectors = self.vectors - self._centre
        if self.kernel == "rbf":
            squares = np.einsum("ij,ij->i", vectors, vectors)
            vectors = np.column_stack([2 * vectors, -squares, -np.ones(len(vectors))])
        cuts = np.cumsum(self.counts)[:-1]
        parts = zip(np.split(vectors, cuts), np.split(self.coefficients.T, cuts), strict=True)
        if self.kernel == "linear":
            return [(weights.T @ part, np.eye(weights.shape[1])) for part, weights in parts]
        return [(self.gamma * part, weights) for part, weights in parts]

    def _kernel(self, products: Array) -> Array:
        if self.kernel == "rbf":
            return np.asarray(np.exp(products, out=products))
        if self.kernel == "poly":
            return (products + self.coef0) ** self.degree
        if self.kernel == "sigmoid":
            return np.asarray(np.tanh(products + self.coef0))
        return products

    def _margins(self, codes: Array) -> Array:
        """(rows, pairs), above 0 where the first class of the pair wins."""
        rows = codes - self._centre
        if self.kernel == "rbf":  # one product then gives -gamma |row - vector|^2
            rows = np.column_stack([rows, np.ones(len(rows)), np.einsum("ij,ij->i", rows, rows)])
        sums = np.stack([self._kernel(rows @ part.T) @ w for part, w in self._by_class], axis=1)
        first, second = np.triu_indices(len(self.counts), 1)
        return np.asarray(sums[:, first, second - 1] + sums[:, second, first] + self.intercepts)

    def _votes(self, margins: Array) -> Array:
        return self._by_pair_member(margins > 0, margins <= 0)

    def _by_pair_member(self, for_first: Array, for_second: Array) -> Array:
        """Add what each pair gives its two classes, (rows, pairs), up to (rows, classes)."""
        classes = len(self.counts)
        first, second = np.triu_indices(classes, 1)
        given = np.zeros((len(for_first), classes, classes))
        given[:, first, second], given[:, second, first] = for_first, for_second
        return np.asarray(given.sum(axis=2))

    def _lean(self, codes: Array) -> Array:
        margins = self._margins(codes)
        sums = self._by_pair_member(margins, -margins)
        if len(self.counts) == 2:
            return sums
        # The margins stay within a third of a vote, so that they only part classes that tie.
        return np.asarray(self._votes(margins) + sums / (3 * (np.abs(sums) + 1)))


@dataclass(frozen=True, eq=False)
class Neighbours(Predictor):
    """The training codes. scikit-learn's search over them is built on first use."""

    codes: Array  # (rows, k)
    labels: Array  # (rows,)
    n_neighbors: int
    weights: str

    @cached_property
    def _search(self) -> Any:
        from sklearn.neighbors import KNeighborsClassifier

        search = KNeighborsClassifier(self.n_neighbors, weights=self.weights)
        return search.fit(self.codes.astype(np.float64, copy=False), self.labels)

    def predict(self, codes: Array) -> Array:
        return np.asarray(self.probabilities(codes).argmax(axis=1))

    def probabilities(self, codes: Array) -> Array:
        rows = np.ascontiguousarray(codes, dtype=np.float64)
        return np.asarray(self._search.predict_proba(rows))
