"""The first half of a fit: each distinct reducer, once."""

from collections.abc import Iterator, Sequence
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.base import clone

from dimsweep.estimator import Context, Epoch, Findings, Pruned
from dimsweep.inference.foreign import Archive, ForeignCoder
from dimsweep.trial.prepared import Prepared
from dimsweep.trial.types import FittedReducer, Report, Stopped, Trial, has_trait, is_built_in


def fit_reducers(
    trials: Sequence[Trial], prepared: Prepared, report: Report, earlier: Any = None
) -> Iterator[FittedReducer | Stopped]:
    """Reducers of one class are fitted together. If that raises, each is tried again alone."""
    families: dict[Any, dict[str, list[Trial]]] = {}
    for trial in trials:
        family = type(trial.reducer) if is_built_in(trial.reducer) else trial.reducer_key
        families.setdefault(family, {}).setdefault(trial.reducer_key, []).append(trial)
    groups = [list(family.values()) for family in families.values()]
    while groups:
        group = groups.pop(0)
        try:
            fits = _fit(group, prepared, report, earlier)
        except Exception as error:
            if len(group) > 1:
                groups += [[users] for users in group]
                continue
            fits = [error]
        for users, fit in zip(group, fits, strict=True):
            if isinstance(fit, FittedReducer):
                yield fit
            else:
                yield from (Stopped.by(fit, trial.key) for trial in users)


def _fit(
    group: list[list[Trial]], prepared: Prepared, report: Report, earlier: Any
) -> Sequence[FittedReducer | Exception]:
    """`group` holds, for each reducer, the trials that use it."""
    started = perf_counter()
    first = group[0][0]
    reducers = [clone(users[0].reducer) for users in group]
    if not is_built_in(first.reducer):
        if all([report(trial, None) for trial in group[0]]):  # noqa: C419  (each must hear)
            return [Pruned()]
        fitted = reducers[0].fit(np.array(prepared.train), prepared.labels)
        step = ForeignCoder(Archive.of(fitted))
        return [FittedReducer(first.reducer_key, step, perf_counter() - started, Findings(), [])]
    curves: list[list[Epoch]] = [[] for _ in group]

    def on_epoch(index: int, epoch: Epoch) -> bool:
        curves[index].append(epoch)
        return all([report(trial, epoch) for trial in group[index]])  # noqa: C419

    low, high = map(prepared.scaling.encode, prepared.raw_range)
    context = Context(
        validation=prepared.validation if has_trait(first.reducer, "tunable") else None,
        target_range=(low, high),
        image_shape=prepared.image_shape,
        device=first.device,
        report=on_epoch,
        earlier=earlier if type(earlier) is type(first.reducer) else None,
    )
    errors = reducers[0].fit_together(reducers, prepared.train, context)
    seconds = (perf_counter() - started) / len(group)
    return [
        error
        or FittedReducer(users[0].reducer_key, fit, seconds, fit.findings(prepared.train), curve)
        for users, fit, curve, error in zip(group, reducers, curves, errors, strict=True)
    ]
