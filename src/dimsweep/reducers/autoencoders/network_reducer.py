"""What all autoencoders share: their settings, and the path from those to a trained network."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from dimsweep.arrays import Array
from dimsweep.errors import InputError
from dimsweep.estimator import Context, Epoch, Findings, Reducer, Shape
from dimsweep.inference.linear import Scaling
from dimsweep.inference.network import ACTIVATIONS, Convolution, Dense, EncoderDecoder, through
from dimsweep.networks.learner import Learner, Plan
from dimsweep.reducers.autoencoders.network_data import NetworkData, sample
from dimsweep.reducers.autoencoders.network_settings import (
    check_amount,
    check_choice,
    check_count,
    settle_schedule,
)
from dimsweep.reducers.autoencoders.starting_weights import dense_layers
from dimsweep.settings.networks import NetworkSettings
from dimsweep.traits import Traits

Report = Callable[[Epoch], bool]


@dataclass(eq=False, repr=False, kw_only=True)
class NetworkReducer(NetworkSettings, Reducer):
    """An autoencoder trained on mini-batches."""

    traits = Traits(
        decodes=True,
        by_epochs=True,
        tunable=True,
        batched=True,
        late_imports=("dimsweep.networks.groups",),
    )
    solvers: ClassVar[tuple[str, ...]] = ("adam", "sgd")

    random_state: int | None = 0

    def settle(self, shape: Shape) -> dict[str, Any]:
        self._check(shape)
        code = "linear" if self.hidden else self.activation
        bounded = self.loss == "bce" or (shape.image_shape and self.activation != "linear")
        output = "sigmoid" if bounded else "linear"
        return {
            "code_activation": code if self.code_activation == "auto" else self.code_activation,
            "output": output if self.output == "auto" else self.output,
            "solver": self.solver,
            **self._schedule(shape),
        }

    @classmethod
    def fit_together(
        cls, reducers: Sequence[Self], X: Array, context: Context
    ) -> list[Exception | None]:
        from dimsweep.networks.groups import train

        data = NetworkData(X, context)
        settled = [replace(reducer, **reducer.settle(data.shape)) for reducer in reducers]
        learners = [
            each._learner(data, partial(context.report, i)) for i, each in enumerate(settled)
        ]
        by_objective = defaultdict(list)
        for each, learner in zip(settled, learners, strict=True):
            if not learner.error and not learner.epochs:
                by_objective[each.output, each.loss].append(learner)
        for (output, loss), alike in by_objective.items():
            train(alike, data.objective(cls._entry(data), output, loss))
        for reducer, each, learner in zip(reducers, settled, learners, strict=True):
            if not learner.error:
                reducer.n_features_in_ = data.shape.features
                reducer.step_ = each._network(learner.layers, data)
                reducer.findings_ = each._describe(learner, data)
        return [learner.error for learner in learners]

    def findings(self, X: Array) -> Findings:
        findings: Findings = self.findings_
        return findings

    def _check(self, shape: Shape) -> None:
        check_count("reducer.k", self.k)
        if self.k > shape.features:
            raise InputError(
                f"reducer.k={self.k} is more than the data's {shape.features} feature(s). "
                f"Use reducer.k={shape.features} or less."
            )
        if not all(isinstance(width, int | np.integer) and width > 0 for width in self.hidden):
            raise InputError(f"reducer.hidden={list(self.hidden)} must list widths of at least 1.")
        check_choice("reducer.activation", self.activation, ACTIVATIONS)
        check_choice("reducer.code_activation", self.code_activation, ["auto", *ACTIVATIONS])
        check_choice("reducer.output", self.output, ["auto", "sigmoid", "linear"])
        check_choice("reducer.loss", self.loss, ["mse", "mae", "bce"])
        check_choice("reducer.solver", self.solver, self.solvers)
        check_choice("reducer.schedule", self.schedule, ["cosine", "constant"])
        check_amount("reducer.noise", self.noise)
        if (self.loss, self.output) == ("bce", "linear"):
            raise InputError("reducer.loss=bce needs outputs in 0..1. Use reducer.output=sigmoid.")

    def _schedule(self, shape: Shape) -> dict[str, int]:
        return settle_schedule("reducer", self, shape.rows)

    # The methods below are called on a copy whose automatic settings have been settled.

    @staticmethod
    def _entry(data: NetworkData) -> Scaling:
        return data.centring

    def _learner(self, data: NetworkData, report: Report) -> Learner:
        """The network as it joins the others. It may have had some or all of its training."""
        # Separate streams, so that the order of the rows does not depend on the network's size.
        for_weights, for_batches = np.random.default_rng(self.random_state).spawn(2)
        return Learner(self._layers(data, for_weights), Plan.of(self), for_batches, report)

    def _layers(self, data: NetworkData, random: np.random.Generator) -> list[Dense]:
        """The encoder, then as many layers of decoder."""
        widths = [data.shape.features, *self.hidden]
        inner = [self.activation] * len(self.hidden)
        activations = [*inner, self.code_activation, *inner, "linear"]
        *layers, last = dense_layers([*widths, self.k, *widths[::-1]], activations, random)
        # Starting at the mean row spares the units from dying to produce it.
        return [*layers, replace(last, bias=data.sums_for(data.moments.mean, self.output))]

    def _network(self, layers: list[Dense], data: NetworkData) -> EncoderDecoder:
        half, target = len(layers) // 2, data.target(self.output)
        return EncoderDecoder(self._entry(data), layers[:half], layers[half:], self.output, target)

    def _describe(self, learner: Learner, data: NetworkData) -> Findings:
        dead = dead_units(self._network(learner.layers, data), sample(data.X, 2048))
        return Findings(
            {"dead_units": dead, "epochs": learner.epochs, "best_epoch": learner.best_epoch}
        )


def dead_units(network: EncoderDecoder, rows: Array) -> int:
    """Count the encoder's units, or channels, that give all these rows the same value."""
    dead, values = 0, network.entry.encode(rows).astype(np.float32)
    for layer in network.encoder:
        values = through([layer], values)
        ranges = np.ptp(values, axis=0)
        if isinstance(layer, Convolution):
            ranges = ranges.reshape(-1, len(layer.bias)).max(axis=0)
        dead += int(np.count_nonzero(ranges <= 1e-6 * ranges.max()))
    return dead
