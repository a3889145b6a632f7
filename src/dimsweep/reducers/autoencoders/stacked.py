"""A deep autoencoder, trained one layer at a time and then as a whole."""

from dataclasses import dataclass, replace
from typing import Any

from dimsweep.estimator import Shape
from dimsweep.inference.network import Encoder
from dimsweep.networks.learner import Learner
from dimsweep.reducers.autoencoders.network_data import NetworkData
from dimsweep.reducers.autoencoders.network_reducer import NetworkReducer, Report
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

    def _learner(self, data: NetworkData, report: Report) -> Learner:
        from dimsweep.networks.groups import train

        whole = super()._learner(data, report)
        if not self.pretrain_epochs:
            return whole
        layers, plan = whole.layers, replace(whole.plan, epochs=self.pretrain_epochs)
        objective = data.objective(self._entry(data), self.output, self.loss)
        for depth in range(len(layers) // 2):
            if depth:
                objective = data.code_objective(Encoder(self._entry(data), layers[:depth]))
            pair = [layers[depth], layers[-1 - depth]]
            part = Learner(pair, plan, whole.random, report, phase=f"layer{depth + 1}")
            train([part], objective)
            if part.error:
                return part
            layers[depth], layers[-1 - depth] = part.layers
        return whole
