"""A split's rows after imputation and scaling, which every fit with that scaling shares."""

from collections import OrderedDict
from collections.abc import Iterable
from functools import cached_property
from threading import Lock

import numpy as np

from dimsweep.arrays import Array, Matrix
from dimsweep.data.dataset import Source, Split
from dimsweep.data.tables.preparation import fit_preparation
from dimsweep.inference.blocks import blocks, dense, in_blocks, is_sparse
from dimsweep.inference.front import Front
from dimsweep.inference.step import Coder
from dimsweep.inference.threads import in_threads
from dimsweep.trial.fits import Fit
from dimsweep.trial.scaling import Spreads

# Up to this size float64 costs nothing that anyone would notice.
FLOAT64_CELLS = 5_000_000
HELD_BYTES = 400_000_000  # of scaled rows that are kept for later fits


class Prepared:
    def __init__(self, source: Source, split: Split, scaling: str, *, sparse: bool = False) -> None:
        """With `sparse`, a sparse source stays so. Its rows are then scaled but not shifted."""
        self.source, self.split = source, split
        features = source.features
        self.is_sparse = sparse and is_sparse(features)
        preparation = fit_preparation(source, split.train)
        self.width = preparation.width
        if is_sparse(features):
            self._spreads = Spreads.of_sparse(preparation.encode(features[split.train]))
        else:
            self._spreads = Spreads.of(
                lambda block: preparation.encode(features[split.train[block]]),
                list(blocks(len(split.train), self.width)),
            )
        self.scaling = self._spreads.scaling(scaling, keeps_sparse=self.is_sparse)
        self.front = Front(source.schema, preparation, self.scaling)
        self.labels = source.labels[split.train]
        self.units = None if source.units is None else source.units[split.train]
        sides = {"val": split.validation, "test": split.test}
        self.held_out = {name: rows for name, rows in sides.items() if len(rows)}

    def scaled(self, positions: Array) -> Matrix:
        """In float64, exactly as the stored model scales them."""
        rows = self.front.scale(self.source.features[positions])
        return rows if self.is_sparse else dense(rows)

    def codes(self, positions: Array, reducer: Coder) -> Matrix:
        def encode(part: Array) -> Matrix:
            return reducer.encode(self.scaled(part))

        if self.is_sparse:
            return encode(positions)
        return in_blocks(encode, positions, self.width, threads=reducer.thread_safe)

    def feature_name(self, column: int) -> str:
        """Of an encoded feature: the user's own name for it, or else its position."""
        names = self.front.preparation.names
        return names[column] if names else self.source.schema.name_of(int(column))

    @property
    def scaled_deviations(self) -> Array:
        return np.asarray(self._spreads.deviation / self.scaling.scale)

    @cached_property
    def dtype(self) -> type:
        if len(self.split.train) * self.width <= FLOAT64_CELLS:
            return np.float64
        varies = self._spreads.high > self._spreads.low
        spread = self.scaled_deviations[varies]
        centre = np.abs(self.scaling.encode(self._spreads.mean))[varies]
        # float32 must hold each column's spread beside its own mean, and beside the widest column.
        # Most columns of a sparse matrix are faint, and hold too little to matter.
        widest = 0 if self.is_sparse else spread.max(initial=0) / 10
        return np.float32 if np.all(spread * 1e3 > np.maximum(centre, widest)) else np.float64

    def _matrix(self, positions: Array) -> Matrix:
        if self.is_sparse:
            return self.scaled(positions).astype(self.dtype)
        matrix: Array = np.empty((len(positions), self.width), self.dtype)
        in_threads(
            lambda block: np.copyto(matrix[block], self.scaled(positions[block])),
            blocks(len(positions), self.width),
        )
        return matrix

    @cached_property
    def train(self) -> Matrix:
        return self._matrix(self.split.train)

    @cached_property
    def validation(self) -> Matrix | None:
        return self._matrix(self.split.validation) if len(self.split.validation) else None

    @property
    def image_shape(self) -> tuple[int, ...] | None:
        shape = self.source.schema.image_shape
        return tuple(shape) if shape else None

    @property
    def raw_range(self) -> tuple[Array, Array]:
        """Each feature's extremes. Pixels share theirs, so that a dim corner counts as dim."""
        low, high = self._spreads.low, self._spreads.high
        if self.image_shape:
            return np.full_like(low, low.min()), np.full_like(high, high.max())
        return low, high


class Preparer:
    """Prepares one source's rows for each fit, and keeps the latest that memory allows."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._lock = Lock()
        self._held: OrderedDict[object, tuple[Prepared, int]] = OrderedDict()

    def __call__(self, fit: Fit) -> Prepared:
        with self._lock:
            if fit.rows_key not in self._held:
                size = _scaled_bytes(self.source, fit)
                while self._held and size + sum(n for _, n in self._held.values()) > HELD_BYTES:
                    self._held.popitem(last=False)
                candidate = fit.candidate
                prepared = Prepared(
                    self.source, fit.split, candidate.scaling, sparse=candidate.takes_sparse
                )
                self._held[fit.rows_key] = prepared, size
            self._held.move_to_end(fit.rows_key)
            return self._held[fit.rows_key][0]


def fits_in_memory(source: Source, fits: Iterable[Fit]) -> bool:
    """Whether the scaled rows of all these fits can be held at once."""
    return sum({fit.rows_key: _scaled_bytes(source, fit) for fit in fits}.values()) <= HELD_BYTES


def _scaled_bytes(source: Source, fit: Fit) -> int:
    if is_sparse(source.features) and fit.candidate.takes_sparse:
        return int(12 * source.features.nnz)
    cells = len(fit.split.train) * source.schema.width
    return cells * (8 if cells <= FLOAT64_CELLS else 4)
