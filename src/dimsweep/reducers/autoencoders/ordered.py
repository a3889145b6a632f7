"""An autoencoder whose code can be cut at any k, by nested dropout (Rippel and others, 2014)."""

from dataclasses import dataclass, replace
from typing import Any

from dimsweep.errors import InputError
from dimsweep.estimator import Shape
from dimsweep.inference.network import OrderedEncoderDecoder
from dimsweep.networks.learner import Learner, OnEpoch
from dimsweep.reducers.autoencoders.network_data import NetworkData
from dimsweep.reducers.autoencoders.network_reducer import NetworkReducer
from dimsweep.reducers.autoencoders.network_settings import Effort, check_count
from dimsweep.settings.networks import OrderedSettings

USUAL_K = 32
USUAL_WIDTH = 64
USUAL_HIDDEN = 256
IMAGE_NOISE = 0.7  # standard deviations
LEAST_ROWS = 9_000  # with fewer, trials have folds, and so would train it six times
LEAST_ROWS_PER_FEATURE = 5
MOST_SPARSE_FEATURES = 2_000


@dataclass(eq=False, repr=False, kw_only=True)
class OrderedAutoencoder(OrderedSettings, NetworkReducer):
    """features -> `hidden` -> `width` -> `hidden` reversed -> features.

    In training, each row's code is set to zero beyond a random cut, so the earlier numbers learn
    to carry the most. `k` plays no part in that: it only cuts the trained code.
    """

    traits = replace(NetworkReducer.traits, nested=True)
    # 12 epochs of Fashion-MNIST. Fewer rows get smaller batches, and so take less time.
    effort = Effort(steps=2500, batches=256, least_epochs=2)
    coder = OrderedEncoderDecoder

    def settle(self, shape: Shape) -> dict[str, Any]:
        if self.width is not None:
            self._check_size("reducer.width", self.width, shape)
        k = (self.width or min(USUAL_K, shape.features)) if self.k is None else self.k
        check_count("reducer.k", k)
        if self.width and k > self.width:
            raise InputError(
                f"reducer.k={k} is more than the trained code's reducer.width={self.width}. "
                f"Use reducer.width={k} or more, or leave it out."
            )
        width = self.width or min(_width_for(k), shape.features)
        hidden = [max(USUAL_HIDDEN, 2 * width)] if self.hidden is None else list(self.hidden)
        chosen: dict[str, Any] = {"k": k, "width": width, "hidden": hidden, "loss": self.loss}
        if self.loss == "auto":
            bounded = self._units(images=bool(shape.image_shape))["output"] == "sigmoid"
            chosen["loss"] = "bce" if bounded else "mse"
        # Noise costs little only where there are many more pixels than the code has numbers.
        suited = round(IMAGE_NOISE * (1 - width / shape.features), 1) if shape.image_shape else 0.0
        chosen["noise"] = suited if self.noise is None else self.noise
        return NetworkReducer.settle(replace(self, **chosen), shape) | chosen

    def nest(self) -> str:
        return NetworkReducer.nest(replace(self, width=self.width or _width_for(self.k or 1)))

    def largest_k(self, shape: Shape) -> int:
        return self.width or shape.features

    def useful_k(self, shape: Shape) -> int:
        return self.width or min(USUAL_WIDTH, shape.features)

    def suits(self, shape: Shape) -> str | None:
        needed = max(LEAST_ROWS, LEAST_ROWS_PER_FEATURE * shape.features)
        if shape.rows < needed:
            return f"it needs about {needed:,} training rows, and there are {shape.rows:,}"
        if shape.sparse and shape.features > MOST_SPARSE_FEATURES:
            return f"it would work on all {shape.features:,} features of every sparse row"
        return None

    def learner(self, data: NetworkData, report: OnEpoch) -> Learner:
        learner = NetworkReducer.learner(replace(self, k=self.width), data, report)
        learner.recipe = replace(learner.recipe, ordered=True)
        return learner


def _width_for(k: int) -> int:
    return max(USUAL_WIDTH, 1 << int(k - 1).bit_length())
