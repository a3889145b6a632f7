"""What networks learn: the rows on the device, and a loss with its gradient.

The gradients are written out, since autograd would pass over the widest tensor several more times.
"""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from dimsweep.arrays import Array
from dimsweep.inference.linear import Scaling
from dimsweep.networks.device import place


@dataclass(frozen=True)
class Rows:
    features: Tensor  # (rows, features), as the caller scaled them
    labels: Tensor | None = None

    @classmethod
    def on(cls, device: torch.device, features: Array, labels: Array | None = None) -> "Rows":
        numbers = None if labels is None else place(labels.astype(np.int64), device)
        return cls(place(features, device), numbers)

    def __len__(self) -> int:
        return len(self.features)


class Objective:
    """Rows are scaled batch by batch, so the training matrix is never copied."""

    def __init__(self, training: Rows, validation: Rows | None, entry: Scaling) -> None:
        self.training, self.validation = training, validation
        self.device = training.features.device
        self.offset = training.features.new_tensor(entry.offset)
        self.factor = training.features.new_tensor(1 / entry.scale)

    def inputs(self, rows: Rows, index: Tensor) -> Tensor:
        """(networks, batch) row numbers -> (networks, batch, features)."""
        chosen = rows.features.index_select(0, index.flatten())
        return chosen.sub_(self.offset).mul_(self.factor).float().view(*index.shape, -1)

    def targets(self, rows: Rows, index: Tensor, inputs: Tensor) -> Tensor:
        raise NotImplementedError

    def loss(self, outputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor, float]:
        """Each network's mean loss, and its gradient in `outputs` as a tensor times a number.

        It may overwrite both arguments.
        """
        raise NotImplementedError

    def guessing_loss(self) -> float:
        """The loss of a network that ignores its input."""
        raise NotImplementedError

    def _floats(self, array: Array) -> Tensor:
        return torch.tensor(array, dtype=torch.float32, device=self.device)


class Reconstruction(Objective):
    def __init__(
        self,
        training: Rows,
        validation: Rows | None,
        entry: Scaling,
        target: Scaling,
        output: str,
        loss: str,
    ) -> None:
        super().__init__(training, validation, entry)
        self.output, self.kind = output, loss
        self.shift = self._floats(target.encode(entry.offset))
        self.stretch = self._floats(entry.scale / target.scale)

    def targets(self, rows: Rows, index: Tensor, inputs: Tensor) -> Tensor:
        targets = torch.addcmul(self.shift, inputs, self.stretch)
        # Held-out rows can leave the range, and there cross-entropy has no minimum.
        return targets.clamp_(0, 1) if self.kind == "bce" else targets

    def loss(self, outputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor, float]:
        share = 1 / (outputs.shape[1] * outputs.shape[2])
        if self.kind == "bce":
            entropy = functional.softplus(outputs).addcmul_(outputs, targets, value=-1)
            return entropy.mean(dim=(1, 2)), outputs.sigmoid_().sub_(targets), share
        # In place where it can be, since these are the widest tensors and the cache is small.
        if self.output == "sigmoid":
            own = targets.shape == outputs.shape
            errors = torch.sub(outputs.sigmoid_(), targets, out=targets if own else None)
        else:
            errors = outputs.sub_(targets)
        if self.kind == "mae":
            loss, slope, factor = errors.abs().mean(dim=(1, 2)), errors.sign_(), share
        else:
            squares = torch.linalg.vector_norm(errors, dim=2).square_()
            loss, slope, factor = squares.sum(dim=1).mul_(share), errors, 2 * share
        if self.output == "sigmoid":
            torch.ops.aten.sigmoid_backward.grad_input(slope, outputs, grad_input=slope)
        return loss, slope, factor

    def guessing_loss(self) -> float:
        rows = self.training
        index = torch.arange(0, len(rows), math.ceil(len(rows) / 1024), device=self.device)[None]
        targets = self.targets(rows, index, self.inputs(rows, index))
        mean = targets.mean(dim=1, keepdim=True)
        guess = mean.logit(eps=1e-3) if self.output == "sigmoid" else mean
        return float(self.loss(guess.expand_as(targets).clone(), targets)[0])


class Classification(Objective):
    """Cross-entropy against smoothed labels, with a weight per class."""

    def __init__(
        self,
        training: Rows,
        validation: Rows | None,
        entry: Scaling,
        class_weights: Array,
        smoothing: float,
    ) -> None:
        super().__init__(training, validation, entry)
        classes = len(class_weights)
        smoothed = (1 - smoothing) * np.eye(classes) + smoothing / classes
        self.wanted = self._floats(class_weights[:, None] * smoothed)  # a row for each label

    def targets(self, rows: Rows, index: Tensor, inputs: Tensor) -> Tensor:
        assert rows.labels is not None
        return self.wanted[rows.labels[index]]

    def loss(self, outputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor, float]:
        logs = outputs.log_softmax(dim=2)
        slope = logs.exp() * targets.sum(dim=2, keepdim=True) - targets
        return -(logs * targets).sum(dim=2).mean(dim=1), slope, 1 / outputs.shape[1]

    def guessing_loss(self) -> float:
        return math.log(len(self.wanted))
