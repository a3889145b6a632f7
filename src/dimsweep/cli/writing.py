"""Writes the files that commands give to users."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from dimsweep.disk import written_atomically
from dimsweep.errors import InputError


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """A failure leaves any earlier file as it was."""
    try:
        with written_atomically(path) as file:
            yield file
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
