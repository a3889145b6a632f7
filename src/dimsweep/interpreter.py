"""Tunes Python for a sweep, and puts it back afterwards."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# Imports make millions of objects that never die, and collecting among them is wasted time.
GC_THRESHOLDS = (200_000, 10, 10)


@contextmanager
def tuned_interpreter() -> Iterator[None]:
    thresholds, interval = gc.get_threshold(), sys.getswitchinterval()
    gc.set_threshold(*GC_THRESHOLDS)
    # The fitting thread gives up the interpreter at every NumPy call, and must get it back soon.
    sys.setswitchinterval(0.0001)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        sys.setswitchinterval(interval)
