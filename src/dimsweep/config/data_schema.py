"""The type of every data setting. Defaults, and what each means, are in `conf/data/`."""

from dataclasses import dataclass
from typing import Any

from omegaconf import MISSING

from dimsweep.config.registry import schema


@schema("digits")
@dataclass
class Data:
    _target_: str = MISSING
    validation: float = MISSING
    test: float = MISSING
    seed: int = MISSING
    folds: int | None = MISSING


@schema("fashion_mnist")
@schema("yale_b")
@dataclass
class PublishedData(Data):
    path: str | None = MISSING


@schema("file")
@dataclass
class FileData(Data):
    """Columns are typed `Any`, because they are given by name or by position."""

    path: str = MISSING
    test_path: str | None = MISSING
    label: Any = MISSING
    drop: Any = MISSING
    keep: Any = MISSING
    categorical: Any = MISSING
    group: Any = MISSING
    features: str | None = MISSING
    image_shape: list[int] | None = MISSING
    column_major: bool | None = MISSING
    resize: list[int] | None = MISSING
    grey: bool = MISSING
    header: bool | None = MISSING
    decimal: str | None = MISSING
    encoding: str = MISSING
