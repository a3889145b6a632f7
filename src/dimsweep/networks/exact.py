"""Trains a linear autoencoder to its optimum, by exact solves of each layer in turn.

For a decoder with orthonormal columns D, the best encoder is its transpose. For that encoder, the
least-squares decoder spans C D, where C is the rows' covariance. Alone, these solves close the
remaining angle by the eigengap's share in each step. Nesterov momentum makes that its square root.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from dimsweep.arrays import Array
from dimsweep.inference.threads import one_blas_thread
from dimsweep.networks.device import place
from dimsweep.networks.learner import is_milestone
from dimsweep.networks.trainer import Training

SETTLED = 1e-9  # radians in a step; what then remains is at most this over the eigengap
LOSSLESS = 1e-13  # share of the variance that is left when the code is as wide as the data's rank


class AlternatingSolves(Training):
    """`watch(step, decoder)` sees milestones and the last step, and answers whether to stop."""

    def __init__(
        self,
        covariance: Array,
        k: int,
        iterations: int,
        random: np.random.Generator,
        device: torch.device,
        watch: Callable[[int, Array], bool],
    ) -> None:
        super().__init__(device, epochs=1, steps=iterations)
        self.covariance, self.watch = place(covariance, device), watch
        start = random.standard_normal((len(covariance), k))
        self.decoder = torch.linalg.qr(place(start, device)).Q  # (dimensions, k)
        self.velocity = torch.zeros_like(self.decoder)
        self.run_length = 0  # steps since the momentum last overshot

    def run(self) -> None:
        with one_blas_thread():  # `watch` uses NumPy, whose threads would fight with torch's
            super().run()

    def training_step(self, step: int) -> None:
        number = step + 1
        done = self._solve() < SETTLED or number == self.steps
        if done or is_milestone(number):
            # Without loss, spare units point anywhere and would never come to rest.
            done = done or (number > 2 and self._is_lossless())
            self.trainer.should_stop = self.watch(number, self.decoder.cpu().numpy()) or done

    def _solve(self) -> float:
        """Solve both layers from a look ahead, and return how far that turned the decoder."""
        ahead = self.decoder.add(self.velocity, alpha=self.run_length / (self.run_length + 3))
        solved = torch.linalg.qr(self._times_covariance(ahead)).Q
        overlap = solved.T @ self.decoder
        # Only the span matters, so movements leave out whatever lies within the new span.
        moved: Tensor = solved @ overlap - self.decoder
        pull: Tensor = solved @ (solved.T @ ahead) - ahead
        self.run_length = self.run_length + 1 if (pull * moved).sum() > 0 else 0
        self.decoder, self.velocity = solved, moved @ overlap.T
        return float(pull.norm())

    def _times_covariance(self, columns: Tensor) -> Tensor:
        return (columns.T @ self.covariance).T  # it is symmetric, and this order is quicker

    def _is_lossless(self) -> bool:
        kept = (self.decoder * self._times_covariance(self.decoder)).sum()
        return bool(kept >= (1 - LOSSLESS) * self.covariance.trace())
