"""Shares the cores between BLAS and threads of our own."""

import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

# While BLAS is held to one thread: how many threads this one may start in its place.
_cores: ContextVar[int] = ContextVar("cores", default=0)


@cache
def _blas(with_scipy: bool) -> Any:
    """SciPy brings a BLAS of its own, which is found only once it is loaded."""
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread(when: bool = True) -> Iterator[None]:
    """BLAS threads spin while they wait for one another. Over many small calls they gain nothing,
    and when another program takes a core they make the work fifty times slower.
    """
    if not when:
        yield
        return
    libraries = _blas("scipy.linalg.blas" in sys.modules)
    counts = (library["num_threads"] for library in libraries.info())
    token = _cores.set(_cores.get() or max(counts, default=1))
    try:
        with libraries.limit(limits=1):
            yield
    finally:
        _cores.reset(token)


def in_threads(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Map on as many threads as BLAS may use, each with one BLAS thread."""

    def alone(item: T) -> R:
        _cores.set(1)
        with one_blas_thread():  # some builds of BLAS keep a limit for each thread
            return function(item)

    items = list(items)
    with one_blas_thread(len(items) > 1):
        if len(items) < 2 or _cores.get() == 1:
            return [function(item) for item in items]
        with ThreadPoolExecutor(_cores.get()) as threads:
            return list(threads.map(alone, items))
