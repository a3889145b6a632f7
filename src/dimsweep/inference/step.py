"""The parts that a model is made of, and their storage as JSON plus arrays."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from .blocks import Array


@dataclass(frozen=True, eq=False)
class Step:
    """Plain data. Fields hold arrays, JSON scalars, other steps, or lists and dicts of those."""

    kinds: ClassVar[dict[str, type["Step"]]] = {}

    def __init_subclass__(cls) -> None:
        Step.kinds[cls.__name__] = cls


class Coder(Step):
    """A fitted reducer."""

    thread_safe: ClassVar[bool] = True

    @property
    def takes_sparse(self) -> bool:
        """Whether `encode` takes sparse rows, and never makes them dense."""
        return False

    def encode(self, rows: Array) -> Array:
        """(rows, features) -> (rows, k)."""
        raise NotImplementedError

    def decode(self, codes: Array) -> Array | None:
        """(rows, k) -> (rows, features) in the units given to `encode`; None without a decoder."""
        return None

    def first(self, k: int) -> "Coder":
        """The coder whose code is this one's first k numbers. Only nested codes have one."""
        raise NotImplementedError

    def loadings(self) -> Array | None:
        """(k, features): each number's weight on each feature, if the code is linear."""
        return None


class Predictor(Step):
    """A fitted classifier. Classes are numbered from 0."""

    takes_sparse: ClassVar[bool] = False

    def predict(self, codes: Array) -> Array:
        """(rows, k) -> (rows,) class numbers."""
        raise NotImplementedError

    def probabilities(self, codes: Array) -> Array | None:
        """(rows, k) -> (rows, classes); None if the classifier has none."""
        return None

    def leanings(self, codes: Array) -> Array | None:
        """(rows, k) -> (rows, classes), higher where a class is likelier. ROC AUC ranks by it."""
        return self.probabilities(codes)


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
