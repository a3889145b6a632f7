"""Mini-batch training of several networks in one step. One network is a batch of one."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.autograd.graph import get_gradient_edge

from dimsweep.networks import replay
from dimsweep.networks.learner import Learner
from dimsweep.networks.objectives import Objective, Rows
from dimsweep.networks.optimizer import Optimizer
from dimsweep.networks.products import stacked
from dimsweep.networks.replay import Replayed
from dimsweep.networks.stack import Stack
from dimsweep.networks.trainer import Training


class Descent(Training):
    """Trains learners of one depth, batch size and solver. Each leaves as soon as it is done."""

    def __init__(self, learners: Sequence[Learner], objective: Objective) -> None:
        plans = [learner.plan for learner in learners]
        steps = math.ceil(len(objective.training) / plans[0].batch_size)
        super().__init__(objective.device, max(plan.epochs for plan in plans), steps)
        self.learners, self.objective = list(learners), objective
        self.stack = Stack([learner.layers for learner in learners], self.place)
        decays = [plan.weight_decay for plan in plans]
        self.optimizer = Optimizer(plans[0].solver, self.stack, decays)
        self.generators = {
            learner: torch.Generator(self.place).manual_seed(int(learner.random.integers(2**63)))
            for learner in learners
        }
        self.replayed: Replayed | None = None

    def on_train_epoch_start(self) -> None:
        rows = len(self.objective.training)
        orders = np.stack([learner.random.permutation(rows) for learner in self.learners])
        if (orders == orders[0]).all():  # networks with one seed can share their batches
            orders = orders[:1]
        self.batches = torch.tensor(orders, device=self.place).tensor_split(self.steps, dim=1)
        rates = [learner.plan.rates(self.current_epoch, self.steps) for learner in self.learners]
        self.numbers = self.optimizer.schedule(np.transpose(rates))
        if not self.replayed and (recorder := replay.recorder(self.place)):
            generators = [self.generators[learner] for learner in self.learners]
            self.replayed = Replayed(self._update, generators, recorder)
        # Losses stay on the device until the epoch ends, so that no step waits for a GPU.
        self.losses = torch.empty(self.steps, len(self.learners), device=self.place)

    def training_step(self, step: int) -> None:
        self.losses[step] = (self.replayed or self._update)(self.batches[step], self.numbers[step])

    def _update(self, index: Tensor, numbers: Tensor) -> Tensor:
        """One step on these rows. Returns each network's loss."""
        rows = self.objective.training
        inputs = self.objective.inputs(rows, index)
        targets = self.objective.targets(rows, index, inputs)
        outputs = self.stack(self._noisy(inputs), self._dropped)
        edge = get_gradient_edge(outputs)  # before the loss overwrites them
        loss, slope, factor = self.objective.loss(outputs.detach(), targets)
        self.optimizer.step(torch.autograd.grad(edge, self.stack.parts, slope), factor, numbers)
        return loss

    def on_train_epoch_end(self) -> None:
        if self.current_epoch == 0:
            guessing = self.objective.guessing_loss() + 1e-6  # constant rows make it zero
            for learner, first in zip(self.learners, self.losses[0].tolist(), strict=True):
                learner.untrained_loss = max(first, guessing)
        losses = self.losses.mean(dim=0).tolist()
        validation = self.objective.validation
        held_out = self._losses_on(validation) if validation else [None] * len(losses)
        going_on = map(Learner.end_epoch, self.learners, losses, held_out, self.stack.export())
        self._keep([index for index, goes_on in enumerate(going_on) if goes_on])

    def on_train_end(self) -> None:
        self.replayed = None  # the cycle would keep its graphs alive

    def _keep(self, indices: list[int]) -> None:
        if not indices:
            self.trainer.should_stop = True
        elif len(indices) < len(self.learners):
            self.learners = [self.learners[index] for index in indices]
            self.stack.keep(indices)
            self.optimizer.keep(indices)
            self.replayed = None

    @torch.no_grad()
    def _losses_on(self, rows: Rows) -> list[float]:
        total = torch.zeros(len(self.learners), device=self.place)
        numbers = torch.arange(len(rows), device=self.place)[None]
        for index in numbers.split(self.learners[0].plan.batch_size, dim=1):
            inputs = self.objective.inputs(rows, index)
            targets = self.objective.targets(rows, index, inputs)
            total += self.objective.loss(self.stack(inputs), targets)[0] * index.shape[1]
        return (total / len(rows)).tolist()

    def _noisy(self, inputs: Tensor) -> Tensor:
        if not any(learner.plan.noise for learner in self.learners):
            return inputs
        noise = [
            torch.empty_like(inputs[0]).normal_(0, learner.plan.noise, generator=generator)
            for learner, generator in self._with_generators()
        ]
        return inputs + stacked(noise)

    def _dropped(self, units: Tensor) -> Tensor:
        if not any(learner.plan.dropout for learner in self.learners):
            return units
        masks = []
        for learner, generator in self._with_generators():
            draws = torch.rand(units.shape[1:], generator=generator, device=self.place)
            masks.append(draws.ge_(learner.plan.dropout).div_(1 - learner.plan.dropout))
        return units * stacked(masks)

    def _with_generators(self) -> list[tuple[Learner, torch.Generator]]:
        return [(learner, self.generators[learner]) for learner in self.learners]
