"""Units: the sets of rows that a split may not part, being identical or of one group."""

from dataclasses import dataclass

import numpy as np

from dimsweep.arrays import Array
from dimsweep.data.dataset import Source


@dataclass(frozen=True, eq=False)
class Units:
    """Numbered in a random order."""

    of_row: Array  # (rows,) each row's unit
    sizes: Array  # (units,)
    strata: Array  # (units,) the rarest class in each, as a rank from the rarest
    anchors: Array  # (classes,) a unit that holds the class, for training to keep


def shuffled_units(source: Source, rows: Array, seed: int) -> Units:
    """The units among `rows` of a source."""
    _, first, unit = np.unique(source.row_hashes[rows], return_index=True, return_inverse=True)
    unit = first[unit]  # named by their first row, so that the split does not follow the hash
    if source.groups is not None:
        unit = _joined(unit, source.groups[rows])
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


def _joined(units: Array, groups: Array) -> Array:
    """Merge units that share a group, and groups that share a unit."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = len(units) + int(groups.max()) + 1
    links = coo_array((np.ones(len(units)), (units, len(units) + groups)), shape=(count, count))
    return np.asarray(connected_components(links, directed=False)[1][units])
