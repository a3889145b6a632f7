"""The dense autoencoder. With linear units it is solved exactly, and checked against PCA."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from dimsweep.errors import InputError
from dimsweep.estimator import Findings, Shape
from dimsweep.inference.network import Dense
from dimsweep.networks.learner import Learner, OnEpoch
from dimsweep.reducers.autoencoders.equivalence import compare_with_pca
from dimsweep.reducers.autoencoders.exact_fit import solve_exactly
from dimsweep.reducers.autoencoders.network_data import NetworkData, sample
from dimsweep.reducers.autoencoders.network_reducer import NetworkReducer
from dimsweep.reducers.autoencoders.network_settings import check_choice
from dimsweep.reducers.autoencoders.starting_weights import from_pca
from dimsweep.settings.networks import AutoencoderSettings
from dimsweep.traits import Traits

EXACT = {  # what the exact solver needs
    "activation": "linear",
    "code_activation": "linear",
    "hidden": [],
    "output": "linear",
    "loss": "mse",
    "noise": 0,
    "weight_decay": 0,
    "init": "random",
}
EXACT_WORK = 2e11  # multiplications that the exact solver may spend, within the limits below
EXACT_ITERATIONS = (2_000, 20_000)


@dataclass(eq=False, repr=False, kw_only=True)
class Autoencoder(AutoencoderSettings, NetworkReducer):
    """features -> `hidden` -> k -> `hidden` reversed -> features."""

    solvers: ClassVar[tuple[str, ...]] = ("auto", "adam", "sgd", "exact")

    @property
    def traits(self) -> Traits:  # type: ignore[override]
        if self._solver() == "exact":
            # Its steps are not epochs that a search could compare with another network's.
            return replace(NetworkReducer.traits, by_epochs=False, takes_sparse=False)
        return replace(NetworkReducer.traits, takes_sparse=self.init != "pca")

    def settle(self, shape: Shape) -> dict[str, Any]:
        check_choice("reducer.init", self.init, ["random", "pca"])
        settled = super().settle(shape) | {"solver": self._solver()}
        obstacle = self._obstacle_to_exact()
        if self.solver == "exact" and obstacle:
            raise InputError(
                f"reducer.solver=exact cannot train with {obstacle}. Use reducer.solver=adam."
            )
        if settled["solver"] == "exact":
            settled["epochs"] = self._exact_iterations(shape)
        return settled

    def _solver(self) -> str:
        if self.solver != "auto":
            return self.solver
        return "adam" if self._obstacle_to_exact() else "exact"

    def _obstacle_to_exact(self) -> str | None:
        # Whether the rows are images matters only to units that are not linear.
        given = self.get_params() | self._units(images=False) | {"hidden": list(self.hidden)}
        return next((f"reducer.{n}={given[n]}" for n in EXACT if given[n] != EXACT[n]), None)

    def _exact_iterations(self, shape: Shape) -> int:
        if self.k > shape.rows:
            raise InputError(
                f"reducer.k={self.k} is more than the {shape.rows} training rows. "
                f"Use reducer.k={shape.rows} or less."
            )
        affordable = EXACT_WORK / (min(shape.rows, shape.features) ** 2 * self.k)
        return self.epochs or int(np.clip(round(affordable, -3), *EXACT_ITERATIONS))

    def learner(self, data: NetworkData, report: OnEpoch) -> Learner:
        learner = super().learner(data, report)
        linear = all(each.activation == "linear" for each in learner.layers)
        if linear and self.output == "linear" and not data.shape.sparse:
            learner.trail = {}
        if self.solver == "exact":
            solve_exactly(learner, self.k, data)
        return learner

    def _layers(self, data: NetworkData, random: np.random.Generator) -> list[Dense]:
        layers = super()._layers(data, random)
        if self.init == "random":
            return layers
        rows = sample(data.X, 8192)
        return from_pca(layers, data.centring.encode(rows), data.sums_for(rows, self.output))

    def describe(self, learner: Learner, data: NetworkData) -> Findings:
        training = super().describe(learner, data)
        if learner.trail is None:
            return training
        trail = learner.trail | {learner.best_epoch: learner.layers}
        stages = {step: self.network(layers, data) for step, layers in trail.items()}
        check = compare_with_pca(
            stages, learner.best_epoch, data.X, data.spectrum(self.k), judge=self.solver == "exact"
        )
        return replace(check, metrics=training.metrics | check.metrics, tags=training.tags)
