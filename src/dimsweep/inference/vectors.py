"""A column whose cells are vectors: arrays, lists, or text such as [0.1, 0.2]."""

import re
from typing import Any

import numpy as np

from .blocks import Array

OPENING = re.compile(r"[\[({][\[\s]*(np\.\w+\()?[-+]?(\.?\d|nan)")
BRACKETS = ("[]", "()", "{}")
PUNCTUATION = str.maketrans("[](){},;", " " * 8)
SAMPLE_CELLS = 20


def vector_length(column: Any) -> int:
    """The usual length of a pandas column's first vectors; 0 if it holds something else."""
    if column.dtype.kind != "O":
        return 0
    sizes = sorted(len(_as_vector(cell)) for cell in _first_cells(column))
    return sizes[len(sizes) * 2 // 3] if sizes else 0


def holds_records(column: Any) -> bool:
    """Whether a pandas column holds arrays, lists or dicts rather than single values."""
    kinds = (np.ndarray, list, tuple, dict, set)
    return column.dtype.kind == "O" and any(isinstance(c, kinds) for c in _first_cells(column))


def to_vectors(column: Any, length: int | None = None) -> tuple[Array, Array]:
    """Return (rows, length), and (rows,) whether a row has no vector of that length, and so zeros.

    `length` is by default the commonest.
    """
    if _is_arrow_list(column):
        lists = column.array.__arrow_array__().combine_chunks()
        lengths = lists.value_lengths().fill_null(0).to_numpy()
        values = lists.flatten().to_numpy(zero_copy_only=False)
    else:
        cells = [_as_vector(cell) for cell in column.tolist()]
        lengths = np.array([len(cell) for cell in cells], dtype=np.int64)
        values = np.concatenate([cell for cell in cells if len(cell)] or [np.empty(0)])
    if values.dtype.kind not in "biuf":
        values = values.astype(float)
    length = length or int(np.bincount(lengths[lengths > 0], minlength=1).argmax())
    unusable = lengths != length
    if not unusable.any():
        return values.reshape(len(lengths), length), unusable
    matrix = np.zeros((len(lengths), length), values.dtype)
    matrix[~unusable] = values[np.repeat(~unusable, lengths)].reshape(-1, length)
    return matrix, unusable


def describe_unusable(unusable: Array, name: object, length: int) -> str:
    rows = np.flatnonzero(unusable)
    some = ", ".join(map(str, rows[:5])) + (", ..." if len(rows) > 5 else "")
    count = "1 row" if len(rows) == 1 else f"{len(rows):,} rows"
    return f"{count} ({some}) whose {name} is missing or not {length:,} numbers long"


def _is_arrow_list(column: Any) -> bool:
    inner = getattr(getattr(column.dtype, "pyarrow_dtype", None), "value_type", None)
    return inner is not None and not inner.num_fields


def _first_cells(column: Any) -> list[Any]:
    top = column.iloc[:SAMPLE_CELLS].dropna()
    return list((top if len(top) > 2 else column.dropna().iloc[:SAMPLE_CELLS]).tolist())


def _as_vector(cell: Any) -> Array:
    """Flat, and empty if the cell is not a vector of numbers."""
    try:
        if isinstance(cell, str):
            cell = cell.strip()
            if not OPENING.match(cell) or cell[0] + cell[-1] not in BRACKETS:
                return np.empty(0)
            if cell[0] == "(" and ", " not in cell:  # accountants write -1,250 as (1,250)
                return np.empty(0)
            plain = re.sub(r"np\.\w+", "", cell) if "np." in cell else cell
            return np.array(plain.translate(PUNCTUATION).split(), dtype=float)
        vector = np.asarray(cell)
        if vector.dtype.kind == "O" and vector.ndim:  # None for a gap, or arrays in an array
            vector = np.array(vector.tolist(), dtype=float)
    except (ValueError, TypeError):
        return np.empty(0)
    return vector.ravel() if vector.ndim and vector.dtype.kind in "biuf" else np.empty(0)
