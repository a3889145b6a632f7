"""Cuts units into folds that hold about as many rows as each other, and of each class."""

import numpy as np

from dimsweep.arrays import Array
from dimsweep.data.splits.units import Units, by_stratum

EVEN_ENOUGH = 0.05  # of a fold's rows
ROWS_WEIGHT = 3  # even sizes matter more than even classes, since predictions are pooled


def cut_folds(units: Units, pool: Array, labels: Array, folds: int) -> list[Array]:
    """A mask of units for each fold. `pool` masks the units to cut, and `labels` are by row.

    A unit that a class cannot do without is never held out, so there may be fewer folds.
    """
    classes = len(units.anchors)
    pooled = pool[units.of_row]
    unit_of, class_of = np.divmod(np.unique((units.of_row * classes + labels)[pooled]), classes)
    free = pool.copy()
    free[unit_of[np.bincount(class_of)[class_of] == 1]] = False
    order = np.concatenate(by_stratum(units, free))
    folds = min(folds, len(order))
    if not folds:
        return []
    fold_of = np.full(len(pool), -1)
    fold_of[order] = np.arange(len(order)) % folds  # dealt out like cards
    sizes = np.bincount(fold_of[order], units.sizes[order])
    if np.ptp(sizes) > max(1, EVEN_ENOUGH * sizes.mean()):
        fold_of[order] = _balanced(units, order, labels, folds)
    held_out = [fold_of == fold for fold in range(folds)]
    for fold in held_out:
        trained = np.bincount(class_of[~fold[unit_of]], minlength=classes)
        fold[units.anchors[trained == 0]] = False
    return [fold for fold in held_out if fold.any()]


def _balanced(units: Units, order: Array, labels: Array, folds: int) -> Array:
    """Largest first, each unit joins the fold that is shortest of rows, and of its classes."""
    rows = np.argsort(units.of_row, kind="stable")
    starts = np.concatenate([[0], np.cumsum(units.sizes)])
    totals = np.bincount(labels)
    shares, sizes = np.zeros((len(totals), folds)), np.zeros(folds)
    chosen = np.zeros(len(order), dtype=np.int64)
    for place in np.argsort(-units.sizes[order], kind="stable"):
        unit = order[place]
        held = labels[rows[starts[unit] : starts[unit + 1]]]
        chosen[place] = fold = np.argmin(shares[held].mean(axis=0) + ROWS_WEIGHT * sizes)
        np.add.at(shares, (held, fold), 1 / totals[held])
        sizes[fold] += len(held) / len(labels)
    return chosen
