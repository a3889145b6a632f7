"""Puts together sparse matrices that were saved as their separate arrays."""

from typing import Any

import numpy as np


def with_sparse_matrices(arrays: dict[str, Any]) -> dict[str, Any]:
    """Arrays such as attr_data, attr_indices, attr_indptr and attr_shape become one, attr."""
    arrays = dict(arrays)
    for prefix in [name.removesuffix("data") for name in arrays if name.endswith("data")]:
        names = [prefix + part for part in ("data", "indices", "indptr")]
        if not set(names) <= arrays.keys():
            names = [prefix + part for part in ("data", "row", "col")]
            if not {*names, f"{prefix}shape"} <= arrays.keys():
                continue
        values, first, second = (np.ravel(arrays.pop(name)) for name in names)
        shape = arrays.pop(f"{prefix}shape", None)
        layout = arrays.pop(f"{prefix}format", None)
        if names[-1].endswith("col"):
            from scipy.sparse import coo_array

            matrix = coo_array((values, (first, second)), shape=tuple(shape)).tocsr()
        else:
            matrix = compressed(values, first, second, shape, by_column="csc" in str(layout))
        name = prefix.rstrip("_.") or "matrix"
        arrays[f"{name}.matrix" if name in arrays else name] = matrix
    return arrays


def compressed(values: Any, indices: Any, starts: Any, shape: Any, by_column: bool = False) -> Any:
    """A `csr_array` from the arrays of one, or of a `csc_array` if `shape` shows that."""
    from scipy.sparse import csc_array, csr_array

    shape = None if shape is None else tuple(int(side) for side in np.ravel(shape))
    by_column = by_column or (shape is not None and len(starts) != shape[0] + 1)
    return checked((csc_array if by_column else csr_array)((values, indices, starts), shape=shape))


def checked(matrix: Any) -> Any:
    """As a `csr_array`. SciPy trusts the indices, so those of a damaged file would crash it."""
    from scipy.sparse import csr_array

    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    return csr_array(matrix)
