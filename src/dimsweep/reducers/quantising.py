"""Fits the rounding of a code to a few bits for each number."""

import numpy as np

from dimsweep.arrays import Array, Matrix
from dimsweep.inference.blocks import dense, is_sparse
from dimsweep.inference.quantiser import EvenGrid, FittedGrid, Grid, JointGrid, Quantiser
from dimsweep.inference.threads import in_threads

MOST_BITS = 16
EVEN_BITS = 8  # from here on, levels are so close that fitting them gains nothing
SAMPLE_CELLS, FEWEST_SAMPLED = 1 << 20, 2000
LLOYD_STEPS = 8
# Rounding several numbers jointly needs many rows for each of a byte's 256 points, and time.
JOINT_ROWS, JOINT_SAMPLE, JOINT_BYTES = 5000, 20_000, 32


def code_bytes(k: int, bits: int) -> int:
    """The bytes that a row of k numbers takes, with `bits` bits for each on average."""
    return -(-k * bits // 8)


def fit_quantiser(
    codes: Matrix, bits: int, *, shared: bool, scales: Array | None = None
) -> Quantiser:
    """Fit the rounding of (rows, k) training codes to 16, 8, 4, 2 or 1 bits for each number.

    If the bits are `shared`, numbers that vary more get more of the same bytes. Where the codes
    were divided by (k,) `scales`, their variance before that counts. Given enough rows, the numbers
    that share a byte are rounded jointly (product quantisation). Sparse codes never share.
    """
    k = codes.shape[1]
    size = code_bytes(k, bits)
    if is_sparse(codes):
        return Quantiser([_grid_through_zero(codes, bits)], size)
    sample = _sample(codes, max(SAMPLE_CELLS // k, FEWEST_SAMPLED))
    widths = np.full(k, bits)
    if shared:
        scales = np.ones(k) if scales is None else scales
        spreads = sample.std(axis=0) * scales
        widths = _share_bits(spreads, 8 * size)
        if bits < 8 and len(codes) >= JOINT_ROWS and size <= JOINT_BYTES:
            groups, rows = _even_groups(widths, spreads, size), _sample(codes, JOINT_SAMPLE)
            return Quantiser(in_threads(lambda at: _joint_grid(rows, at, scales), groups), size)
    grids: list[Grid] = []
    for width in np.unique(widths)[::-1].tolist():
        columns = np.flatnonzero(widths == width)
        if width >= EVEN_BITS:
            grids.append(_even_grid(codes, columns, width))
        else:
            grids.append(FittedGrid(columns, width, _lloyd_levels(sample[:, columns], width)))
    return Quantiser(grids, size)


def _sample(codes: Array, count: int) -> Array:
    if len(codes) > count:
        codes = codes[np.sort(np.random.default_rng(0).choice(len(codes), count, replace=False))]
    return codes.astype(np.float64, copy=False)


def _share_bits(spreads: Array, budget: int) -> Array:
    """Give each bit to the number whose squared error it cuts most. A bit cuts it to a quarter."""
    gains = spreads[:, None] / 2.0 ** np.arange(MOST_BITS)
    chosen = np.argsort(-gains, axis=None, kind="stable")[:budget]
    return np.bincount(chosen // MOST_BITS, minlength=len(spreads))


def _even_groups(widths: Array, spreads: Array, count: int) -> list[Array]:
    """Deal the columns into `count` groups that each deserve about as many bits."""
    loads, group_of = np.zeros(count), np.empty(len(widths), int)
    for column in np.argsort(-spreads, kind="stable"):
        group_of[column] = loads.argmin()
        loads[group_of[column]] += widths[column] + 0.1  # those with no bit are spread out too
    return [np.flatnonzero(group_of == group) for group in range(count)]


def _joint_grid(sample: Array, columns: Array, scales: Array) -> Grid:
    """One byte's points, by Lloyd's algorithm (k-means)."""
    numbers, scales = sample[:, columns], scales[columns]
    distinct = np.unique(_sample(numbers, 2000), axis=0)
    points = np.resize(_sample(distinct, 256), (256, len(columns)))
    for _ in range(LLOYD_STEPS):
        nearest = JointGrid(columns, 8, points, scales).indices(numbers)[:, 0]
        counts = np.bincount(nearest, minlength=256)[:, None]
        sums = np.column_stack([np.bincount(nearest, column, 256) for column in numbers.T])
        points = np.where(counts > 0, sums / np.maximum(counts, 1), points)
    return JointGrid(columns, 8, points, scales)


def _even_grid(codes: Array, columns: Array, bits: int) -> EvenGrid:
    # New rows stray beyond the training rows. The finer the grid, the more room it can spare. Few
    # rows need more, unless several share an extreme, which is then a bound, as 0 is for counts.
    spare, needed = (2 ** (bits / 2) - 16) / 64, min(0.25, 15 / len(codes))
    ends = codes.min(axis=0), codes.max(axis=0)
    is_lone = np.array([np.count_nonzero(codes == end, axis=0) == 1 for end in ends])[:, columns]
    low, high = np.array(ends, np.float64)[:, columns]
    below, above = (high - low) * np.maximum(spare, needed * is_lone)
    spacing = (high - low + below + above) / (2**bits - 1)
    return EvenGrid(columns, bits, low - below, np.where(spacing > 0, spacing, 1.0))


def _grid_through_zero(codes: Matrix, bits: int) -> EvenGrid:
    """Zero is one of each column's values, so that sparse codes stay sparse."""
    k, steps = codes.shape[1], 2**bits - 1
    low = np.minimum(dense(codes.min(axis=0)).ravel(), 0, dtype=np.float64)
    high = np.maximum(dense(codes.max(axis=0)).ravel(), 0, dtype=np.float64)
    counts = np.maximum(np.bincount(codes.indices, minlength=k), 1)
    typical = np.bincount(codes.indices, np.abs(codes.data), k) / counts
    # With few levels, reaching the largest entry would round the typical one to zero.
    spacing = np.minimum((high - low) / steps, typical)
    varies = spacing > 0
    below = np.rint(steps * -low / np.where(varies, high - low, 1))
    spacing = np.where(varies, spacing, 1.0)
    return EvenGrid(np.arange(k), bits, -below * spacing, spacing)


def _lloyd_levels(sample: Array, bits: int) -> Array:
    """(rows, columns) -> (columns, 2**bits), by Lloyd's algorithm on all columns at once."""
    if bits == 0:
        return np.asarray(sample.mean(axis=0)[:, None])
    ordered = np.sort(sample.T, axis=1)
    columns = len(ordered)
    low, span = ordered[:, :1], np.ptp(ordered, axis=1, keepdims=True)
    # Column j is mapped into [2j, 2j + 1], so that one search serves all columns.
    starts = 2.0 * np.arange(columns)[:, None]
    unit = (ordered - low) / np.where(span > 0, span, 1)
    line, sums = (unit + starts).ravel(), np.append(0, unit.cumsum())
    levels = _starting_levels(unit, 2**bits)
    ends = np.full((columns, 1), 0.25)
    for _ in range(LLOYD_STEPS):
        borders = np.hstack([-ends, (levels[:, :-1] + levels[:, 1:]) / 2, 1 + ends])
        cuts = np.searchsorted(line, borders + starts)
        counts = np.diff(cuts)
        levels = np.where(counts > 0, np.diff(sums[cuts]) / np.maximum(counts, 1), levels)
    return np.asarray(low + np.sort(levels, axis=1) * span)


def _starting_levels(unit: Array, count: int) -> Array:
    """For sorted rows of numbers in [0, 1]. The best levels are as dense as the cube root of the
    numbers' density, so Lloyd's algorithm, which moves them slowly, starts from there.
    """
    columns, rows = unit.shape
    knots = unit[:, np.linspace(0, rows - 1, min(rows, 8 * count)).round().astype(int)]
    lengths = np.zeros_like(knots)
    lengths[:, 1:] = np.cumsum(np.cbrt(np.diff(knots)) ** 2 + 1e-9, axis=1)
    lengths /= np.maximum(lengths[:, -1:], 1e-9)
    starts = 2.0 * np.arange(columns)[:, None]
    wanted = (np.arange(count) + 0.5) / count + starts
    return np.asarray(np.interp(wanted, (lengths + starts).ravel(), knots.ravel()))
