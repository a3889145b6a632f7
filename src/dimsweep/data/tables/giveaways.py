"""Finds columns that only restate the label. A strong feature still errs, or varies in a class."""

import numpy as np

from dimsweep.arrays import Array, Matrix
from dimsweep.inference.blocks import dense

CHECKED_ROWS = 5000
SAMPLE_ROWS = 200  # of those, to find the suspects in a wide table
SAMPLE_CELLS = 1 << 22
FEW_VALUES = 12
MOST_SUSPECTS = 50


def settles_label(values: Array, labels: Array, evidence: float = 10) -> bool:
    """Whether rows that share a value share a label, all but for a slip. Both count from 0.

    Without any link, at least `evidence` of the rows must have been expected to disagree.
    """
    classes = int(labels.max()) + 1
    pairs, counts = np.unique(values * classes + labels, return_counts=True)
    starts = np.flatnonzero(np.diff(pairs // classes, prepend=-1))
    errors = len(labels) - np.maximum.reduceat(counts, starts).sum()
    expected = (len(labels) - len(starts)) * (1 - np.bincount(labels).max() / len(labels))
    return bool(expected >= evidence and errors <= 0.025 * expected)


def giveaways(features: Matrix, labels: Array) -> list[int]:
    """The columns of (rows, columns) that recode `labels`, alone or as a set of indicators."""
    count = min(SAMPLE_ROWS, max(30, SAMPLE_CELLS // features.shape[1]))
    checked = np.random.default_rng(0).permutation(len(labels))[:CHECKED_ROWS]
    rows = checked[:count][np.argsort(labels[checked[:count]], kind="stable")]
    suspects = _suspects(dense(features[rows]), labels[rows])
    if not len(suspects):
        return []
    columns, labels = dense(features[np.ix_(checked, suspects)]).T, labels[checked]
    evidence = 10 + np.log(features.shape[1])  # among many columns, some agree by chance
    alone, indicators = [], {}
    for position, cells in zip(suspects.tolist(), columns, strict=True):
        column = np.nan_to_num(cells.astype(np.float64), nan=-1e9)
        distinct, values = np.unique(column, return_inverse=True)
        few = len(distinct) <= max(FEW_VALUES, 2 * (int(labels.max()) + 1))
        if (few and settles_label(values, labels, evidence)) or _is_blurred_copy(column, labels):
            alone.append(position)
        elif len(distinct) == 2 and settles_label(labels, values, 1):
            indicators[position] = values
    if alone or not indicators:
        return alone
    together = np.unique(np.array([*indicators.values()]).T, axis=0, return_inverse=True)[1]
    return [*indicators] if settles_label(together, labels, evidence) else []


def _suspects(sample: Array, labels: Array) -> Array:
    """In a wide table, only the columns that vary least within classes. Rows are sorted."""
    if sample.shape[1] <= MOST_SUSPECTS:
        return np.arange(sample.shape[1])
    sample = np.nan_to_num(sample.astype(np.float64))
    within = np.square(np.diff(sample, axis=0)[np.diff(labels) == 0]).sum(axis=0) / 2
    total = sample.var(axis=0) * len(sample)
    share = np.divide(within, total, out=np.ones_like(total), where=total > 0)
    best = np.argsort(share, kind="stable")[:MOST_SUSPECTS]
    return np.sort(best[share[best] < 0.15])


def _is_blurred_copy(column: Array, labels: Array) -> bool:
    """Whether each class lies in a speck of its own, as the label plus a little noise does."""
    sizes = np.bincount(labels)
    means = np.bincount(labels, column) / np.maximum(sizes, 1)
    gap = np.diff(np.sort(means[sizes > 0])).min(initial=np.inf)
    return len(labels) >= 20 + len(sizes) and bool(gap > 50 * np.std(column - means[labels]))
