"""The settings outside the data, the reducer and the classifier."""

from dataclasses import dataclass, field
from typing import Any

from dimsweep.settings.declaring import REQUIRED, Auto, schema, setting


@dataclass(kw_only=True)
class Search:
    trials: int | None = setting(None, "search adaptively, for this many settings")
    timeout: float | None = setting(None, "search adaptively, for this many seconds")
    metric: Any = setting("val/f1_macro", "what ranks; [val/f1_macro,k] gives the Pareto front")
    tolerance: float = setting(0.01, "the score that you would give up for a smaller code")
    reference: str = setting("best", "what a code must be as good as: best, or none (no reducer)")
    winner: str = setting("best", "what refit and register take: best, smallest, smallest-...")
    sampler: Any = setting("tpe", "any Optuna sampler: tpe, random, gp, cmaes, nsgaii, qmc, ...")
    pruner: Any = setting(
        "quartile", "quartile, none, or any Optuna pruner: median, hyperband, ..."
    )
    batch: int = setting(4, "settings proposed at a time, and so the most fitted at once")
    seed: int = setting(0, "of the sampler")

    @property
    def adaptive(self) -> bool:
        return self.trials is not None or self.timeout is not None

    @property
    def metrics(self) -> list[str]:
        return list(self.metric) if isinstance(self.metric, list) else [self.metric]


@dataclass(kw_only=True)
class SweepSettings:
    """What describes the sweep as a whole, and cannot be swept."""

    sweep: str | None = setting(None, "a file in sweeps/")
    experiment: str = setting("dimsweep", "the MLflow experiment")
    search: Search = field(default_factory=Search)
    refit: bool | Auto = setting(
        False, "fit the winner again on training + validation rows; auto: where that adds rows"
    )
    keep_models: int | None = setting(None, "store only the best N models, and the recommended")
    register: str | None = setting(None, "NAME@ALIAS: put the winner in MLflow's model registry")
    rerun: bool = setting(False, "fit again what the store already holds")
    dry_run: bool = setting(False, "list the trials, and fit nothing")
    workers: int | None = setting(None, "fit in this many local processes")
    cluster: str | None = setting(None, "fit on the Dask cluster at tcp://host:port")
    device: str = setting("auto", "of networks: auto, cpu, cuda or cuda:N")


@dataclass(kw_only=True)
class TrialSettings:
    data: Any = REQUIRED
    reducer: Any = REQUIRED
    classifier: Any = REQUIRED
    scaling: str = setting("standard", "standard, center, common, minmax, none or auto")
    code_scaling: str = setting("none", "of the code, alike for every reducer: none or standard")
    code_bits: int = setting(32, "for each number of the code: 32, 16, 8, 4, 2, 1 or auto")
    share_bits: bool = setting(False, "spend the same bytes, but more bits on the wider numbers")
    seed: int = setting(0, "of initial weights; seed=0:4 repeats each setting five times")


@schema("train")
@dataclass(kw_only=True)
class Train(SweepSettings, TrialSettings):
    pass
