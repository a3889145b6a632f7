"""The rows that a group of autoencoders is fitted on, with what they all need to know of them."""

import math
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from dimsweep.arrays import Array
from dimsweep.estimator import Context, Shape
from dimsweep.inference.linear import Identity, Scaling
from dimsweep.inference.step import Coder
from dimsweep.reducers.autoencoders.coordinates import Coordinates
from dimsweep.reducers.autoencoders.equivalence import settles
from dimsweep.reducers.linear.moments import Moments
from dimsweep.reducers.linear.spectrum import Spectrum, decompose

if TYPE_CHECKING:
    from dimsweep.networks.objectives import Objective, Rows


class NetworkData:
    def __init__(self, X: Array, context: Context) -> None:
        self.X, self.context = X, context
        self.shape = Shape(len(X), X.shape[1], context.image_shape)
        self.moments = Moments(X)
        self._spectrum: Spectrum | None = None

    @cached_property
    def centring(self) -> Scaling:
        """To mean 0 and overall variance 1. One factor for all keeps the caller's geometry."""
        return Scaling(self.moments.mean, np.full(self.shape.features, self.moments.spread))

    @cached_property
    def unit_range(self) -> Scaling:
        """To the 0..1 of a sigmoid."""
        bounds = self.context.target_range or (self.X.min(axis=0), self.X.max(axis=0))
        low, high = (np.full(self.shape.features, bound, np.float64) for bound in bounds)
        # A feature that is constant here may vary in other rows, so it gets an ordinary range.
        return Scaling(low, np.where(high > low, high - low, self.moments.spread))

    def spectrum(self, k: int) -> Spectrum:
        """PCA in full precision, to judge a linear code by. No network trains on it."""
        for leading in (k + 1, None):
            if self._spectrum and settles(self._spectrum, k):
                break
            self._spectrum = decompose(self.moments, leading)
        assert self._spectrum
        return self._spectrum

    @cached_property
    def coordinates(self) -> Coordinates:
        return Coordinates(self.moments)

    def target(self, output: str) -> Scaling:
        return self.unit_range if output == "sigmoid" else self.centring

    def sums_for(self, rows: Array, output: str) -> Array:
        """What the last layer must compute for the output to be (nearly) these rows."""
        wanted = self.target(output).encode(rows)
        if output == "linear":
            return wanted
        wanted = wanted.clip(0.02, 0.98)
        return np.asarray(np.log(wanted / (1 - wanted)))

    def objective(self, entry: Scaling, output: str, loss: str) -> "Objective":
        from dimsweep.networks.objectives import Reconstruction

        return Reconstruction(*self._placed, entry, self.target(output), output, loss)

    def code_objective(self, encoder: Coder) -> "Objective":
        """To reconstruct an encoder's codes just as they are."""
        from dimsweep.networks.objectives import Reconstruction

        unchanged = Scaling(np.zeros(1), np.ones(1))
        return Reconstruction(*self._place(encoder), unchanged, unchanged, "linear", "mse")

    @cached_property
    def _placed(self) -> tuple["Rows", "Rows | None"]:
        return self._place(Identity())

    def _place(self, coder: Coder) -> tuple["Rows", "Rows | None"]:
        from dimsweep.networks.device import resolve
        from dimsweep.networks.objectives import Rows

        device, validation = resolve(self.context.device), self.context.validation
        held_out = None if validation is None else Rows.on(device, coder.encode(validation))
        return Rows.on(device, coder.encode(self.X)), held_out


def sample(X: Array, rows: int = 4096) -> Array:
    """At most so many rows, evenly spaced, so that a file sorted by class is covered."""
    return X[:: math.ceil(len(X) / rows)]
