"""Short, stable names for content."""

import json
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

PACKAGE = Path(__file__).parent


def digest(*parts: Any) -> str:
    """Of arrays, and of values that JSON or `repr` can spell out."""
    hasher = sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(f"{part.dtype.str}{part.shape}".encode())
            hasher.update(np.ascontiguousarray(part).data)
        else:
            hasher.update(json.dumps([_sortable(part)], sort_keys=True, default=repr).encode())
    return hasher.hexdigest()[:24]


def _sortable(value: Any) -> Any:
    """Keys of mixed types, as in {0: 1, cat: 3}, become text."""
    if isinstance(value, list | tuple):
        return [_sortable(item) for item in value]
    if not isinstance(value, dict):
        return value
    mixed = len({isinstance(key, str) for key in value}) > 1
    return {repr(key) if mixed else key: _sortable(item) for key, item in value.items()}


@cache
def source_digest(*names: str) -> str:
    """Of the named modules and subpackages of dimsweep, as they were when first asked."""
    paths = [PACKAGE / name for name in names]
    files = [file for path in paths for file in (sorted(path.rglob("*.py")) or [path])]
    return digest([file.read_text(encoding="utf-8") for file in files])
