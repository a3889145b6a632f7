"""The second half of a fit: a classifier on each trial's codes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import get_tags

from dimsweep.arrays import Array
from dimsweep.estimator import Context, Epoch, Findings
from dimsweep.inference.foreign import Archive, ForeignPredictor
from dimsweep.inference.linear import Identity
from dimsweep.inference.model import Model
from dimsweep.inference.step import Coder, Predictor
from dimsweep.trial.codes import Codes
from dimsweep.trial.measure import measure
from dimsweep.trial.prepared import Prepared
from dimsweep.trial.scaling import standardise_codes
from dimsweep.trial.types import (
    FittedReducer,
    Report,
    Result,
    Stopped,
    Trial,
    has_trait,
    is_built_in,
)


def fit_classifiers(
    trials: Sequence[Trial],
    reducers: Mapping[str, FittedReducer],
    prepared: Prepared,
    report: Report,
) -> Iterator[Result | Stopped]:
    """Trials whose codes are equal, or the first columns of one another's, are encoded once."""
    lineages: dict[Any, list[Trial]] = {}
    for trial in trials:
        nested = has_trait(trial.reducer, "nested")
        lineages.setdefault(type(trial.reducer) if nested else trial.reducer_key, []).append(trial)
    for members in lineages.values():
        # Widest first, and alike classifiers in a row, so that each can start from the last.
        members.sort(key=lambda trial: -_nested_k(reducers[trial.reducer_key]))
        lineage = _Lineage(reducers[members[0].reducer_key].step, prepared, report)
        for trial in sorted(members, key=_classifier_setting):
            if report(trial, None):
                continue
            try:
                outcome: Result | Stopped = lineage.fit(trial, reducers[trial.reducer_key])
            except Exception as error:
                outcome = Stopped.by(error, trial.key)
            yield outcome


def _nested_k(reducer: FittedReducer) -> int:
    return reducer.fitted.k_ if has_trait(reducer.fitted, "nested") else 0


def _classifier_setting(trial: Trial) -> str:
    return f"{trial.code_scaling} {type(trial.classifier)} {vars(trial.classifier)}"


class _Lineage:
    def __init__(self, widest: Coder, prepared: Prepared, report: Report) -> None:
        self._widest, self._prepared, self._report = widest, prepared, report
        self._codes: Codes | None = None
        self._latest: dict[str, Any] = {}

    def fit(self, trial: Trial, reducer: FittedReducer) -> Result:
        prepared, started = self._prepared, perf_counter()
        epochs = list(reducer.epochs)
        findings = [reducer.findings]
        tunes = has_trait(trial.classifier, "tunes_encoder")
        tuned: Coder | None = None
        code_scaling: Coder = Identity()
        if tunes:
            classifier = self._tune(trial, reducer.step, epochs)
            tuned, step, errors = classifier.encoder_, classifier.step_, {}
            findings.append(classifier.findings(prepared.train))
            held_out = {
                n: prepared.codes(r, classifier.encoder_) for n, r in prepared.held_out.items()
            }
        else:
            self._codes = self._codes or Codes.of(self._widest, prepared)
            codes = self._codes.first(k) if (k := _nested_k(reducer)) else self._codes
            code_scaling, step, found = self._classify(trial, codes.train)
            findings.append(found)
            held_out = {name: code_scaling.encode(rows) for name, rows in codes.held_out.items()}
            errors = codes.errors
        model = Model(
            prepared.front, reducer.step, code_scaling, step, prepared.source.classes, tuned
        )
        seconds = perf_counter() - started
        metrics, details = measure(model, prepared, held_out)
        metrics |= {f"{name}/reconstruction_mse": float(e[-1]) for name, e in errors.items()}
        metrics |= {"reducer_seconds": reducer.seconds, "fit_seconds": reducer.seconds + seconds}
        if reducer.findings.twin and not tunes:
            metrics["equivalence/agreement"] = self._agreement(
                trial, reducer.findings.twin, details
            )
        for found in findings:
            metrics |= found.metrics
            details |= found.arrays
        return Result(
            trial.key,
            metrics,
            details,
            model,
            epochs,
            warnings=[found.warning for found in findings if found.warning],
            verdict=reducer.findings.verdict,
            message=reducer.findings.message,
            tuned_on_labels=tunes or _learns_from_labels(trial.reducer),
        )

    def _tune(self, trial: Trial, encoder: Coder, epochs: list[Epoch]) -> Any:
        def on_epoch(_: int, epoch: Epoch) -> bool:
            epochs.append(epoch)
            return self._report(trial, epoch)

        prepared = self._prepared
        context = Context(image_shape=prepared.image_shape, device=trial.device, report=on_epoch)
        if prepared.validation is not None:
            labels = prepared.source.labels[prepared.split.validation]
            context = replace(context, validation=prepared.validation, validation_labels=labels)
        context = replace(context, encoder=encoder)
        return clone(trial.classifier).fit(prepared.train, prepared.labels, context)

    def _classify(self, trial: Trial, codes: Array) -> tuple[Coder, Predictor, Findings]:
        scaling: Coder = Identity()
        if trial.code_scaling == "standard":
            scaling = standardise_codes(codes)
            codes = scaling.encode(codes).astype(codes.dtype)
        classifier, labels = clone(trial.classifier), self._prepared.labels
        if not is_built_in(classifier):
            classifier.fit(np.array(codes), labels)
            return scaling, ForeignPredictor(Archive.of(classifier)), Findings()
        setting = _classifier_setting(trial)
        classifier.fit(codes, labels, Context(earlier=self._latest.get(setting)))
        self._latest = {setting: classifier}
        return scaling, classifier.step_, classifier.findings(codes)

    def _agreement(self, trial: Trial, twin: Coder, details: dict[str, Array]) -> float:
        """The share of held-out predictions that stay the same with the twin as the reducer."""
        codes = Codes.of(twin, self._prepared)
        self._latest = {}  # the twin's axes may have other signs
        scaling, step, _ = self._classify(trial, codes.train)
        self._latest = {}
        same = [
            step.predict(scaling.encode(rows)) == details[f"{name}_predicted"]
            for name, rows in codes.held_out.items()
        ]
        return float(np.concatenate(same).mean()) if same else 1.0


def _learns_from_labels(reducer: Any) -> bool:
    steps = [reducer, *reducer.get_params().values()]
    tagged = (step for step in steps if hasattr(step, "__sklearn_tags__") and hasattr(step, "fit"))
    return any(get_tags(s).target_tags.required or hasattr(s, "score_func") for s in tagged)
