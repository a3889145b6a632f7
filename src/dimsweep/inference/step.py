"""The parts that a model is made of, and their storage as JSON plus arrays."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from .threads import in_threads

Array = NDArray[Any]

BLOCK_CELLS = 1 << 20


@dataclass(frozen=True, eq=False)
class Step:
    """Plain data. Fields hold arrays, JSON scalars, other steps, or lists and dicts of those."""

    kinds: ClassVar[dict[str, type["Step"]]] = {}

    def __init_subclass__(cls) -> None:
        Step.kinds[cls.__name__] = cls


class Coder(Step):
    """A fitted reducer."""

    thread_safe: ClassVar[bool] = True

    def encode(self, rows: Array) -> Array:
        """(rows, features) -> (rows, k)."""
        raise NotImplementedError

    def decode(self, codes: Array) -> Array | None:
        """(rows, k) -> (rows, features) in the units given to `encode`; None without a decoder."""
        return None


class Predictor(Step):
    """A fitted classifier. Classes are numbered from 0."""

    def predict(self, codes: Array) -> Array:
        """(rows, k) -> (rows,) class numbers."""
        raise NotImplementedError

    def probabilities(self, codes: Array) -> Array | None:
        """(rows, k) -> (rows, classes); None if the classifier has none."""
        return None


def blocks(rows: int, width: int, cells: int = BLOCK_CELLS) -> Iterator[slice]:
    """Cut `rows` rows of `width` numbers into slices of about `cells` numbers."""
    size = max(1, cells // max(1, width))
    return (slice(start, start + size) for start in range(0, max(rows, 1), size))


def in_blocks(
    function: Callable[[Array], Array], rows: Array, width: int, *, threads: bool = True
) -> Array:
    """Apply a row-wise function whose temporaries are `width` wide, in bounded memory."""
    parts = list(blocks(len(rows), width))
    if len(parts) == 1 or not threads:
        return np.concatenate([function(rows[block]) for block in parts])
    first = function(rows[:1])
    result = np.empty((len(rows), *first.shape[1:]), first.dtype)
    in_threads(lambda block: np.copyto(result[block], function(rows[block])), parts)
    return result


def column_means(rows: Array) -> Array:
    """In float64. Products with ones are several times as fast as NumPy's sums down columns."""
    parts = [rows[block] for block in blocks(*rows.shape)]
    sums = in_threads(lambda part: np.ones(len(part)) @ part, parts)
    return np.asarray(sum(sums) / len(rows))


def save_step(step: Step, folder: Path) -> None:
    arrays: dict[str, Any] = {}

    def describe(value: Any) -> Any:
        if isinstance(value, Step):
            content = {field.name: getattr(value, field.name) for field in fields(value)}
            return {"$step": type(value).__name__, **content}
        if isinstance(value, np.ndarray):
            name = str(len(arrays))
            arrays[name] = value
            return {"$array": name}
        return value.item()

    (folder / "steps.json").write_text(json.dumps(step, default=describe), encoding="utf-8")
    np.savez(folder / "arrays.npz", allow_pickle=False, **arrays)


def load_step(folder: Path) -> Any:
    with np.load(folder / "arrays.npz", allow_pickle=False) as arrays:

        def rebuild(content: dict[str, Any]) -> Any:
            if "$array" in content:
                return arrays[content["$array"]]
            if "$step" in content:
                return Step.kinds[content.pop("$step")](**content)
            return content

        return json.loads((folder / "steps.json").read_bytes(), object_hook=rebuild)
