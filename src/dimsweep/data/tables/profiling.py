"""Sums up the training rows, so that a model can tell when later input is unlike them."""

import numpy as np

from dimsweep.arrays import Array, Matrix
from dimsweep.inference.blocks import blocks
from dimsweep.inference.profile import Profile, row_peaks
from dimsweep.inference.threads import in_threads

WHOLE_SAMPLE_ROWS = 64


def fit_profile(features: Matrix, positions: Array, text_columns: list[int]) -> Profile:
    """The profile of the rows at `positions` of (rows, columns), dense or sparse."""
    width = features.shape[1]
    numeric = np.delete(np.arange(width), text_columns) if text_columns else slice(None)
    sample = features[positions[:: max(1, len(positions) // WHOLE_SAMPLE_ROWS)]]
    if isinstance(features, np.ndarray):
        lows, highs, peaks, column_gaps, row_gaps = zip(
            *in_threads(
                lambda block: _extremes(features[positions[block]], numeric),
                list(blocks(len(positions), width)),
            ),
            strict=True,
        )
        low, high = np.fmin.reduce(lows).astype(float), np.fmax.reduce(highs).astype(float)
        peak, values = np.concatenate(peaks), sample[:, numeric]
        complete, most_gaps = ~np.any(column_gaps, axis=0), max(row_gaps) / width
    else:
        # A rare word's range says little, so sparse columns count as constant.
        low, high = np.zeros(width), np.zeros(width)
        peak, values = _sparse_peaks(features)[positions], sample.data
        complete, most_gaps = np.zeros(width, dtype=bool), 0.0
    low[text_columns] = high[text_columns] = np.nan
    closed = np.zeros(width, dtype=bool)
    for column in text_columns:
        closed[column] = np.unique(features[positions, column], return_counts=True)[1].min() > 2
    peaks_found = [float(peak[peak > 0].min()), float(peak.max())] if peak.any() else None
    whole = not (values % 1 > 0).any()
    return Profile(low, high, complete, closed, most_gaps, whole, peaks_found, not peak.all())


def _extremes(rows: Array, numeric: Array | slice) -> tuple[Array, Array, Array, Array, int]:
    """Each column's ends, each row's peak, the columns with gaps, and the most gaps in a row."""
    low = rows.min(axis=0)
    has_gaps, most_gaps = np.isnan(low), 0
    if has_gaps.any():
        low, most_gaps = np.fmin.reduce(rows), int(np.isnan(rows).sum(axis=1).max())
    return low, np.fmax.reduce(rows), row_peaks(rows[:, numeric]), has_gaps, most_gaps


def _sparse_peaks(features: Matrix) -> Array:
    peaks = np.zeros(features.shape[0])
    filled = np.flatnonzero(np.diff(features.indptr))
    peaks[filled] = np.fmax.reduceat(np.abs(features.data), features.indptr[filled])
    return np.nan_to_num(peaks)
