"""MNIST's IDX files, alone or in a folder, gzipped or not."""

import gzip
import math
import re
from pathlib import Path

import numpy as np

from dimsweep.arrays import Array
from dimsweep.data.formats import IDX_NAME
from dimsweep.data.formats.folders import ends_like
from dimsweep.data.memory import check_fits
from dimsweep.data.reading import Reading
from dimsweep.data.variables import Variables

TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def read(path: Path, reading: Reading) -> Variables:
    files = sorted(path.iterdir(), reverse=True) if path.is_dir() else [path]
    # A file that is there both packed and unpacked is read once, from the unpacked copy.
    by_name = {
        re.sub(f"[-._]?{IDX_NAME}$", "", file.name): file
        for file in files
        if ends_like(file.name, IDX_NAME) and file.is_file() and not file.name.startswith(".")
    }
    return Variables({name: _read_array(file) for name, file in by_name.items()})


def _read_array(path: Path) -> Array:
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        magic = file.read(4)
        if magic[:2] != b"\0\0" or magic[2] not in TYPES:
            raise ValueError(f"{path.name} does not start like an IDX file")
        shape = np.frombuffer(file.read(4 * magic[3]), dtype=">u4").tolist()
        check_fits(path, math.prod(shape))
        return np.frombuffer(file.read(), dtype=TYPES[magic[2]]).reshape(shape)
