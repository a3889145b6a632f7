"""What a network is to learn, and from which rows."""

from collections.abc import Hashable
from dataclasses import dataclass

from dimsweep.arrays import Array, Matrix
from dimsweep.inference.linear import Scaling


@dataclass(frozen=True, eq=False)
class Examples:
    features: Matrix  # (rows, features), as the caller scaled them
    labels: Array | None = None  # (rows,) numbered from 0

    def __len__(self) -> int:
        return int(self.features.shape[0])


@dataclass(frozen=True, eq=False)
class Task:
    training: Examples
    validation: Examples | None
    entry: Scaling  # applied batch by batch, so that the training matrix is never copied
    device: str

    def kind(self) -> Hashable:
        """Equal for tasks whose batches can go through one step, such as the folds of a trial."""
        return self


@dataclass(frozen=True, eq=False)
class Rebuilding(Task):
    target: Scaling  # from the caller's units to the output's
    output: str  # "linear" or "sigmoid"
    loss: str  # "mse", "mae" or "bce"

    def kind(self) -> Hashable:
        features = self.training.features
        return features.shape[1], features.dtype, self.device, self.output, self.loss


@dataclass(frozen=True, eq=False)
class Labelling(Task):
    class_weights: Array  # (classes,)
    smoothing: float  # the share of each label that is spread over all classes
