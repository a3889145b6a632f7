"""Downloads into the cache that built-in datasets are kept in."""

import hashlib
import sys
from pathlib import Path

from dimsweep.disk import written_atomically

TIMEOUT_SECONDS = 30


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
