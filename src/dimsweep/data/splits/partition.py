"""All the splits that one trial uses: its folds, and the rows of its stored model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from dimsweep.arrays import Array
from dimsweep.data.dataset import Source, Split
from dimsweep.data.splits.split import TooFewRows, merged, split_rows
from dimsweep.digest import digest

USUAL_VALIDATION, USUAL_TEST, USUAL_FOLDS = 0.1, 0.2, 5
# About the fewest rows that can show a loss to be under 0.01.
ENOUGH_VALIDATION_ROWS = 1000
# The best penalty changes little with the number of rows, so this many can rule most out.
SCREENING_ROWS, SCREENING_ROWS_PER_CLASS = 4000, 40


@dataclass(frozen=True, eq=False)
class Partition:
    source: Source
    # What a setting is scored on: one split, or several without test rows. A refit has none.
    folds: list[Split]
    final: Split  # what the stored model is fitted on
    fingerprint: str
    settled: dict[str, float | int | None]  # what `validation`, `test` and `folds` became

    @property
    def is_folded(self) -> bool:
        return len(self.folds) > 1

    @property
    def smallest(self) -> Split:
        """The split with the fewest training rows, which every setting must suit."""
        return min([*self.folds, self.final], key=lambda split: len(split.train))

    @cached_property
    def screening(self) -> Split:
        """Where hopeless candidates are found: the first fold, or on large data a part of it."""
        first = self.folds[0]
        wanted = max(SCREENING_ROWS, SCREENING_ROWS_PER_CLASS * len(self.source.classes))
        if len(first.train) <= 2 * wanted:
            return first
        train = _stratified_part(first.train, self.source.labels, wanted)
        validation = _stratified_part(first.validation, self.source.labels, wanted)
        return _without_test(replace(first, train=train, validation=validation))

    def for_refit(self) -> "Partition":
        return replace(self, folds=[], final=merged(self.final))


def partition_rows(
    source: Source,
    *,
    validation: float | None,
    test: float | Literal["auto"],
    seed: int,
    folds: int | Literal["auto"] | None,
) -> Partition:
    """Split a source by the `data.*` settings of these names, settling those that are `auto`."""
    share = USUAL_VALIDATION if validation is None else validation
    may_fold = validation is None and folds == "auto"
    if test == "auto":
        is_small = _validation_rows(source, USUAL_TEST) < ENOUGH_VALIDATION_ROWS
        test = 0.0 if is_small else USUAL_TEST
    if folds == "auto":
        is_small = _validation_rows(source, test) < ENOUGH_VALIDATION_ROWS
        # Few groups or tiny classes may fill fewer folds, or only a single validation set.
        attempts = [*range(USUAL_FOLDS, 1, -1), None] if may_fold and is_small else [None]
    else:
        attempts = [folds]
    for count in attempts:
        try:
            splits = split_rows(source, validation=share, test=test, seed=seed, folds=count)
            break
        except TooFewRows:
            if count == attempts[-1]:
                raise
    settled = {"validation": None if count else share, "test": test, "folds": count and len(splits)}
    if len(splits) == 1:
        return Partition(source, splits, splits[0], splits[0].fingerprint, settled)
    fingerprint = digest([split.fingerprint for split in splits])
    return Partition(source, [*map(_without_test, splits)], merged(splits[0]), fingerprint, settled)


def _validation_rows(source: Source, test: float) -> float:
    """How many rows the usual validation set would hold."""
    if "validation" in source.own_split:
        return len(source.own_split["validation"])
    rows = len(source.labels)
    test_rows = len(source.own_split["test"]) if "test" in source.own_split else test * rows
    return USUAL_VALIDATION * (rows - test_rows)


def _without_test(split: Split) -> Split:
    fingerprint = digest(split.train, split.validation)
    return Split(split.train, split.validation, split.test[:0], fingerprint)


def _stratified_part(positions: Array, labels: Array, wanted: int) -> Array:
    """About `wanted` of the positions, with at least one of each class among them."""
    if len(positions) <= wanted:
        return positions
    shuffled = np.random.default_rng(0).permutation(positions)
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    firsts = np.unique(labels[by_class], return_index=True)[1]
    evenly = np.linspace(0, len(positions) - 1, wanted).astype(int)
    return np.sort(by_class[np.union1d(firsts, evenly)])
