"""Where dimsweep keeps files of its own, and how it writes any file safely."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def cache_folder() -> Path:
    if chosen := os.environ.get("DIMSWEEP_DATA_DIR"):
        return Path(chosen).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "dimsweep"


def draft_of(path: Path) -> Path:
    """A hidden name beside `path`, for what takes its place once it is complete."""
    return path.with_name(f".{path.name}.{os.urandom(4).hex()}.part")


@contextmanager
def written_atomically(path: Path) -> Iterator[BinaryIO]:
    """`path` appears whole or not at all, even if two processes write it at once."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_of(path)
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
