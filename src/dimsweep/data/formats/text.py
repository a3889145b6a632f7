"""Text files, compressed or not: opening them, sizing them, and cutting them into rows."""

import codecs
import io
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from dimsweep.arrays import Array
from dimsweep.data import memory
from dimsweep.errors import InputError

CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
MEASURED_BYTES = 1 << 20  # of the file; many times what a decompressor reads ahead
BLOCK_BYTES = 1 << 24


def open_utf8(path: Path, encoding: str = "utf-8", file: Any = None) -> Any:
    """An Arrow stream of the text as UTF-8. `file` is the path's own, if it is already open."""
    try:
        codecs.lookup(encoding)
    except LookupError as error:
        raise InputError(f"data.encoding={encoding} is unknown: try utf-8") from error
    source = pa.OSFile(str(path)) if file is None else file
    unpacked = pa.input_stream(source, compression=CODECS.get(path.suffix.lower()))
    return pa.transcoding_input_stream(unpacked, encoding, "utf-8")


def open_text(path: Path, encoding: str = "utf-8") -> io.TextIOWrapper:
    return io.TextIOWrapper(open_utf8(path, encoding), "utf-8")


def estimated_count(path: Path, encoding: str, marks: bytes) -> float:
    """About how often the commonest of the bytes `marks` occurs in the text."""
    size, counts, seen = path.stat().st_size, np.zeros(len(marks)), 0
    most = memory.total_bytes()
    with pa.OSFile(str(path)) as file, open_utf8(path, encoding, file) as text:
        while seen < most and (block := text.read(MEASURED_BYTES)):
            counts += [block.count(mark) for mark in marks]
            seen += len(block)
            if MEASURED_BYTES <= file.tell() < size:
                break
        return float(counts.max() * size / max(1, file.tell()))


def row_blocks(
    path: Path,
    encoding: str,
    skipped_lines: int = 0,
    row_ends: Callable[[bytes, Array], Array] = lambda text, line_ends: line_ends,
) -> Iterator[tuple[Any, float]]:
    """Arrow arrays of rows, each with its line break, and the share of the file that is read.

    `row_ends` picks the ends of lines that also end a row.
    """
    size, rest = path.stat().st_size, b""
    with pa.OSFile(str(path)) as file, open_utf8(path, encoding, file) as unpacked:
        while (more := unpacked.read(BLOCK_BYTES)) or rest:
            text = rest + more
            line_break = b"\r" if b"\n" not in text and b"\r" in text[:-1] else b"\n"
            if len(more) < BLOCK_BYTES and not text.endswith(line_break):
                text += line_break
            ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord(line_break)) + 1
            if passed := min(skipped_lines, len(ends)):
                text, ends = text[ends[passed - 1] :], ends[passed:] - ends[passed - 1]
                skipped_lines -= passed
            ends = row_ends(text, ends) if more else ends[-1:]
            offsets = np.concatenate([[0], ends]).astype(np.int64)
            rest = text[offsets[-1] :]
            if len(ends):
                buffers = [None, pa.py_buffer(offsets), pa.py_buffer(text)]
                yield (
                    pa.Array.from_buffers(pa.large_binary(), len(ends), buffers),
                    file.tell() / size,
                )


def joined_text(blocks: list[Any]) -> Any:
    """The rows of such arrays as one Arrow buffer."""
    rows = blocks[0] if len(blocks) == 1 else pa.concat_arrays(blocks)
    _, offsets, text = rows.buffers()
    return text[: np.frombuffer(offsets, np.int64)[len(rows)]]
