"""From what a user hands to a model to the numbers that it was fitted on."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .blocks import Array
from .cells import clean, to_categories, to_numbers
from .step import Step


@dataclass(frozen=True, eq=False)
class Schema(Step):
    """How the training input was laid out."""

    width: int  # columns of the matrix
    columns: list[str] | None = None
    image_shape: list[int] | None = None  # [h, w] or [h, w, channels]; the matrix is row-major
    column_major: bool = False  # flat input lists an image's pixels as MATLAB and R do
    text_columns: list[int] = field(default_factory=list)
    categories: list[list[str]] = field(default_factory=list)  # of each text column
    # In a table without a header, the positions that were not features, and the label's.
    skipped: list[int] = field(default_factory=list)
    label_position: int | None = None
    reading: dict[str, Any] = field(default_factory=dict)  # settings for reading further files

    def to_matrix(self, data: Any) -> Array:
        """Raw input (array, images, lists, one row or DataFrame) -> (rows, width)."""
        if not (isinstance(data, np.ndarray) and data.dtype.kind in "biuf"):
            data = _frame_or_array(data)
        if not isinstance(data, np.ndarray):
            return self._upright(self._from_frame(data))
        if data.ndim > 2 or (self.image_shape and list(data.shape) == self.image_shape):
            return self._from_images(data)
        rows = np.atleast_2d(data)
        if self.text_columns or rows.dtype.kind not in "biuf":
            import pandas as pd

            return self.to_matrix(pd.DataFrame(rows))
        return self._upright(rows[:, self._by_position(rows.shape[1])])

    def name_of(self, position: int) -> str:
        """What to call a column of the matrix: its name, or else its position in the input."""
        if self.columns:
            return self.columns[position]
        for skipped in self.skipped:
            position += skipped <= position
        return str(position)

    def _from_images(self, images: Array) -> Array:
        if self.image_shape is None:
            flat = images.reshape(len(images), -1)
            return self.to_matrix(flat)
        sides = [side for side in self.image_shape if side != 1]
        if sides not in ([s for s in images.shape[start:] if s != 1] for start in (0, 1)):
            raise ValueError(
                f"the model takes images of shape {tuple(self.image_shape)}, "
                f"but the input has shape {images.shape}"
            )
        flat = images.reshape(-1, self.width)
        return flat if flat.dtype.kind in "biuf" else flat.astype(float)

    def _from_frame(self, frame: Any) -> Array:
        named = any(isinstance(name, str) for name in frame.columns)
        names = [clean(str(name)) for name in frame.columns]
        if self.columns and (named or set(self.columns) <= set(names)):
            frame = frame.iloc[:, _by_name(self.columns, names)]
        else:
            frame = frame.iloc[:, self._by_position(len(names))]
        kinds = set(frame.dtypes)
        if not self.text_columns and all(
            isinstance(kind, np.dtype) and kind.kind in "iuf" for kind in kinds
        ):
            return np.asarray(frame.to_numpy())
        categories = dict(zip(self.text_columns, self.categories, strict=True))
        columns = [
            to_categories(column, categories[position])
            if position in categories
            else to_numbers(column, self.name_of(position))
            for position, (_, column) in enumerate(frame.items())
        ]
        return np.array(columns).T

    def _by_position(self, count: int) -> slice | Array:
        """The features among `count` columns, which may still hold the label and dropped ones."""
        if count == self.width:
            return slice(None)
        is_feature = np.ones(self.width + len(self.skipped), dtype=bool)
        is_feature[self.skipped] = False
        if self.label_position is not None and count == len(is_feature) - 1:
            is_feature = np.delete(is_feature, self.label_position)
        if count != len(is_feature):
            raise ValueError(f"the model takes {self.width} columns, but the input has {count}")
        return np.flatnonzero(is_feature)

    def _upright(self, rows: Array) -> Array:
        if not (self.column_major and self.image_shape):
            return rows
        return rows.reshape(len(rows), *self.image_shape, order="F").reshape(len(rows), self.width)


@dataclass(frozen=True, eq=False)
class Preparation(Step):
    """Fills in missing values, and gives each category a column of 0 and 1 after the numbers."""

    fill: Array  # (columns,)
    text_columns: list[int]
    levels: list[Array]  # for each text column, the category numbers that get a column
    names: list[str] | None  # of the output's columns

    @property
    def width(self) -> int:
        return len(self.fill) + sum(len(levels) - 1 for levels in self.levels)

    def encode(self, matrix: Array) -> Array:
        """(rows, columns) -> (rows, width). Returns `matrix` itself if there is nothing to do."""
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


def _frame_or_array(data: Any) -> Any:
    import pandas as pd

    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, pd.Series):
        return data.to_frame().T
    if isinstance(data, dict):
        return pd.DataFrame({name: np.atleast_1d(values) for name, values in data.items()})
    if isinstance(data, list) and data and isinstance(data[0], dict):
        return pd.DataFrame(data)
    return data.toarray() if hasattr(data, "toarray") else np.asarray(data)


def _by_name(wanted: list[str], names: list[str]) -> list[int]:
    positions = {name: position for position, name in enumerate(names)}
    if absent := [name for name in wanted if name not in positions]:
        more = f" and {len(absent) - 5} more" if len(absent) > 5 else ""
        raise ValueError(f"the input lacks the column {', '.join(map(repr, absent[:5]))}{more}")
    if len(positions) < len(names) and (twice := [n for n in wanted if names.count(n) > 1]):
        raise ValueError(f"the input has two columns named {twice[0]!r}")
    return [positions[name] for name in wanted]
