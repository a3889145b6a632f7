"""A dataset after imputation and scaling, which every trial with that scaling shares."""

from functools import cached_property

import numpy as np

from dimsweep.arrays import Array
from dimsweep.data.dataset import Dataset
from dimsweep.data.tables.preparation import fit_preparation
from dimsweep.inference.blocks import blocks, in_blocks
from dimsweep.inference.front import Front
from dimsweep.inference.step import Coder
from dimsweep.inference.threads import in_threads
from dimsweep.trial.scaling import Columns

# Up to this size float64 costs nothing that anyone would notice.
FLOAT64_CELLS = 5_000_000


class Prepared:
    def __init__(self, dataset: Dataset, scaling: str) -> None:
        self.source, self.split = dataset.source, dataset.split
        preparation = fit_preparation(self.source, self.split.train)
        self.width = preparation.width
        features = self.source.features
        self._columns = Columns.of(
            lambda block: preparation.encode(features[self.split.train[block]]),
            list(blocks(len(self.split.train), self.width)),
        )
        self.scaling = self._columns.scaling(scaling)
        self.front = Front(self.source.schema, preparation, self.scaling)
        self.labels = self.source.labels[self.split.train]
        sides = {"val": self.split.validation, "test": self.split.test}
        self.held_out = {name: rows for name, rows in sides.items() if len(rows)}

    def scaled(self, positions: Array) -> Array:
        """In float64, exactly as the stored model scales them."""
        return self.front.scale(self.source.features[positions])

    def codes(self, positions: Array, reducer: Coder) -> Array:
        def encode(part: Array) -> Array:
            return reducer.encode(self.scaled(part))

        return in_blocks(encode, positions, self.width, threads=reducer.thread_safe)

    @cached_property
    def dtype(self) -> type:
        if len(self.split.train) * self.width <= FLOAT64_CELLS:
            return np.float64
        columns, scaling = self._columns, self.scaling
        spread = (columns.deviation / scaling.scale)[columns.high > columns.low]
        centre = np.abs(scaling.encode(columns.mean))[columns.high > columns.low]
        # float32 must hold each column's spread beside its own mean, and beside the widest column.
        fits = np.all(spread * 1e3 > np.maximum(centre, spread.max(initial=0) / 10))
        return np.float32 if fits else np.float64

    def _matrix(self, positions: Array) -> Array:
        matrix: Array = np.empty((len(positions), self.width), self.dtype)
        in_threads(
            lambda block: np.copyto(matrix[block], self.scaled(positions[block])),
            blocks(len(positions), self.width),
        )
        return matrix

    @cached_property
    def train(self) -> Array:
        return self._matrix(self.split.train)

    @cached_property
    def validation(self) -> Array | None:
        return self._matrix(self.split.validation) if len(self.split.validation) else None

    @property
    def image_shape(self) -> tuple[int, ...] | None:
        shape = self.source.schema.image_shape
        return tuple(shape) if shape else None

    @property
    def raw_range(self) -> tuple[Array, Array]:
        """Each feature's extremes. Pixels share theirs, so that a dim corner counts as dim."""
        low, high = self._columns.low, self._columns.high
        if self.image_shape:
            return np.full_like(low, low.min()), np.full_like(high, high.max())
        return low, high
