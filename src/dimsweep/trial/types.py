"""What goes into a fit and what comes out. All of it can cross a process boundary."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from dimsweep.arrays import Array
from dimsweep.errors import one_line
from dimsweep.estimator import Diverged, Epoch, Estimator, Findings, Pruned
from dimsweep.inference.model import Model
from dimsweep.inference.step import Coder


@dataclass(frozen=True, eq=False)
class Trial:
    key: str
    reducer: Any  # unfitted scikit-learn estimators
    classifier: Any
    reducer_key: str  # equal for trials that one fitted reducer can serve
    scaling: str = "standard"
    code_scaling: str = "none"
    device: str = "auto"


@dataclass(frozen=True, eq=False)
class FittedReducer:
    key: str
    fitted: Any  # one of dimsweep's estimators, or the stored form of any other
    seconds: float
    findings: Findings
    epochs: list[Epoch]

    @property
    def step(self) -> Coder:
        step: Coder = self.fitted if isinstance(self.fitted, Coder) else self.fitted.step_
        return step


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
    tuned_on_labels: bool = False
    chosen: dict[str, Any] = field(default_factory=dict)  # by dotted key, each setting left `auto`
    fold_scores: dict[str, list[float]] = field(default_factory=dict)  # by score, for each fold
    tables: dict[str, list[list[Any]]] = field(default_factory=dict)  # by CSV file; heading first
    tags: dict[str, str] = field(default_factory=dict)  # each is logged as `dimsweep.<name>`
    unstorable: str | None = None  # why the model cannot be stored, if it cannot


@dataclass(frozen=True)
class Stopped:
    """A trial that gave no result: it was pruned, or else it failed."""

    key: str
    message: str = ""
    traceback: str = ""
    pruned: bool = False

    @classmethod
    def by(cls, error: BaseException, key: str) -> "Stopped":
        if isinstance(error, Pruned):
            return cls(key, pruned=True)
        kind = "" if isinstance(error, Diverged) else f"{type(error).__name__}: "
        return cls(key, kind + one_line(error), "".join(traceback.format_exception(error)))


# Hears that a trial is starting (None) or has trained for an epoch; answers whether to stop it.
Report = Callable[[Trial, Epoch | None], bool]


def is_built_in(estimator: Any) -> bool:
    """A user's subclass is not: it may change what the stored arrays would compute."""
    return isinstance(estimator, Estimator) and type(estimator).__module__.startswith("dimsweep.")


def has_trait(estimator: Any, trait: str) -> bool:
    """Whether it is `nested`, `tunable` or `tunes_encoder`."""
    return is_built_in(estimator) and getattr(estimator.traits, trait)
