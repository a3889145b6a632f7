"""The second half of a fit: a classifier on each candidate's codes."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.base import clone

from dimsweep.arrays import Matrix
from dimsweep.estimator import Classifier, Context, Epoch, Findings, Pruned
from dimsweep.inference.linear import ColumnChoice
from dimsweep.inference.step import Coder, Predictor
from dimsweep.scoring import Predictions
from dimsweep.trial.codes import Codes, Treated
from dimsweep.trial.fits import Fit, Fitted, FittedReducer, Monitor
from dimsweep.trial.prepared import Prepared, Preparer
from dimsweep.trial.product import make_product
from dimsweep.trial.result import Stopped

Reducers = Mapping[tuple[str, str], FittedReducer]  # by `Fit.reducer_key`


def in_working_order(fits: Sequence[Fit], reducers: Reducers, *, hold_all: bool) -> list[Fit]:
    """Fits that share work come together, widest first, so that each can start from the last.

    The others finish one trial after another, if memory can `hold_all` their splits meanwhile.
    """
    places: dict[object, int] = {}

    def place(fit: Fit) -> tuple[int, int]:
        shares = fit.candidate.classifier.traits.batched or not hold_all
        return places.setdefault(fit.rows_key if shares else fit.trial, len(places)), (
            places.setdefault(fit.nest_key, len(places)) if shares else 0
        )

    ordered = sorted(fits, key=place)
    batches: dict[object, list[Fit]] = {}
    for fit in ordered:
        batches.setdefault(_batch_key(fit), []).append(fit)
    return [
        fit
        for batch in batches.values()
        for fit in sorted(batch, key=lambda each: -reducers[each.reducer_key].size)
    ]


def _batch_key(fit: Fit) -> object:
    """Equal for fits whose classifiers read the first columns of one matrix, and can share it."""
    candidate = fit.candidate
    if not candidate.classifier.traits.batched:
        return fit.key
    codes = fit.reducer_key if candidate.treatment.changes_codes else fit.nest_key
    return codes, candidate.treatment, type(candidate.classifier), fit.keeps_model


def fit_classifiers(
    fits: Sequence[Fit], reducers: Reducers, preparer: Preparer, monitor: Monitor
) -> Iterator[Fitted | Stopped]:
    """Yield each fit's outcome once it is known. A nest's rows are encoded once on each split."""
    waiting = Counter(fit.nest_key for fit in fits)
    widest: dict[object, FittedReducer] = {}
    for fit in sorted(fits, key=lambda each: reducers[each.reducer_key].size):
        widest[fit.nest_key] = reducers[fit.reducer_key]
    nests: dict[object, _Nest] = {}
    for _, members in groupby(fits, _batch_key):
        batch = list(members)
        key = batch[0].nest_key
        if key not in nests:
            nests[key] = _Nest(widest[key], reducers, preparer(batch[0]), monitor)
        yield from nests[key].fit_safely(batch)
        waiting[key] -= len(batch)
        if not waiting[key]:
            del nests[key]


class _Nest:
    """The codes of one fitted reducer on one split, and the classifiers that read them."""

    def __init__(
        self, widest: FittedReducer, reducers: Reducers, prepared: Prepared, monitor: Monitor
    ) -> None:
        self._reducers, self._prepared, self._monitor = reducers, prepared, monitor
        self._codes = Codes(widest.reducer.step_, prepared)
        self._earlier: dict[object, Classifier] = {}

    def fit_safely(self, batch: list[Fit]) -> Iterator[Fitted | Stopped]:
        """If a batch raises, what is left of it is tried again one by one."""
        left = {fit.key: fit for fit in batch}
        try:
            if self._monitor(batch[0].trial, None) and len(batch) == 1:
                raise Pruned
            tunes = batch[0].candidate.classifier.traits.tunes_encoder
            for fitted in map(self._tune, batch) if tunes else self._fit(batch):
                del left[fitted.key]
                yield fitted
                if left:
                    self._monitor(next(iter(left.values())).trial, None)
        except Exception as error:
            if len(batch) == 1:
                yield Stopped.by(error, batch[0].key)
                return
            for fit in left.values():
                yield from self.fit_safely([fit])

    def _fit(self, batch: list[Fit]) -> Iterator[Fitted]:
        first, started = batch[0], perf_counter()
        treatment, kind = first.candidate.treatment, type(first.candidate.classifier)
        sizes = [self._reducers[fit.reducer_key].size for fit in batch]
        treated = self._codes.treated(max(sizes), treatment)
        classifiers = [clone(fit.candidate.classifier) for fit in batch]
        # Standardised columns do not depend on how many follow them. Rounded ones may.
        lineage = kind, treatment, treatment.rounds and sizes[0]
        context = Context(
            groups=self._prepared.units,
            earlier=self._earlier.get(lineage),
            scoring_only=not first.keeps_model,
        )
        labels = self._prepared.labels
        for index in kind.fit_together(classifiers, sizes, treated.train, labels, context):
            fit, classifier = batch[index], classifiers[index]
            seconds = perf_counter() - started
            self._earlier = {lineage: classifier}
            own = treated.first(sizes[index])
            reducer = self._reducers[fit.reducer_key]
            errors = self._codes.errors(reducer.reducer.step_, own, treatment)
            yield self._fitted(fit, classifier, own, errors, seconds)
            started = perf_counter()

    def _tune(self, fit: Fit) -> Fitted:
        prepared, started, epochs = self._prepared, perf_counter(), list[Epoch]()

        def on_epoch(_: int, epoch: Epoch) -> bool:
            epochs.append(epoch)
            return self._monitor(fit.trial, epoch if fit.leads else None)

        context = Context(
            groups=prepared.units,
            image_shape=prepared.image_shape,
            device=fit.candidate.device,
            report=on_epoch,
            encoder=self._reducers[fit.reducer_key].reducer.step_,
        )
        classifier = clone(fit.candidate.classifier).fit(prepared.train, prepared.labels, context)
        codes = Codes(classifier.encoder_, prepared)
        treated = codes.treated(self._reducers[fit.reducer_key].size, fit.candidate.treatment)
        fitted = self._fitted(fit, classifier, treated, {}, perf_counter() - started)
        return replace(fitted, epochs=fitted.epochs + epochs)

    def _fitted(
        self, fit: Fit, classifier: Any, codes: Treated, errors: dict[str, float], seconds: float
    ) -> Fitted:
        prepared, reducer = self._prepared, self._reducers[fit.reducer_key]
        predictions = {
            side: self._predictions(classifier.step_, rows, side)
            for side, rows in codes.held_out.items()
        }
        findings = [reducer.findings, classifier.findings(codes.train)]
        twin, step = reducer.findings.twin, reducer.reducer.step_
        if twin and fit.keeps_model and predictions and not classifier.traits.tunes_encoder:
            agreement = self._agreement(fit, twin, reducer.size, predictions)
            findings.append(Findings({"equivalence/agreement": agreement}))
        picked = []
        if reducer.reducer.traits.picks_features:
            assert isinstance(step, ColumnChoice)
            picked = [prepared.feature_name(column) for column in step.columns]
        return Fitted(
            fit.key,
            reducer.size,
            predictions,
            errors,
            reducer.seconds,
            seconds,
            [replace(found, twin=None) for found in findings],
            reducer.epochs,
            picked,
            make_product(prepared, reducer.reducer, classifier, codes) if fit.keeps_model else None,
        )

    def _predictions(self, step: Predictor, codes: Matrix, side: str) -> Predictions:
        source = self._prepared.source
        probabilities = step.probabilities(codes)
        leanings = step.leanings(codes) if probabilities is None else probabilities
        return Predictions(
            source.labels[self._prepared.held_out[side]],
            step.predict(codes),
            len(source.classes),
            None if leanings is None else leanings.astype(np.float32),
            are_probabilities=probabilities is not None,
        )

    def _agreement(
        self, fit: Fit, twin: Coder, size: int, predictions: dict[str, Predictions]
    ) -> float:
        """The share of held-out predictions that stay the same with the twin as the reducer."""
        codes = Codes(twin, self._prepared).treated(size, fit.candidate.treatment)
        classifier = clone(fit.candidate.classifier).fit(codes.train, self._prepared.labels)
        same = [
            classifier.step_.predict(rows) == predictions[side].predicted
            for side, rows in codes.held_out.items()
        ]
        return float(np.concatenate(same).mean())
