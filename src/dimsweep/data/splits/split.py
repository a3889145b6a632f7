"""Seeded, stratified splits that keep groups, and true copies, on one side."""

import numpy as np

from dimsweep.arrays import Array
from dimsweep.data.dataset import Source, Split
from dimsweep.data.splits.folds import cut_folds
from dimsweep.data.splits.spread import check_spread
from dimsweep.data.splits.units import Units, by_stratum, shuffled_units
from dimsweep.digest import digest
from dimsweep.errors import InputError

NO_ROWS = np.empty(0, dtype=np.int64)
CHECKED_FOLDS = 50  # each check is a pass over the data


class TooFewRows(InputError):
    """The rows, or the groups, cannot fill the split that was asked for."""


def split_rows(
    source: Source,
    *,
    validation: float,
    test: float,
    seed: int,
    folds: int | None = None,
) -> list[Split]:
    """One split, or one per fold.

    `test` is a share of all rows, and `validation` a share of the rest. Rows that the dataset
    itself sets aside take the place of either. A row or group that is the only one of its class
    always trains, and gets no fold.
    """
    _check_settings(validation, test, seed, folds)
    own_test = source.own_split.get("test", NO_ROWS)
    own_validation = NO_ROWS if folds else source.own_split.get("validation", NO_ROWS)
    rows = np.delete(np.arange(len(source.labels)), np.concatenate([own_test, own_validation]))
    units = shuffled_units(source, rows, seed)
    spare = np.ones(len(units.sizes), dtype=bool)
    spare[units.anchors] = False

    in_test = np.zeros_like(spare)
    if test and not len(own_test):
        available = spare.copy()
        available[np.flatnonzero(spare)[-1:]] = len(own_validation) > 0  # one is kept to validate
        in_test = _draw(units, ~in_test, available, test)
        _require(bool(in_test.any()), source, "a test set", "set data.test=0")
    if folds:
        if folds > (most := int((~in_test).sum())):
            kind = "distinct rows" if source.groups is None else "groups"
            outside = " outside the test set" if in_test.any() else ""
            raise TooFewRows(
                f"data.folds={folds} is more than the {most:,} {kind} that {source.name} has"
                f"{outside}: lower it{', or set data.test=0' if in_test.any() else ''}"
            )
        held_out = cut_folds(units, ~in_test, source.labels[rows], folds)
    elif len(own_validation):
        held_out = [np.zeros_like(spare)]
    else:
        held_out = [_draw(units, ~in_test, spare & ~in_test, validation)]

    def positions(chosen: Array, own: Array = NO_ROWS) -> Array:
        return own if len(own) else rows[chosen[units.of_row]]

    splits = [
        _split(
            positions(~in_test & ~fold),
            positions(fold, own_validation),
            positions(in_test, own_test),
        )
        for fold in held_out
    ]
    filled = bool(splits and len(splits[0].validation))
    _require(filled, source, "a validation set", "merge small classes")
    for split in splits[:CHECKED_FOLDS]:
        check_spread(source, split)
    return splits


def merged(split: Split) -> Split:
    """The split for a final fit, which trains on the validation rows too."""
    return _split(np.sort(np.concatenate([split.train, split.validation])), NO_ROWS, split.test)


def _split(train: Array, validation: Array, test: Array) -> Split:
    return Split(train, validation, test, digest(train, validation, test))


def _draw(units: Units, pool: Array, available: Array, share: float) -> Array:
    """Choose available units that hold `share` of the pool's rows in each stratum."""
    chosen = np.zeros_like(pool)
    owed = 0.0  # rounding is carried on, or many small classes would each round to nothing
    for members in by_stratum(units, pool):
        free = members[available[members]]
        wanted = min(share * units.sizes[members].sum() + owed, units.sizes[free].sum())
        chosen[free] = _fill(units.sizes[free], wanted)
        owed = wanted - units.sizes[free][chosen[free]].sum()
    if available.any() and not chosen.any():
        chosen[np.argmax(available)] = True
    return chosen


def _fill(sizes: Array, wanted: float) -> Array:
    """Take units in order, passing over those that would overshoot by more than they help."""
    taken = np.zeros(len(sizes), dtype=bool)
    while len(fitting := np.flatnonzero(~taken & (sizes < 2 * wanted))):
        run = fitting[: max(1, int((np.cumsum(sizes[fitting]) <= wanted).sum()))]
        taken[run] = True
        wanted -= sizes[run].sum()
    return taken


def _check_settings(validation: float, test: float, seed: int, folds: int | None) -> None:
    if folds is None and not 0 < validation < 1:
        raise InputError(f"data.validation={validation} must be a share above 0 and below 1")
    if not 0 <= test < 1:
        raise InputError(f"data.test={test} must be a share of at least 0 and below 1")
    if seed < 0:
        raise InputError(f"data.seed={seed} must be 0 or more")
    if folds is not None and folds < 2:
        raise InputError(f"data.folds={folds} must be 2 or more, or null for a single split")


def _require(filled: bool, source: Source, aim: str, cure: str) -> None:
    if filled:
        return
    kind = "distinct rows" if source.groups is None else "groups"
    raise TooFewRows(
        f"{source.name} has too few {kind} to fill {aim} while training keeps every class: "
        f"add {kind}, or {cure}"
    )
