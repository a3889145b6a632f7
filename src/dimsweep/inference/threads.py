"""Shares the cores between BLAS and threads of our own."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from threading import Lock
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class _Crew:
    """The threads that work in the place of BLAS's, beside the one that owns them."""

    size: int
    pool: ThreadPoolExecutor


_limiting = Lock()
_crew: ContextVar[_Crew | None] = ContextVar("crew", default=None)
_sharing: ContextVar[bool] = ContextVar("sharing", default=False)


@cache
def _blas(with_scipy: bool) -> Any:
    """SciPy brings a BLAS of its own, which is found only once it is loaded."""
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread(when: bool = True) -> Iterator[None]:
    """BLAS threads spin while they wait for one another. Over many small calls they gain nothing,
    and when another program takes a core they make the work fifty times slower.
    """
    if not when or _crew.get():
        yield
        return
    with ExitStack() as stack:
        with _limiting:
            libraries = _blas("scipy.linalg.blas" in sys.modules)
            threads = {each["filepath"]: each["num_threads"] for each in libraries.info()}
            # Where another thread holds the limit, restoring it later would make it permanent.
            free = [path for path, count in threads.items() if count > 1]
            if free:
                stack.enter_context(libraries.select(filepath=free).limit(limits=1))
        cores = max(threads.values(), default=1)
        # The pool starts threads only when it is given work, and keeps them for later calls.
        pool = stack.enter_context(ThreadPoolExecutor(max(1, cores - 1)))
        token = _crew.set(_Crew(cores - 1, pool))
        try:
            yield
        finally:
            _crew.reset(token)


def in_threads(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Map on as many threads as BLAS may use, each with one BLAS thread."""
    waiting = deque(enumerate(items))
    if len(waiting) < 2 or _sharing.get():
        return [function(item) for _, item in waiting]
    results: dict[int, R] = {}

    def work() -> None:
        token = _sharing.set(True)
        try:
            with one_blas_thread():  # some builds of BLAS keep a limit for each thread
                for number, item in _drain(waiting):
                    results[number] = function(item)
        finally:
            waiting.clear()  # after an error or Ctrl-C, the others stop too
            _sharing.reset(token)

    with one_blas_thread():
        crew = _crew.get()
        assert crew
        helpers = []
        with suppress(RuntimeError):  # no thread can start once the main one has returned
            for _ in range(min(crew.size, len(waiting) - 1)):
                helpers.append(crew.pool.submit(work))
        work()
        for helper in helpers:
            if not helper.cancel():  # on a busy machine it may not have started
                helper.result()
    return [results[number] for number in range(len(results))]


def _drain(queue: deque[T]) -> Iterator[T]:
    with suppress(IndexError):
        while True:
            yield queue.popleft()
