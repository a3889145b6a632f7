"""Writes an estimator as the Python that would build it again."""

import sys
from inspect import signature
from math import isfinite
from typing import Any

MAX_LENGTH = 1500  # characters; the whole command is stored as one tag


class Unwritable(Exception):
    """It holds something that only the caller can provide, such as an array or a lambda."""


def expression(value: Any, imports: set[str]) -> str:
    """Adds the lines that the expression needs to `imports`. Raises Unwritable."""
    text = _written(value, imports)
    if len(text) > MAX_LENGTH:
        raise Unwritable
    return text


def _written(value: Any, imports: set[str]) -> str:
    kind = type(value)
    if value is None or kind in (bool, int, str) or (kind is float and isfinite(value)):
        return repr(value)
    if kind is dict:
        pairs = (f"{_written(k, imports)}: {_written(v, imports)}" for k, v in value.items())
        return f"{{{', '.join(pairs)}}}"
    if kind in (list, tuple):
        items = ", ".join(_written(item, imports) for item in value)
        if kind is list:
            return f"[{items}]"
        return f"({items},)" if len(value) == 1 else f"({items})"
    if hasattr(value, "__qualname__"):  # a class or a function
        return _imported(value, imports)
    if not hasattr(value, "get_params"):
        raise Unwritable
    defaults = {name: each.default for name, each in signature(kind).parameters.items()}
    arguments = (
        f"{name}={_written(setting, imports)}"
        for name, setting in value.get_params(deep=False).items()
        if name not in defaults or repr(setting) != repr(defaults[name])
    )
    return f"{_imported(kind, imports)}({', '.join(arguments)})"


def _imported(thing: Any, imports: set[str]) -> str:
    """From the outermost module that offers it: `sklearn.svm`, not `sklearn.svm._classes`."""
    name: str = thing.__qualname__
    parts = (getattr(thing, "__module__", None) or "__main__").split(".")
    for depth in range(1, len(parts) + 1):
        module = ".".join(parts[:depth])
        if module != "__main__" and getattr(sys.modules.get(module), name, None) is thing:
            line = f"from {module} import {name}"
            if any(other != line and other.endswith(f" {name}") for other in imports):
                break  # two things of one name
            imports.add(line)
            return name
    raise Unwritable
