"""NumPy's .npz files, also with SciPy's sparse matrices in them. Nothing is ever unpickled."""

import math
import zipfile
from pathlib import Path

from numpy.lib import format as npy

from dimsweep.data.formats.npy import Header, pickled, read_header
from dimsweep.data.memory import check_fits
from dimsweep.data.reading import Reading
from dimsweep.data.sparse_arrays import checked, with_sparse_matrices
from dimsweep.data.variables import Variables

SCIPY_NAMES = {"format", "shape", "data"}
SCIPY_PARTS = {*SCIPY_NAMES, "indices", "indptr", "row", "col", "coords", "offsets", "_is_array"}


def read(path: Path, reading: Reading) -> Variables:
    with zipfile.ZipFile(path) as archive:
        members = {name[:-4]: name for name in archive.namelist() if name.endswith(".npy")}
        names = _loadable(path, {n: read_header(archive.open(m)) for n, m in members.items()})
        arrays = {}
        if set(names) >= SCIPY_NAMES and set(names) & (SCIPY_PARTS - SCIPY_NAMES):
            from scipy.sparse import load_npz

            arrays[path.stem] = checked(load_npz(path))
            names = [name for name in names if name not in SCIPY_PARTS]
        for name in names:
            arrays[name] = npy.read_array(archive.open(members[name]), allow_pickle=False)
    return Variables(with_sparse_matrices(arrays))


def _loadable(path: Path, headers: dict[str, Header]) -> list[str]:
    """Pickled notes are passed over, but not what could be the features or the labels."""
    plain = {name: each.shape for name, each in headers.items() if not each.dtype.hasobject}
    lengths = {shape[:1] for shape in plain.values() if shape}
    lengths |= {(shape[0] - 1,) for name, shape in plain.items() if name.endswith("indptr")}
    for name, header in headers.items():
        is_needed = len(plain) < 2 or header.shape[:1] in lengths or name.lower() == "x"
        if name not in plain and is_needed:
            raise pickled(name, path)
    check_fits(path, sum(math.prod(shape) for shape in plain.values()))
    return list(plain)
