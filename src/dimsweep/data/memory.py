"""How much memory this process may use, and the refusal of input that would not fit in it."""

import sys
from contextlib import suppress
from pathlib import Path

import psutil

from dimsweep.errors import InputError

BYTES_PER_VALUE = 12  # a sweep holds up to three float32 copies of the data
OWN_GROUPS = Path("/proc/self/cgroup")
GROUPS = Path("/sys/fs/cgroup")
STREAMED = "use fewer rows or columns, or save it as Parquet, CSV or .npy, which can be sampled"


def total_bytes() -> int:
    """The most that the data may ever take. Unlike `free_bytes`, it is the same on every run."""
    # Libraries and threads reserve gigabytes of addresses that they never fill.
    addresses = [limit // 2 for limit in _address_limits()]
    return min([int(psutil.virtual_memory().total), *_group_limits(), *addresses])


def free_bytes() -> int:
    """What is left now of the machine's memory, of a container's or a job's, and under ulimit."""
    used = psutil.Process().memory_info()
    left = [limit - used.rss for limit in _group_limits()]
    left += [limit - used.vms for limit in _address_limits()]
    return max(0, min([int(psutil.virtual_memory().available), *left]))


def check_fits(path: Path | str, values: float, cure: str = STREAMED) -> None:
    """Refuse the input `path` if a sweep over that many values would not fit in memory."""
    needed, free = values * BYTES_PER_VALUE, free_bytes()
    if needed > free:
        raise InputError(
            f"{path} holds about {values:,.0f} values, which need {needed / 1e9:,.1f} GB of "
            f"memory, and the limit is the {free / 1e9:,.1f} GB that is free: {cure}"
        )


def _address_limits() -> list[int]:
    """What `ulimit -v` and `ulimit -d` allow. Only Linux enforces them."""
    if sys.platform != "linux":
        return []
    import resource

    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return [limit for limit in limits if limit != resource.RLIM_INFINITY]


def _group_limits() -> list[int]:
    """The limits of this process's control group and of those above it, in either version."""
    files = []
    for line in OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.exists() else []:
        _, controllers, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        for level in (group, *group.parents):
            if not controllers:
                files.append(GROUPS / level / "memory.max")
            elif "memory" in controllers.split(","):
                files.append(GROUPS / "memory" / level / "memory.limit_in_bytes")
    limits = []
    for file in files:
        with suppress(OSError, ValueError):  # a container hides some, and "max" is no limit
            limits.append(int(file.read_text()))
    return limits
