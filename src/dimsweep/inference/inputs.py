"""From what a user hands to a model to the numbers that it was fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .blocks import Array, Matrix, is_sparse, with_entries
from .cells import as_number, clean, to_categories, to_days, to_numbers
from .step import Step
from .vectors import describe_unusable, to_vectors, vector_length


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
    needed: list[int] | None = None  # the only columns that the model reads
    missing: list[str] = field(default_factory=list)  # the user's own marks for a gap
    date_columns: list[int] = field(default_factory=list)  # counted in days
    vector_column: str | int | None = None  # of a table, if each cell of it is a whole row

    @property
    def positions(self) -> Sequence[int]:
        """Where each column of `to_matrix` lies among the `width` columns of training."""
        return range(self.width) if self.needed is None else self.needed

    @property
    def needed_names(self) -> list[str] | None:
        """The names of the columns that a table must have, if those of training had names."""
        if self.columns is None or len(self.positions) == self.width:
            return self.columns
        return [self.name_of(position) for position in self.positions]

    def to_matrix(self, data: Any) -> Matrix:
        """Raw input (array, sparse, images, vectors, one row or DataFrame) -> (rows, positions).

        Sparse input gives a `csr_array` of floats, unless the model takes text or turns images.
        """
        matrix = self._read(data)
        gaps = [n for n in map(as_number, self.missing) if n is not None and np.isfinite(n)]
        if not gaps:
            return matrix
        values = matrix.data if is_sparse(matrix) else matrix
        values = values.astype(np.result_type(values.dtype, np.float32))
        marked = np.isin(values, np.array(gaps, values.dtype))
        if self.text_columns:  # these hold the numbers of categories
            marked[:, np.isin(self.positions, self.text_columns)] = False
        values[marked] = np.nan
        return with_entries(matrix, values) if is_sparse(matrix) else values

    def _read(self, data: Any) -> Matrix:
        if isinstance(data, dict) and self.vector_column in data:
            data = data[self.vector_column]
        if not (isinstance(data, np.ndarray) and data.dtype.kind in "biuf"):
            data = _frame_or_array(data)
        if hasattr(data, "iloc"):
            return self.needed_of(self._upright(self._from_frame(data)))
        if isinstance(data, np.ndarray):
            return self.needed_of(self._from_array(data))
        if self.text_columns or self.column_major:
            return self._read(data.toarray())
        rows, columns = as_csr(data), self._by_position(data.shape[-1])
        return self.needed_of(rows if isinstance(columns, slice) else rows[:, columns])

    def needed_of(self, matrix: Matrix) -> Matrix:
        """The needed columns of a matrix that has either all columns, or just those."""
        if self.needed is None or matrix.shape[1] == len(self.needed):
            return matrix
        return matrix[:, self.needed]

    def _from_array(self, data: Array) -> Any:
        if data.ndim > 2 or (self.image_shape and list(data.shape) == self.image_shape):
            return self._from_images(data)
        rows = np.atleast_2d(data)
        if self.text_columns or rows.dtype.kind not in "biuf":
            import pandas as pd

            return self._read(pd.DataFrame(rows))
        return self._upright(rows[:, self._by_position(rows.shape[1])])

    def name_of(self, position: int) -> str:
        """What to call a column of the matrix: its name, or else its position in the input."""
        if self.column_major and self.image_shape:
            pixel = np.unravel_index(position, self.image_shape)
            position = int(np.ravel_multi_index(pixel, self.image_shape, order="F"))
        if self.columns:
            return self.columns[position]
        for skipped in self.skipped if self.vector_column is None else ():
            position += skipped <= position
        return str(position)

    def _from_images(self, images: Array) -> Any:
        if self.image_shape is None:
            flat = images.reshape(len(images), -1)
            return self._read(flat)
        sides = [side for side in self.image_shape if side != 1]
        if sides not in ([s for s in images.shape[start:] if s != 1] for start in (0, 1)):
            raise ValueError(
                f"the model takes images of shape {tuple(self.image_shape)}, "
                f"but the input has shape {images.shape}"
            )
        flat = images.reshape(-1, self.width)
        return flat if flat.dtype.kind in "biuf" else flat.astype(float)

    def _from_frame(self, frame: Any) -> Any:
        named = any(isinstance(name, str) for name in frame.columns)
        names = [clean(str(name)) for name in frame.columns]
        if (vectors := self._vectors_in(frame, names)) is not None:
            matrix, unusable = to_vectors(frame.iloc[:, vectors], self.width)
            if unusable.any():
                name = names[vectors] if named else "vector"
                raise ValueError(f"the input has {describe_unusable(unusable, name, self.width)}")
            return matrix
        wanted = self.needed_names or self._numbered_as(names)
        if wanted and (named or set(wanted) <= set(names)):
            frame = frame.iloc[:, _by_name(wanted, names)]
        else:
            frame = frame.iloc[:, self._by_position(len(names))]
        if not self.text_columns and not self.column_major and is_sparse_frame(frame):
            return as_csr(frame.sparse.to_coo())
        positions = range(self.width) if frame.shape[1] == self.width else self.positions
        kinds = set(frame.dtypes)
        if not self.text_columns and all(
            isinstance(kind, np.dtype) and kind.kind in "iuf" for kind in kinds
        ):
            return np.asarray(frame.to_numpy())
        categories = dict(zip(self.text_columns, self.categories, strict=True))
        columns = []
        for position, (_, column) in zip(positions, frame.items(), strict=True):
            if position in categories:
                columns.append(to_categories(column, categories[position], self.missing))
            else:
                read = to_days if position in self.date_columns else to_numbers
                columns.append(read(column, self.name_of(position), self.missing))
        return np.array(columns).T

    def _numbered_as(self, names: list[str]) -> list[str] | None:
        """The needed columns' numbers, if a table calls its columns by just those."""
        counting = [*map(str, range(len(names)))]
        if len(names) != len(self.positions) or len(names) == self.width or names == counting:
            return None
        numbers = [self.name_of(position) for position in self.positions]
        return numbers if set(numbers) == set(names) else None

    def _vectors_in(self, frame: Any, names: list[str]) -> int | None:
        """The column whose cells are whole rows. A model of plain arrays takes one too."""
        if isinstance(self.vector_column, str) and self.vector_column in names:
            return names.index(self.vector_column)
        if self.columns or self.text_columns:
            return None
        objects = [p for p, kind in enumerate(frame.dtypes) if kind.kind == "O"]
        lengths = {p: length for p in objects if (length := vector_length(frame.iloc[:, p]))}
        fitting = [p for p, length in lengths.items() if length == self.width] or [*lengths]
        return fitting[0] if len(fitting) == 1 else None

    def _by_position(self, count: int) -> slice | Array:
        """The features among `count` columns, which may still hold the label and dropped ones."""
        if count in (self.width, len(self.positions)):
            return slice(None)
        if self.vector_column is not None:
            raise ValueError(
                f"the model takes vectors of {self.width} numbers, as a matrix or in the column "
                f"{self.vector_column}, but the input has {count} other columns"
            )
        is_feature = np.ones(self.width + len(self.skipped), dtype=bool)
        is_feature[self.skipped] = False
        if self.label_position is not None and count == len(is_feature) - 1:
            is_feature = np.delete(is_feature, self.label_position)
        if count != len(is_feature):
            fewer = "" if self.needed is None else f" (or just the {len(self.needed)} it reads)"
            raise ValueError(
                f"the model takes {self.width} columns{fewer}, but the input has {count}"
            )
        return np.flatnonzero(is_feature)

    def _upright(self, rows: Any) -> Any:
        if not (self.column_major and self.image_shape and rows.shape[1] == self.width):
            return rows
        return rows.reshape(len(rows), *self.image_shape, order="F").reshape(len(rows), self.width)


def as_csr(matrix: Any) -> Any:
    """Any SciPy sparse matrix as a `csr_array` of floats, sorted and with no entry twice."""
    from scipy.sparse import csr_array

    rows = csr_array(matrix.reshape(1, -1) if matrix.ndim == 1 else matrix)
    if rows.dtype.kind not in "biuf":
        raise ValueError(f"the sparse matrix holds {rows.dtype}, not real numbers")
    rows = rows.astype(np.result_type(rows.dtype, np.float32), copy=False)
    if not rows.has_canonical_format:
        rows = rows.copy()  # the caller's own stays as it is
        rows.sum_duplicates()
    return rows


def is_sparse_frame(frame: Any) -> bool:
    """Whether every column of a DataFrame is sparse, with zeros left out."""
    kinds = set(frame.dtypes)
    return bool(kinds) and all(getattr(kind, "fill_value", None) == 0 for kind in kinds)


def _frame_or_array(data: Any) -> Any:
    if hasattr(data, "tocsr"):
        return data

    import pandas as pd

    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, pd.Series):
        lengths = [vector_length(data.iloc[[cell]]) for cell in range(min(len(data), 4))]
        is_column = 2 * np.count_nonzero(lengths) > len(lengths)  # and not one row of a table
        return data.to_frame() if is_column else data.to_frame().T
    if isinstance(data, dict):
        return pd.DataFrame({name: np.atleast_1d(values) for name, values in data.items()})
    if isinstance(data, list) and data and isinstance(data[0], dict):
        return pd.DataFrame(data)
    array = np.asarray(data)
    if array.ndim == 1 and array.dtype.kind == "O":
        return _frame_or_array(pd.Series(array))
    return array


def _by_name(wanted: list[str], names: list[str]) -> list[int]:
    positions = {name: position for position, name in enumerate(names)}
    if absent := [name for name in wanted if name not in positions]:
        more = f" and {len(absent) - 5} more" if len(absent) > 5 else ""
        raise ValueError(f"the input lacks the column {', '.join(map(repr, absent[:5]))}{more}")
    if len(positions) < len(names) and (twice := [n for n in wanted if names.count(n) > 1]):
        raise ValueError(f"the input has two columns named {twice[0]!r}")
    return [positions[name] for name in wanted]
