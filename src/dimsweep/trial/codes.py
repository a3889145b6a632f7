"""Runs a fitted reducer over a split once, for all the fits that use it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dimsweep.arrays import Array, Matrix
from dimsweep.inference.blocks import in_blocks, is_sparse
from dimsweep.inference.linear import Identity, Projection
from dimsweep.inference.quantiser import Quantiser
from dimsweep.inference.step import Coder
from dimsweep.reducers.quantising import fit_quantiser
from dimsweep.trial.fits import Treatment
from dimsweep.trial.prepared import Prepared
from dimsweep.trial.reconstruction import decoding_error, project
from dimsweep.trial.scaling import standardise_codes


@dataclass(frozen=True, eq=False)
class Treated:
    """Codes as a classifier reads them, and the steps that made them so."""

    train: Matrix
    held_out: dict[str, Matrix]
    scaling: Coder
    quantiser: Quantiser | None = None

    def first(self, k: int) -> "Treated":
        if k == self.train.shape[1]:
            return self
        held_out = {side: codes[:, :k] for side, codes in self.held_out.items()}
        return replace(self, train=self.train[:, :k], held_out=held_out)


class Codes:
    """Of the widest reducer of a nest. Nothing is encoded until it is asked for."""

    def __init__(self, reducer: Coder, prepared: Prepared) -> None:
        self._reducer, self._prepared = reducer, prepared
        self._errors: dict[tuple[int, Treatment], dict[str, float]] = {}

    @cached_property
    def _projected(self) -> dict[str, tuple[Array, Array]]:
        """By side, a projection's codes and the error of each k. Empty for any other reducer."""
        if type(self._reducer) is not Projection:
            return {}
        sides = self._prepared.held_out.items()
        return {side: project(self._reducer, self._prepared, rows) for side, rows in sides}

    @cached_property
    def _plain(self) -> Treated:
        prepared = self._prepared
        held_out = {side: codes for side, (codes, _) in self._projected.items()} or {
            side: prepared.codes(rows, self._reducer) for side, rows in prepared.held_out.items()
        }
        if not all(is_sparse(codes) or np.isfinite(codes).all() for codes in held_out.values()):
            raise ArithmeticError("the reducer gave codes that are not finite")
        return Treated(_training_codes(self._reducer, prepared.train), held_out, Identity())

    def treated(self, k: int, treatment: Treatment) -> Treated:
        """The first k numbers of each code, scaled and rounded as the training rows suggest."""
        codes = self._plain.first(k)
        if not treatment.changes_codes:
            return codes
        standard = standardise_codes(codes.train) if treatment.code_scaling == "standard" else None
        scaling = standard or Identity()
        train = scaling.encode(codes.train)
        held_out = {side: scaling.encode(rows) for side, rows in codes.held_out.items()}
        quantiser = None
        if treatment.rounds:
            quantiser = fit_quantiser(
                train,
                treatment.bits,
                shared=treatment.share_bits,
                scales=standard.scale if standard else None,
            )
            train = quantiser.round(train)
            held_out = {side: quantiser.round(rows) for side, rows in held_out.items()}
        return Treated(train.astype(codes.train.dtype, copy=False), held_out, scaling, quantiser)

    def errors(self, reducer: Coder, codes: Treated, treatment: Treatment) -> dict[str, float]:
        """By side, the mean squared error of rebuilding rows from `reducer`'s treated `codes`."""
        k = codes.train.shape[1]
        if (k, treatment) not in self._errors:
            found = {side: self._error(reducer, codes, side) for side in codes.held_out}
            self._errors[k, treatment] = {s: e for s, e in found.items() if e is not None}
        return self._errors[k, treatment]

    def _error(self, reducer: Coder, codes: Treated, side: str) -> float | None:
        if not codes.quantiser and self._projected:
            return float(self._projected[side][1][codes.train.shape[1] - 1])
        if not codes.quantiser and isinstance(reducer, Identity):
            return 0.0
        unscaled = codes.scaling.decode(codes.held_out[side])
        assert unscaled is not None
        return decoding_error(reducer, unscaled, self._prepared, self._prepared.held_out[side])


def _training_codes(reducer: Coder, train: Matrix) -> Matrix:
    """In the training rows' own precision, which is quicker."""
    if isinstance(reducer, Identity):
        return train
    if is_sparse(train):
        return reducer.encode(train).astype(train.dtype, copy=False)
    if type(reducer) is Projection:
        reducer = replace(reducer, mean=reducer.mean.astype(train.dtype))
    return in_blocks(
        lambda rows: reducer.encode(rows).astype(rows.dtype, copy=False),
        train,
        train.shape[1],
        threads=reducer.thread_safe,
    )
