"""Trains a linear autoencoder to its optimum, by exact solves of each layer in turn.

For a decoder with orthonormal columns D, the best encoder is its transpose. For that encoder, the
least-squares decoder spans C D, where C is the rows' covariance. Alone, these solves close the
remaining angle by the eigengap's share in each step. Nesterov momentum makes that its square root.
"""

from collections.abc import Callable

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from torch import Tensor, nn

from dimsweep.arrays import Array
from dimsweep.inference.threads import one_blas_thread
from dimsweep.networks.device import place, resolve
from dimsweep.networks.learner import Learner, is_milestone
from dimsweep.networks.trainer import PlacedModule, fit_modules

SETTLED = 1e-9  # radians in a step; what then remains is at most this over the eigengap
LOSSLESS = 1e-13  # share of the variance that is left when the code is as wide as the data's rank

Watch = Callable[[int, Array], bool]  # sees (step, decoder), and answers whether to stop


def solve(covariance: Array, k: int, learner: Learner, watch: Watch) -> None:
    """Train from random weights. `watch` sees the decoder at milestones and after the last step."""
    device = resolve(learner.task.device).device
    start = learner.random.standard_normal((len(covariance), k))
    module = LinearAutoencoder(covariance, start, learner.recipe.epochs, device, watch)
    with one_blas_thread():  # `watch` uses NumPy, whose threads would fight with torch's
        fit_modules([lambda: module])


class AlternatingSolves(torch.optim.Optimizer):
    """Updates a (dimensions, k) decoder with orthonormal columns."""

    def __init__(self, decoder: nn.Parameter, covariance: Tensor) -> None:
        super().__init__([decoder], {})
        self.decoder, self.covariance = decoder, covariance
        self.velocity = torch.zeros_like(decoder)
        self.run_length = 0  # steps since the momentum last overshot

    def step(self) -> float:  # type: ignore[override]
        """Solve both layers from a look ahead, and return how far that turned the decoder."""
        decoder = self.decoder.detach()
        ahead = decoder.add(self.velocity, alpha=self.run_length / (self.run_length + 3))
        solved = torch.linalg.qr(_product(self.covariance, ahead)).Q
        overlap = solved.T @ decoder
        # Only the span matters, so movements leave out whatever lies within the new span.
        moved: Tensor = solved @ overlap - decoder
        pull: Tensor = solved @ (solved.T @ ahead) - ahead
        self.run_length = self.run_length + 1 if (pull * moved).sum() > 0 else 0
        self.velocity = moved @ overlap.T
        decoder.copy_(solved)
        return float(pull.norm())


class LinearAutoencoder(PlacedModule):
    """Its encoder is the decoder's transpose. Every step sees all rows, as their covariance."""

    def __init__(
        self, covariance: Array, start: Array, steps: int, device: torch.device, watch: Watch
    ) -> None:
        super().__init__(device, epochs=1)
        self.covariance, self.steps, self.watch = place(covariance, device), steps, watch
        self.decoder = nn.Parameter(torch.linalg.qr(place(start, device)).Q, requires_grad=False)

    def train_dataloader(self) -> range:
        return range(self.steps)

    def configure_optimizers(self) -> AlternatingSolves:
        self.optimizer = AlternatingSolves(self.decoder, self.covariance)
        return self.optimizer

    def configure_callbacks(self) -> Callback:
        return UntilSettled()

    def training_step(self, step: int) -> None:
        self.turn = self.optimizer.step()

    def is_lossless(self) -> bool:
        kept = (self.decoder * _product(self.covariance, self.decoder)).sum()
        return bool(kept >= (1 - LOSSLESS) * self.covariance.trace())


class UntilSettled(Callback):
    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: object, batch: object, step: int
    ) -> None:
        assert isinstance(module, LinearAutoencoder)
        number = step + 1
        done = module.turn < SETTLED or number == module.steps
        if done or is_milestone(number):
            # Without loss, spare units point anywhere and would never come to rest.
            done = done or (number > 2 and module.is_lossless())
            trainer.should_stop = module.watch(number, module.decoder.cpu().numpy()) or done


def _product(covariance: Tensor, columns: Tensor) -> Tensor:
    return (columns.T @ covariance).T  # it is symmetric, and this order is quicker
