"""HDF5 files: plain ones, those of MATLAB 7.3, and the counts that 10x Genomics' tools write."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dimsweep.data.annotated import Annotated
from dimsweep.data.memory import check_fits
from dimsweep.data.reading import Content, Reading
from dimsweep.data.sparse_arrays import compressed, with_sparse_matrices
from dimsweep.data.variables import Variables, plain_arrays

MATLAB_OBJECTS = (
    "MATLAB's strings, categoricals and tables are not read: save them with cellstr or table2array"
)


def read(path: Path, reading: Reading) -> Content:
    import h5py

    with h5py.File(path) as file:
        walk = Walk(path)
        arrays = with_sparse_matrices(plain_arrays(walk.value(file)))
        is_matlab = file.userblock_size > 0
    if {"matrix", "barcodes"} <= arrays.keys():
        genes = arrays.get("features.id", arrays.get("genes"))
        names = None if genes is None else genes.astype(str)
        return Annotated(arrays["matrix"].T.tocsr(), arrays["barcodes"].astype(str), names)
    unread = MATLAB_OBJECTS if walk.met_objects else None
    return Variables(arrays, column_major=is_matlab, unread=unread)


@dataclass
class Walk:
    path: Path
    size: int = 0  # the values that were read so far
    met_objects: bool = False

    def value(self, node: Any, above: tuple[Any, ...] = ()) -> Any:
        """An array, a list of cells, or a dictionary of these. None is what cannot be read."""
        import h5py

        if "MATLAB_object_decode" in node.attrs:
            self.met_objects = True
            return None
        if isinstance(node, h5py.Group):
            return self._group(node, (*above, node))
        if not isinstance(node, h5py.Dataset) or not node.size or "MATLAB_empty" in node.attrs:
            return None
        self.size += node.size
        if node.size > 1000:  # asking takes longer than reading a cell of text
            check_fits(self.path, self.size)
        kind, content = node.attrs.get("MATLAB_class"), np.asarray(node[()])
        if kind == b"char":
            return np.array(["".join(map(chr, row)) for row in np.atleast_2d(content.T)])
        if kind == b"cell" and content.dtype.kind == "O":
            cells = [self.value(node.file[reference]) for reference in content.ravel()]
            return [cell.item() if np.size(cell) == 1 else None for cell in map(np.asarray, cells)]
        return content if kind is None else content.T  # MATLAB writes its axes in reverse

    def _group(self, group: Any, above: tuple[Any, ...]) -> Any:
        # A link may lead nowhere, or back up.
        nodes = {name: group.get(name) for name in group if not name.startswith("#")}
        nodes = {name: n for name, n in nodes.items() if n is not None and n not in above}
        values = {name: self.value(node, above) for name, node in nodes.items()}
        attributes = group.attrs
        if "MATLAB_sparse" in attributes and "data" in values:
            shape = (attributes["MATLAB_sparse"], len(values["jc"]) - 1)
            return compressed(values["data"], values["ir"], values["jc"], shape, by_column=True)
        stated = attributes.get("shape", attributes.get("h5sparse_shape"))
        if "indptr" in values and stated is not None:
            layout = attributes.get("encoding-type", attributes.get("h5sparse_format"))
            values |= {"shape": stated, "format": [str(layout)]}
        if "indptr" in values and "barcodes" in values:  # 10x always stores by column
            values["format"] = ["csc"]
        return {name: value for name, value in values.items() if value is not None}
