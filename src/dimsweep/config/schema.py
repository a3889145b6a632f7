"""The type of every setting. Defaults, and what each means, are in `conf/`."""

from dataclasses import dataclass, field
from typing import Any

from omegaconf import MISSING

from dimsweep.config import data_schema, network_schema  # noqa: F401  (they register themselves)
from dimsweep.config.registry import schema


@dataclass
class Search:
    trials: int | None = MISSING
    timeout: float | None = MISSING
    metric: Any = MISSING
    tolerance: float = MISSING
    sampler: Any = MISSING
    pruner: Any = MISSING
    batch: int = MISSING
    seed: int = MISSING

    @property
    def adaptive(self) -> bool:
        return self.trials is not None or self.timeout is not None

    @property
    def metrics(self) -> list[str]:
        return list(self.metric) if isinstance(self.metric, list) else [self.metric]


@dataclass
class SweepSettings:
    """What describes the sweep as a whole. None of it enters a trial's identity."""

    sweep: str | None = MISSING
    experiment: str = MISSING
    search: Search = field(default_factory=Search)
    refit: bool = MISSING
    keep_models: int | None = MISSING
    register: str | None = MISSING
    rerun: bool = MISSING
    dry_run: bool = MISSING
    workers: int | None = MISSING
    cluster: str | None = MISSING
    device: str = MISSING


@schema("train")
@dataclass
class Train(SweepSettings):
    data: Any = MISSING
    reducer: Any = MISSING
    classifier: Any = MISSING
    scaling: str = MISSING
    code_scaling: str = MISSING
    seed: int = MISSING


@schema("pca")
@dataclass
class PCA:
    _target_: str = MISSING
    k: int | None = MISSING
    variance: float | None = MISSING
    elbow: bool = MISSING


@schema("logistic")
@dataclass
class Logistic:
    _target_: str = MISSING
    C: float = MISSING
    class_weight: Any = MISSING
    max_iter: int = MISSING


@schema("svm")
@dataclass
class SVM:
    _target_: str = MISSING
    C: float = MISSING
    kernel: str = MISSING
    gamma: Any = MISSING
    degree: int = MISSING
    coef0: float = MISSING
    class_weight: Any = MISSING
    max_rows: int = MISSING


@schema("knn")
@dataclass
class KNN:
    _target_: str = MISSING
    n_neighbors: int = MISSING
    weights: str = MISSING
