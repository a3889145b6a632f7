"""One network's settings and progress, apart from the others that share its steps."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np

from dimsweep.arrays import Array
from dimsweep.estimator import Diverged, Epoch, Pruned
from dimsweep.inference.network import Dense
from dimsweep.networks.tasks import Task

WARM_UP = 0.05  # share of the steps; full-sized first steps are what kills ReLU units
BLOWN_UP = 1.5  # times the loss of an untrained network

OnEpoch = Callable[[Epoch], bool]  # hears of an epoch, and answers whether to stop


@dataclass(frozen=True)
class Recipe:
    """How a network is trained."""

    epochs: int
    batch_size: int
    lr: float
    patience: int | None  # None never stops early
    weight_decay: float = 0.0
    schedule: str = "cosine"
    solver: str = "adam"
    noise: float = 0.0
    dropout: float = 0.0  # of the inputs to the last layer but one
    ordered: bool = False  # each row's code is cut at a random length

    @classmethod
    def of(cls, estimator: Any) -> Self:
        """Take the settings of these names from an estimator that has settled them."""
        settings = estimator.get_params()
        return cls(**{f.name: settings[f.name] for f in fields(cls) if f.name in settings})

    def rates(self, epoch: int, steps: int) -> Array:
        """The learning rate of each step of an epoch, which counts from 0."""
        if self.schedule == "constant":
            return np.full(steps, self.lr)
        progress = (epoch + (np.arange(steps) + 0.5) / steps) / self.epochs
        decay = (1 + np.cos(np.pi * progress)) / 2
        return np.asarray(self.lr * np.minimum(1, progress / WARM_UP) * decay)


def is_milestone(number: int) -> bool:
    """True for 1, 2, 3, 4, 6, 8, 12, 16, ...: a few dozen points however long training runs."""
    return number // (number & -number) in (1, 3)


@dataclass(eq=False)
class Learner:
    layers: list[Dense]  # the starting weights, and later the best ones
    task: Task
    recipe: Recipe
    random: np.random.Generator
    report: OnEpoch
    phase: str = ""
    trail: dict[int, list[Dense]] | None = None  # if given, collects the weights at milestones

    epochs: int = field(default=0, init=False)
    best_epoch: int = field(default=0, init=False)
    best_loss: float = field(default=math.inf, init=False)
    untrained_loss: float = field(default=math.inf, init=False)
    error: Exception | None = field(default=None, init=False)

    @property
    def steps(self) -> int:
        """How many batches an epoch has."""
        return math.ceil(len(self.task.training) / self.recipe.batch_size)

    def end_epoch(self, loss: float, validation_loss: float | None, layers: list[Dense]) -> bool:
        """Take note of an epoch, and answer whether to train on."""
        self.epochs += 1
        if not math.isfinite(loss + (validation_loss or 0)):
            self._diverge(loss + (validation_loss or 0))
            return False
        if validation_loss is None or validation_loss < self.best_loss:
            self.layers, self.best_epoch = layers, self.epochs
            self.best_loss = loss if validation_loss is None else validation_loss
        if self.trail is not None and is_milestone(self.epochs):
            self.trail[self.epochs] = layers
        if self.report(Epoch(self.epochs, loss, validation_loss, self.phase)):
            self.error = Pruned()
            return False
        patient = self.epochs - self.best_epoch < (self.recipe.patience or math.inf)
        if patient and self.epochs < self.recipe.epochs:
            return True
        # A bounded output saturates rather than overflows, so a finite loss is not enough.
        if loss > BLOWN_UP * self.untrained_loss:
            self._diverge(loss)
        return False

    def _diverge(self, loss: float) -> None:
        self.error = Diverged(
            f"diverged: the loss went from {self.untrained_loss:.3g} to {loss:.3g} by epoch "
            f"{self.epochs}. Try an lr below {self.recipe.lr:g}."
        )
