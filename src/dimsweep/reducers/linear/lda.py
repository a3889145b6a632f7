"""Linear discriminant analysis with shrinkage."""

from typing import Any, Self

import numpy as np

from dimsweep.arrays import Matrix
from dimsweep.errors import InputError
from dimsweep.estimator import Context, Findings, Shape
from dimsweep.inference.linear import LinearMap
from dimsweep.inference.threads import one_blas_thread
from dimsweep.reducers.linear.class_sums import ClassSums
from dimsweep.reducers.linear.moments import THREADED_CELLS
from dimsweep.reducers.linear.nested import NestedReducer
from dimsweep.reducers.linear.shrinking import shrinker_for
from dimsweep.reducers.linear.signs import axis_signs
from dimsweep.reducers.linear.sparse_moments import moments_of
from dimsweep.settings.linear import LDASettings
from dimsweep.traits import Traits


class LDA(LDASettings, NestedReducer):
    """Projects on the directions that part the class means most, for the spread within classes.

    That spread, as the shrunk covariance gives it, is 1 along each direction.
    """

    traits = Traits(uses_labels=True, nested=True, takes_sparse=True)
    shrinkage_: float

    def largest_k(self, shape: Shape) -> int:
        return min(shape.features, max((shape.classes or shape.rows) - 1, 1))

    def settle(self, shape: Shape) -> dict[str, Any]:
        if self.shrinkage != "auto" and not 0 <= self.shrinkage <= 1:
            raise InputError(f"reducer.shrinkage={self.shrinkage} must be auto, or from 0 to 1.")
        limit = self.largest_k(shape)
        if self.k is None:
            return {"k": limit}
        if self.k > limit and shape.classes and limit < shape.features:
            raise InputError(
                f"reducer.k={self.k} is too many for lda, which gives one number fewer than the "
                f"{shape.classes} classes: choose k from 1 to {limit}, or use reducer=pls."
            )
        return super().settle(shape)

    def _fit_widest(self, X: Matrix, k: int, context: Context) -> LinearMap:
        moments = moments_of(X)
        with one_blas_thread(X.size < THREADED_CELLS):
            shrinker = shrinker_for(moments, ClassSums.of(moments, context))
            auto = self.shrinkage == "auto"
            self.shrinkage_ = shrinker.best_shrinkage() if auto else float(self.shrinkage)
            solved = shrinker.solve(self.shrinkage_)
            # Dividing by the covariance of all rows gives the same directions as dividing by the
            # one within classes. Only their lengths differ.
            between, turn = np.linalg.eigh(solved @ shrinker.spokes.T)
        # Where the class means span fewer than k dimensions, the last numbers are zero.
        rank = min(k, len(between) - 1, int((between > 1e-12 * between[-1]).sum()))
        between, turn = between[::-1][:rank], turn[:, ::-1][:, :rank]
        within = np.maximum(1 - (1 - self.shrinkage_) * between, np.finfo(X.dtype).eps ** 0.7)
        components = np.zeros((k, X.shape[1]), X.dtype)
        components[:rank] = (turn / np.sqrt(between * within)).T @ solved
        return LinearMap(moments.mean, components * axis_signs(components))

    def _adopt(self, other: Self) -> None:
        super()._adopt(other)
        self.shrinkage_ = other.shrinkage_

    def findings(self, X: Matrix) -> Findings:
        return Findings(metrics={"lda/shrinkage": self.shrinkage_})
