"""What the nested reducers that have only one size setting, `k`, have in common."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

from dimsweep.arrays import Matrix
from dimsweep.errors import InputError
from dimsweep.estimator import Context, Reducer, Shape
from dimsweep.inference.blocks import is_sparse
from dimsweep.inference.step import Coder


def check_k(k: int, limit: int, shape: Shape) -> None:
    """Raise InputError unless k is from 1 to `limit`."""
    if not 1 <= k <= limit:
        raise InputError(
            f"reducer.k={k} does not fit data with {shape.features} feature(s) and "
            f"{shape.rows} training rows: choose k from 1 to {limit}."
        )


class NestedReducer(Reducer):
    """A subclass writes `_fit_widest`. Each narrower code is cut from that fit."""

    usual_k: ClassVar[int]  # where no k is given, and the data allows it
    k: int | None
    k_: int
    widest_: Coder
    widest_k_: int

    def settle(self, shape: Shape) -> dict[str, Any]:
        if self.k is None:
            return {"k": min(self.usual_k, self.largest_k(shape))}
        check_k(self.k, self.largest_k(shape), shape)
        return {}

    def _fit_widest(self, X: Matrix, k: int, context: Context) -> Coder:
        """Fit a code of k numbers on checked (rows, features)."""
        raise NotImplementedError

    @classmethod
    def fit_together(
        cls, reducers: Sequence[Self], X: Matrix, context: Context
    ) -> list[Exception | None]:
        classes = None if context.labels is None else int(context.labels.max()) + 1
        shape = Shape(X.shape[0], X.shape[1], classes=classes, sparse=is_sparse(X))
        errors: list[Exception | None] = [None] * len(reducers)
        sizes: dict[int, int] = {}
        for at, reducer in enumerate(reducers):
            try:
                automatic = reducer.settle(shape)
                sizes[at] = reducer.k or automatic["k"]
            except InputError as error:
                errors[at] = error
        fitted = {context.earlier.nest(): context.earlier} if context.earlier else {}
        for at in sorted(sizes, key=lambda at: -sizes[at]):
            reducer, k = reducers[at], sizes[at]
            nest = reducer.nest()
            if nest in fitted and fitted[nest].widest_k_ >= k:
                reducer._adopt(fitted[nest])
            else:
                reducer.widest_, reducer.widest_k_ = reducer._fit_widest(X, k, context), k
                fitted[nest] = reducer
            reducer.k_ = k
        return errors

    def _adopt(self, other: Self) -> None:
        """Take over another's fit."""
        self.widest_, self.widest_k_ = other.widest_, other.widest_k_

    @property
    def step_(self) -> Coder:  # type: ignore[override]
        # Cut on demand, so that many k's cross a process boundary as one fit.
        return self.widest_.first(self.k_)
