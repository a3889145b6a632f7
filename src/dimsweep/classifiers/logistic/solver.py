"""L-BFGS, preconditioned by an estimate of the Hessian."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from dimsweep.arrays import Array
from dimsweep.classifiers.logistic.curvature import Dense, Factored
from dimsweep.classifiers.logistic.problem import Point, Problem

TOLERANCE = 1e-6  # on the objective's estimated distance from its minimum, relative
MEMORY = 20
FACTORED_UPDATE_INTERVAL = 8

Pair = tuple[Array, Array]  # a step, and the change of gradient over it


@dataclass(frozen=True)
class Solution:
    weights: Array
    hessian: Dense | None
    objective: float
    iterations: int
    converged: bool


def minimise(problem: Problem, start: Array, hessian: Dense | None, max_iter: int) -> Solution:
    point = problem.along(problem.origin(), start, problem.logits(start), 1.0)
    gradient = problem.gradient(point)
    pairs: deque[Pair] = deque(maxlen=MEMORY)
    factored: Factored | None = None
    objectives = [point.objective]
    # A dense estimate is bought once the iterations since the last have cost as much as it will.
    price = max(2.0, Dense.cost(problem))
    due = price if hessian is None else max(price, 16)
    for iteration in range(max_iter):
        if iteration >= due:
            hessian = None  # frees its memory first
            hessian = Dense.estimate(problem, problem.probabilities(point))
            due = iteration + max(price, iteration / 4)
            pairs.clear()
        if hessian is None and (factored is None or iteration % FACTORED_UPDATE_INTERVAL == 0):
            factored = factored or Factored(problem)
            factored.update(problem.probabilities(point))
        curvature = hessian or factored
        assert curvature is not None
        direction = -_solve(gradient, pairs, curvature)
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
        step, change = following.weights - point.weights, new_gradient - gradient
        if np.vdot(step, change) > 0:
            pairs.append((step, change))
        point, gradient = following, new_gradient
        objectives.append(point.objective)
    return Solution(point.weights, hessian, point.objective, max_iter, False)


def _solve(gradient: Array, pairs: deque[Pair], curvature: Dense | Factored) -> Array:
    """The two-loop recursion, with `curvature` as the initial Hessian."""
    vector = gradient.copy()
    amounts = []
    for step, change in reversed(pairs):
        amounts.append(np.vdot(step, vector) / np.vdot(step, change))
        vector -= amounts[-1] * change
    vector = curvature.solve(vector)
    if pairs and isinstance(curvature, Factored):  # it has the shape of the Hessian, not the size
        step, change = pairs[-1]
        vector *= np.vdot(step, change) / np.vdot(change, curvature.solve(change))
    for (step, change), amount in zip(pairs, reversed(amounts), strict=True):
        vector += (amount - np.vdot(change, vector) / np.vdot(step, change)) * step
    return vector


def _line_search(problem: Problem, point: Point, direction: Array, slope: float) -> Point | None:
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
