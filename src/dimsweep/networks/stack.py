"""Networks of one depth as a single network with a leading axis."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from math import prod

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.graph import GradientEdge
from torch.nn import functional

from dimsweep.arrays import Array
from dimsweep.inference.network import Convolution, Dense
from dimsweep.networks.products import affine, stacked

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu,
    "linear": lambda x: x,
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
    "gelu": partial(functional.gelu, approximate="tanh"),
    "elu": functional.elu,
    "leaky_relu": functional.leaky_relu,
}


class Stack(nn.Module):
    """Each network's weights are one row of `weights`, so an optimiser updates all at once.

    Narrower layers are padded with units that are masked to zero, and so never get a gradient.
    """

    def __init__(self, networks: Sequence[list[Dense]], device: torch.device) -> None:
        super().__init__()
        self.networks = list(networks)
        self.shapes: list[tuple[int, ...]] = []  # of each layer's weights, then its bias
        self.masks: list[Tensor | None] = []
        blocks = []
        for layers in zip(*networks, strict=True):
            for arrays in ([each.weights for each in layers], [each.bias for each in layers]):
                block = _padded(arrays)
                self.shapes.append(block.shape[1:])
                blocks.append(block.reshape(len(block), -1))
            mask = _padded([np.ones_like(each.bias) for each in layers])
            self.masks.append(None if mask.all() else torch.tensor(mask[:, None], device=device))
        self.weights = nn.Parameter(torch.from_numpy(np.hstack(blocks)).to(device))
        self._make_views()

    def _make_views(self) -> None:
        # Views with gradients of their own, which autograd would pad to the size of the whole.
        self.parts = [part.requires_grad_() for part in self._cut(self.weights)]
        self._gradient = torch.zeros_like(self.weights)
        self._gradient_parts = self._cut(self._gradient)

    def forward(self, rows: Tensor, dropping: Mapping[int, Tensor] | None = None) -> Tensor:
        """(networks or 1, rows, features) -> (networks, rows, outputs).

        The inputs of the layer at each depth in `dropping` are first multiplied by its tensor.
        """
        rows = rows.expand(len(self.networks), -1, -1)
        for depth, layers in enumerate(zip(*self.networks, strict=True)):
            weights, bias = self.parts[2 * depth : 2 * depth + 2]
            if dropping and depth in dropping:
                rows = rows * dropping[depth]
            if isinstance(layers[0], Convolution):
                operands = zip(*map(_unstacked, (rows, weights, bias)), strict=True)
                rows = stacked([_convolve(layers[0], *each) for each in operands])
            else:
                rows = affine(rows, weights, bias)
            rows = _activate(rows, [layer.activation for layer in layers])
            if (mask := self.masks[depth]) is not None:
                rows = rows * mask
        return rows

    def backward(self, outputs: GradientEdge, slope: Tensor, factor: float) -> None:
        """Set `weights.grad`, given the loss's gradient in the outputs as `factor * slope`."""
        gradients = torch.autograd.grad(outputs, self.parts, slope)
        for gradient, destination in zip(gradients, self._gradient_parts, strict=True):
            torch.mul(gradient, factor, out=destination)
        self.weights.grad = self._gradient

    def width(self, depth: int) -> int:
        """How many inputs the dense layer at this depth has, with the padding."""
        return self.shapes[2 * depth][0]

    def export(self) -> list[list[Dense]]:
        """A copy of each network as it is now, without the padding."""
        parts = [part.numpy() for part in self._cut(self.weights.cpu())]
        return [
            [
                replace(
                    layer,
                    weights=weights[index, : len(layer.weights), : len(layer.bias)].copy(),
                    bias=bias[index, : len(layer.bias)].copy(),
                )
                for layer, weights, bias in zip(layers, parts[::2], parts[1::2], strict=True)
            ]
            for index, layers in enumerate(self.networks)
        ]

    def keep(self, indices: list[int]) -> None:
        self.networks = [self.networks[index] for index in indices]
        self.masks = [None if mask is None else mask[indices] for mask in self.masks]
        self.weights.data = self.weights.data[indices]
        self._make_views()

    def _cut(self, weights: Tensor) -> list[Tensor]:
        """(networks, weights) -> each layer's weights, then its bias."""
        columns = weights.detach().split([prod(shape) for shape in self.shapes], dim=1)
        return [
            part.unflatten(1, shape).detach()
            for part, shape in zip(columns, self.shapes, strict=True)
        ]


def _padded(arrays: list[Array]) -> Array:
    shape = np.max([array.shape for array in arrays], axis=0)
    padded = [np.pad(array, [(0, more) for more in shape - array.shape]) for array in arrays]
    return np.stack(padded, dtype=np.float32)


def _unstacked(tensor: Tensor) -> Sequence[Tensor]:
    """`unbind`, whose gradient is a copy that one network can do without."""
    return [tensor.squeeze(0)] if len(tensor) == 1 else tensor.unbind()


def _activate(sums: Tensor, names: list[str]) -> Tensor:
    runs = [(name, len(list(run))) for name, run in groupby(names)]
    if len(runs) == 1:
        return ACTIVATIONS[names[0]](sums)
    parts = sums.split([length for _, length in runs])
    return torch.cat([ACTIVATIONS[name](part) for (name, _), part in zip(runs, parts, strict=True)])


def _convolve(layer: Convolution, rows: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
    """One network's `Convolution`, before its activation. Channels stay last in memory."""
    images = rows.reshape(-1, *layer.source).permute(0, 3, 1, 2)
    kernel = weights.view(3, 3, layer.source[2], -1).permute(3, 2, 0, 1)
    images = functional.conv2d(images, kernel, bias, padding=1)
    if not layer.grows:
        return functional.max_pool2d(images, 2, ceil_mode=True).permute(0, 2, 3, 1).flatten(1)
    squares: Tensor = images.permute(0, 2, 3, 1).unflatten(3, (2, 2, -1)).transpose(2, 3)
    height, width, _ = layer.target
    return squares.flatten(3, 4).flatten(1, 2)[:, :height, :width].flatten(1)
