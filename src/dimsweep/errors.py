"""The errors that users see as one line, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A setting, file or address that cannot be used. The message names the cause and the cure."""


class StoreError(RuntimeError):
    """The MLflow store cannot be read or written."""


class ClusterError(RuntimeError):
    """The Dask cluster cannot be used."""


def one_line(error: BaseException) -> str:
    lines = str(error).strip().splitlines()
    return lines[0] if lines else type(error).__name__


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or all of them."""
    names = {name.lower(): name for name in sorted(known)}
    near = get_close_matches(wrong.lower(), names, n=1, cutoff=0.7)
    if near:
        return f"Did you mean {names[near[0]]}?"
    return f"Choose from: {', '.join(names.values())}."
