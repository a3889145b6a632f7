"""Mistakes that can be found without loading any data."""

import re
from math import prod

from dimsweep.config.branch import Branch
from dimsweep.config.domains import Interval
from dimsweep.config.overrides import MAX_GRID
from dimsweep.errors import InputError, suggestion
from dimsweep.metric_names import OBJECTIVES, RANKING_METRICS
from dimsweep.model_names import MODEL_NAMES
from dimsweep.settings.sweep import SweepSettings

CHOICES = {
    "scaling": ("standard", "center", "common", "minmax", "none", "auto"),
    "code_scaling": ("none", "standard"),
    "code_bits": ("32", "16", "8", "4", "2", "1"),
}
MAX_REPEATS = 1000
_STORABLE = r"[^\x00\ud800-\udfff]"  # a character that every database takes


def check_settings(settings: SweepSettings) -> None:
    search = settings.search
    positive = {
        "search.trials": search.trials,
        "search.timeout": search.timeout,
        "search.batch": search.batch,
        "keep_models": settings.keep_models,
        "workers": settings.workers,
    }
    for key, value in positive.items():
        if value is not None and not value > 0:
            raise InputError(f"{key}={value} must be above 0.")
    if not 0 <= search.tolerance < 1:
        raise InputError(f"search.tolerance={search.tolerance} must be a score, such as 0.01.")
    for key, allowed in (("reference", ("best", "none")), ("winner", MODEL_NAMES)):
        if getattr(search, key) not in allowed:
            raise InputError(f"search.{key}={getattr(search, key)} must be {' or '.join(allowed)}.")
    if settings.workers and settings.cluster:
        raise InputError("Give workers=N or cluster=ADDRESS, not both.")
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", settings.device):
        raise InputError(f"device={settings.device} must be auto, cpu, cuda or cuda:N.")
    if not settings.experiment.strip() or not re.fullmatch(
        f"{_STORABLE}{{1,256}}", settings.experiment
    ):
        raise InputError("experiment needs a name of 1 to 256 characters, in UTF-8.")
    if settings.register is not None and not re.fullmatch(
        r"[^/:@]{1,256}(@(?!latest$|v\d+$)[\w-]{1,255})?", settings.register, re.ASCII | re.I
    ):
        raise InputError(
            f"register={settings.register} must be NAME@ALIAS, as in faces@champion. "
            "MLflow reserves the aliases latest and v1, v2, ..."
        )
    if settings.register is not None:
        _check_model_name(settings.register.partition("@")[0])
    _check_metrics([str(metric) for metric in search.metrics])


def _check_model_name(name: str) -> None:
    """MLflow refuses some names only once the sweep is over, and cannot load others by URI."""
    if not re.fullmatch(f"{_STORABLE}+", name) or re.search(r"^(\s*|\.)$|^\.\.|[?\t\r\n]", name):
        raise InputError(
            f"register={name!r} is not a name that MLflow can use. "
            "Begin it with a letter, and leave out '?'."
        )


def _check_metrics(metrics: list[str]) -> None:
    if not 1 <= len(set(metrics)) == len(metrics) <= 2:
        raise InputError("search.metric takes one metric or two, as in [val/f1_macro,k].")
    for metric, allowed in zip(metrics, (RANKING_METRICS, OBJECTIVES), strict=False):
        if metric.startswith("test/"):
            raise InputError(
                f"search.metric={metric} would choose on test rows, which must stay unseen. "
                f"Use one of {', '.join(allowed)}."
            )
        if metric not in allowed:
            raise InputError(
                f"search.metric cannot rank by {metric}. {suggestion(metric, allowed)}"
            )


def check_branches(branches: list[Branch], *, adaptive: bool) -> None:
    total = 0.0
    for branch in branches:
        _check_values(branch)
        repeats = prod(axis.domain.size for axis in branch.repeats.values())
        if repeats > MAX_REPEATS:
            raise InputError(f"The seeds repeat each setting more than {MAX_REPEATS} times.")
        for axis in branch.axes.values():
            if isinstance(axis.domain, Interval) and not adaptive:
                raise InputError(f"{axis.override.text} has no grid. Add search.trials=40.")
        total += branch.size * repeats
    if total > MAX_GRID and not adaptive:
        raise InputError(
            f"This grid has {total:,.0f} trials, and the limit is {MAX_GRID:,}. "
            "Add search.trials=40 to search it instead."
        )


def _check_values(branch: Branch) -> None:
    def values(key: str) -> list[object]:
        axis = (branch.axes | branch.repeats).get(key)
        return axis.domain.probes() if axis else [branch.config[key]]

    for key, allowed in CHOICES.items():
        if unknown := [str(value) for value in values(key) if str(value) not in allowed]:
            raise InputError(f"There is no {key} '{unknown[0]}'. {suggestion(unknown[0], allowed)}")
    if unfit := [seed for seed in values("seed") if not 0 <= int(str(seed)) < 2**32]:
        raise InputError(f"seed={unfit[0]} must be from 0 to {2**32 - 1}.")
