"""Stops where scaling would blow up a column that barely varies in the training rows."""

import numpy as np

from dimsweep.arrays import Array
from dimsweep.data.dataset import Source, Split
from dimsweep.data.tables.profiling import fit_profile
from dimsweep.errors import InputError

BLOWN_UP = 1e4  # times the training range: such a value drowns every other column of its row
SAMPLE_ROWS = 500


def check_spread(source: Source, split: Split) -> None:
    """Rows drawn at random are like the rest, but groups and the data's own split need not be."""
    drawn = source.groups is None and not source.own_split
    if drawn or not isinstance(source.features, np.ndarray) or source.features.dtype.kind != "f":
        return
    profile = fit_profile(source.features, split.train, source.schema.text_columns)
    for side, positions in (("validation", split.validation), ("test", split.test)):
        rows: Array = source.features[positions[:: max(1, len(positions) // SAMPLE_ROWS)]]
        far = profile.outside(rows, BLOWN_UP).sum(axis=0)
        if far.max() >= max(3, len(rows) / 10):
            column = int(far.argmax())
            raise InputError(
                f"column {source.schema.name_of(column)} varies by only "
                f"{profile.high[column] - profile.low[column]:.1g} in the training rows, but "
                f"reaches {np.nanmax(np.abs(rows[:, column])):.3g} in the {side} rows, and scaling "
                "would blow that up: mend the column, or list it in data.drop"
            )
