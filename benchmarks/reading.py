"""Times the cases of `readers`: the best of three calls, and the peak that Python allocated."""

import tracemalloc
from collections.abc import Callable
from timeit import repeat

from benchmarks.readers import cases
from benchmarks.timing import Measured, Workspace, print_heading, print_pair


def _measure(read: Callable[[], object]) -> Measured:
    seconds = min(repeat(read, number=1, repeat=3))
    tracemalloc.start()
    read()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return Measured(seconds, peak / 1e6)


def run(workspace: Workspace) -> None:
    print_heading("File", "dimsweep", "Plain way", "Lead")
    for name, ours, plain in cases(workspace.folder / "formats"):
        if workspace.wants(name):
            print_pair(name, _measure(ours), _measure(plain))
