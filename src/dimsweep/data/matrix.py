"""Passes over a whole feature matrix, made in blocks so that they need little memory."""

import numpy as np

from dimsweep.arrays import Array
from dimsweep.inference.blocks import blocks
from dimsweep.inference.threads import in_threads

NARROW_TYPES = (np.uint8, np.int16, np.float32)
CACHED_CELLS = 1 << 17  # blocks this small stay in the processor's cache


def narrowed(matrix: Array) -> Array:
    """The same values, row-major, in the narrowest exact dtype. Infinities become NaN."""
    dtype = next((kind for kind in NARROW_TYPES if _holds(kind, matrix)), np.float64)
    if matrix.dtype != dtype or not matrix.flags.c_contiguous:
        matrix = joined([matrix], dtype)
    if matrix.dtype.kind == "f" and any(np.isinf(block).any() for block in _cut(matrix)):
        return np.where(np.isinf(matrix), np.nan, matrix)
    return matrix


def joined(parts: list[Array], dtype: type | None = None) -> Array:
    """`np.concatenate` on every core: most of its time goes to first touching the new memory."""
    whole = np.empty((sum(map(len, parts)), *parts[0].shape[1:]), dtype or np.result_type(*parts))
    targets = np.split(whole, np.cumsum([len(part) for part in parts])[:-1])
    copies = [
        (target[block], part[block])
        for target, part in zip(targets, parts, strict=True)
        for block in blocks(len(part), part[:1].size, CACHED_CELLS)
    ]
    in_threads(lambda pair: np.copyto(*pair, casting="unsafe"), copies)
    return whole


def count_missing(matrix: Array) -> Array:
    """(columns,) the number of NaN in each."""
    counts = np.zeros(matrix.shape[1], dtype=np.int64)
    if matrix.dtype.kind == "f":
        for block in _cut(matrix):
            if (missing := np.isnan(block)).any():
                counts += missing.sum(axis=0)
    return counts


def row_hashes(matrix: Array) -> Array:
    """(rows,) 64-bit numbers that are equal for equal rows, and almost never for others."""
    words = -(-matrix.shape[1] * matrix.itemsize // 4)
    weights = np.random.PCG64(0).random_raw(words) | np.uint64(1)
    return np.concatenate([_as_words(block) @ weights for block in _cut(matrix)])


def _as_words(block: Array) -> Array:
    """Words of 32 bits, because a 64-bit product would lose the top bits of wider ones."""
    if block.dtype.kind == "f":  # -0.0 and the many NaNs each get one spelling
        block = np.where(np.isnan(block), np.nan, block + 0.0)
    raw = np.ascontiguousarray(block).view(np.uint8)
    if spare := -raw.shape[1] % 4:
        raw = np.pad(raw, [(0, 0), (0, spare)])
    return raw.view(np.uint32).astype(np.uint64)


def _holds(dtype: type, matrix: Array) -> bool:
    if np.can_cast(matrix.dtype, dtype):
        return True
    with np.errstate(invalid="ignore", over="ignore"):
        return all(
            np.array_equal(block.astype(dtype), block, equal_nan=dtype is np.float32)
            for block in _cut(matrix)
        )


def _cut(matrix: Array) -> list[Array]:
    return [matrix[block] for block in blocks(len(matrix), matrix.shape[1], CACHED_CELLS)]
