"""What a model can make of a batch of input."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum

import numpy as np

from dimsweep.applying.model import StoredModel
from dimsweep.applying.tally import Tally
from dimsweep.arrays import Array
from dimsweep.inference.blocks import Matrix

PACKED_COLUMN = "code"


class Product(Enum):
    LABELS = "labels"
    PROBABILITIES = "labels and probabilities"
    CODES = "codes, packed if the model rounds them"
    NUMBERS = "codes as plain numbers"
    RECONSTRUCTIONS = "rows rebuilt from their codes"


@dataclass(frozen=True, eq=False)
class Batch:
    """Consecutive rows of the input."""

    keys: Array  # (rows,) file names for images, and otherwise row numbers
    values: Matrix  # (rows, columns) as the model's schema gives them, or (rows, k) codes
    share: float  # of the input, that is read once this batch is
    tally: Tally
    labels: Array | None = None  # (rows,) the input's own


@dataclass(frozen=True, eq=False)
class Output:
    """What is written for a batch. Packed codes are uint8, and make up one column."""

    keys: Array
    predicted: Array | None = None  # (rows,)
    values: Matrix | None = None  # (rows, columns)
    names: list[str] = field(default_factory=list)  # of the columns of `values`

    @property
    def is_packed(self) -> bool:
        return self.values is not None and self.values.dtype == np.uint8


class Maker:
    """Makes one product, from the rows that a model reads or from its codes."""

    def __init__(self, model: StoredModel, product: Product, *, from_codes: bool) -> None:
        self._product, self._names = product, _column_names(model, product)
        self._packs = product is Product.CODES and model.rounds and not from_codes
        model = model.for_matrices()
        if from_codes:
            self._predict, self._predict_proba = model.predict_codes, model.predict_proba_codes
            self._reconstruct = model.reconstruct_codes
            self._transform: Callable[[Matrix], Matrix] = _unchanged
        else:
            self._predict, self._predict_proba = model.predict, model.predict_proba
            self._reconstruct, self._transform = model.reconstruct, model.transform
        self._pack = model.pack

    @property
    def width(self) -> int:
        """How many numbers it makes for a row."""
        return len(self._names)

    def make(self, keys: Array, values: Matrix) -> Output:
        if self._product is Product.LABELS:
            return Output(keys, self._predict(values))
        if self._product is Product.PROBABILITIES:
            return Output(keys, self._predict(values), self._predict_proba(values), self._names)
        if self._product is Product.RECONSTRUCTIONS:
            return Output(keys, None, self._reconstruct(values).astype(np.float64), self._names)
        if self._packs:
            return Output(keys, None, self._pack(values), [PACKED_COLUMN])
        return Output(keys, None, self._transform(values).astype(np.float32), self._names)


def _unchanged(codes: Matrix) -> Matrix:
    return codes


def _column_names(model: StoredModel, product: Product) -> list[str]:
    if product is Product.LABELS:
        return []
    if product is Product.PROBABILITIES:
        return [f"p({name})" for name in model.classes]
    if product is Product.RECONSTRUCTIONS:
        preparation = model.front.preparation
        return preparation.names or [f"feature_{number}" for number in range(preparation.width)]
    return model.code_names
