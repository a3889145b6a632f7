"""MATLAB files, and plain HDF5, which is what version 7.3 is made of."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from dimsweep.arrays import Array
from dimsweep.data.memory import check_fits
from dimsweep.data.reading import Reading
from dimsweep.data.variables import Variables, flattened


def read(path: Path, reading: Reading) -> Variables:
    with path.open("rb") as file:
        start = file.read(10)
    plain_hdf5 = start.startswith(b"\x89HDF")
    values = _read_hdf5(path) if plain_hdf5 or start == b"MATLAB 7.3" else _read_classic(path)
    arrays = {name: _dense(path, value) for name, value in flattened(values)}
    usable = {name: array for name, array in arrays.items() if array.ndim and _is_plain(array)}
    return Variables(usable, column_major=not plain_hdf5)


def _read_classic(path: Path) -> dict[str, Any]:
    from scipy.io import loadmat, whosmat

    check_fits(path, sum(math.prod(shape) for _, shape, _ in whosmat(path)))
    values = loadmat(path, simplify_cells=True)
    return {name: value for name, value in values.items() if not name.startswith("__")}


def _read_hdf5(path: Path) -> dict[str, Any]:
    import h5py

    def value(node: Any) -> Any:
        if "MATLAB_sparse" in node.attrs:
            return _sparse(node)
        if isinstance(node, h5py.Group):
            return {name: value(node[name]) for name in node if not name.startswith("#")}
        check_fits(path, node.size or 0)
        kind, content = node.attrs.get("MATLAB_class"), np.asarray(node[()])
        if kind == b"char":
            return np.array(["".join(map(chr, row)) for row in np.atleast_2d(content.T)])
        if kind == b"cell" and content.dtype.kind == "O":
            cells = [value(node.file[reference]) for reference in content.ravel()]
            return [cell.item() if np.size(cell) == 1 else None for cell in map(np.asarray, cells)]
        return content if kind is None else content.T  # MATLAB writes its axes in reverse

    with h5py.File(path) as file:
        return dict(value(file))


def _sparse(node: Any) -> Any:
    from scipy.sparse import csc_array

    shape = (int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1)
    return csc_array((node["data"][()], node["ir"][()], node["jc"][()]), shape=shape)


def _dense(path: Path, value: Any) -> Array:
    if hasattr(value, "toarray"):
        check_fits(path, math.prod(value.shape))
        return np.asarray(value.toarray())
    return np.asarray(value, dtype=object if isinstance(value, list) else None)


def _is_plain(array: Array) -> bool:
    """Numbers, text, or a cell array of either; not MATLAB's objects."""
    if array.dtype.kind == "O":
        return all(cell is None or np.isscalar(cell) for cell in array.flat)
    return array.dtype.kind in "biufSU"
