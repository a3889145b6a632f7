"""Units: the sets of rows that count as one observation, being one group or true copies."""

from dataclasses import dataclass

import numpy as np

from dimsweep.arrays import Array, Matrix
from dimsweep.data.dataset import Source
from dimsweep.data.splits.copies import originals


@dataclass(frozen=True, eq=False)
class Units:
    """Numbered in a random order."""

    of_row: Array  # (rows,) each row's unit
    sizes: Array  # (units,)
    strata: Array  # (units,) the rarest class in each, as a rank from the rarest
    anchors: Array  # (classes,) a unit that holds the class, for training to keep


def find_units(
    features: Matrix, hashes: Array, groups: Array | None, own_test: Array | None
) -> Array | None:
    """(rows,) the first row of each row's unit, or None if every row is a unit of its own.

    The user's groups outrank equal rows: idle sensors read the same on any day. Only rows that are
    alone in their group are joined as copies. `own_test` are the rows that the data sets aside.
    """
    rows = np.arange(len(hashes))
    units = originals(features, hashes)
    if own_test is not None and len(np.unique(rest := np.delete(hashes, own_test))) < len(rest):
        training = np.delete(rows, own_test)  # test rows have no say in how these are split
        units[training] = training[originals(features[training], rest)]
    if groups is not None:
        alone = np.bincount(groups)[groups] == 1
        units = named_by_first_row(np.where(alone, -1 - units, groups))
    return None if (units == rows).all() else units


def named_by_first_row(keys: Array) -> Array:
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return np.asarray(first[inverse])


def shuffled_units(source: Source, rows: Array, seed: int) -> Units:
    """The units among `rows` of a source."""
    unit = np.arange(len(rows)) if source.units is None else named_by_first_row(source.units[rows])
    used = np.bincount(unit) > 0
    order = np.random.default_rng(seed).permutation(int(used.sum()))
    unit = order[np.cumsum(used)[unit] - 1]

    labels = source.labels[rows]
    rarity = np.bincount(labels).argsort(kind="stable").argsort()
    strata = np.full(len(order), len(rarity))
    np.minimum.at(strata, unit, rarity[labels])
    anchors = np.zeros(len(rarity), dtype=unit.dtype)
    np.maximum.at(anchors, labels, unit)
    return Units(unit, np.bincount(unit), strata, anchors)


def by_stratum(units: Units, pool: Array) -> list[Array]:
    """The units of a mask, in one array for each stratum."""
    members = np.flatnonzero(pool)
    members = members[np.argsort(units.strata[members], kind="stable")]
    return np.split(members, np.flatnonzero(np.diff(units.strata[members])) + 1)
