"""A convolutional autoencoder for images of any size."""

from dataclasses import dataclass, replace
from itertools import pairwise
from math import prod, sqrt
from typing import Any

import numpy as np

from dimsweep.errors import InputError
from dimsweep.estimator import Shape
from dimsweep.inference.linear import Scaling
from dimsweep.inference.network import Convolution, Dense
from dimsweep.reducers.autoencoders.network_data import NetworkData
from dimsweep.reducers.autoencoders.network_reducer import NetworkReducer
from dimsweep.reducers.autoencoders.network_settings import Effort
from dimsweep.reducers.autoencoders.starting_weights import dense_layers, random_weights
from dimsweep.settings.networks import ConvolutionalSettings

LR = 0.006
# Adam moves all the inputs of a code unit at once. With many more than this, LR swamps the code.
WIDE_MAP = 4096


@dataclass(eq=False, repr=False, kw_only=True)
class ConvAutoencoder(ConvolutionalSettings, NetworkReducer):
    """For each entry of `hidden`, a 3 x 3 convolution with so many channels halves the image.

    A dense layer then gives the code, and the decoder retraces those sizes.
    """

    traits = replace(NetworkReducer.traits, takes_sparse=False)
    effort = Effort(largest_batch=128)

    def settle(self, shape: Shape) -> dict[str, Any]:
        self._image(shape)
        self._check(shape)
        if not self.hidden:
            raise InputError("reducer.hidden=[] leaves no convolution. Use reducer.hidden=[32,64].")
        if self.lr is not None:
            return super().settle(shape)
        lr = float(f"{LR * min(1, sqrt(WIDE_MAP / prod(self._sizes(shape)[-1]))):.2g}")
        return replace(self, lr=lr).settle(shape) | {"lr": lr}

    def _sizes(self, shape: Shape) -> list[list[int]]:
        """Of the image, and after each convolution."""
        sizes = [self._image(shape)]
        for channels in self.hidden:
            height, width, _ = sizes[-1]
            sizes.append([(height + 1) // 2, (width + 1) // 2, int(channels)])
        return sizes

    def _image(self, shape: Shape) -> list[int]:
        """Height, width and channels."""
        sides = list(self.image_shape or shape.image_shape or ())
        if not sides:
            raise InputError("reducer=conv_autoencoder needs images. Set data.image_shape=[h,w].")
        try:
            height, width, channels = np.empty(shape.features).reshape([*sides, 1][:3]).shape
        except ValueError:
            raise InputError(
                f"reducer.image_shape={sides} is not a [h,w] or [h,w,channels] "
                f"of the data's {shape.features} feature(s)."
            ) from None
        return [height, width, channels]

    @staticmethod
    def _entry(data: NetworkData) -> Scaling:
        return data.pixel_centring  # a filter must mean the same all over the image

    def _layers(self, data: NetworkData, random: np.random.Generator) -> list[Dense]:
        sizes = self._sizes(data.shape)
        # Half the channels reconstruct about as well, in far less time.
        back = [[height, width, (channels + 1) // 2] for height, width, channels in sizes[:0:-1]]
        down = [_convolution(*pair, self.activation, False, random) for pair in pairwise(sizes)]
        widths = [prod(sizes[-1]), self.k, prod(back[0])]
        middle = dense_layers(widths, [self.code_activation, self.activation], random)
        up = [_convolution(*pair, self.activation, True, random) for pair in pairwise(back)]
        last = _convolution(back[-1], sizes[0], "linear", True, random)
        mean_pixel = data.sums_for(data.moments.mean, self.output).mean()
        return [*down, *middle, *up, replace(last, bias=last.bias + mean_pixel)]


def _convolution(
    source: list[int], target: list[int], activation: str, grows: bool, random: np.random.Generator
) -> Convolution:
    weights, bias = random_weights(9 * source[2], target[2] * (4 if grows else 1), random)
    return Convolution(weights, bias, activation, source, target, grows)
