"""Keeps the original features that tell the classes apart best."""

from typing import Any

import numpy as np

from dimsweep.arrays import Array, Matrix
from dimsweep.errors import InputError
from dimsweep.estimator import Context, Shape
from dimsweep.inference.linear import ColumnChoice
from dimsweep.inference.threads import one_blas_thread
from dimsweep.reducers.linear.class_sums import ClassSums
from dimsweep.reducers.linear.moments import THREADED_CELLS, Moments
from dimsweep.reducers.linear.nested import NestedReducer
from dimsweep.reducers.linear.sparse_moments import moments_of
from dimsweep.settings.linear import SelectSettings
from dimsweep.traits import Traits

RANKS = ("f_score", "forward")
USEFUL_K = 256
# Shares of a column's squares that chosen columns leave, and of the labels' that it would explain.
REDUNDANT = {np.dtype(np.float32): 1e-4, np.dtype(np.float64): 1e-9}
NO_GAIN = 1e-7
DIGITS = 10  # scores that agree this far are tied, and the earlier column wins


class Select(SelectSettings, NestedReducer):
    """Ranks the features by their F score, or by forward selection. Scaling changes neither."""

    traits = Traits(uses_labels=True, nested=True, picks_features=True, takes_sparse=True)
    usual_k = 32

    def largest_k(self, shape: Shape) -> int:
        return shape.features

    def useful_k(self, shape: Shape) -> int:
        return min(shape.features, USEFUL_K)

    def choices(self) -> dict[str, list[Any]]:
        return {"rank": list(RANKS)} if self.rank == "auto" else {}

    def settle(self, shape: Shape) -> dict[str, Any]:
        if self.rank not in ("auto", *RANKS):
            raise InputError(f"reducer.rank={self.rank} must be auto, f_score or forward.")
        return super().settle(shape)

    def _fit_widest(self, X: Matrix, k: int, context: Context) -> ColumnChoice:
        if self.rank == "auto":
            raise ValueError("Only a sweep can choose rank. Give f_score or forward.")
        moments = moments_of(X)
        with one_blas_thread(X.size < THREADED_CELLS):
            classes = ClassSums.of(moments, context)
            ranking = _by_f_score(classes)
            if self.rank == "forward":
                chosen = _forward(moments, classes, k)
                ranking = np.concatenate([chosen, ranking[~np.isin(ranking, chosen)]])
        return ColumnChoice(ranking[:k].copy(), X.shape[1])


def _by_f_score(classes: ClassSums) -> Array:
    """All columns, the best first and constant ones last."""
    # The share that lies between the classes rises with F, and is finite where F is not.
    shares = np.full(len(classes.squares), -1.0)
    np.divide(classes.between, classes.squares, out=shares, where=classes.squares > 0)
    return np.argsort(-shares.round(DIGITS), kind="stable")


def _forward(moments: Moments, classes: ClassSums, k: int) -> Array:
    """Add the column that most cuts the squared error of a linear fit to the one-hot labels.

    It gives fewer than k once no column helps. The work is a pivoted Cholesky factorisation of the
    scatter matrix, of which only the chosen columns are needed.
    """
    rows = len(classes.labels)
    label_squares = max(rows - classes.counts @ classes.counts / rows, 1)
    # For each column, after the chosen ones are regressed out: its squares, and its class sums.
    squares, sums = classes.squares.copy(), classes.sums.copy()
    floor = np.where(squares > 0, REDUNDANT[moments.dtype] * squares, np.inf)
    factor = np.empty((min(k, rows - 1), len(squares)))
    chosen: list[int] = []
    for done in range(len(factor)):
        gains = np.einsum("ij,ij->j", sums, sums) / np.where(squares > floor, squares, np.inf)
        if gains.max() <= NO_GAIN * label_squares:
            break
        best = int((gains >= gains.max() * (1 - 10.0**-DIGITS)).argmax())
        chosen.append(best)
        length = np.sqrt(squares[best])
        factor[done] = (moments.scatter_column(best) - factor[:done, best] @ factor[:done]) / length
        sums -= np.outer(sums[:, best] / length, factor[done])
        squares -= factor[done] ** 2
        floor[best] = np.inf
    return np.array(chosen, dtype=np.intp)
