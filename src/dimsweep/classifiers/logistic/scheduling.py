"""Which solver takes which problem, in what order, and from what start.

Small problems are solved in batches, since each alone is mostly Python's overhead. Large ones are
solved one at a time, since there a pass over the rows costs enough to pay for a line search, a
Hessian and a warm start. Sparse rows go to the batches' solver, which needs no dense Hessian.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from dimsweep.arrays import Array, Matrix
from dimsweep.classifiers.logistic.batch import Member
from dimsweep.classifiers.logistic.batch_solver import FINAL, MEMORY, SCORING, minimise_together
from dimsweep.classifiers.logistic.curvature import Cholesky
from dimsweep.classifiers.logistic.designs import DenseDesign, SparseDesign, decorrelate
from dimsweep.classifiers.logistic.problem import Problem
from dimsweep.classifiers.logistic.solver import Solution, minimise
from dimsweep.inference.blocks import blocks
from dimsweep.inference.linear import LinearSoftmax
from dimsweep.inference.threads import in_threads, one_blas_thread

MAX_BATCHED_ROWS = 2000
MAX_BATCHED_SCORING_ROWS = 12_000
MAX_BATCHED_ITERATIONS = 300  # a dense problem that needs more needs a Hessian, and is solved alone
MAX_PADDING = 8000  # unknowns, which cost about as much as the Python of one more batch
CACHED_LOGITS = 400_000  # sizes share a batch only while its logits stay in the processor's cache
MAX_BATCH_CELLS = 1 << 23
THREADED_ROWS = 1000  # with fewer, threads would mostly wait for one another to release the GIL
THREADED_FEATURES = 1000  # from here on, the solver's own products are worth BLAS threads


@dataclass(frozen=True, eq=False)
class Request:
    """A logistic regression on the first `size` columns."""

    size: int
    shares: Array  # (rows,) weights that sum to 1
    strength: float  # of the penalty, beside the mean loss
    max_iter: int


@dataclass(frozen=True, eq=False)
class Regression:
    request: Request
    step: LinearSoftmax
    solution: Solution


def regress(
    requests: Sequence[Request],
    X: Matrix,
    labels: Array,
    *,
    scoring_only: bool,
    earlier: Regression | None,
) -> Iterator[Regression]:
    """Yield the answer to each request, in any order. `earlier` was fitted on the same rows."""
    if not isinstance(X, np.ndarray):
        for size in sorted({each.size for each in requests}):
            group = [each for each in requests if each.size == size]
            yield from _together(group, X, labels, scoring_only)
        return
    alone = list(requests)
    if len(X) <= (MAX_BATCHED_SCORING_ROWS if scoring_only else MAX_BATCHED_ROWS):
        alone = []
        for regression in _in_batches(requests, X, labels, scoring_only):
            request, solution = regression.request, regression.solution
            if solution.converged or solution.iterations >= request.max_iter:
                yield regression
            else:
                alone.append(request)
    latest = None
    for request in sorted(alone, key=lambda each: (-each.size, -each.strength)):
        regression = _alone(request, X[:, : request.size], labels, latest or earlier)
        if latest:
            latest.solution.hessian = None  # it is large, and only the newest will be asked for
        latest = regression
        yield regression


def _in_batches(
    requests: Sequence[Request], X: Array, labels: Array, scoring_only: bool
) -> list[Regression]:
    def solve(group: list[Request]) -> list[Regression]:
        return list(_together(group, X, labels, scoring_only))

    groups = _by_similar_size(requests, len(X), int(labels.max()) + 1)
    with one_blas_thread(len(groups) > 1 or min(len(X), groups[0][0].size) < THREADED_FEATURES):
        if len(X) < THREADED_ROWS:
            solved = [solve(group) for group in groups]
        else:
            solved = in_threads(solve, reversed(groups))  # the longest first
    return [regression for group in solved for regression in group]


def _by_similar_size(requests: Sequence[Request], rows: int, classes: int) -> list[list[Request]]:
    groups: list[list[Request]] = [[]]
    for size in sorted({each.size for each in requests}):
        narrower, same = groups[-1], [each for each in requests if each.size == size]
        padding = classes * sum(min(size, rows) - min(each.size, rows) for each in narrower)
        logits = classes * rows * (len(narrower) + len(same))
        if narrower and (padding > MAX_PADDING or logits > CACHED_LOGITS):
            groups.append([])
        groups[-1].extend(same)
    return groups


def _together(
    requests: list[Request], X: Matrix, labels: Array, scoring_only: bool
) -> Iterator[Regression]:
    dense = isinstance(X, np.ndarray)
    kind = DenseDesign if dense else SparseDesign
    dtype, tolerance = (np.float32, SCORING) if scoring_only else (X.dtype, FINAL)
    designs = {size: kind(X[:, :size], dtype) for size in {each.size for each in requests}}
    members = []
    for each in requests:
        max_iter = min(each.max_iter, MAX_BATCHED_ITERATIONS) if dense else each.max_iter
        members.append(Member(designs[each.size], each.shares, each.strength, max_iter))
    width = max(design.width for design in designs.values())
    cells = (int(labels.max()) + 1) * (len(labels) + MEMORY * width)
    for part in blocks(len(members), cells, MAX_BATCH_CELLS):
        solutions = minimise_together(members[part], labels, tolerance)
        for request, solution in zip(requests[part], solutions, strict=True):
            weights, intercept = designs[request.size].restore(solution.weights.T)
            yield Regression(
                request, LinearSoftmax(np.ascontiguousarray(weights), intercept), solution
            )


def _alone(request: Request, X: Array, labels: Array, earlier: Regression | None) -> Regression:
    axes = None
    if X.shape[1] > len(X):
        X, axes = decorrelate(X)
        earlier = None
    problem = Problem(X, labels, request.shares, request.strength)
    start, hessian = _start(request, problem, earlier)
    with one_blas_thread(X.shape[1] < THREADED_FEATURES):
        solution = minimise(problem, start, hessian, request.max_iter)
    weights = solution.weights[1:].T
    intercept = solution.weights[0] - weights @ problem.mean
    if axes:
        weights, intercept = axes.restore(weights, intercept)
        solution.hessian = None  # it would be wrong for any other columns
    return Regression(request, LinearSoftmax(np.ascontiguousarray(weights), intercept), solution)


def _start(
    request: Request, problem: Problem, earlier: Regression | None
) -> tuple[Array, Cholesky | None]:
    """The weights to start from, and the earlier Hessian where it fits this problem too."""
    size, classes = request.size, problem.classes
    start = np.zeros((problem.design.shape[1], classes))
    # After many columns are dropped, the old weights are a worse start than none.
    if earlier is None or not size <= earlier.request.size <= 2 * size:
        return start, None
    # So are the larger weights of a much weaker penalty.
    if request.strength > 30 * earlier.request.strength:
        return start, None
    start[1:] = earlier.step.weights[:, :size].T
    start[0] = earlier.solution.weights[0]
    hessian = earlier.solution.hessian
    # The stopping test trusts a Hessian, so it must come from the same objective.
    same_penalty = request.strength == earlier.request.strength
    if hessian and same_penalty and np.array_equal(request.shares, earlier.request.shares):
        return start, Cholesky(hessian.factor[: start.size, : start.size])
    return start, None
