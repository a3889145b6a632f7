"""The baseline: no reduction."""

from collections.abc import Sequence
from typing import Self

from dimsweep.estimator import Context, Reducer
from dimsweep.inference.linear import Identity
from dimsweep.inference.step import Array


class NoReduction(Reducer):
    @classmethod
    def fit_together(
        cls, reducers: Sequence[Self], X: Array, context: Context
    ) -> list[Exception | None]:
        for reducer in reducers:
            reducer.step_ = Identity()
        return [None] * len(reducers)
