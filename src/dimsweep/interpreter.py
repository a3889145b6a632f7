"""Tunes Python for a sweep, and puts it back afterwards."""

import gc
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

# Imports make millions of objects that never die, and collecting among them is wasted time.
GC_THRESHOLDS = (200_000, 10, 10)
# The fitting thread gives up the interpreter at every NumPy call, and must get it back soon.
SWITCH_INTERVAL: float | None = 0.0001  # seconds; None leaves Python's own


@contextmanager
def tuned_interpreter() -> Iterator[None]:
    """Also a decorator. It undoes what imports do to the warning filters and to `sys.path`."""
    thresholds, interval, path = gc.get_threshold(), sys.getswitchinterval(), list(sys.path)
    gc.set_threshold(*GC_THRESHOLDS)
    sys.setswitchinterval(SWITCH_INTERVAL or interval)
    try:
        with warnings.catch_warnings():
            # Optuna imports tqdm, which in a notebook asks for widgets that nothing here uses.
            warnings.filterwarnings("ignore", "IProgress not found")
            yield
    finally:
        gc.set_threshold(*thresholds)
        # Python cuts it down to whole microseconds, so rounding could lose one each time.
        sys.setswitchinterval(interval + 1e-7)
        sys.path[:] = path
