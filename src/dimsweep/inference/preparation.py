"""From the schema's matrix to features without gaps or text."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .blocks import Array
from .profile import Profile
from .step import Step


@dataclass(frozen=True, eq=False)
class Preparation(Step):
    """Fills in missing values, and gives each category a column of 0 and 1 after the numbers."""

    fill: Array  # (columns,)
    text_columns: list[int]
    levels: list[Array]  # for each text column, the category numbers that get a column
    names: list[str] | None  # of the output's columns
    profile: Profile | None = None
    order: Array | None = None  # of the output's columns, if not numbers first

    @property
    def width(self) -> int:
        return len(self.fill) + sum(len(levels) - 1 for levels in self.levels)

    def encode(self, matrix: Any) -> Any:
        """(rows, columns) -> (rows, width). Returns `matrix` itself if there is nothing to do."""
        encoded = self._dense(matrix) if isinstance(matrix, np.ndarray) else self._sparse(matrix)
        return encoded if self.order is None else encoded[:, self.order]

    def narrowed(self, kept: Array) -> tuple["Preparation", Array]:
        """The preparation that gives only the outputs `kept`, and the columns that it takes.

        Some columns of numbers are taken in the order of `kept`, so that a code is also an input.
        Text among them, or all columns, are taken in the input's order.
        """
        numeric = np.delete(np.arange(len(self.fill)), self.text_columns)
        sizes = [len(levels) for levels in self.levels]
        column_of = np.concatenate([numeric, np.repeat(self.text_columns, sizes)]).astype(np.int64)
        level_of = np.concatenate([np.zeros_like(numeric), *self.levels])
        outputs, order = np.unique(
            kept if self.order is None else self.order[kept], return_inverse=True
        )
        columns = np.unique(column_of[outputs])
        text = np.flatnonzero(np.isin(columns, self.text_columns))
        if not len(text) and len(columns) < len(self.fill):
            columns, order = columns[order], np.arange(len(order))
        preparation = Preparation(
            self.fill[columns],
            text.tolist(),
            [level_of[outputs[column_of[outputs] == column]] for column in columns[text]],
            None if self.names is None else [self.names[output] for output in kept],
            None if self.profile is None else self.profile.narrowed(columns),
            order,
        )
        return preparation, columns

    def _sparse(self, matrix: Any) -> Any:
        if (present := np.isfinite(matrix.data)).all():
            return matrix
        filled = matrix.copy()
        filled.data[~present] = self.fill[matrix.indices[~present]]
        return filled

    def _dense(self, matrix: Array) -> Array:
        if matrix.dtype.kind == "f" and not (present := np.isfinite(matrix)).all():
            dtype = np.result_type(matrix.dtype, np.float32)
            matrix = np.where(present, matrix, self.fill.astype(dtype))
        if not self.text_columns:
            return matrix
        indicators = [
            matrix[:, [column]] == levels
            for column, levels in zip(self.text_columns, self.levels, strict=True)
        ]
        return np.hstack([np.delete(matrix, self.text_columns, axis=1), *indicators])
