"""AdamW and SGD with momentum, at a learning rate per network, which torch.optim lacks."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from dimsweep.arrays import Array
from dimsweep.networks.stack import Stack

MOMENTUM = 0.9
SMOOTHING = 0.999
EPSILON = 1e-8
FUSED_WEIGHTS = 200_000


class Optimizer:
    """Whatever differs between steps comes in as a tensor, so that a step can be replayed."""

    def __init__(self, solver: str, stack: Stack, decays: list[float]) -> None:
        self.solver, self.stack, self.decays = solver, stack, decays
        self.steps = 0
        self.mean = torch.zeros_like(stack.weights)
        self.square = torch.zeros_like(stack.weights)

    def schedule(self, rates: Array) -> Tensor:
        """The `numbers` of the next steps, given their learning rates as (steps, networks)."""
        done = self.steps + np.arange(len(rates))[:, None]
        self.steps += len(rates)
        # Both bias corrections are moved onto scalars, which saves passes over the weights.
        correction = np.sqrt(1 - SMOOTHING ** (done + 1))
        stride = rates * correction / (1 - MOMENTUM ** (done + 1))
        numbers = np.broadcast_arrays(
            rates, stride, EPSILON * correction, 1 - rates * self.decays, done
        )
        return self.mean.new_tensor(np.stack(numbers, axis=1)[..., None])

    def step(self, gradients: Sequence[Tensor], factor: float, numbers: Tensor) -> None:
        """Update the stack in place, by `factor` times the gradient of each of its parts."""
        weights = self.stack.weights
        rate, stride, epsilon, shrink, done = numbers
        if any(self.decays):
            weights.mul_(shrink)
        if self.solver == "adam" and len(weights) == 1 and weights.numel() >= FUSED_WEIGHTS:
            self._fused_step(gradients, factor, rate.squeeze(), done.squeeze())
            return
        gradient = torch.cat([part.flatten(1) for part in gradients], dim=1).mul_(factor)
        if self.solver == "sgd":
            weights.addcmul_(self.mean.mul_(MOMENTUM).add_(gradient), rate, value=-1)
            return
        self.mean.lerp_(gradient, 1 - MOMENTUM)
        self.square.lerp_(gradient.square_(), 1 - SMOOTHING)
        spread = torch.sqrt(self.square, out=gradient).add_(epsilon)
        weights.addcmul_(torch.div(self.mean, spread, out=gradient), stride, value=-1)

    def _fused_step(
        self, gradients: Sequence[Tensor], factor: float, rate: Tensor, done: Tensor
    ) -> None:
        """The same update by torch's own kernel, which passes over the weights only once."""
        adam(
            params=self.stack.cut(self.stack.weights),
            grads=[part.contiguous().mul_(factor) for part in gradients],
            exp_avgs=self.stack.cut(self.mean),
            exp_avg_sqs=self.stack.cut(self.square),
            max_exp_avg_sqs=[],
            state_steps=list(done.repeat(len(gradients))),
            fused=True,
            amsgrad=False,
            beta1=MOMENTUM,
            beta2=SMOOTHING,
            lr=rate,
            weight_decay=0,
            eps=EPSILON,
            maximize=False,
        )

    def keep(self, indices: list[int]) -> None:
        self.mean, self.square = self.mean[indices], self.square[indices]
        self.decays = [self.decays[index] for index in indices]
