"""Runs a fitted reducer over a dataset once, for all the trials that use it."""

from dataclasses import dataclass, replace

import numpy as np

from dimsweep.inference.linear import Identity, Projection
from dimsweep.inference.step import Array, Coder, in_blocks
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
        held_out = {name: prepared.codes(rows, reducer) for name, rows in prepared.held_out.items()}
        errors = {
            name: _errors(reducer, prepared, prepared.held_out[name], codes)
            for name, codes in held_out.items()
        }
        train = prepared.train
        if isinstance(reducer, Projection):  # in the training rows' own precision, which is quicker
            reducer = replace(reducer, mean=reducer.mean.astype(train.dtype))
        if not isinstance(reducer, Identity):
            train = in_blocks(lambda b: reducer.encode(b).astype(b.dtype), train, prepared.width)
        return cls(train, held_out, {name: e for name, e in errors.items() if e is not None})

    def first(self, k: int) -> "Codes":
        return Codes(
            self.train[:, :k],
            {name: codes[:, :k] for name, codes in self.held_out.items()},
            {name: errors[:k] for name, errors in self.errors.items()},
        )


def _errors(reducer: Coder, prepared: Prepared, positions: Array, codes: Array) -> Array | None:
    weights = prepared.scaling.scale**2 / (len(positions) * prepared.width)
    if isinstance(reducer, Projection):
        return _nested_errors(reducer, prepared, positions, codes, weights)
    total, start = 0.0, 0
    for rows in prepared.scaled_blocks(positions):
        decoded = reducer.decode(codes[start : start + len(rows)])
        if decoded is None:
            return None
        total += float(((rows - decoded) ** 2).sum(axis=0) @ weights)
        start += len(rows)
    return np.array([total])


def _nested_errors(
    reducer: Projection, prepared: Prepared, positions: Array, codes: Array, weights: Array
) -> Array:
    """Expanding |x - sum of code * axis|^2 gives every k's error from one pass over the rows."""
    axes = reducer.components.astype(np.float64)
    total, start, moments = 0.0, 0, np.zeros_like(axes)
    for rows in prepared.scaled_blocks(positions):
        rows -= reducer.mean
        total += float(np.einsum("ij,ij->j", rows, rows) @ weights)
        moments += codes[start : start + len(rows)].T @ rows
        start += len(rows)
    overlaps = (codes.T @ codes) * ((axes * weights) @ axes.T)
    added = overlaps.diagonal() + 2 * np.tril(overlaps, -1).sum(axis=1)
    return np.asarray(np.maximum(total + np.cumsum(added - 2 * (moments * axes) @ weights), 0))
