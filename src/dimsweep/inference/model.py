"""A whole pipeline: raw input in, the user's own labels out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .blocks import Array, Matrix, dense, in_blocks, is_sparse
from .front import Front
from .linear import ColumnChoice, Identity
from .quantiser import Quantiser, as_byte_rows
from .step import Coder, Predictor, Step

FORMAT = 1
UNROUNDED = np.dtype("<f4")  # how a number is stored without a quantiser


@dataclass(frozen=True, eq=False)
class Model(Step):
    """`data` is an array, a sparse matrix, a stack of images or a DataFrame. `codes` are what
    `transform` and `unpack` give, and `packed` is what `pack` gives.
    """

    front: Front
    reducer: Coder
    code_scaling: Coder
    classifier: Predictor
    classes: list[Any]
    tuned_encoder: Coder | None = None  # encodes in the reducer's place; it has no decoder
    format: int = FORMAT
    quantiser: Quantiser | None = None  # rounds the scaled code

    @cached_property
    def k(self) -> int:
        """How many numbers a code has."""
        return int(self._encoder.encode(np.zeros((1, self.front.preparation.width))).shape[1])

    @property
    def code_bytes(self) -> int:
        """How many bytes a packed code takes."""
        return self.quantiser.code_bytes if self.quantiser else self.k * UNROUNDED.itemsize

    @property
    def code_names(self) -> list[str]:
        """A name for each number of the code. Original features keep their own."""
        if not isinstance(self.reducer, ColumnChoice):
            return [f"code_{number}" for number in range(self.k)]
        schema, preparation = self.front.schema, self.front.preparation
        if preparation.names:
            return [preparation.names[column] for column in self.reducer.columns]
        columns = self.reducer.columns
        if preparation.order is not None:
            columns = preparation.order[columns]
        return [schema.name_of(schema.positions[column]) for column in columns.tolist()]

    def transform(self, data: Any) -> Matrix:
        """The codes: (rows, k) float32, rounded if the model rounds them.

        Original features are in their own units. Without reduction, sparse rows may stay sparse.
        """
        if isinstance(self.reducer, ColumnChoice) and not self.quantiser:
            # Scaling them and back would turn a 0 into 1e-17.
            front = replace(self.front, scaling=Identity())
            return front.encode(front.schema.to_matrix(data), self.reducer).astype(np.float32)
        return self._as_codes(self._numbers(data))

    def predict(self, data: Any) -> Array:
        """The labels: (rows,)."""
        return self._labels(self._numbers(data))

    def predict_proba(self, data: Any) -> Array:
        """The probabilities: (rows, classes), in the order of `classes`."""
        return self._probabilities(self._numbers(data))

    def reconstruct(self, data: Any) -> Array:
        """The rows rebuilt from their codes: (rows, features), in the input's own units."""
        if self.quantiser and not self.tuned_encoder:
            return self._rebuilt(self.code_scaling.decode(self._numbers(data)))
        return self._rebuilt(self.front.encode(self.front.schema.to_matrix(data), self.reducer))

    def pack(self, data: Any) -> Array:
        """The codes as bytes: (rows, code_bytes) uint8."""
        if self.quantiser:
            return self.quantiser.pack(self._unrounded(data))
        return np.ascontiguousarray(dense(self.transform(data)), UNROUNDED).view(np.uint8)

    def unpack(self, packed: Any) -> Array:
        """(rows, code_bytes) bytes -> (rows, k) float32: the codes that `transform` gives."""
        given = as_byte_rows(packed)
        if given.ndim != 2 or given.shape[1] != self.code_bytes:
            raise ValueError(
                f"the model packs a row into {self.code_bytes} bytes, "
                f"but the input has shape {given.shape}"
            )
        if given.dtype != np.uint8 and not np.isin(given, np.arange(256)).all():
            raise ValueError("packed codes are whole numbers from 0 to 255, and these are not")
        rows = np.ascontiguousarray(given, np.uint8)
        if self.quantiser:
            return np.asarray(self._as_codes(self.quantiser.unpack(rows)))
        return rows.view(UNROUNDED).astype(np.float32)

    def predict_codes(self, codes: Any) -> Array:
        """(rows, k) codes -> (rows,) labels."""
        return self._labels(self._from_codes(codes))

    def predict_proba_codes(self, codes: Any) -> Array:
        """(rows, k) codes -> (rows, classes) probabilities."""
        return self._probabilities(self._from_codes(codes))

    def reconstruct_codes(self, codes: Any) -> Array:
        """(rows, k) codes -> (rows, features), in the input's own units."""
        if self.tuned_encoder:
            raise ValueError(
                "this model's encoder was tuned on labels, so nothing decodes its codes"
            )
        return self._rebuilt(self.code_scaling.decode(self._from_codes(codes)))

    @property
    def _encoder(self) -> Coder:
        return self.tuned_encoder or self.reducer

    def _unrounded(self, data: Any) -> Matrix:
        codes = self.front.encode(self.front.schema.to_matrix(data), self._encoder)
        return self.code_scaling.encode(codes)

    def _numbers(self, data: Any) -> Matrix:
        """What the classifier reads, in float64."""
        return self._rounded(self._unrounded(data))

    def _rounded(self, numbers: Matrix) -> Matrix:
        return self.quantiser.round(numbers) if self.quantiser else numbers

    def _as_codes(self, numbers: Matrix) -> Matrix:
        if isinstance(self.reducer, ColumnChoice):
            scaled = self.code_scaling.decode(numbers)
            numbers = self._on_chosen_features(self.front.scaling.decode, scaled)
        return numbers.astype(np.float32)

    def _from_codes(self, codes: Any) -> Matrix:
        numbers = codes.tocsr() if is_sparse(codes) else np.atleast_2d(np.asarray(codes))
        if numbers.ndim != 2 or numbers.shape[1] != self.k:
            raise ValueError(
                f"the model's codes have {self.k} numbers, but the input has shape {numbers.shape}"
            )
        if self.quantiser and numbers.dtype == np.uint8 and self.code_bytes == self.k:
            raise ValueError("these look like packed codes: pass them through unpack first")
        numbers = numbers.astype(np.float64)
        if not np.isfinite(numbers.data if is_sparse(numbers) else numbers).all():
            raise ValueError("the codes have missing or infinite numbers")
        if isinstance(self.reducer, ColumnChoice):
            scaled = self._on_chosen_features(self.front.scaling.encode, numbers)
            numbers = self.code_scaling.encode(scaled)
        # Rounding again undoes the little that float32 lost.
        return self._rounded(numbers)

    def _on_chosen_features(self, function: Callable[[Array], Any], values: Matrix) -> Array:
        """Apply a function of whole rows, which treats each feature alone, to the chosen ones."""
        assert isinstance(self.reducer, ColumnChoice)
        columns, width = self.reducer.columns, self.front.preparation.width

        def apply(block: Matrix) -> Array:
            rows = np.zeros((block.shape[0], width))
            rows[:, columns] = dense(block)
            return np.asarray(function(rows)[:, columns])

        return in_blocks(apply, values, width)

    def _labels(self, numbers: Matrix) -> Array:
        chosen = self._as_classifier_reads(self.classifier.predict, numbers)
        return np.asarray(np.array(self.classes)[chosen])

    def _probabilities(self, numbers: Matrix) -> Array:
        def of_block(block: Matrix) -> Array:
            if (probabilities := self.classifier.probabilities(block)) is None:
                raise ValueError(
                    "this model's classifier gives no probabilities; logistic and knn do"
                )
            return probabilities

        return self._as_classifier_reads(of_block, numbers)

    def _as_classifier_reads(self, function: Callable[[Matrix], Array], numbers: Matrix) -> Array:
        """Apply `function`, to a dense block at a time if the classifier takes no sparse rows."""
        if self.classifier.takes_sparse or not is_sparse(numbers):
            return function(numbers)
        return in_blocks(lambda block: function(dense(block)), numbers, self.k, threads=False)

    def _rebuilt(self, codes: Matrix) -> Array:
        rows = self.front.decode(codes, self.reducer)
        if rows is None:
            raise ValueError(
                "this model's reducer cannot reconstruct; pca, pls and autoencoders can"
            )
        return rows
