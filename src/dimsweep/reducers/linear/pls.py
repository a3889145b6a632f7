"""Partial least squares on one-hot labels (PLS-DA)."""

import numpy as np

from dimsweep.arrays import Matrix
from dimsweep.estimator import Context, Shape
from dimsweep.inference.linear import ObliqueProjection
from dimsweep.inference.threads import one_blas_thread
from dimsweep.reducers.linear.class_sums import ClassSums
from dimsweep.reducers.linear.moments import THREADED_CELLS
from dimsweep.reducers.linear.nested import NestedReducer
from dimsweep.reducers.linear.signs import axis_signs
from dimsweep.reducers.linear.sparse_moments import moments_of
from dimsweep.settings.linear import PLSSettings
from dimsweep.traits import Traits

USEFUL_K = 32  # later components mostly fit noise, unless there are many classes


class PLS(PLSSettings, NestedReducer):
    """Gives the scores of scikit-learn's `PLSRegression(scale=False)` on one-hot labels.

    Once the labels are explained to rounding, the remaining numbers of the code are zero.
    """

    traits = Traits(uses_labels=True, nested=True, decodes=True, takes_sparse=True)
    usual_k = 10

    def useful_k(self, shape: Shape) -> int:
        return min(self.largest_k(shape), max(USEFUL_K, 2 * (shape.classes or 0)))

    def _fit_widest(self, X: Matrix, k: int, context: Context) -> ObliqueProjection:
        # The kernel algorithm of Dayal and MacGregor (1997), which never deflates the rows.
        moments = moments_of(X)
        with one_blas_thread(X.size < THREADED_CELLS):
            unexplained = ClassSums.of(moments, context).sums
            components, patterns = np.zeros((2, k, X.shape[1]))
            rounding = (10 * np.finfo(X.dtype).eps) ** 2 * np.vdot(unexplained, unexplained)
            for done in range(k):
                squares, turn = np.linalg.eigh(unexplained @ unexplained.T)
                if squares[-1] <= rounding:
                    break
                weights = turn[:, -1] @ unexplained / np.sqrt(squares[-1])
                weights *= axis_signs(weights[None])[0]
                component = weights - (patterns[:done] @ weights) @ components[:done]
                covariances = moments.scatter_times(component[:, None])[:, 0]
                score_squares = component @ covariances
                if score_squares <= 0:
                    break
                components[done], patterns[done] = component, covariances / score_squares
                unexplained -= np.outer(unexplained @ component, patterns[done])
        return ObliqueProjection(moments.mean, components.astype(X.dtype), patterns.astype(X.dtype))
