"""NumPy's .npz and .npy files. Nothing is ever unpickled."""

import math
import zipfile
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from dimsweep.data.memory import check_fits
from dimsweep.data.reading import Reading
from dimsweep.data.variables import Variables
from dimsweep.errors import InputError


def read(path: Path, reading: Reading) -> Variables:
    if path.suffix.lower() == ".npy":
        with path.open("rb") as file:
            _loadable(path, {path.stem: _header(file)})
        return Variables({path.stem: np.load(path, allow_pickle=False)})
    with zipfile.ZipFile(path) as archive:
        members = {name[:-4]: name for name in archive.namelist() if name.endswith(".npy")}
        names = _loadable(path, {n: _header(archive.open(m)) for n, m in members.items()})
        return Variables(
            {
                name: npy.read_array(archive.open(members[name]), allow_pickle=False)
                for name in names
            }
        )


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], bool]:
    """The array's shape, and whether it is pickled."""
    old = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(file)
    return shape, dtype.hasobject


def _loadable(path: Path, headers: dict[str, tuple[tuple[int, ...], bool]]) -> list[str]:
    """Pickled notes are passed over, but not what could be the features or the labels."""
    plain = {name: shape for name, (shape, pickled) in headers.items() if not pickled}
    lengths = {shape[:1] for shape in plain.values() if shape}
    for name, (shape, pickled) in headers.items():
        if pickled and (len(plain) < 2 or shape[:1] in lengths):
            raise InputError(
                f"the array {name!r} in {path} is pickled, and unpickling can run code: "
                "save it as numbers or as text, with .astype(str)"
            )
    check_fits(path, sum(math.prod(shape) for shape in plain.values()))
    return list(plain)
