"""Tells true copies of a row from rows that agree by chance.

Two photographs never agree by chance, and two people's three yes/no answers often do. Copies must
stay on one side of a split, and count once. Treated so, the answers would leave a test set of two
patterns that training never saw.
"""

import numpy as np

from dimsweep.arrays import Array, Matrix
from dimsweep.inference.blocks import dense, is_sparse

LIKELY = 0.2  # chance explains a repeat if it would put this many rows on those very values
NARROW = 64  # columns; in wider rows, near misses say little and cost much
MOST_PATTERNS = 100_000  # among more, a few that are wrongly kept together change no score


def originals(features: Matrix, hashes: Array) -> Array:
    """(rows,) the first row of which each is a true copy, which is mostly itself."""
    _, first, pattern, counts = np.unique(
        hashes, return_index=True, return_inverse=True, return_counts=True
    )
    rows = np.arange(len(hashes))
    if len(first) == len(rows):
        return rows
    repeated = counts > 1
    by_chance = np.zeros(len(first), dtype=bool)
    if features.shape[1] <= NARROW and len(first) <= MOST_PATTERNS:
        by_chance = _narrow_chance(dense(features[first]), counts)
    elif is_sparse(features):
        by_chance[repeated] = _sparse_expected(features, first[repeated]) >= LIKELY
    else:
        by_chance[repeated] = _wide_expected(features, first[repeated]) >= LIKELY
    return np.where(by_chance[pattern], rows, first[pattern])


def _narrow_chance(patterns: Array, counts: Array) -> Array:
    """(patterns,) whether chance explains repeats of each of these distinct rows."""
    codes = np.array([np.unique(column, return_inverse=True)[1] for column in patterns.T])
    weights = np.random.PCG64(0).random_raw(len(codes)) | np.uint64(1)
    hashes = weights @ codes.astype(np.uint64)
    total = counts.sum()
    independent, nearby = np.full(len(counts), float(total)), np.zeros(len(counts))
    for column, weight in zip(codes, weights, strict=True):
        alike = np.bincount(column, counts)[column]
        independent *= alike / total
        # Answers that go together make a pattern commoner than its columns suggest. The rows that
        # differ from it in this column alone show by how much.
        rest = np.unique(hashes - column.astype(np.uint64) * weight, return_inverse=True)[1]
        neighbours = np.bincount(rest, counts)[rest] - counts
        nearby += neighbours * (alike - counts) / np.maximum(total - alike, 1) / len(codes)
    expected = np.maximum(independent, nearby)
    # Chance also leaves rare patterns single. If it has not, the whole table was copied.
    capped = np.clip(expected, 1e-9, 50)
    singles = (capped / np.expm1(capped)).sum()
    if singles >= 20 and np.count_nonzero(counts == 1) < singles / 10:
        return np.zeros(len(counts), dtype=bool)
    return np.asarray(expected >= LIKELY)


def _wide_expected(features: Array, rows: Array) -> Array:
    """How many rows would equal each of `rows` if the columns were independent, if `LIKELY`."""
    total, width = features.shape
    expected = np.full(len(rows), float(total))
    # In random order, since neighbours such as an image's corner pixels are dull together.
    for column in np.random.default_rng(0).permutation(width):
        values, wanted = np.sort(features[:, column]), features[rows, column]
        alike = np.searchsorted(values, wanted, "right") - np.searchsorted(values, wanted, "left")
        expected *= alike / total
        if expected.max() < LIKELY:
            break
    return expected


def _sparse_expected(features: Matrix, rows: Array) -> Array:
    """As `_wide_expected`, from the stored entries alone."""
    total, width = features.shape
    values = np.unique(features.data, return_inverse=True)[1]
    cells = np.unique(values * width + features.indices, return_inverse=True)[1]
    zeros = np.log(np.maximum(total - np.bincount(features.indices, minlength=width), 0.5) / total)
    entries = np.log(np.bincount(cells)[cells] / total) - zeros[features.indices]
    row_of = np.repeat(np.arange(total), np.diff(features.indptr))
    return np.asarray(total * np.exp(zeros.sum() + np.bincount(row_of, entries, total)[rows]))
