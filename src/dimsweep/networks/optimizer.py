"""AdamW and SGD with momentum, at a learning rate per network, which torch.optim lacks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from dimsweep.arrays import Array

MOMENTUM = 0.9
SMOOTHING = 0.999
EPSILON = 1e-8
FUSED_WEIGHTS = 200_000


class _Coefficients(NamedTuple):
    """What differs between steps and between networks. Each is (networks, 1)."""

    rate: Tensor
    shrink: Tensor
    momentum: Tensor
    mean_share: Tensor
    square_share: Tensor
    stride: Tensor
    epsilon: Tensor
    done: Tensor


class StackOptimizer(torch.optim.Optimizer):
    """Updates a parameter that holds one network in each row, and uses up its gradient.

    Whatever differs between steps comes in as a tensor, so that a step can be replayed.
    """

    def __init__(self, weights: nn.Parameter, solver: str, decays: Sequence[float]) -> None:
        super().__init__([weights], {})
        self.weights, self.solver = weights, solver
        self.decays, self.steps = np.array(decays), np.zeros(len(decays), int)
        self.state[weights] = {name: torch.zeros_like(weights) for name in ("mean", "square")}

    def schedule(self, rates: Sequence[Array]) -> Tensor:
        """The `coefficients` of each of the next steps, given each network's learning rates.

        A network that has fewer rates than the others stands still in the last steps.
        """
        counts = np.array([len(each) for each in rates])
        moving = np.arange(counts.max())[:, None] < counts  # (steps, networks)
        rate = np.zeros(moving.shape)
        rate.T[moving.T] = np.concatenate(rates)
        done = self.steps + np.arange(len(rate))[:, None]
        self.steps += counts
        # Both bias corrections are moved onto scalars, which saves passes over the weights.
        correction = np.sqrt(1 - SMOOTHING ** (done + 1))
        table = [
            rate,
            1 - rate * self.decays,
            np.where(moving, MOMENTUM, 1),
            np.where(moving, 1 - MOMENTUM, 0),
            np.where(moving, 1 - SMOOTHING, 0),
            rate * correction / (1 - MOMENTUM ** (done + 1)),
            EPSILON * correction,
            done,
        ]
        return self.weights.new_tensor(np.stack(table, axis=1)[..., None])

    def step(self, coefficients: Tensor) -> None:  # type: ignore[override]
        """Update the weights in place, by one row of what `schedule` returned."""
        weights, gradient = self.weights.detach(), self.weights.grad
        assert gradient is not None
        mean, square = self.state[self.weights].values()
        now = _Coefficients(*coefficients.unbind())
        if self.decays.any():
            weights.mul_(now.shrink)
        if self.solver == "sgd":
            weights.addcmul_(mean.mul_(now.momentum).add_(gradient), now.rate, value=-1)
        elif len(weights) == 1 and weights.numel() >= FUSED_WEIGHTS:
            _fused_adam(weights, gradient, mean, square, now)
        else:
            mean.lerp_(gradient, now.mean_share)
            square.lerp_(gradient.square_(), now.square_share)
            spread = torch.sqrt(square, out=gradient).add_(now.epsilon)
            weights.addcmul_(torch.div(mean, spread, out=gradient), now.stride, value=-1)

    def keep(self, indices: list[int]) -> None:
        """Forget all but these networks."""
        state = self.state[self.weights]
        state.update({name: moment[indices] for name, moment in state.items()})
        self.decays, self.steps = self.decays[indices], self.steps[indices]


def _fused_adam(
    weights: Tensor, gradient: Tensor, mean: Tensor, square: Tensor, now: _Coefficients
) -> None:
    """One network's update by torch's own kernel, which passes over the weights only once."""
    adam(
        params=[weights],
        grads=[gradient],
        exp_avgs=[mean],
        exp_avg_sqs=[square],
        max_exp_avg_sqs=[],
        state_steps=[now.done.squeeze().clone()],
        fused=True,
        amsgrad=False,
        beta1=MOMENTUM,
        beta2=SMOOTHING,
        lr=now.rate.squeeze(),
        weight_decay=0,
        eps=EPSILON,
        maximize=False,
    )
