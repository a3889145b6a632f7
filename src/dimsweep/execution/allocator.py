"""Undoes, while a sweep runs, the way that `dask worker` sets up glibc's allocator.

Dask has it hand freed memory back at once. Each tensor of each training step is then mapped and
zeroed afresh, which slows networks. benchmarks/allocator.py measures by how much.
"""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

TRIM_THRESHOLD, MMAP_THRESHOLD = -1, -3  # as malloc.h numbers them
# Where glibc's own adjustment of the two would end, and where the second starts.
MOST_KEPT, LARGEST_KEPT, DEFAULT_LARGEST = 64 << 20, 32 << 20, 128 << 10


@contextmanager
def reusing_memory() -> Iterator[None]:
    trim = os.environ.get("MALLOC_TRIM_THRESHOLD_", "")
    if not trim.isdigit() or platform.libc_ver()[0] != "glibc":
        yield
        return
    configure = ctypes.CDLL(None).mallopt
    configure(TRIM_THRESHOLD, MOST_KEPT)
    configure(MMAP_THRESHOLD, LARGEST_KEPT)
    try:
        yield
    finally:
        configure(TRIM_THRESHOLD, int(trim))
        configure(MMAP_THRESHOLD, DEFAULT_LARGEST)
