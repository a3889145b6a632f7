"""L-BFGS for one large problem, where an estimate of the Hessian saves passes over the rows."""

from dataclasses import dataclass

import numpy as np

from dimsweep.arrays import Array
from dimsweep.classifiers.logistic.curvature import Cholesky, Factored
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
    factored: Factored | None = None
    objectives = [point.objective]
    # A dense estimate is bought once the iterations since the last have cost as much as it will.
    price = max(2.0, Cholesky.cost(problem))
    due = price if hessian is None else max(price, 16)
    for iteration in range(max_iter):
        if iteration >= due:
            hessian = None  # frees its memory first
            hessian = Cholesky.estimate(problem, problem.probabilities(point))
            due = iteration + max(price, iteration / 4)
            history = History(gradient[None], MEMORY)
        if hessian is None and (factored is None or iteration % FACTORED_UPDATE_INTERVAL == 0):
            factored = factored or Factored(problem)
            factored.update(problem.probabilities(point))
        curvature = hessian or factored
        assert curvature is not None
        direction = _direction(gradient, history, curvature)
        slope = float(np.vdot(gradient, direction))
        # The Newton decrement is only as good as the Hessian, so progress must have stalled too.
        window = 2 if hessian else max(10, iteration // 5)
        progress = objectives[-1 - window] - point.objective if iteration >= window else np.inf
        limit = TOLERANCE * point.objective
        if -slope / 2 <= limit and progress <= 10 * limit:
            return Solution(point.weights, hessian, point.objective, iteration, True)
        following = _line_search(problem, point, direction, slope)
        if following is None:  # rounding hides any further descent
            return Solution(
                point.weights, hessian, point.objective, iteration, -slope <= 10 * limit
            )
        new_gradient = problem.gradient(following)
        history.add((following.weights - point.weights)[None], (new_gradient - gradient)[None])
        point, gradient = following, new_gradient
        objectives.append(point.objective)
    return Solution(point.weights, hessian, point.objective, max_iter, False)


def _direction(gradient: Array, history: History, curvature: Cholesky | Factored) -> Array:
    scale = 1.0
    if isinstance(curvature, Factored):  # it has the shape of the Hessian, but not the size
        scale = float(history.scale(lambda change: curvature.solve(change[0])[None])[0])
    step: Array = history.solve(gradient[None], lambda rest: curvature.solve(rest[0])[None] * scale)
    return np.asarray(-step[0])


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
            # Far rows bend the slope sharply, and the secant alone would then creep up on the bend.
            least = 0.35 if short else 0.1
            length = short + (long - short) * float(np.clip(secant, least, 0.9))
    return best
