"""NumPy's .npy files. Nothing is ever unpickled."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from dimsweep.arrays import Array
from dimsweep.data.cubes import Pixels, is_map
from dimsweep.data.formats.stream import NumberedStream, Outline
from dimsweep.data.memory import check_fits
from dimsweep.data.reading import Content, Reading
from dimsweep.data.variables import Variables
from dimsweep.errors import InputError


@dataclass(frozen=True)
class Header:
    shape: tuple[int, ...]
    fortran_order: bool
    dtype: np.dtype[Any]
    offset: int  # of the first value


def read_header(file: IO[bytes]) -> Header:
    old = npy.read_magic(file) == (1, 0)
    found = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(file)
    return Header(*found, file.tell())


def pickled(name: str, path: Path) -> InputError:
    return InputError(
        f"the array {name!r} in {path} is pickled, and unpickling can run code: "
        "save it as numbers or as text, with .astype(str)"
    )


def read(path: Path, reading: Reading) -> Content:
    check_fits(path, math.prod(_header(path).shape))
    return _loaded(path)


def _loaded(path: Path) -> Content:
    array = np.load(path, allow_pickle=False)
    if array.dtype.names is None:
        return Variables({path.stem: array})
    import pandas as pd

    from dimsweep.data.tables.table import Table, with_clean_names

    fields = {
        name: array[name].ravel() if array[name].ndim == 1 else list(array[name])
        for name in array.dtype.names
    }
    return Table(with_clean_names(pd.DataFrame(fields)))


def stream(path: Path, reading: Reading) -> "ArrayRows | None":
    header, schema = _header(path), reading.schema
    shape = header.shape
    if len(shape) < 2 or not math.prod(shape) or header.dtype.kind not in "biuf":
        return None
    if reading.labels is not None and is_map(classes := reading.labels.values.squeeze(), shape):
        return _pixel_rows(path, header, bands_last=classes.shape == shape[:2])
    if schema is None or schema.skipped:
        return ArrayRows(path, header, -1 if reading.transpose else 0)
    widths = (schema.width, len(schema.positions))
    first, last = math.prod(shape[1:]) in widths, math.prod(shape[:-1]) == schema.width
    if first or last:
        return ArrayRows(path, header, -1 if last and (reading.transpose or not first) else 0)
    if len(shape) == 3 and not schema.image_shape and schema.width in shape[::2]:
        return _pixel_rows(path, header, bands_last=shape[2] == schema.width)
    return None


def _pixel_rows(path: Path, header: Header, bands_last: bool) -> "ArrayRows | None":
    if header.fortran_order:  # its pixels do not lie line by line
        return None
    size, bands = math.prod(header.shape), header.shape[2 if bands_last else 0]
    shape = (size // bands, bands) if bands_last else (bands, size // bands)
    return ArrayRows(path, replace(header, shape=shape), 0 if bands_last else -1, is_cube=True)


@dataclass(frozen=True)
class ArrayRows(NumberedStream):
    path: Path
    header: Header
    axis: int  # of the samples: 0 or -1
    is_cube: bool = False

    def size(self) -> tuple[float, float]:
        rows = self.header.shape[self.axis]
        return rows, math.prod(self.header.shape) / rows

    def content(self, blocks: list[Array]) -> Content:
        parts = [self._rows(numbers) for numbers in blocks]
        rows = parts[0] if len(parts) == 1 else np.concatenate(parts)
        return Pixels(rows) if self.is_cube else Variables({self.path.stem: rows}, upright=True)

    def whole(self) -> Content:
        return _loaded(self.path)

    def outline(self, block: Array) -> Outline:
        import pandas as pd

        from dimsweep.data.tables.table import Table

        return Table(pd.DataFrame(self._rows(block).reshape(len(block), -1), copy=False))

    def _rows(self, numbers: Array) -> Array:
        """Each block has a map of its own, because a map keeps every page that was touched."""
        header, first, count = self.header, int(numbers[0]), int(numbers[-1] - numbers[0]) + 1
        if header.fortran_order == (self.axis == 0):  # the values of a row lie far apart
            return self._scattered_rows(numbers)
        shape = list(header.shape)
        shape[self.axis] = count
        offset = header.offset + first * int(self.size()[1]) * header.dtype.itemsize
        order: Any = "F" if header.fortran_order else "C"
        mapped = np.memmap(self.path, header.dtype, "r", offset, tuple(shape), order)
        rows = np.moveaxis(np.asarray(mapped), self.axis, 0)
        return rows if count == len(numbers) else rows[numbers - first]

    def _scattered_rows(self, numbers: Array) -> Array:
        header, (total, width) = self.header, map(int, self.size())
        first, count = int(numbers[0]), int(numbers[-1] - numbers[0]) + 1
        columns = np.empty((width, count), header.dtype)
        with self.path.open("rb", buffering=0) as file:
            for position, column in enumerate(columns):
                file.seek(header.offset + (position * total + first) * header.dtype.itemsize)
                if file.readinto(column.view(np.uint8).data) < column.nbytes:
                    raise EOFError("it ends early")
        rows = columns.T if count == len(numbers) else columns.T[numbers - first]
        if header.fortran_order:
            return rows.reshape(len(rows), *header.shape[1:], order="F")
        return rows.reshape(len(rows), *header.shape[:-1])


def _header(path: Path) -> Header:
    with path.open("rb") as file:
        header = read_header(file)
    if header.dtype.hasobject:
        raise pickled(path.stem, path)
    return header
