"""The first half of a fit: each distinct reducer, once on each split."""

from collections.abc import Iterator, Mapping, Sequence
from time import perf_counter

from sklearn.base import clone

from dimsweep.estimator import Context, Epoch, Lesson, Reducer
from dimsweep.trial.fits import Fit, FittedReducer, Monitor
from dimsweep.trial.prepared import Prepared, Preparer, fits_in_memory
from dimsweep.trial.result import Stopped

Users = list[Fit]  # the fits that one fitted reducer serves
Earlier = Mapping[tuple[str, str], Reducer]  # by `Fit.nest_key`


def fit_reducers(
    fits: Sequence[Fit], preparer: Preparer, monitor: Monitor, earlier: Earlier
) -> Iterator[FittedReducer | Stopped]:
    """Fit reducers of one class together. If that raises, each is tried again alone."""
    by_rows: dict[object, dict[object, Users]] = {}
    for fit in fits:
        by_rows.setdefault(fit.rows_key, {}).setdefault(fit.reducer_key, []).append(fit)
    classes = [list(users.values()) for users in by_rows.values()]
    share_steps = fits[0].candidate.reducer.traits.batched and fits_in_memory(preparer.source, fits)
    waiting = [classes] if share_steps else [[each] for each in classes]
    while waiting:
        together = waiting.pop(0)
        members = [users for each in together for users in each]
        try:
            outcomes = _fit(together, preparer, monitor, earlier)
        except Exception as error:
            if len(members) > 1:
                waiting += [[[users]] for users in members]
                continue
            outcomes = [error]
        for users, outcome in zip(members, outcomes, strict=True):
            if isinstance(outcome, FittedReducer):
                yield outcome
            else:
                yield from (Stopped.by(outcome, fit.key) for fit in users)


def _fit(
    together: list[list[Users]], preparer: Preparer, monitor: Monitor, earlier: Earlier
) -> list[FittedReducer | Exception]:
    """Each item of `together` holds the reducers that read the same rows."""
    members = [users for each in together for users in each]
    monitor(members[0][0].trial, None)
    curves: dict[Fit, list[Epoch]] = {users[0]: [] for users in members}
    lessons = [_lesson(each, preparer(each[0][0]), monitor, earlier, curves) for each in together]
    started = perf_counter()
    errors = lessons[0].reducers[0].fit_lessons(lessons)
    seconds = (perf_counter() - started) / len(members)
    outcomes: list[FittedReducer | Exception] = []
    for each, lesson, stopped in zip(together, lessons, errors, strict=True):
        for (fit, *_), reducer, error in zip(each, lesson.reducers, stopped, strict=True):
            if error:
                outcomes.append(error)
                continue
            size = reducer.step_.encode(lesson.X[:1]).shape[1]
            findings = reducer.findings(lesson.X)
            outcomes.append(
                FittedReducer(fit.reducer_key, reducer, size, seconds, findings, curves[fit])
            )
    return outcomes


def _lesson(
    members: list[Users],
    prepared: Prepared,
    monitor: Monitor,
    earlier: Earlier,
    curves: dict[Fit, list[Epoch]],
) -> Lesson:
    def on_epoch(index: int, epoch: Epoch) -> bool:
        curves[members[index][0]].append(epoch)
        return _all_stop(members[index], epoch, monitor)

    first = members[0][0]
    reducers = [clone(users[0].candidate.reducer) for users in members]
    watches = any(each.traits.by_epochs or each.traits.tunable for each in reducers)
    uses_labels = all(each.traits.uses_labels for each in reducers)
    is_one_nest = len({users[0].nest_key for users in members}) == 1
    low, high = map(prepared.scaling.encode, prepared.raw_range)
    context = Context(
        labels=prepared.labels if uses_labels else None,
        groups=prepared.units,
        validation=prepared.validation if watches else None,
        target_range=(low, high),
        image_shape=prepared.image_shape,
        device=first.candidate.device,
        report=on_epoch,
        earlier=earlier.get(first.nest_key) if is_one_nest else None,
        scoring_only=not any(fit.keeps_model for users in members for fit in users),
    )
    return Lesson(reducers, prepared.train, context)


def _all_stop(users: Users, epoch: Epoch | None, monitor: Monitor) -> bool:
    answers = [monitor(fit.trial, epoch if fit.leads else None) for fit in users]  # each must hear
    return all(answers)
