"""Classification scores from a confusion matrix, equal to scikit-learn's."""

import numpy as np

from dimsweep.arrays import Array

# Each per-class score is hits / (a * rows of the class + b * rows predicted as it).
_DENOMINATORS = {"f1_macro": (0.5, 0.5), "precision_macro": (0, 1), "recall_macro": (1, 0)}
FEW_UNITS = 5


def confusion(labels: Array, predicted: Array, classes: int) -> Array:
    """Counts, with a row for each true class."""
    cells = labels.astype(np.int64) * classes + predicted
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


def _inverse_denominators(counts: Array, score: str) -> Array:
    a, b = _DENOMINATORS[score]
    totals = a * counts.sum(axis=1) + b * counts.sum(axis=0)
    return np.asarray(np.divide(1, totals, out=np.zeros(len(counts)), where=totals > 0))


def present(counts: Array) -> Array:
    """The classes that a macro score averages over: those that occur or are predicted."""
    return np.asarray(counts.sum(axis=0) + counts.sum(axis=1) > 0)


def per_class(counts: Array, score: str) -> Array:
    return np.asarray(counts.diagonal() * _inverse_denominators(counts, score))


def overall(counts: Array, score: str) -> float:
    if score == "accuracy":
        return float(counts.trace() / counts.sum())
    return float(per_class(counts, score)[present(counts)].mean())


def influence(
    labels: Array, predicted: Array, classes: int, score: str, groups: Array | None = None
) -> Array:
    """How much each row moves the score. The squares add up to the score's sampling variance.

    With `groups`, it is the squares of each group's sum that do.
    """
    hits = labels == predicted
    if score == "accuracy":
        return np.asarray((hits - hits.mean()) / len(hits))
    counts = confusion(labels, predicted, classes)
    a, b = _DENOMINATORS[score]
    inverse = _inverse_denominators(counts, score)
    falls = counts.diagonal() * inverse**2
    moves = hits * inverse[labels] - a * falls[labels] - b * falls[predicted]
    # A class of a few rows shows little of its own variance, and one of a single row shows none.
    # How far its score lies from the other classes' stands in for that.
    sizes = units = counts.sum(axis=1)
    if groups is not None:
        pairs = np.unique(groups.astype(np.int64) * classes + labels)
        units = np.bincount(pairs % classes, minlength=classes)
    gaps = per_class(counts, score) - overall(counts, score)
    moves += (gaps / np.maximum(sizes, 1) * FEW_UNITS / np.maximum(units, FEW_UNITS))[labels]
    return np.asarray(moves / present(counts).sum())


def row_weight(labels: Array, score: str) -> float:
    """How much one wrong row would typically cost: 1 / rows, or more if some classes are rare."""
    if score == "accuracy":
        return 1 / len(labels)
    sizes = np.bincount(labels)
    return float(np.mean(1 / sizes[sizes > 0]) / np.count_nonzero(sizes))
