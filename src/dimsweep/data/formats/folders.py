"""Lists the files below a folder."""

import os
import re
from collections.abc import Iterator
from pathlib import Path


def names_below(folder: Path) -> Iterator[str]:
    """Paths from the folder, with forward slashes. Hidden files are passed over."""
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        above = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        yield from (above + name for name in files if not name.startswith("."))


def natural_order(name: str) -> tuple[str, str]:
    """A key that sorts 2.png before 10.png."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name), name


def ends_like(name: str, ending: str) -> bool:
    return re.search(f"(?:{ending})$", name, re.IGNORECASE) is not None
