"""AdamW and SGD with momentum, at a learning rate per network, which torch.optim lacks."""

import torch
from torch import Tensor
from torch.optim.adam import adam

MOMENTUM = 0.9
SMOOTHING = 0.999
EPSILON = 1e-8
FUSED_WEIGHTS = 200_000


class Optimizer:
    """Weights and gradients are (networks, weights); rates and decays are (networks, 1)."""

    def __init__(self, solver: str, weights: Tensor, decays: list[float]) -> None:
        self.solver = solver
        self.steps = 0
        self.mean = torch.zeros_like(weights)
        self.square = torch.zeros_like(weights)
        self.decays = weights.new_tensor(decays)[:, None] if any(decays) else None

    def step(self, weights: Tensor, gradient: Tensor, rates: Tensor) -> None:
        """Update `weights` in place. The gradient is overwritten."""
        self.steps += 1
        if self.decays is not None:
            weights.mul_(1 - rates * self.decays)
        if self.solver == "sgd":
            weights.addcmul_(self.mean.mul_(MOMENTUM).add_(gradient), rates, value=-1)
            return
        if len(weights) == 1 and weights.numel() >= FUSED_WEIGHTS:
            self._fused_step(weights, gradient, rates)
            return
        self.mean.lerp_(gradient, 1 - MOMENTUM)
        self.square.lerp_(gradient.square_(), 1 - SMOOTHING)
        # Both bias corrections are moved onto scalars, which saves passes over the weights.
        correction = (1 - SMOOTHING**self.steps) ** 0.5
        spread = torch.sqrt(self.square, out=gradient).add_(EPSILON * correction)
        direction = torch.div(self.mean, spread, out=gradient)
        weights.addcmul_(direction, rates, value=-correction / (1 - MOMENTUM**self.steps))

    def _fused_step(self, weights: Tensor, gradient: Tensor, rate: Tensor) -> None:
        """The same update by torch's own kernel, which passes over the weights only once."""
        adam(
            params=[weights],
            grads=[gradient.contiguous()],
            exp_avgs=[self.mean],
            exp_avg_sqs=[self.square],
            max_exp_avg_sqs=[],
            state_steps=[weights.new_tensor(self.steps - 1)],
            fused=True,
            amsgrad=False,
            beta1=MOMENTUM,
            beta2=SMOOTHING,
            lr=rate.squeeze(),
            weight_decay=0,
            eps=EPSILON,
            maximize=False,
        )

    def keep(self, indices: list[int]) -> None:
        self.mean, self.square = self.mean[indices], self.square[indices]
        self.decays = None if self.decays is None else self.decays[indices]
