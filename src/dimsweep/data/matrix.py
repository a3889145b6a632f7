"""Passes over a whole feature matrix, made in blocks so that they need little memory."""

from typing import Any

import numpy as np

from dimsweep.arrays import Array
from dimsweep.inference.blocks import blocks, is_sparse
from dimsweep.inference.threads import in_threads

NARROW_TYPES = (np.uint8, np.int16, np.float32)
CACHED_CELLS = 1 << 17  # blocks this small stay in the processor's cache


def narrowed(matrix: Any) -> Any:
    """The same values, row-major, in the narrowest exact dtype. Infinities become NaN.

    A sparse matrix becomes a `csr_array` with sorted columns, and no repeated or zero entry.
    """
    if is_sparse(matrix):
        return _narrowed_sparse(matrix)
    dtype = next((kind for kind in NARROW_TYPES if _holds(kind, matrix)), np.float64)
    if matrix.dtype != dtype or not matrix.flags.c_contiguous:
        matrix = joined([matrix], dtype)
    if matrix.dtype.kind == "f" and any(np.isinf(block).any() for block in _cut(matrix)):
        return np.where(np.isinf(matrix), np.nan, matrix)
    return matrix


def _narrowed_sparse(matrix: Any) -> Any:
    from scipy.sparse import csr_array

    rows = csr_array(matrix)
    if not (rows.has_canonical_format and rows.data.all()):
        rows = rows.copy()  # the caller's matrix stays as it is
        rows.sum_duplicates()
        rows.eliminate_zeros()
    index = np.int32 if max(rows.nnz, *rows.shape) < 2**31 else np.int64
    places = (rows.indices.astype(index, copy=False), rows.indptr.astype(index, copy=False))
    return csr_array((narrowed(rows.data[:, np.newaxis])[:, 0], *places), shape=rows.shape)


def joined(parts: list[Any], dtype: type | None = None) -> Any:
    """`np.concatenate` on every core: most of its time goes to first touching the new memory.

    If any part is sparse, so is the result.
    """
    if any(map(is_sparse, parts)):
        from scipy.sparse import csr_array, vstack

        return vstack([csr_array(part) for part in parts], format="csr", dtype=dtype)
    whole = np.empty((sum(map(len, parts)), *parts[0].shape[1:]), dtype or np.result_type(*parts))
    targets = np.split(whole, np.cumsum([len(part) for part in parts])[:-1])
    copies = [
        (target[block], part[block])
        for target, part in zip(targets, parts, strict=True)
        for block in blocks(len(part), part[:1].size, CACHED_CELLS)
    ]
    in_threads(lambda pair: np.copyto(*pair, casting="unsafe"), copies)
    return whole


def count_missing(matrix: Any) -> Array:
    """(columns,) the number of NaN in each."""
    if is_sparse(matrix):
        return np.bincount(matrix.indices[np.isnan(matrix.data)], minlength=matrix.shape[1])
    counts = np.zeros(matrix.shape[1], dtype=np.int64)
    if matrix.dtype.kind == "f":
        for block in _cut(matrix):
            if (missing := np.isnan(block)).any():
                counts += missing.sum(axis=0)
    return counts


def row_hashes(matrix: Any) -> Array:
    """(rows,) 64-bit numbers that are equal for equal rows, and almost never for others.

    A sparse matrix must be as `narrowed` gives it.
    """
    if is_sparse(matrix):
        values = np.where(np.isnan(matrix.data), np.nan, matrix.data.astype(np.float64))
        entries = scrambled(scrambled(matrix.indices) ^ values.view(np.uint64))
        sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(entries)])
        return np.asarray(np.diff(sums[matrix.indptr]))
    words = -(-matrix.shape[1] * matrix.itemsize // 4)
    weights = np.random.PCG64(0).random_raw(words) | np.uint64(1)
    return np.concatenate([_as_words(block) @ weights for block in _cut(matrix)])


def scrambled(numbers: Array) -> Array:
    """Whole numbers as 64-bit ones that look random, one to one: the output of SplitMix64."""
    bits = (numbers.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(bits ^ (bits >> np.uint64(31)))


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
