"""What all autoencoders share: their settings, and the path from those to a trained network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from dimsweep.arrays import Matrix
from dimsweep.errors import InputError
from dimsweep.estimator import Context, Findings, Lesson, Reducer, Shape
from dimsweep.inference.linear import Scaling
from dimsweep.inference.network import ACTIVATIONS, Convolution, Dense, EncoderDecoder, through
from dimsweep.networks import LATE_IMPORTS
from dimsweep.networks.learner import Learner, OnEpoch, Recipe
from dimsweep.reducers.autoencoders.nests import TrainedNetwork, nests_of
from dimsweep.reducers.autoencoders.network_data import NetworkData, sample
from dimsweep.reducers.autoencoders.network_settings import (
    Effort,
    check_amount,
    check_choice,
    check_count,
    settle_schedule,
)
from dimsweep.reducers.autoencoders.starting_weights import dense_layers
from dimsweep.settings.networks import NetworkSettings
from dimsweep.traits import Traits


@dataclass(eq=False, repr=False, kw_only=True)
class NetworkReducer(NetworkSettings, Reducer):
    """An autoencoder trained on mini-batches."""

    traits = Traits(
        decodes=True,
        by_epochs=True,
        tunable=True,
        batched=True,
        takes_sparse=True,
        late_imports=LATE_IMPORTS,
    )
    solvers: ClassVar[tuple[str, ...]] = ("adam", "sgd")
    effort: ClassVar[Effort] = Effort()
    coder: ClassVar[type[EncoderDecoder]] = EncoderDecoder

    random_state: int | None = 0

    def settle(self, shape: Shape) -> dict[str, Any]:
        self._check(shape)
        units = self._units(images=bool(shape.image_shape))
        schedule = settle_schedule("reducer", self, shape.rows, self.effort)
        return {**units, "solver": self.solver, **schedule}

    @classmethod
    def fit_together(
        cls, reducers: Sequence[Self], X: Matrix, context: Context
    ) -> list[Exception | None]:
        return cls.fit_lessons([Lesson(reducers, X, context)])[0]

    @classmethod
    def fit_lessons(cls, lessons: Sequence[Lesson]) -> list[list[Exception | None]]:
        from dimsweep.networks.groups import train

        nests = [nests_of(lesson) for lesson in lessons]
        learners = (nest.learner for each in nests for nest in each)
        train([each for each in learners if each and not each.error and not each.epochs])
        outcomes = [
            {i: error for nest in each for i, error in nest.finish().items()} for each in nests
        ]
        return [[errors[index] for index in sorted(errors)] for errors in outcomes]

    def findings(self, X: Matrix) -> Findings:
        trained: TrainedNetwork = self.trained_
        return trained.findings

    def _units(self, *, images: bool) -> dict[str, str]:
        """The activations of the code and of the output."""
        code = "linear" if self.hidden else self.activation
        bounded = self.loss == "bce" or (images and self.activation != "linear")
        output = "sigmoid" if bounded else "linear"
        return {
            "code_activation": code if self.code_activation == "auto" else self.code_activation,
            "output": output if self.output == "auto" else self.output,
        }

    def _check(self, shape: Shape) -> None:
        self._check_size("reducer.k", self.k, shape)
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

    @staticmethod
    def _check_size(key: str, size: int, shape: Shape) -> None:
        check_count(key, size)
        if size > shape.features:
            raise InputError(
                f"{key}={size} is more than the data's {shape.features} feature(s). "
                f"Use {key}={shape.features} or less."
            )

    # The methods below are called on a copy whose automatic settings have been settled.

    @staticmethod
    def _entry(data: NetworkData) -> Scaling:
        return data.centring

    def learner(self, data: NetworkData, report: OnEpoch) -> Learner:
        """The network as it joins the others. It may have had some or all of its training."""
        # Separate streams, so that the order of the rows does not depend on the network's size.
        for_weights, for_batches = np.random.default_rng(self.random_state).spawn(2)
        task = data.task(self._entry(data), self.output, self.loss)
        return Learner(self._layers(data, for_weights), task, Recipe.of(self), for_batches, report)

    def _layers(self, data: NetworkData, random: np.random.Generator) -> list[Dense]:
        """The encoder, then as many layers of decoder."""
        widths = [data.shape.features, *self.hidden]
        inner = [self.activation] * len(self.hidden)
        activations = [*inner, self.code_activation, *inner, "linear"]
        *layers, last = dense_layers([*widths, self.k, *widths[::-1]], activations, random)
        # Starting at the mean row spares the units from dying to produce it.
        return [*layers, replace(last, bias=data.sums_for(data.moments.mean, self.output))]

    def network(self, layers: list[Dense], data: NetworkData) -> EncoderDecoder:
        half, target = len(layers) // 2, data.target(self.output)
        return self.coder(self._entry(data), layers[:half], layers[half:], self.output, target)

    def describe(self, learner: Learner, data: NetworkData) -> Findings:
        from dimsweep.networks.device import resolve

        dead = dead_units(self.network(learner.layers, data), sample(data.X, 2048))
        return Findings(
            {"dead_units": dead, "epochs": learner.epochs, "best_epoch": learner.best_epoch},
            tags={"device": str(resolve(data.context.device))},
        )


def dead_units(network: EncoderDecoder, rows: Matrix) -> int:
    """Count the encoder's units, or channels, that give all these rows the same value."""
    dead, values = 0, rows
    for depth, layer in enumerate(network.encoder):
        values = through([layer], values, None if depth else network.entry).astype(np.float32)
        ranges = np.ptp(values, axis=0)
        if isinstance(layer, Convolution):
            ranges = ranges.reshape(-1, len(layer.bias)).max(axis=0)
        dead += int(np.count_nonzero(ranges <= 1e-6 * ranges.max()))
    return dead
