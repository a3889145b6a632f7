"""Mini-batch training of several networks in one step. One network is a batch of one."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from torch import Tensor
from torch.autograd.graph import get_gradient_edge

from dimsweep.networks import replay
from dimsweep.networks.disturbance import Disturbance
from dimsweep.networks.feed import Feed, Minibatch
from dimsweep.networks.learner import Learner
from dimsweep.networks.objectives import objective_of
from dimsweep.networks.optimizer import StackOptimizer
from dimsweep.networks.stack import Stack
from dimsweep.networks.trainer import PlacedModule


class Descent(PlacedModule):
    """Trains learners of one depth, batch size and solver. Each leaves as soon as it is done."""

    def __init__(self, learners: Sequence[Learner], device: torch.device) -> None:
        super().__init__(device, max(learner.recipe.epochs for learner in learners))
        self.learners = list(learners)
        self.stack = Stack([learner.layers for learner in learners], device)
        self.disturbance = Disturbance(learners, self.stack)
        self.feed = Feed(learners, device)
        # Any other activation needs its outputs for the gradient, and the loss overwrites them.
        self.ends_linearly = all(each.layers[-1].activation == "linear" for each in learners)
        self._regroup()

    def train_dataloader(self) -> Feed:
        return self.feed

    def configure_optimizers(self) -> StackOptimizer:
        recipes = [learner.recipe for learner in self.learners]
        decays = [recipe.weight_decay for recipe in recipes]
        self.optimizer = StackOptimizer(self.stack.weights, recipes[0].solver, decays)
        return self.optimizer

    def configure_callbacks(self) -> Callback:
        return EpochJudge()

    def on_train_epoch_start(self) -> None:
        rates = [each.recipe.rates(self.current_epoch, each.steps) for each in self.learners]
        self.coefficients = self.optimizer.schedule(rates).unbind()
        # Losses stay on the device until the epoch ends, so that no step waits for a GPU.
        self.losses = torch.zeros(len(self.coefficients), len(self.learners), device=self.place)

    def training_step(self, steps: Iterator[tuple[int, Minibatch]]) -> None:
        update = self.replayed or self._update
        for step, batch in steps:
            self.losses[step] = update(self.coefficients[step], *batch)

    def _update(self, coefficients: Tensor, *parts: Any) -> Tensor:
        """One step on the parts of a minibatch. Returns each network's loss."""
        batch = Minibatch(*parts)
        inputs, targets = self.objective.examples(batch)
        noisy = self.disturbance.noisy(inputs, batch.draws)
        outputs = self.stack(noisy, self.disturbance.dropping(batch.draws, training=True))
        edge = get_gradient_edge(outputs)
        spare = outputs.detach() if self.ends_linearly else outputs.detach().clone()
        loss = self.objective.loss(spare, targets, batch.shares)
        self.stack.backward(edge, loss.slope, loss.factor)
        self.optimizer.step(coefficients)
        return loss.means

    def training_losses(self) -> list[float]:
        """Each network's mean over the steps that it took in this epoch."""
        sums = self.losses.sum(dim=0).tolist()
        return [total / learner.steps for total, learner in zip(sums, self.learners, strict=True)]

    @torch.no_grad()
    def validation_losses(self) -> list[float | None]:
        """Lightning's validation loop would take longer than a small network's whole epoch."""
        total = torch.zeros(len(self.learners), device=self.place)
        for batch, portions in self.feed.held_out():
            inputs, targets = self.objective.examples(batch)
            outputs = self.stack(inputs, self.disturbance.dropping(batch.draws, training=False))
            total += self.objective.loss(outputs, targets, batch.shares).means * portions
        pairs = zip(total.tolist(), self.learners, strict=True)
        return [loss if learner.task.validation else None for loss, learner in pairs]

    def untrained_losses(self) -> list[float]:
        """Each network's loss in the epoch's first step, or that of a guess if that is more."""
        guessing = {
            task: objective_of([task], self.place).guessing_loss(self.feed.sample(task.training))
            for task in {learner.task for learner in self.learners}
        }
        pairs = zip(self.losses[0].tolist(), self.learners, strict=True)
        # Constant rows make both zero.
        return [max(first, guessing[learner.task] + 1e-6) for first, learner in pairs]

    def keep(self, indices: list[int]) -> None:
        """Go on with only these networks, and free the memory of the others."""
        self.learners = [self.learners[index] for index in indices]
        for holder in (self.stack, self.optimizer, self.disturbance, self.feed):
            holder.keep(indices)
        self._regroup()

    def _regroup(self) -> None:
        self.replayed = None
        if self.learners:
            self.objective = objective_of([each.task for each in self.learners], self.place)
            if recorder := replay.recorder(self.place):
                self.replayed = replay.Replayed(self._update, recorder)


class EpochJudge(Callback):
    """Lets each learner take note of its epoch, and retires those that are done."""

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        assert isinstance(module, Descent)
        learners = module.learners
        if trainer.current_epoch == 0:
            for learner, loss in zip(learners, module.untrained_losses(), strict=True):
                learner.untrained_loss = loss
        losses = module.training_losses(), module.validation_losses()
        going_on = map(Learner.end_epoch, learners, *losses, module.stack.export())
        staying = [index for index, goes_on in enumerate(going_on) if goes_on]
        if len(staying) < len(learners):
            module.keep(staying)
        trainer.should_stop = not staying
