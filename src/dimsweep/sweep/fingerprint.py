"""Names an estimator object by all that could change its results, alike in every process.

Installed code counts by its name and its package's version. The user's own code counts by what is
in memory, since a notebook's cell has no file, and a file may have been edited.
"""

import sys
from collections.abc import Iterator
from copyreg import dispatch_table
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any
from uuid import uuid4

import numpy as np

from dimsweep.digest import PACKAGE, digest

# What Python writes into a class by itself, and which says nothing of what it computes.
BOOKKEEPING = {
    "__dict__",
    "__doc__",
    "__firstlineno__",
    "__slotnames__",
    "__weakref__",
    "_abc_impl",
}


def fingerprint(estimator: Any) -> str:
    """What cannot be looked into makes it unique, so that its results are never reused."""
    try:
        return digest(_Describer().describe(estimator))
    except (TypeError, ValueError, RecursionError):
        return uuid4().hex[:24]


def _is_installed(module: str | None) -> bool:
    top = (module or "builtins").partition(".")[0]
    if top in sys.stdlib_module_names or top == PACKAGE.name:
        return True
    path = getattr(sys.modules.get(top), "__file__", None) if top != "__main__" else None
    return bool(path and {"site-packages", "dist-packages"} & set(Path(path).parts))


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


class _Describer:
    def __init__(self) -> None:
        self._seen: dict[int, tuple[int, Any]] = {}  # it keeps each alive, so that no id is reused

    def describe(self, value: Any) -> Any:
        """As nested lists of text."""
        if value is None or type(value) in (bool, int, float, complex, str, bytes):
            return repr(value)
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            return digest(
                np.asarray(value).reshape(-1).view(np.uint8), str(value.dtype), value.shape
            )
        if type(value) in (list, tuple):
            return [type(value).__name__, *map(self.describe, value)]
        if type(value) is dict:
            return ["dict", *map(self.describe, value.items())]
        if type(value) in (set, frozenset):
            return ["set", *map(self.describe, sorted(value, key=repr))]
        if id(value) in self._seen:
            return f"number {self._seen[id(value)][0]} again"
        self._seen[id(value)] = len(self._seen), value
        return self.describe(self._parts(value))

    def _parts(self, value: Any) -> Any:
        """What it is made of."""
        if isinstance(value, ModuleType):
            if _is_installed(value.__name__):
                return value.__name__, str(getattr(value, "__version__", ""))
            return {name: each for name, each in vars(value).items() if not name.startswith("__")}
        if isinstance(value, type):
            if _is_installed(value.__module__):
                return _origin(value.__module__, value.__qualname__)
            members = {name: each for name, each in vars(value).items() if name not in BOOKKEEPING}
            return value.__qualname__, value.__bases__, members
        if isinstance(value, FunctionType):
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            # A decorator's wrapper borrows the name of what it wraps, but not its globals.
            if _is_installed(home := value.__globals__.get("__name__", "__main__")):
                return _origin(home, value.__qualname__), cells
            names = sorted({*_names_in(value.__code__)} & value.__globals__.keys())
            used = {name: value.__globals__[name] for name in names}
            return value.__code__, value.__defaults__, value.__kwdefaults__, cells, used
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names, value.co_varnames
        if isinstance(value, staticmethod | classmethod):
            return value.__func__
        if isinstance(value, property):
            return value.fget, value.fset
        if isinstance(value, cached_property):
            return value.func
        # As pickle would take it apart. Nothing is pickled.
        parts = dispatch_table.get(type(value), lambda each: each.__reduce_ex__(4))(value)
        if isinstance(parts, str):  # a function written in C
            return parts
        return [list(part) if isinstance(part, Iterator) else part for part in parts]


def _origin(module: str, name: str) -> tuple[str, str, ModuleType | None]:
    """The package stands for its version."""
    return module, name, sys.modules.get(module.partition(".")[0])
