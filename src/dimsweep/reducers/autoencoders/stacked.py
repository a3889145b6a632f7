"""A deep autoencoder, trained one layer at a time and then as a whole."""

from dataclasses import dataclass, replace
from typing import Any

from dimsweep.estimator import Shape
from dimsweep.inference.network import Encoder
from dimsweep.networks.learner import Learner, OnEpoch
from dimsweep.reducers.autoencoders.network_data import NetworkData
from dimsweep.reducers.autoencoders.network_reducer import NetworkReducer
from dimsweep.reducers.autoencoders.network_settings import check_count
from dimsweep.settings.networks import StackedSettings


@dataclass(eq=False, repr=False, kw_only=True)
class StackedAutoencoder(StackedSettings, NetworkReducer):
    """Each layer and its mirror first learn to reconstruct the codes of the layers before it."""

    def settle(self, shape: Shape) -> dict[str, Any]:
        settled = super().settle(shape)
        suited = max(1, settled["epochs"] // 10)
        epochs = suited if self.pretrain_epochs is None else self.pretrain_epochs
        check_count("reducer.pretrain_epochs", epochs, least=0)
        return {**settled, "pretrain_epochs": epochs}

    def learner(self, data: NetworkData, report: OnEpoch) -> Learner:
        from dimsweep.networks.groups import train

        whole = super().learner(data, report)
        if not self.pretrain_epochs:
            return whole
        layers, task = whole.layers, whole.task
        recipe = replace(whole.recipe, epochs=self.pretrain_epochs)
        for depth in range(len(layers) // 2):
            if depth:
                task = data.code_task(Encoder(self._entry(data), layers[:depth]))
            pair = [layers[depth], layers[-1 - depth]]
            part = Learner(pair, task, recipe, whole.random, report, phase=f"layer{depth + 1}")
            train([part])
            if part.error:
                return part
            layers[depth], layers[-1 - depth] = part.layers
        return whole
