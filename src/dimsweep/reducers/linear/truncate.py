"""Keeps the first columns, for embeddings that were trained to be cut."""

from dimsweep.arrays import Matrix
from dimsweep.estimator import Context, Shape
from dimsweep.inference.linear import Truncation
from dimsweep.reducers.linear.nested import NestedReducer
from dimsweep.settings.linear import TruncateSettings
from dimsweep.traits import Traits


class Truncate(TruncateSettings, NestedReducer):
    traits = Traits(nested=True, takes_sparse=True)
    usual_k = 64

    def largest_k(self, shape: Shape) -> int:
        return shape.features

    def _fit_widest(self, X: Matrix, k: int, context: Context) -> Truncation:
        return Truncation(k, X.shape[1])
