"""Sets up the exact solver for a linear autoencoder, and turns its decoder into layers."""

import numpy as np

from dimsweep.estimator import Epoch, Pruned
from dimsweep.inference.network import Dense
from dimsweep.inference.step import Array
from dimsweep.networks.learner import Learner
from dimsweep.reducers.network_data import NetworkData


def solve_exactly(learner: Learner, k: int, data: NetworkData) -> None:
    """Train from random weights for at most `plan.epochs` iterations."""
    from dimsweep.networks.device import resolve
    from dimsweep.networks.exact import AlternatingSolves

    moments, validation = data.moments, data.context.validation
    covariance = moments.covariance
    held_out = None
    if validation is not None:
        held_out = moments.second_moment(validation), moments.mean_squares(validation).sum()

    def loss(decoder: Array, second_moment: Array, total: float) -> float:
        """The mean squared error, in the units that mini-batch training reports."""
        lost = max(0.0, total - np.vdot(decoder, second_moment @ decoder))
        return float(lost / data.shape.features / moments.spread**2)

    def watch(step: int, decoder: Array) -> bool:
        assert learner.trail is not None
        learner.epochs = learner.best_epoch = step
        learner.layers = learner.trail[step] = _ordered_layers(decoder, data)
        validation_loss = loss(decoder, *held_out) if held_out else None
        if learner.report(
            Epoch(step, loss(decoder, covariance, covariance.trace()), validation_loss)
        ):
            learner.error = Pruned()
        return learner.error is not None

    device = resolve(data.context.device)
    AlternatingSolves(covariance, k, learner.plan.epochs, learner.random, device, watch).run()


def _ordered_layers(decoder: Array, data: NetworkData) -> list[Dense]:
    """The same network, turned so that its codes are uncorrelated and fall in variance."""
    moments = data.moments
    turn = np.linalg.eigh(decoder.T @ moments.covariance @ decoder).eigenvectors[:, ::-1]
    axes = moments.to_features(decoder @ turn)
    features, k = axes.shape
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(k)])  # the sign rule of PCA
    # The network reads rows divided by their spread, and its code is in their own units.
    return [
        Dense(axes * moments.spread, np.zeros(k), "linear"),
        Dense(axes.T / moments.spread, np.zeros(features), "linear"),
    ]
