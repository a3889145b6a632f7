"""Refuses input that would not fit in memory, before it is loaded."""

from contextlib import suppress
from pathlib import Path

import psutil

from dimsweep.errors import InputError

BYTES_PER_VALUE = 12  # a sweep holds up to three float32 copies of the data
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def free_bytes() -> int:
    free = int(psutil.virtual_memory().available)
    with suppress(OSError, ValueError):  # absent outside a container, and "max" without a limit
        return min(free, int(CONTAINER_LIMIT.read_text()))
    return free


def check_fits(path: Path, values: float, cure: str = "use fewer rows or columns") -> None:
    needed, free = values * BYTES_PER_VALUE, free_bytes()
    if needed > free:
        raise InputError(
            f"{path} holds about {values:,.0f} values, which need {needed / 1e9:,.1f} GB of "
            f"memory, and the limit is the {free / 1e9:,.1f} GB that is free: {cure}"
        )
