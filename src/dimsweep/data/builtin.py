"""The cache that built-in datasets are kept in, and downloads into it."""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

TIMEOUT_SECONDS = 30


def cache_folder() -> Path:
    if chosen := os.environ.get("DIMSWEEP_DATA_DIR"):
        return Path(chosen).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "dimsweep"


@contextmanager
def written_atomically(path: Path) -> Iterator[BinaryIO]:
    """`path` appears whole or not at all, even if two processes write it at once."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}.part")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def download(url: str, path: Path, algorithm: str, checksum: str) -> None:
    """Raises OSError, and leaves nothing behind, unless the file arrives with that checksum."""
    from http.client import HTTPException
    from urllib.request import urlopen

    print(f"Downloading {url}", file=sys.stderr)
    try:
        with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            content = response.read()
    except HTTPException as error:
        raise OSError("the transfer broke off") from error
    if hashlib.new(algorithm, content, usedforsecurity=False).hexdigest() != checksum:
        raise OSError(f"{path.name} arrived with the wrong checksum")
    with written_atomically(path) as file:
        file.write(content)
