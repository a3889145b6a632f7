"""Matrix Market files, alone or with the barcodes and genes that 10x Genomics puts beside them."""

from pathlib import Path

from scipy.io import mminfo, mmread

from dimsweep.arrays import Array
from dimsweep.data.annotated import Annotated
from dimsweep.data.formats import MATRIX_MARKET_NAME
from dimsweep.data.formats.folders import ends_like
from dimsweep.data.memory import check_fits
from dimsweep.data.reading import Content, Reading
from dimsweep.data.sparse_arrays import checked
from dimsweep.data.variables import Variables
from dimsweep.errors import InputError
from dimsweep.inference.blocks import is_sparse
from dimsweep.wording import listed


def read(path: Path, reading: Reading) -> Content:
    if path.is_dir():
        files = sorted(file for file in path.iterdir() if ends_like(file.name, MATRIX_MARKET_NAME))
        if len(files) > 1:
            raise InputError(f"{path} holds {listed(file.name for file in files)}: name one")
        path = files[0]
    height, width, entries, *_ = mminfo(path)
    check_fits(path, 2 * entries)
    matrix = mmread(path, spmatrix=False)
    matrix = checked(matrix) if is_sparse(matrix) else matrix
    cells, genes = _names_beside(path, "barcodes"), _names_beside(path, "features", "genes")
    if cells is not None and genes is not None and (len(genes), len(cells)) == (height, width):
        return Annotated(checked(matrix.T), cells, genes)
    return Variables({path.name.split(".")[0]: matrix})


def _names_beside(path: Path, *kinds: str) -> Array | None:
    """The first column of barcodes.tsv, say, or of a_barcodes.tsv.gz beside a_matrix.mtx.gz."""
    prefix = path.name.rpartition("matrix")[0]
    files = [path.with_name(f"{prefix}{kind}.tsv{end}") for kind in kinds for end in ("", ".gz")]
    if (file := next((file for file in files if file.is_file()), None)) is None:
        return None
    import pandas as pd

    names = pd.read_csv(file, sep="\t", header=None, usecols=[0], dtype=str, na_filter=False)
    return names[0].to_numpy()
