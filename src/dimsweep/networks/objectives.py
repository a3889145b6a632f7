"""The losses that networks are trained on, with their gradients.

The gradients are written out, since autograd would pass over the widest tensor several more times.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from dimsweep.arrays import Array
from dimsweep.networks.feed import Minibatch
from dimsweep.networks.tasks import Labelling, Rebuilding, Task


class Loss(NamedTuple):
    means: Tensor  # (networks,)
    slope: Tensor  # times `factor`, it is the gradient of each mean in the outputs
    factor: float


class Objective:
    """The loss of each network in a step. `tasks` has one for each, or one for all."""

    def __init__(self, tasks: Sequence[Task], device: torch.device) -> None:
        self._device, precision = device, tasks[0].training.features.dtype
        self._offset = self._per_network([task.entry.offset for task in tasks], precision)
        self._factor = self._per_network([1 / task.entry.scale for task in tasks], precision)

    def examples(self, batch: Minibatch) -> tuple[Tensor, Tensor]:
        """The first layer's inputs, and what `loss` compares the outputs with."""
        inputs = batch.features.sub_(self._offset).mul_(self._factor).float()
        return inputs, self._targets(batch, inputs)

    def loss(self, outputs: Tensor, targets: Tensor, shares: Tensor | None = None) -> Loss:
        """It may overwrite the (networks, rows, units) outputs and the targets."""
        losses, slope, factor = self._row_losses(outputs, targets)
        if shares is not None:
            losses, slope = losses.mul_(shares), slope.mul_(shares[..., None])
        return Loss(losses.mean(dim=1), slope, factor / outputs.shape[1])

    def guessing_loss(self, batch: Minibatch) -> float:
        """The loss of one network that ignores its input."""
        raise NotImplementedError

    def _targets(self, batch: Minibatch, inputs: Tensor) -> Tensor:
        raise NotImplementedError

    def _row_losses(self, outputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor, float]:
        """(networks, rows) losses, and their gradient in `outputs` as a tensor times a number."""
        raise NotImplementedError

    def _per_network(self, vectors: Sequence[Array], precision: type = np.float32) -> Tensor:
        return torch.tensor(np.array(vectors, precision)[:, None], device=self._device)


class Reconstruction(Objective):
    def __init__(self, tasks: Sequence[Rebuilding], device: torch.device) -> None:
        super().__init__(tasks, device)
        self._output, self._kind = tasks[0].output, tasks[0].loss
        self._shift = self._per_network([task.target.encode(task.entry.offset) for task in tasks])
        self._stretch = self._per_network([task.entry.scale / task.target.scale for task in tasks])
        self._rescales = any(task.target is not task.entry for task in tasks)

    def _targets(self, batch: Minibatch, inputs: Tensor) -> Tensor:
        if self._output == "linear" and not self._rescales:
            return inputs  # the losses of a linear output leave their targets as they are
        targets = torch.addcmul(self._shift, inputs, self._stretch)
        # Held-out rows can leave the range, and there cross-entropy has no minimum.
        return targets.clamp_(0, 1) if self._kind == "bce" else targets

    def _row_losses(self, outputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor, float]:
        share = 1 / outputs.shape[2]
        if self._kind == "bce":
            entropy = functional.softplus(outputs).addcmul_(outputs, targets, value=-1)
            return entropy.mean(dim=2), outputs.sigmoid_().sub_(targets), share
        # In place where it can be, since these are the widest tensors and the cache is small.
        if self._output == "sigmoid":
            own = targets.shape == outputs.shape
            errors = torch.sub(outputs.sigmoid_(), targets, out=targets if own else None)
        else:
            errors = outputs.sub_(targets)
        if self._kind == "mae":
            losses, slope, factor = errors.abs().mean(dim=2), errors.sign_(), share
        else:
            squares = torch.linalg.vector_norm(errors, dim=2).square_()
            losses, slope, factor = squares.mul_(share), errors, 2 * share
        if self._output == "sigmoid":
            torch.ops.aten.sigmoid_backward.grad_input(slope, outputs, grad_input=slope)
        return losses, slope, factor

    def guessing_loss(self, batch: Minibatch) -> float:
        _, targets = self.examples(batch)
        mean = targets.mean(dim=1, keepdim=True)
        guess = mean.logit(eps=1e-3) if self._output == "sigmoid" else mean
        return float(self.loss(guess.expand_as(targets).clone(), targets).means)


class Classification(Objective):
    """Cross-entropy against smoothed labels, with a weight per class."""

    def __init__(self, task: Labelling, device: torch.device) -> None:
        super().__init__([task], device)
        classes = len(task.class_weights)
        smoothed = (1 - task.smoothing) * np.eye(classes) + task.smoothing / classes
        wanted = task.class_weights[:, None] * smoothed  # a row for each label
        self._wanted = torch.tensor(wanted, dtype=torch.float32, device=device)

    def _targets(self, batch: Minibatch, inputs: Tensor) -> Tensor:
        return self._wanted[batch.labels]

    def _row_losses(self, outputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor, float]:
        logs = outputs.log_softmax(dim=2)
        slope = logs.exp() * targets.sum(dim=2, keepdim=True) - targets
        return -(logs * targets).sum(dim=2), slope, 1.0

    def guessing_loss(self, batch: Minibatch) -> float:
        return math.log(len(self._wanted))


def objective_of(tasks: Sequence[Task], device: torch.device) -> Objective:
    """The objective of networks that have these tasks, which must be of one `kind`."""
    if isinstance(tasks[0], Labelling):
        return Classification(tasks[0], device)
    distinct = tasks[:1] if len(set(tasks)) == 1 else tasks
    return Reconstruction(cast(Sequence[Rebuilding], distinct), device)
