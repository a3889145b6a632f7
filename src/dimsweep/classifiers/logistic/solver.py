"""L-BFGS for one large problem, where an estimate of the Hessian saves passes over the rows."""

from dataclasses import dataclass

import numpy as np

from dimsweep.arrays import Array
from dimsweep.classifiers.logistic.curvature import ByClass, Cholesky, Factored
from dimsweep.classifiers.logistic.history import History
from dimsweep.classifiers.logistic.problem import Iterate, Problem

TOLERANCE = 1e-6  # on the objective's estimated distance from its minimum, relative
MEMORY = 20
FACTORED_UPDATE_INTERVAL = 8


@dataclass
class Solution:
    weights: Array  # (1 + features, classes), in the solver's own coordinates
    hessian: Cholesky | None
    objective: float
    iterations: int
    converged: bool


def minimise(problem: Problem, start: Array, hessian: Cholesky | None, max_iter: int) -> Solution:
    point = problem.along(problem.origin(), start, problem.logits(start), 1.0)
    gradient = problem.gradient(point)
    history = History(gradient[None], MEMORY)
    objectives = [point.objective]
    curvature = _Curvature(problem, hessian)
    for iteration in range(max_iter):
        if curvature.refresh(point, iteration):
            history = History(gradient[None], MEMORY)
        direction = curvature.direction(gradient, history)
        slope = float(np.vdot(gradient, direction))
        # The Newton decrement is only as good as the Hessian, so progress must have stalled too.
        window = 2 if curvature.whole else max(10, iteration // 5)
        progress = objectives[-1 - window] - point.objective if iteration >= window else np.inf
        limit = TOLERANCE * point.objective
        if -slope / 2 <= limit and progress <= 10 * limit:
            return Solution(point.weights, curvature.whole, point.objective, iteration, True)
        following = _line_search(problem, point, direction, slope)
        if following is None:  # rounding hides any further descent
            return Solution(
                point.weights, curvature.whole, point.objective, iteration, -slope <= 10 * limit
            )
        new_gradient = problem.gradient(following)
        history.add((following.weights - point.weights)[None], (new_gradient - gradient)[None])
        point, gradient = following, new_gradient
        objectives.append(point.objective)
    return Solution(point.weights, curvature.whole, point.objective, max_iter, False)


class _Curvature:
    """The best estimate of the Hessian that has been worth its cost so far.

    A dearer one is bought once the iterations since the last have cost as much as it will.
    """

    def __init__(self, problem: Problem, whole: Cholesky | None) -> None:
        self._problem, self.whole = problem, whole
        self._by_class: ByClass | None = None
        self._factored: Factored | None = None
        self._whole_price = max(2.0, Cholesky.cost(problem))
        self._whole_due = self._whole_price if whole is None else max(self._whole_price, 16)
        self._by_class_price = max(4.0, ByClass.cost(problem))
        self._by_class_due = np.inf
        if self._whole_price > 4 * self._by_class_price:
            self._by_class_due = self._by_class_price

    def refresh(self, point: Iterate, iteration: int) -> bool:
        """Estimate again if that is due, and say whether the earlier steps should be forgotten."""
        problem, bought_whole = self._problem, iteration >= self._whole_due
        if bought_whole:
            self.whole = None  # frees its memory first
            # The stopping test trusts this one, and softening would make it stop too soon.
            self.whole = Cholesky.estimate(problem, problem.probabilities(point))
            self._whole_due = iteration + max(self._whole_price, iteration / 4)
        if self.whole:
            return bought_whole
        if iteration >= self._by_class_due:
            self._by_class = None
            self._by_class = ByClass.estimate(problem, problem.probabilities(point, softened=True))
            self._by_class_due = iteration + max(2 * self._by_class_price, 2 * iteration)
        if self._by_class is None and (
            self._factored is None or iteration % FACTORED_UPDATE_INTERVAL == 0
        ):
            self._factored = self._factored or Factored(problem)
            self._factored.update(problem.probabilities(point, softened=True))
        return False

    def direction(self, gradient: Array, history: History) -> Array:
        estimate = self.whole or self._by_class or self._factored
        assert estimate

        def precondition(vectors: Array) -> Array:
            return estimate.solve(vectors[0])[None]

        # The rougher estimates have the shape of the Hessian, but not its size.
        scale = 1.0 if self.whole else history.scale(precondition)
        steps = history.solve(-gradient[None], lambda rest: precondition(rest) * scale)
        return np.asarray(steps[0])


def _line_search(
    problem: Problem, point: Iterate, direction: Array, slope: float
) -> Iterate | None:
    shift = problem.logits(direction)
    best = None
    length, short, short_slope = 1.0, 0.0, slope
    long, long_slope = np.inf, 0.0
    for _ in range(20):
        tried = problem.along(point, direction, shift, length)
        if tried.objective < (best or point).objective:
            best = tried
        if best is tried and abs(tried.slope) <= 0.6 * -slope:
            break
        if tried.slope < 0:
            short, short_slope = length, tried.slope
        else:
            long, long_slope = length, tried.slope
        if long == np.inf:
            length *= 3
        else:
            secant = short_slope / (short_slope - long_slope)
            length = short + (long - short) * float(np.clip(secant, 0.05, 0.9))
    return best
