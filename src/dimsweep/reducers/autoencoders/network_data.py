"""The rows that a group of autoencoders is fitted on, with what they all need to know of them."""

import math
from functools import cached_property

import numpy as np

from dimsweep.arrays import Array, Matrix
from dimsweep.estimator import Context, Shape
from dimsweep.inference.blocks import dense, is_sparse
from dimsweep.inference.linear import Scaling
from dimsweep.inference.step import Coder
from dimsweep.networks.tasks import Examples, Rebuilding
from dimsweep.reducers.autoencoders.coordinates import Coordinates
from dimsweep.reducers.autoencoders.equivalence import settles
from dimsweep.reducers.linear.moments import Moments
from dimsweep.reducers.linear.sparse_moments import SparseMoments
from dimsweep.reducers.linear.spectrum import Spectrum, decompose


class NetworkData:
    def __init__(self, X: Matrix, context: Context) -> None:
        self.X, self.context = X, context
        self.shape = Shape(X.shape[0], X.shape[1], context.image_shape, sparse=is_sparse(X))
        self.moments = SparseMoments(X) if self.shape.sparse else Moments(X)
        self._spectrum: Spectrum | None = None
        self._training = Examples(X)
        self._validation = None if context.validation is None else Examples(context.validation)
        self._tasks: dict[tuple[Scaling, str, str], Rebuilding] = {}

    @cached_property
    def centring(self) -> Scaling:
        """To mean 0 and overall variance 1. One factor for all keeps the caller's geometry."""
        return Scaling(self.moments.mean, np.full(self.shape.features, self.moments.spread))

    @cached_property
    def unit_range(self) -> Scaling:
        """To the 0..1 of a sigmoid."""
        bounds = self.context.target_range or map(dense, (self.X.min(axis=0), self.X.max(axis=0)))
        low, high = (np.full(self.shape.features, bound, np.float64) for bound in bounds)
        # A feature that is constant here may vary in other rows, so it gets an ordinary range.
        return Scaling(low, np.where(high > low, high - low, self.moments.spread))

    @cached_property
    def pixel_centring(self) -> Scaling:
        """Like `centring`, but it first undoes any scaling per pixel, and centres all alike."""
        pixels = self.unit_range.encode(sample(self.X))
        offset = self.unit_range.decode(pixels.mean())
        return Scaling(offset, self.unit_range.scale * (pixels.std() or 1.0))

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
            return np.asarray(wanted)
        wanted = wanted.clip(0.02, 0.98)
        return np.asarray(np.log(wanted / (1 - wanted)))

    def task(self, entry: Scaling, output: str, loss: str) -> Rebuilding:
        """To reconstruct the rows. Networks that get the very same task can share their batches."""
        device, target = self.context.device, self.target(output)
        task = Rebuilding(self._training, self._validation, entry, device, target, output, loss)
        return self._tasks.setdefault((entry, output, loss), task)

    def code_task(self, encoder: Coder) -> Rebuilding:
        """To reconstruct an encoder's codes just as they are."""
        training, validation = Examples(encoder.encode(self.X)), None
        if self._validation:
            validation = Examples(encoder.encode(self._validation.features))
        same = Scaling(np.zeros(1), np.ones(1))
        return Rebuilding(training, validation, same, self.context.device, same, "linear", "mse")


def sample(X: Matrix, rows: int = 4096) -> Matrix:
    """At most so many rows, evenly spaced, so that a file sorted by class is covered."""
    return X[:: math.ceil(X.shape[0] / rows)]
