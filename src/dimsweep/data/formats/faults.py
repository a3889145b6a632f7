"""Turns the many errors that libraries raise for a bad file into one that names the file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dimsweep.data.memory import STREAMED
from dimsweep.errors import InputError


@contextmanager
def blaming(path: Path, encoding: str = "utf-8") -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except MemoryError as error:
        raise InputError(f"{path} does not fit in memory: {STREAMED}") from error
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding} text: save it as UTF-8, "
            "or set data.encoding, such as cp1252 or utf-16"
        ) from error
    except PermissionError as error:
        name = error.filename or path
        raise InputError(f"{name} may not be read: check its permissions") from error
    except Exception as error:
        reason = " ".join(str(error).split())[:120] or type(error).__name__
        raise InputError(
            f"{path} is cut off, damaged or wrongly named ({reason}): copy or save it again"
        ) from error
