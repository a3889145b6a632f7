"""Builds what a config's `_target_` names. A failure is an InputError that says what it was for."""

from typing import Any

from hydra.errors import HydraException
from hydra.utils import get_object, instantiate

from dimsweep.errors import InputError, one_line


def imported(target: str, purpose: str) -> Any:
    """The class or function with this dotted name. `purpose` is as in "the reducer"."""
    try:
        return get_object(target)
    except (ImportError, ValueError) as error:
        raise InputError(f"Cannot import {purpose} {target}: {_cause(error)}.") from None


def instantiated(config: dict[str, Any], purpose: str, *, partly: bool = False) -> Any:
    """The object, or if `partly` a function that makes it from further arguments."""
    try:
        return instantiate(config, _partial_=partly, _convert_="all")
    except (HydraException, ImportError, TypeError, ValueError) as error:
        raise InputError(f"Cannot build {purpose}: {_cause(error)}.") from None


def _cause(error: Exception) -> str:
    return one_line(error.__cause__ or error).rstrip(".")
