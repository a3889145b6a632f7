"""L-BFGS on many small problems in step, where one at a time would mostly wait for Python.

Each problem has its own memory, step length and stopping test, and leaves the batch when done.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from dimsweep.arrays import Array
from dimsweep.classifiers.logistic.batch import Batch, Diagonal, Member
from dimsweep.classifiers.logistic.history import History, dots
from dimsweep.classifiers.logistic.solver import Solution

MEMORY = 10
CHECK_INTERVAL = 3
EARLY_UPDATES = (1, 2, 4, 8)  # iterations at which the curvature still changes quickly
UPDATE_INTERVAL = 16
SHORTEST_STEP = 1e-6  # when even this much of a step is refused, rounding hides any descent


@dataclass(frozen=True)
class Tolerance:
    objective: float  # on its estimated distance from the minimum, relative
    gradient: float  # on its largest entry


FINAL = Tolerance(objective=1e-7, gradient=1e-4)
SCORING = Tolerance(objective=1e-4, gradient=1e-4)  # scikit-learn asks only for this gradient


def minimise_together(
    members: Sequence[Member], labels: Array, tolerance: Tolerance
) -> list[Solution]:
    """Solve each member's problem on `labels` (rows,), in the coordinates of its design."""
    descent = _Descent(Batch(members, labels))
    solutions: dict[Member, Solution] = {}
    limits = {member.max_iter for member in members}
    for iteration in count():
        direction = descent.direction()
        if iteration % CHECK_INTERVAL == 0 or iteration in limits:
            finished = descent.check(direction, tolerance, iteration)
            solutions.update(finished)
            if len(solutions) == len(members):
                break
            if finished:
                left = np.flatnonzero([each not in finished for each in descent.batch.members])
                descent.keep(left)
                direction = direction[left]
        number = iteration + 1
        descent.step(direction, update=number in EARLY_UPDATES or number % UPDATE_INTERVAL == 0)
    return [solutions[member] for member in members]


class _Descent:
    """Where each problem of a batch stands. All arrays have the problems along their first axis."""

    def __init__(self, batch: Batch) -> None:
        self.batch, self._weights = batch, batch.start()
        self._objective, self._gradient, residuals = batch.evaluate(self._weights)
        self._diagonal = Diagonal(batch, residuals)
        self._history = History(self._gradient, MEMORY)
        self._length = np.ones(len(self._weights), self._weights.dtype)
        self._last_checked = np.full(len(self._weights), np.inf)

    def direction(self) -> Array:
        """The step that would reach each minimum, if the Hessian were known."""
        scale = self._history.scale(self._diagonal.solve)[:, None, None]
        return self._history.solve(-self._gradient, lambda rest: self._diagonal.solve(rest) * scale)

    def step(self, direction: Array, *, update: bool) -> None:
        """Try one step each. A problem that it makes worse stays put, and learns the curvature."""
        step = direction * self._length[:, None, None]
        weights = self._weights + step
        objective, gradient, residuals = self.batch.evaluate(weights)
        self._history.add(step, gradient - self._gradient)
        # Near the minimum rounding hides a descent, but the slope of a convex function shows it.
        accepted = (objective <= self._objective) | (dots(gradient, step) <= 0)
        if update:
            self._diagonal.update(self.batch, residuals, accepted)
        if not accepted.all():
            refused = ~accepted
            weights[refused] = self._weights[refused]
            objective[refused] = self._objective[refused]
            gradient[refused] = self._gradient[refused]
        self._length = np.where(accepted, 1, self._length / 2)
        self._weights, self._objective, self._gradient = weights, objective, gradient

    def check(
        self, direction: Array, tolerance: Tolerance, iteration: int
    ) -> dict[Member, Solution]:
        """Return the solutions of the problems that are finished, for better or worse."""
        limit = tolerance.objective * self._objective
        near = -dots(direction, self._gradient) / 2 <= limit
        # The Newton decrement is only as good as the Hessian, so progress must have stalled too.
        stalled = self._last_checked - self._objective <= 10 * limit
        flat = np.abs(self._gradient).max(axis=(1, 2)) <= tolerance.gradient
        self._last_checked = self._objective
        converged, stuck = near & stalled & flat, self._length < SHORTEST_STEP
        return {
            member: Solution(
                self._weights[n, :, : member.design.width].T.copy(),
                hessian=None,
                objective=float(self._objective[n]),
                iterations=iteration,
                converged=bool(converged[n]),
            )
            for n, member in enumerate(self.batch.members)
            if converged[n] or stuck[n] or iteration >= member.max_iter
        }

    def keep(self, problems: Array) -> None:
        self.batch.keep(problems)
        self._diagonal.keep(problems)
        self._history.keep(problems)
        self._weights, self._gradient = self._weights[problems], self._gradient[problems]
        self._objective, self._length = self._objective[problems], self._length[problems]
        self._last_checked = self._last_checked[problems]
