"""Keeps small matrix work on one thread."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import scipy.linalg  # noqa: F401  (SciPy's own BLAS must be loaded in order to be found)
from threadpoolctl import ThreadpoolController


@cache
def _libraries() -> Any:
    return ThreadpoolController().select(user_api="blas")


def one_thread(when: bool = True) -> AbstractContextManager[Any]:
    """BLAS threads spin while they wait for one another. Over many small calls they gain nothing,
    and when another program takes a core they make the work fifty times slower.
    """
    return _libraries().limit(limits=1) if when else nullcontext()
