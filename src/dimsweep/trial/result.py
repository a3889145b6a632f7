"""How a trial ends."""

import traceback
from dataclasses import dataclass, field
from typing import Any

from dimsweep.arrays import Array
from dimsweep.errors import InputError, one_line
from dimsweep.estimator import Diverged, Epoch, Pruned
from dimsweep.inference.model import Model


@dataclass(frozen=True, eq=False)
class Result:
    key: str
    metrics: dict[str, float]
    details: dict[str, Array]  # predictions, and small arrays for figures
    model: Model
    epochs: list[Epoch] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    verdict: str | None = None
    message: str | None = None
    chosen: dict[str, Any] = field(default_factory=dict)  # by dotted key, each setting left `auto`
    fold_scores: dict[str, list[float]] = field(default_factory=dict)  # by score, for each fold
    tables: dict[str, list[list[Any]]] = field(default_factory=dict)  # by CSV file; heading first
    tags: dict[str, str] = field(default_factory=dict)  # each is logged as `dimsweep.<name>`
    unstorable: str | None = None  # why the model cannot be stored, if it cannot


@dataclass(frozen=True)
class Stopped:
    """A trial, or one of its fits, that gave no result: it was pruned, or else it failed."""

    key: Any  # the trial's, or a `Fit.key`
    message: str = ""
    traceback: str = ""
    pruned: bool = False

    @classmethod
    def by(cls, error: BaseException, key: Any) -> "Stopped":
        if isinstance(error, Pruned):
            return cls(key, pruned=True)
        kind = "" if isinstance(error, Diverged | InputError) else f"{type(error).__name__}: "
        return cls(key, kind + one_line(error), "".join(traceback.format_exception(error)))
