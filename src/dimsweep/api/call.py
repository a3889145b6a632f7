"""Turns the arguments of a Python call into a plan, and into the code that would repeat it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dimsweep.api.source_code import Unwritable, expression
from dimsweep.config.composer import Composer
from dimsweep.config.plan import Plan, make_plan
from dimsweep.data.arrays import from_arrays
from dimsweep.data.dataset import Source
from dimsweep.errors import InputError
from dimsweep.sweep.objects import plan_with


@dataclass(frozen=True, eq=False)
class Call:
    function: str
    X: Any
    y: Any
    overrides: tuple[str, ...]
    groups: Any
    image_shape: Sequence[int] | None
    test: tuple[Any, Any] | None
    reducers: Mapping[str, Any] | None
    classifiers: Mapping[str, Any] | None

    def __post_init__(self) -> None:
        if not all(isinstance(text, str) for text in self.overrides):
            example = f'{self.function}(X, y, "reducer.k=2:9")'
            raise InputError(f"Give each setting as text of its own: {example}.")
        if any(text.startswith("data=") for text in self.overrides):
            raise InputError(f"{self.function} takes its data from X and y. Leave out data=.")
        if self.test is not None and not (
            isinstance(self.test, tuple | list) and len(self.test) == 2
        ):
            raise InputError("test takes a pair, as in test=(X_test, y_test).")
        for group, objects in self._objects.items():
            if not isinstance(objects, Mapping):
                raise InputError(f'{group}s takes estimators by name: {group}s={{"mine": ...}}.')

    @property
    def _objects(self) -> dict[str, Mapping[str, Any]]:
        given = {"reducer": self.reducers, "classifier": self.classifiers}
        return {group: objects for group, objects in given.items() if objects is not None}

    def load(self, **settings: Any) -> Source:
        """The data, given the settings of `data=arrays`."""
        if self.image_shape is not None:
            settings["image_shape"] = self.image_shape
        return from_arrays(self.X, self.y, groups=self.groups, test=self.test, **settings)

    @contextmanager
    def planned(self, *first: str) -> Iterator[Plan]:
        """`first` are overrides that the function itself stands for."""
        texts = ["data=arrays", *first, *self.overrides]
        if not any(self._objects.values()):
            yield make_plan(texts, multirun=True, composer=Composer(), command=self._code())
            return
        with plan_with(self._objects, texts) as plan:
            yield replace(plan, command=self._code())

    def _code(self) -> str:
        """It repeats the call, given the variables that its comment describes."""
        words = ["X", "y", *(json.dumps(text, ensure_ascii=False) for text in self.overrides)]
        needs = {"X": _described(self.X), "y": "its labels"}
        imports = {"import dimsweep"}
        if self.groups is not None:
            words.append("groups=groups")
            needs["groups"] = "a group for each row"
        if self.image_shape is not None:
            words.append(f"image_shape={tuple(np.ravel(self.image_shape).tolist())}")
        if self.test is not None:
            words.append("test=test")
            needs["test"] = f"a pair of {_described(self.test[0])} and its labels"
        for group, objects in self._objects.items():
            try:
                own: set[str] = set()
                words.append(f"{group}s={expression(dict(objects), own)}")
                imports |= own
            except Unwritable:
                words.append(f"{group}s={group}s")
                needs[f"{group}s"] = " ".join(repr(dict(objects)).split())[:600]
        return "\n".join(
            [
                "# The store holds no data. Define these as they were, and the same runs follow:",
                *(f"#   {name}: {what}" for name, what in needs.items()),
                *sorted(imports, key=lambda line: (line.startswith("from"), line)),
                f"dimsweep.{self.function}({', '.join(words)})",
            ]
        )


def _described(rows: Any) -> str:
    shape = " x ".join(f"{side:,}" for side in getattr(rows, "shape", ()))
    return f"the {shape} {type(rows).__name__}" if shape else f"the {type(rows).__name__}"
