"""Trained networks, run by NumPy in the precision of their input.

Every layer maps flat rows to flat rows. Images are flattened as (height, width, channels).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from math import prod
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .blocks import Array, Matrix, dense, in_blocks
from .linear import Scaling
from .step import Coder, Step

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": lambda x: np.maximum(x, 0),
    "linear": lambda x: x,
    "tanh": np.tanh,
    "sigmoid": lambda x: 0.5 + 0.5 * np.tanh(0.5 * x),  # unlike exp, tanh cannot overflow
    "gelu": lambda x: 0.5 * x * (1 + np.tanh(0.7978845608028654 * (x + 0.044715 * x * x * x))),
    "elu": lambda x: np.maximum(x, np.expm1(np.minimum(x, 0))),
    "leaky_relu": lambda x: np.maximum(x, 0.01 * x),
}


@dataclass(frozen=True, eq=False)
class Dense(Step):
    weights: Array  # (inputs, units)
    bias: Array  # (units,)
    activation: str

    @property
    def cells(self) -> int:
        """The size of the largest temporary, per row."""
        return max(len(self.weights), len(self.bias))

    def affine(self, rows: Array) -> Array:
        sums: Array = rows @ self.weights.astype(rows.dtype, copy=False)
        sums += self.bias
        return sums

    def __call__(self, rows: Array) -> Array:
        return ACTIVATIONS[self.activation](self.affine(rows))


@dataclass(frozen=True, eq=False)
class Convolution(Dense):
    """A dense layer on each zero-padded 3 x 3 patch, then a change of size, then the activation.

    It halves the image by 2 x 2 max pooling. If `grows`, it doubles it instead, by spreading each
    pixel's units over 2 x 2 pixels. Rows of `weights` run over (patch row, column, channel).
    """

    source: list[int]  # height, width and channels of the input
    target: list[int]  # and of the output
    grows: bool

    @property
    def cells(self) -> int:
        return prod(self.source[:2]) * super().cells

    def __call__(self, rows: Array) -> Array:
        padded = np.pad(rows.reshape(-1, *self.source), [(0, 0), (1, 1), (1, 1), (0, 0)])
        patches = np.moveaxis(sliding_window_view(padded, (3, 3), axis=(1, 2)), 3, -1)
        images = self._doubled(patches) if self.grows else self._halved(patches)
        return ACTIVATIONS[self.activation](images).reshape(len(rows), prod(self.target))

    def _filtered(self, patches: Array) -> Array:
        sums = self.affine(patches.reshape(-1, len(self.weights)))
        return sums.reshape(*patches.shape[:3], len(self.bias))

    def _halved(self, patches: Array) -> Array:
        pooled = self._filtered(patches[:, ::2, ::2])
        for row, column in [(0, 1), (1, 0), (1, 1)]:
            corner = self._filtered(patches[:, row::2, column::2])
            covered = pooled[:, : corner.shape[1], : corner.shape[2]]  # less, at an odd edge
            np.maximum(covered, corner, out=covered)
        return pooled

    def _doubled(self, patches: Array) -> Array:
        (rows, columns, _), (height, width, channels) = self.source, self.target
        squares = self._filtered(patches).reshape(-1, rows, columns, 2, 2, channels)
        images = squares.swapaxes(2, 3).reshape(-1, 2 * rows, 2 * columns, channels)
        return images[:, :height, :width]


def through(layers: Sequence[Dense], rows: Matrix, entry: Scaling | None = None) -> Array:
    """Scale the rows and apply the layers in turn, one dense block at a time."""

    def forward(block: Matrix) -> Array:
        values: Array = entry.encode(dense(block)) if entry else dense(block)
        values = values.astype(np.result_type(rows.dtype, np.float32), copy=False)
        for layer in layers:
            values = layer(values)
        return values

    return in_blocks(forward, rows, max((layer.cells for layer in layers), default=rows.shape[1]))


@dataclass(frozen=True, eq=False)
class Encoder(Coder):
    entry: Scaling  # from the caller's units to the first layer's
    encoder: list[Dense]

    def encode(self, rows: Matrix) -> Array:
        return through(self.encoder, rows, self.entry)

    def loadings(self) -> Array | None:
        linear = (type(layer) is Dense and layer.activation == "linear" for layer in self.encoder)
        if not (self.encoder and all(linear)):
            return None
        weights = reduce(np.matmul, (layer.weights.astype(np.float64) for layer in self.encoder))
        return np.asarray(weights.T / self.entry.scale)


@dataclass(frozen=True, eq=False)
class EncoderDecoder(Encoder):
    decoder: list[Dense]
    output: str  # "linear" or "sigmoid", applied after the last layer
    target: Scaling  # from the caller's units to the output's

    def decode(self, codes: Array) -> Array:
        def rebuild(block: Array) -> Array:
            outputs = ACTIVATIONS[self.output](through(self.decoder, block))
            return np.asarray(self.target.decode(outputs))

        return in_blocks(rebuild, codes, len(self.target.offset))


@dataclass(frozen=True, eq=False)
class OrderedEncoderDecoder(EncoderDecoder):
    """It learnt to decode with the end of the code set to zero, so the code may be cut anywhere."""

    def first(self, k: int) -> Self:
        *hidden, code = self.encoder
        opening, *rest = self.decoder
        return replace(
            self,
            encoder=[*hidden, replace(code, weights=code.weights[:, :k], bias=code.bias[:k])],
            decoder=[replace(opening, weights=opening.weights[:k]), *rest],
        )

    def decode(self, codes: Array) -> Array:
        return EncoderDecoder.decode(self.first(codes.shape[1]), codes)
