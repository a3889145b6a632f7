"""Three approximations of the Hessian, each able to solve for a Newton step."""

import numpy as np
from scipy.linalg import blas, lapack

from dimsweep.arrays import Array
from dimsweep.classifiers.logistic.problem import Problem
from dimsweep.inference.threads import in_threads

MAX_CHOLESKY_UNKNOWNS = 8192  # 256 MB in float32
MAX_BLOCK_CELLS = MAX_CHOLESKY_UNKNOWNS**2
ROWS_PER_FEATURE = 12


def _sample(problem: Problem, weights: Array, size: int) -> Array:
    """Rows R, chosen by weight, for which R.T @ R estimates the weighted sum of outer products."""
    if size >= problem.rows:
        return np.asarray(problem.design * np.sqrt(weights)[:, None])
    importance = weights * problem.leverage
    totals = np.cumsum(importance, dtype=np.float64)
    stride = totals[-1] / size
    picks = np.searchsorted(totals, (np.arange(size) + 0.5) * stride)
    chosen, counts = np.unique(picks, return_counts=True)
    # A row heavier than the stride is always picked, so it can carry its exact weight.
    carried = np.where(
        importance[chosen] > stride, weights[chosen], counts * stride / problem.leverage[chosen]
    )
    rows: Array = problem.design[chosen]
    rows *= np.sqrt(carried).astype(rows.dtype)[:, None]
    return rows


def _sample_size(problem: Problem) -> int:
    return min(problem.rows, max(500, ROWS_PER_FEATURE * problem.design.shape[1]))


def _cost(problem: Problem, samples: int, factors: int, unknowns: int) -> float:
    """How many iterations take as long as so many samples' products and Cholesky factors."""
    width, classes = problem.design.shape[1], problem.classes
    # In multiply-adds of a large matrix product; memory-bound passes count many times over.
    sample = _sample_size(problem) * width * (width / 2 + 40) + 150 * problem.rows + 3e6
    whole = samples * sample + factors * unknowns**2 * (unknowns / 6 + 150)
    return float(whole / (problem.rows * (width * (2 * classes + 20) + 150 * classes) + 8e6))


class Factored:
    """Classes x features as a Kronecker product: rough, but small and quick for any size.

    Each class's features are centred on the rows that it is unsure of, which with many classes lie
    far from the overall mean.
    """

    def __init__(self, problem: Problem) -> None:
        rows = _sample(problem, problem.shares, _sample_size(problem))[:, 1:]
        scatter = (rows.T @ rows).astype(np.float64)
        variances, self._axes = np.linalg.eigh(scatter)
        # Rounding hides variances below this floor.
        floor = np.finfo(rows.dtype).eps * (scatter.diagonal() @ self._axes**2)
        self._variances = np.concatenate([[1], np.maximum(variances, floor)])
        self._problem = problem

    def update(self, probabilities: Array) -> None:
        weighted = probabilities * self._problem.shares
        coupling = (weighted @ probabilities.T).astype(np.float64)
        values, self._class_axes = np.linalg.eigh(np.diag(coupling.sum(axis=1)) - coupling)
        values = np.maximum(values, values[1])
        self._stiffness = np.outer(self._variances, values) + self._problem.penalty + 1e-30
        sums = ((weighted - weighted * probabilities) @ self._problem.design).T.astype(np.float64)
        self._centres = sums[1:] / (sums[0] + 1e-300)  # (features, classes)

    def solve(self, gradient: Array) -> Array:
        turned = gradient.copy()
        turned[1:] = self._axes.T @ (gradient[1:] - self._centres * gradient[0])
        turned = (turned @ self._class_axes / self._stiffness) @ self._class_axes.T
        turned[1:] = self._axes @ turned[1:]
        turned[0] -= (self._centres * turned[1:]).sum(axis=0)
        return np.asarray(turned - turned.mean(axis=1, keepdims=True))


class Cholesky:
    """The Cholesky factor of the whole Hessian, estimated for each pair of classes from the rows
    that confuse them. Unknowns are ordered by feature, so its leading block serves fewer features.
    """

    def __init__(self, factor: Array) -> None:
        self.factor = np.asfortranarray(factor)

    @classmethod
    def estimate(cls, problem: Problem, probabilities: Array) -> "Cholesky | None":
        width, classes = problem.design.shape[1], problem.classes
        hessian = np.zeros((width, classes, width, classes), problem.design.dtype)
        weighted, size = probabilities * problem.shares, _sample_size(problem)

        def couple(a: int) -> None:
            for b in range(a + 1, classes):
                rows = _sample(problem, weighted[a] * probabilities[b], size)
                hessian[:, a, :, b] = hessian[:, b, :, a] = -(rows.T @ rows)

        _ = problem.leverage  # once, before the threads each ask for it
        in_threads(couple, range(classes - 1))
        own = -np.einsum("iajb->aij", hessian)
        for a in range(classes):
            hessian[:, a, :, a] = own[a]
        # Shifting all classes at once has no curvature. No step goes that way, so any will do.
        feature = np.arange(width)
        hessian[feature, :, feature, :] += own[:, feature, feature].mean(axis=0)[:, None, None]
        return cls.of(hessian.reshape(width * classes, -1), np.repeat(problem.penalty, classes))

    @classmethod
    def of(cls, matrix: Array, penalty: Array) -> "Cholesky | None":
        """Factor the loss's Hessian plus the penalty's, in place. None if rounding forbids it."""
        diagonal = matrix.diagonal() * (1 + 30 * np.finfo(matrix.dtype).eps)
        np.fill_diagonal(matrix, diagonal + penalty)
        cholesky = lapack.get_lapack_funcs("potrf", [matrix])
        factor, failed = cholesky(matrix.T, lower=True, overwrite_a=True, clean=False)
        return None if failed else cls(factor)

    @staticmethod
    def cost(problem: Problem) -> float:
        """How many iterations take as long as one `estimate`; infinite if it would not fit."""
        width, classes = problem.design.shape[1], problem.classes
        if width * classes > MAX_CHOLESKY_UNKNOWNS:
            return np.inf
        return _cost(problem, classes * (classes - 1) // 2, 1, width * classes)

    def solve(self, gradient: Array) -> Array:
        triangular_solve = blas.get_blas_funcs("trsv", [self.factor])
        half = triangular_solve(self.factor, gradient.ravel(), lower=True)
        step = triangular_solve(self.factor, half, lower=True, trans=1)
        return np.asarray(step, dtype=np.float64).reshape(gradient.shape)


class ByClass:
    """The Hessian's block for each class. It misses how classes pull against one another, but has
    a small part of the whole one's cost.
    """

    def __init__(self, blocks: list[Cholesky]) -> None:
        self._blocks = blocks

    @classmethod
    def estimate(cls, problem: Problem, probabilities: Array) -> "ByClass | None":
        def factor(own: Array) -> Cholesky | None:
            doubts = (own * (1 - own) + 1e-12) * problem.shares
            rows = _sample(problem, doubts, _sample_size(problem))
            return Cholesky.of(rows.T @ rows, problem.penalty[:, 0])

        blocks = [block for block in in_threads(factor, probabilities) if block]
        return cls(blocks) if len(blocks) == problem.classes else None

    @staticmethod
    def cost(problem: Problem) -> float:
        """How many iterations take as long as one `estimate`; infinite if it would not fit."""
        width, classes = problem.design.shape[1], problem.classes
        if classes * width**2 > MAX_BLOCK_CELLS:
            return np.inf
        return _cost(problem, classes, classes, width)

    def solve(self, gradient: Array) -> Array:
        pairs = zip(self._blocks, gradient.T, strict=True)
        step = np.column_stack([block.solve(column) for block, column in pairs])
        return np.asarray(step - step.mean(axis=1, keepdims=True))
