"""MATLAB files before version 7.3. Later ones are HDF5."""

import math
import warnings
from pathlib import Path
from typing import Any

from dimsweep.data.formats import hdf5
from dimsweep.data.memory import check_fits
from dimsweep.data.reading import Content, Reading
from dimsweep.data.variables import Variables, plain_arrays


def read(path: Path, reading: Reading) -> Content:
    with path.open("rb") as file:
        if file.read(10).startswith((b"\x89HDF", b"MATLAB 7.3")):
            return hdf5.read(path, reading)

    from scipy.io import loadmat
    from scipy.io.matlab import MatlabOpaque, MatReadWarning

    check_fits(path, _size(path))
    with warnings.catch_warnings(action="ignore", category=MatReadWarning):  # objects have no name
        found = loadmat(path, simplify_cells=True)
    values: dict[str, Any] = {name: found[name] for name in found if not name.startswith("__")}
    has_objects = any(isinstance(value, MatlabOpaque) for value in values.values())
    values.pop("None", None)
    unread = hdf5.MATLAB_OBJECTS if has_objects else None
    return Variables(plain_arrays(values), column_major=True, unread=unread)


def _size(path: Path) -> float:
    """The number of values. Sparse matrices and objects do not state theirs."""
    from scipy.io import whosmat

    try:
        stated = sum(math.prod(shape) for _, shape, kind in whosmat(path) if kind != "sparse")
    except TypeError:  # SciPy lists no file that holds a string, a table or another object
        stated = 0
    return max(stated, path.stat().st_size / 8)
