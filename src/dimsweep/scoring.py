"""Classification scores, equal to scikit-learn's, and how much each row moves them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dimsweep.arrays import Array
from dimsweep.metric_names import SCORES

# Each per-class score is hits / (a * rows of the class + b * rows predicted as it).
_DENOMINATORS = {
    "f1_macro": (0.5, 0.5),
    "precision_macro": (0, 1),
    "recall_macro": (1, 0),
    "balanced_accuracy": (1, 0),
}
FEW_UNITS = 5


@dataclass(frozen=True, eq=False)
class Predictions:
    """What a classifier made of some rows. Classes are numbered from 0."""

    labels: Array  # (rows,)
    predicted: Array  # (rows,)
    classes: int
    leanings: Array | None = None  # (rows, classes), higher where a class is likelier
    are_probabilities: bool = False

    @classmethod
    def joined(cls, parts: Sequence["Predictions"]) -> "Predictions":
        leanings = [part.leanings for part in parts if part.leanings is not None]
        return replace(
            parts[0],
            labels=np.concatenate([part.labels for part in parts]),
            predicted=np.concatenate([part.predicted for part in parts]),
            leanings=np.concatenate(leanings) if leanings else None,
        )

    @cached_property
    def counts(self) -> Array:
        return confusion(self.labels, self.predicted, self.classes)

    @property
    def has_auc(self) -> bool:
        return self.leanings is not None and int(np.count_nonzero(self.counts.sum(axis=1))) > 1

    def scores(self) -> dict[str, float]:
        """Every score that these predictions have."""
        return {name: self.score(name) for name in SCORES if name != "roc_auc" or self.has_auc}

    def score(self, name: str) -> float:
        if name != "roc_auc":
            return overall(self.counts, name)
        if not self.has_auc:
            return 0.5
        return float(np.mean([_beaten(own, rest).mean() for _, own, rest in self._contests()]))

    def influence(self, name: str, groups: Array | None = None) -> Array:
        """(rows,): how much each moves the score. Their squares add up to its sampling variance."""
        if name != "roc_auc":
            return influence(self.labels, self.predicted, self.classes, name, groups)
        moves = np.zeros(len(self.labels))
        contests = list(self._contests()) if self.has_auc else []
        for members, own, rest in contests:  # DeLong's placements
            beaten, beating = _beaten(own, rest), 1 - _beaten(rest, own)
            moves[members] += (beaten - beaten.mean()) / len(own) / len(contests)
            moves[~members] += (beating - beaten.mean()) / len(rest) / len(contests)
        return moves

    def brier(self) -> float:
        """The mean squared error of the probabilities, or 0 without any."""
        if self.leanings is None or not self.are_probabilities:
            return 0.0
        right = self.leanings[np.arange(len(self.labels)), self.labels]
        return float(np.mean(np.square(self.leanings).sum(axis=1) - 2 * right + 1))

    def _contests(self) -> Iterator[tuple[Array, Array, Array]]:
        """Each class against the rest: its rows, their leanings to it, and the other rows'."""
        assert self.leanings is not None
        present = np.flatnonzero(self.counts.sum(axis=1))
        for number in present[1:] if self.classes == 2 else present:
            members, column = self.labels == number, self.leanings[:, number]
            yield members, column[members], column[~members]


def _beaten(values: Array, others: Array) -> Array:
    """For each value, the share of `others` below it. A tie counts as half."""
    ordered = np.sort(others)
    places = ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")
    return np.asarray(places / (2 * len(others)))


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


def _averaged(counts: Array, score: str) -> Array:
    return counts.sum(axis=1) > 0 if score == "balanced_accuracy" else present(counts)


def per_class(counts: Array, score: str) -> Array:
    return np.asarray(counts.diagonal() * _inverse_denominators(counts, score))


def overall(counts: Array, score: str) -> float:
    if score == "accuracy":
        return float(counts.trace() / counts.sum())
    return float(per_class(counts, score)[_averaged(counts, score)].mean())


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
    return np.asarray(moves / _averaged(counts, score).sum())


def row_weight(labels: Array, score: str) -> float:
    """How much one wrong row would typically cost: 1 / rows, or more if some classes are rare."""
    if score == "accuracy":
        return 1 / len(labels)
    sizes = np.bincount(labels)
    return float(np.mean(1 / sizes[sizes > 0]) / np.count_nonzero(sizes))
