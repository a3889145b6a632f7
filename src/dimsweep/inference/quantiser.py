"""Rounds a code to a few bits for each number, and packs those into bytes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .blocks import Array, Matrix, blocks, dense, in_blocks, is_sparse, with_entries
from .step import Step

HEX_PREFIX = "0x"  # of a packed code as text; without it, a spreadsheet would read 12e4 as a number


def as_byte_rows(packed: Any) -> Array:
    """Packed codes as (rows, bytes). A row may also be `bytes` or hexadecimal, as in a file."""
    cells = [packed] if isinstance(packed, bytes | str) else packed
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "S":  # its cells lose their last zeros
        return np.ascontiguousarray(cells).view(np.uint8).reshape(len(cells), -1)
    table = np.asarray(cells, dtype=object if isinstance(cells, list | tuple) else None)
    if not table.size or not isinstance(table.flat[0], bytes | str):
        return np.atleast_2d(np.asarray(packed))
    rows = [
        bytes.fromhex(cell.removeprefix(HEX_PREFIX)) if isinstance(cell, str) else cell
        for cell in table.flat
    ]
    if len(set(map(len, rows))) > 1:
        raise ValueError("the codes differ in length")
    return np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), -1)


@dataclass(frozen=True, eq=False)
class Grid(Step):
    """The values that some columns of a code may take. Each has an index of `bits` bits."""

    columns: Array  # their positions in the code
    bits: int

    @property
    def fields(self) -> int:
        """How many indices a row has."""
        return len(self.columns)

    def indices(self, numbers: Array) -> Array:
        """(rows, columns) -> (rows, fields): the indices of the nearest values."""
        raise NotImplementedError

    def values(self, indices: Array) -> Array:
        """(rows, fields) -> (rows, columns), in float64."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class EvenGrid(Grid):
    """Each column's values are evenly spaced."""

    low: Array  # (columns,)
    spacing: Array  # (columns,) positive

    def indices(self, numbers: Array) -> Array:
        return self._nearest(numbers, slice(None)).astype(np.uint16)

    def values(self, indices: Array) -> Array:
        return np.asarray(indices * self.spacing + self.low)

    def round_entries(self, rows: Matrix) -> Array:
        """The stored entries of sparse rows, rounded."""
        at = rows.indices
        return np.asarray(self._nearest(rows.data, at) * self.spacing[at] + self.low[at])

    def _nearest(self, numbers: Array, at: Array | slice) -> Array:
        steps = np.rint((numbers - self.low[at]) / self.spacing[at])
        return np.asarray(steps.clip(0, 2**self.bits - 1))


@dataclass(frozen=True, eq=False)
class FittedGrid(Grid):
    """Each column's values lie closer together where its numbers are commoner."""

    levels: Array  # (columns, 2**bits), rising

    def indices(self, numbers: Array) -> Array:
        # A binary search in all columns at once, which settles one bit at each step.
        levels = self.levels.ravel()
        borders = (levels[:-1] + levels[1:]) / 2
        places = np.broadcast_to(self._starts, numbers.shape)
        for bit in reversed(range(self.bits)):
            above = numbers > borders[2**bit - 1 :].take(places)
            places = places + above * 2**bit
        return np.asarray(places - self._starts)

    def values(self, indices: Array) -> Array:
        return np.asarray(self.levels.take(indices + self._starts))

    @property
    def _starts(self) -> Array:
        return np.arange(len(self.levels)) << self.bits


@dataclass(frozen=True, eq=False)
class JointGrid(Grid):
    """One index stands for all its columns: it names the nearest of some points."""

    points: Array  # (2**bits, columns)
    scales: Array  # (columns,): how much each counts in the distance

    @property
    def fields(self) -> int:
        return 1

    def indices(self, numbers: Array) -> Array:
        middle = self.points.mean(axis=0)
        rows, points = ((each - middle) * self.scales for each in (numbers, self.points))
        return _nearest_points(rows, points)[:, None]

    def values(self, indices: Array) -> Array:
        return np.asarray(self.points[indices[:, 0]])


def _nearest_points(rows: Array, points: Array) -> Array:
    """(rows, columns) and (points, columns) -> (rows,): the position of each row's nearest."""
    # With a column of ones, one product gives the distances, less what a row adds to them all.
    weights = np.vstack([-2 * points.T, np.vecdot(points, points)])
    padded = np.hstack([rows, np.ones((len(rows), 1), rows.dtype)])
    parts = blocks(len(rows), len(points), cells=1 << 15)  # small enough for the cache
    return np.concatenate([(padded[block] @ weights).argmin(axis=1) for block in parts])


@dataclass(frozen=True, eq=False)
class Quantiser(Step):
    """A packed row holds each grid's indices in turn, highest bit first, and then zeros."""

    grids: list[Grid]  # each column of the code is in one
    code_bytes: int

    @property
    def k(self) -> int:
        return sum(len(grid.columns) for grid in self.grids)

    @cached_property
    def takes_sparse(self) -> bool:
        """Whether zeros stay zeros, so that sparse codes stay sparse."""
        even = len(self.grids) == 1 and isinstance(self.grids[0], EvenGrid)
        return even and not self._rounded(np.zeros((1, self.k))).any()

    def round(self, codes: Matrix) -> Matrix:
        """(rows, k) -> (rows, k) float64: the numbers that the classifier reads."""
        if is_sparse(codes) and self.takes_sparse:
            (grid,) = self.grids
            assert isinstance(grid, EvenGrid)
            return with_entries(codes, grid.round_entries(codes))
        return in_blocks(self._rounded, codes, 8 * self.k)

    def pack(self, codes: Matrix) -> Array:
        """(rows, k) -> (rows, code_bytes) uint8."""
        return in_blocks(self._packed, codes, 8 * self.k)

    def unpack(self, packed: Array) -> Array:
        """(rows, code_bytes) uint8 -> (rows, k): the numbers that `round` gives."""
        return in_blocks(self._unpacked, packed, 8 * self.k)

    def _indices(self, codes: Matrix) -> list[Array]:
        numbers = dense(codes)
        return [grid.indices(numbers.take(grid.columns, axis=1)) for grid in self.grids]

    def _values(self, indices: list[Array]) -> Array:
        if len(self.grids) == 1:
            return self.grids[0].values(indices[0])
        numbers = np.empty((len(indices[0]), self.k))
        for grid, chosen in zip(self.grids, indices, strict=True):
            numbers[:, grid.columns] = grid.values(chosen)
        return numbers

    def _rounded(self, codes: Matrix) -> Array:
        return self._values(self._indices(codes))

    def _packed(self, codes: Matrix) -> Array:
        digits = np.zeros((codes.shape[0], 8 * self.code_bytes), np.uint8)
        for (grid, start, stop), indices in zip(self._spans(), self._indices(codes), strict=True):
            for bit in range(grid.bits):
                digits[:, start + bit : stop : grid.bits] = indices >> (grid.bits - 1 - bit) & 1
        return np.packbits(digits, axis=1)

    def _unpacked(self, packed: Array) -> Array:
        digits = np.unpackbits(packed, axis=1)
        indices = []
        for grid, start, stop in self._spans():
            chosen: Array = np.zeros((len(packed), grid.fields), np.uint16)
            for bit in range(grid.bits):
                chosen = chosen << 1 | digits[:, start + bit : stop : grid.bits]
            indices.append(chosen)
        return self._values(indices)

    def _spans(self) -> list[tuple[Grid, int, int]]:
        """Each grid, with the bits of a packed row at which it starts and stops."""
        spans, start = [], 0
        for grid in self.grids:
            spans.append((grid, start, start + grid.fields * grid.bits))
            start = spans[-1][2]
        return spans
