"""AnnData's .h5ad files, through the optional package anndata."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from dimsweep.arrays import Array, Matrix
from dimsweep.data.annotated import Annotated
from dimsweep.data.formats.stream import NumberedStream, block_rows
from dimsweep.data.matrix import joined
from dimsweep.data.memory import check_fits
from dimsweep.data.reading import Reading
from dimsweep.data.sparse_arrays import checked, compressed
from dimsweep.errors import InputError
from dimsweep.inference.blocks import is_sparse
from dimsweep.wording import listed

COLUMN_PASS_BLOCKS = 8  # larger blocks save passes over a matrix that is stored by column
SPARSE_LAYOUTS = ("csr_matrix", "csc_matrix")


def read(path: Path, reading: Reading) -> Annotated:
    """A file in the layout from before anndata 0.8, which has no stream."""
    check_fits(path, path.stat().st_size / 4, "save it again with today's anndata, to be sampled")
    with _anndata(path) as anndata:
        whole = anndata.read_h5ad(path)
    matrices = {"X": whole.X, "raw": whole.raw and whole.raw.X, **whole.layers, **whole.obsm}
    name = _chosen(path, [name for name in matrices if matrices[name] is not None], reading)
    genes = None if name in whole.obsm else (whole.raw if name == "raw" else whole).var_names
    matrix = checked(matrices[name]) if is_sparse(matrices[name]) else np.asarray(matrices[name])
    return _annotated(matrix, whole.obs, genes)


def stream(path: Path, reading: Reading) -> "Cells | None":
    with _anndata(path) as anndata, h5py.File(path) as file:
        if "encoding-type" not in file.attrs:
            return None
        places = {"X": ("X", "var"), "raw": ("raw/X", "raw/var")}
        places |= {name: (f"layers/{name}", "var") for name in file.get("layers", ())}
        places |= {name: (f"obsm/{name}", "") for name in file.get("obsm", ())}
        names = [name for name, (place, _) in places.items() if _is_matrix(file.get(place))]
        place, genes = places[_chosen(path, names, reading)]
        node = file[place]
        values = math.prod(node.shape) if isinstance(node, h5py.Dataset) else 2 * len(node["data"])
        columns = anndata.io.read_elem(file[genes]).index if genes else None
        by_column = node.attrs.get("encoding-type") == "csc_matrix"
        return Cells(path, place, values, by_column, anndata.io.read_elem(file["obs"]), columns)


@dataclass(frozen=True, eq=False)
class Cells(NumberedStream):
    path: Path
    place: str  # of the matrix in the file
    values: int
    by_column: bool
    notes: pd.DataFrame  # on each cell: AnnData's obs
    genes: "pd.Index | None"

    def size(self) -> tuple[float, float]:
        return len(self.notes), self.values / max(1, len(self.notes))

    def block_rows(self) -> int:
        return super().block_rows() * (COLUMN_PASS_BLOCKS if self.by_column else 1)

    def outline(self, block: Array) -> Annotated:
        return _annotated(np.empty((len(block), 0)), self.notes.iloc[block], None)

    def content(self, blocks: list[Array]) -> Annotated:
        numbers = np.concatenate(blocks)
        with h5py.File(self.path) as file:
            node = file[self.place]
            if self.by_column:
                parts = [self._rows_of_columns(node, numbers)]
            else:
                parts = [_rows(node, block) for block in blocks]
        matrix = parts[0] if len(parts) == 1 else joined(parts)
        return _annotated(matrix, self.notes.iloc[numbers], self.genes)

    def _rows_of_columns(self, node: Any, numbers: Array) -> Matrix:
        """Any row of a matrix that is stored by column takes a pass over all of it."""
        from scipy.sparse import hstack

        height, width = node.attrs["shape"]
        step = block_rows(self.values / width)
        strips = (_lines(node, start, start + step, height) for start in range(0, width, step))
        return hstack([strip[:, numbers].T for strip in strips], format="csr")


def _rows(node: Any, numbers: Array) -> Matrix:
    """One read of the whole stretch is faster than one for each row."""
    start, stop = int(numbers[0]), int(numbers[-1]) + 1
    if isinstance(node, h5py.Dataset):
        rows = node[start:stop]
    else:
        rows = _lines(node, start, stop, node.attrs["shape"][1])
    return rows if stop - start == len(numbers) else rows[numbers - start]


def _lines(node: Any, start: int, stop: int, length: int) -> Matrix:
    """Some rows or columns, as stored. anndata's slicing rests on SciPy's internals."""
    starts = node["indptr"][start : stop + 1]
    values, indices = (node[name][starts[0] : starts[-1]] for name in ("data", "indices"))
    return compressed(values, indices, starts - starts[0], (len(starts) - 1, length))


@contextmanager
def _anndata(path: Path) -> Iterator[Any]:
    with warnings.catch_warnings(action="ignore"):  # about old layouts, and parts that go unused
        try:
            import anndata
        except ImportError as error:
            raise InputError(f"{path} needs the package anndata: pip install anndata") from error
        yield anndata


def _is_matrix(node: Any) -> bool:
    if isinstance(node, h5py.Dataset):
        return bool(node.ndim == 2)
    return node is not None and node.attrs.get("encoding-type") in SPARSE_LAYOUTS


def _chosen(path: Path, names: list[str], reading: Reading) -> str:
    if (name := reading.features or "X") not in names:
        raise InputError(
            f"{path} has no matrix {name}: set data.features to one of {listed(names)}"
        )
    return name


def _annotated(matrix: Any, notes: pd.DataFrame, genes: "pd.Index | None") -> Annotated:
    columns = {str(name): column.to_numpy() for name, column in notes.items()}
    return Annotated(
        matrix, notes.index.to_numpy(), None if genes is None else genes.to_numpy(), columns
    )
