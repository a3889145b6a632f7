"""The weights that networks start from."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from dimsweep.arrays import Array
from dimsweep.inference.network import Dense
from dimsweep.reducers.linear.moments import Moments
from dimsweep.reducers.linear.spectrum import decompose

RECTIFIERS = ("relu", "leaky_relu", "elu", "gelu")


def random_weights(inputs: int, units: int, random: np.random.Generator) -> tuple[Array, Array]:
    """The weights and bias of a layer, at the scale that torch's own layers start from."""
    weights = random.uniform(-1, 1, (inputs, units)) / np.sqrt(inputs)
    return weights.astype(np.float32), np.zeros(units, np.float32)


def dense_layers(
    widths: Sequence[int], activations: Sequence[str], random: np.random.Generator
) -> list[Dense]:
    return [
        Dense(*random_weights(*shape, random), activation)
        for shape, activation in zip(pairwise(widths), activations, strict=True)
    ]


def from_pca(layers: list[Dense], inputs: Array, outputs: Array) -> list[Dense]:
    """Point each encoding layer along its input's principal axes, and solve for its mirror.

    `outputs` are the sums that the last layer should reach for the rows of `inputs`.
    """
    if not layers:
        return []
    first = _principal_layer(layers[0], inputs, is_code=len(layers) == 2)
    codes = first(inputs)
    weights = np.linalg.lstsq(codes - codes.mean(axis=0), outputs, rcond=1e-4)[0]
    bias = outputs.mean(axis=0) - codes.mean(axis=0) @ weights
    inner = from_pca(layers[1:-1], codes, first.affine(inputs))
    return [first, *inner, replace(layers[-1], weights=weights, bias=bias)]


def _principal_layer(layer: Dense, inputs: Array, is_code: bool) -> Dense:
    """Units beyond the rank of the inputs keep their random weights."""
    spectrum = decompose(Moments(inputs, inputs.dtype))
    variances, axes = spectrum.variances, spectrum.axes.T
    count = min(len(layer.bias), np.count_nonzero(variances > 1e-6 * variances[0]))
    weights = layer.weights.astype(np.float64)
    # Only the code is whitened: the layer after a hidden one must still see the axes' order.
    deviations = np.sqrt(variances[:count] if is_code else variances[0])
    # A deviation of a half, two of them above a rectifier's bend, is nearly linear in any unit.
    weights[:, :count] = axes[:, :count] / (2 * deviations)
    lift = 1.0 if layer.activation in RECTIFIERS else 0.0
    return replace(layer, weights=weights, bias=lift - spectrum.mean @ weights)
