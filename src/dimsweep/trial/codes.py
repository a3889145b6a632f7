"""Runs a fitted reducer over a dataset once, for all the trials that use it."""

from dataclasses import dataclass, replace

import numpy as np

from dimsweep.arrays import Array
from dimsweep.inference.blocks import blocks, in_blocks
from dimsweep.inference.linear import Identity, Projection
from dimsweep.inference.step import Coder
from dimsweep.inference.threads import in_threads
from dimsweep.trial.prepared import Prepared


@dataclass(frozen=True)
class Codes:
    train: Array
    held_out: dict[str, Array]
    # Mean squared error in the input's units, by split. Item -1 is for the whole code; a
    # projection's item k - 1 is for its first k columns.
    errors: dict[str, Array]

    @classmethod
    def of(cls, reducer: Coder, prepared: Prepared) -> "Codes":
        measure = _projected if isinstance(reducer, Projection) else _coded
        measured = {name: measure(reducer, prepared, at) for name, at in prepared.held_out.items()}
        return cls(
            _training_codes(reducer, prepared.train),
            {name: codes for name, (codes, _) in measured.items()},
            {name: errors for name, (_, errors) in measured.items() if errors is not None},
        )

    def first(self, k: int) -> "Codes":
        return Codes(
            self.train[:, :k],
            {name: codes[:, :k] for name, codes in self.held_out.items()},
            {name: errors[:k] for name, errors in self.errors.items()},
        )


def _training_codes(reducer: Coder, train: Array) -> Array:
    """In the training rows' own precision, which is quicker."""
    if isinstance(reducer, Identity):
        return train
    if isinstance(reducer, Projection):
        reducer = replace(reducer, mean=reducer.mean.astype(train.dtype))
    return in_blocks(
        lambda rows: reducer.encode(rows).astype(rows.dtype, copy=False),
        train,
        train.shape[1],
        threads=reducer.thread_safe,
    )


def _error_weights(prepared: Prepared, positions: Array) -> Array:
    """Turn each feature's sum of scaled squares into its part of the mean in the input's units."""
    return np.asarray(prepared.scaling.scale**2 / (len(positions) * prepared.width))


def _coded(reducer: Coder, prepared: Prepared, positions: Array) -> tuple[Array, Array | None]:
    def measure(block: slice) -> tuple[Array, Array | None]:
        rows = prepared.scaled(positions[block])
        decoded = reducer.decode(codes := reducer.encode(rows))
        return codes, None if decoded is None else np.square(rows - decoded).sum(axis=0)

    parts = blocks(len(positions), prepared.width)
    codes, squares = zip(*(in_threads if reducer.thread_safe else map)(measure, parts), strict=True)
    if squares[0] is None:
        return np.concatenate(codes), None
    return np.concatenate(codes), np.array([sum(squares) @ _error_weights(prepared, positions)])


def _projected(reducer: Coder, prepared: Prepared, positions: Array) -> tuple[Array, Array]:
    """Expanding |x - sum of code * axis|^2 gives every k's error from one pass over the rows."""
    assert isinstance(reducer, Projection)
    axes, weights = reducer.components.astype(np.float64), _error_weights(prepared, positions)
    weighted = axes * weights

    def measure(block: slice) -> tuple[Array, float, Array]:
        rows = prepared.scaled(positions[block])
        rows -= reducer.mean
        codes, total = rows @ axes.T, np.einsum("ij,ij->j", rows, rows) @ weights
        return codes, total, np.einsum("ij,ij->j", codes, rows @ weighted.T)

    parts, totals, crossed = zip(
        *in_threads(measure, blocks(len(positions), prepared.width)), strict=True
    )
    codes = np.concatenate(parts)
    overlaps = (codes.T @ codes) * (weighted @ axes.T)
    added = overlaps.diagonal() + 2 * np.tril(overlaps, -1).sum(axis=1)
    return codes, np.maximum(sum(totals) + np.cumsum(added - 2 * sum(crossed)), 0)
