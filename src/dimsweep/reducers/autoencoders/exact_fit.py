"""Sets up the exact solver for a linear autoencoder, and turns its decoder into layers."""

import numpy as np

from dimsweep.arrays import Array
from dimsweep.estimator import Epoch, Pruned
from dimsweep.inference.network import Dense
from dimsweep.networks.learner import Learner
from dimsweep.reducers.autoencoders.coordinates import Coordinates
from dimsweep.reducers.autoencoders.network_data import NetworkData
from dimsweep.reducers.linear.signs import axis_signs


def solve_exactly(learner: Learner, k: int, data: NetworkData) -> None:
    """Train from random weights for at most `recipe.epochs` iterations."""
    from dimsweep.networks.exact import solve

    moments, validation = data.moments, data.context.validation
    covariance = data.coordinates.covariance
    unit = data.shape.features * moments.spread**2  # of the loss that mini-batch training reports
    held_out = None if validation is None else validation - moments.mean
    held_out_squares = 0.0 if held_out is None else np.vdot(held_out, held_out)

    def watch(step: int, decoder: Array) -> bool:
        assert learner.trail is not None
        axes, variances = _ordered_axes(decoder, data.coordinates)
        learner.epochs = learner.best_epoch = step
        learner.layers = learner.trail[step] = _layers(axes, moments.spread)
        loss, validation_loss = max(0.0, covariance.trace() - variances.sum()) / unit, None
        if held_out is not None:
            lost = held_out_squares - np.square(held_out @ axes).sum()
            validation_loss = float(max(0.0, lost) / len(held_out) / unit)
        if learner.report(Epoch(step, float(loss), validation_loss)):
            learner.error = Pruned()
        return learner.error is not None

    solve(covariance, k, learner, watch)


def _ordered_axes(decoder: Array, coordinates: Coordinates) -> tuple[Array, Array]:
    """The same span as (features, k), turned to give uncorrelated codes; and their variances."""
    variances, turn = np.linalg.eigh(decoder.T @ coordinates.covariance @ decoder)
    axes = coordinates.to_features(decoder @ turn[:, ::-1])
    axes *= axis_signs(axes.T).T
    return axes, variances[::-1]


def _layers(axes: Array, spread: float) -> list[Dense]:
    """The network reads rows divided by their spread, and its code is in their own units."""
    features, k = axes.shape
    return [
        Dense(axes * spread, np.zeros(k), "linear"),
        Dense(axes.T / spread, np.zeros(features), "linear"),
    ]
