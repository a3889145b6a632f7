"""The baseline: no reduction."""

from dimsweep.arrays import Matrix
from dimsweep.estimator import Context, Reducer
from dimsweep.inference.linear import Identity
from dimsweep.traits import Traits


class NoReduction(Reducer):
    traits = Traits(keeps_everything=True, decodes=True, takes_sparse=True)

    def _fit(self, X: Matrix, context: Context) -> Identity:
        return Identity()
