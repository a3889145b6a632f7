"""One trial's MLflow run, from its start to its outcome."""

import os
import re
from copy import deepcopy
from dataclasses import dataclass
from math import isfinite
from time import monotonic, time
from typing import Any

import numpy as np
import yaml

from dimsweep.digest import digest
from dimsweep.estimator import Epoch
from dimsweep.text import without_passwords
from dimsweep.tracking.artifacts import new_artifacts
from dimsweep.tracking.model_files import Extras, write_model
from dimsweep.tracking.records import Run, Tag
from dimsweep.tracking.store import Store, to_record
from dimsweep.trial.types import Result, Stopped

MAX_KEY, MAX_VALUE = 250, 5000  # within MLflow's limits for both params and tags
_UNFIT = r"[^\w ./-]" if os.name == "nt" else r"[^\w ./:-]"  # in a name, by MLflow's rule


@dataclass(frozen=True)
class Description:
    """What is known about a trial before it is fitted."""

    name: str
    params: dict[str, str]
    tags: dict[str, str]
    config: dict[str, Any]
    extras: Extras


def log_batch(
    store: Store,
    run: Run,
    *,
    metrics: list[tuple[str, float, int]] | None = None,
    params: dict[str, str] | None = None,
    tags: dict[str, str] | None = None,
) -> None:
    """Write to the store, and keep `run` in step. The client splits batches that are too large."""
    from mlflow.entities import Metric, Param, RunTag

    now = int(time() * 1000)
    metrics = [metric for metric in metrics or [] if isfinite(metric[1])]
    params = {_param_name(key): storable(value) for key, value in (params or {}).items()}
    tags = {key: storable(value) for key, value in (tags or {}).items()}
    store.client.log_batch(
        run.id,
        [Metric(name, float(value), now, step) for name, value, step in metrics],
        [Param(*param) for param in params.items()],
        [RunTag(*tag) for tag in tags.items()],
        synchronous=True,
    )
    run.metrics.update((name, value) for name, value, _ in metrics)
    run.params.update(params)
    run.tags.update(tags)


def storable(text: str, limit: int = MAX_VALUE) -> str:
    """PostgreSQL refuses NUL, and no database takes the bytes of a file name that is not UTF-8."""
    text = without_passwords(text).replace("\0", r"\x00")
    return text.encode(errors="backslashreplace").decode()[:limit]


def _param_name(key: str) -> str:
    """Keys may be users' text, such as class names. A digest keeps the altered ones distinct."""
    parts = re.sub(_UNFIT, "_", key).split("/")
    safe = "/".join(part if part.strip(".") else "_" for part in parts)
    safe = re.sub(r"^\.\.", "_", safe)
    if safe == key and len(key) <= MAX_KEY:
        return key
    return f"{safe[: MAX_KEY - 9]}_{digest(key)[:8]}"


def end_run(store: Store, run: Run, status: str) -> None:
    store.client.set_terminated(run.id, status)
    run.status = status


class TrialLog:
    def __init__(self, store: Store, sweep: Run, about: Description, tags: dict[str, str]) -> None:
        self._store, self._about = store, about
        tags = about.tags | tags | {Tag.PARENT: sweep.id}
        name = storable(about.name, MAX_KEY)
        self.run = to_record(store.client.create_run(sweep.experiment_id, None, tags, name))
        log_batch(store, self.run, params=about.params)
        self._heard: set[tuple[str, int]] = set()
        self._pending: list[tuple[str, float, int]] = []
        self._flushed = monotonic()

    def add_epoch(self, epoch: Epoch) -> None:
        if (epoch.phase, epoch.number) in self._heard:  # a second attempt repeats the first's
            return
        self._heard.add((epoch.phase, epoch.number))
        prefix = f"{epoch.phase}/" if epoch.phase else ""
        for side, loss in (("train", epoch.train_loss), ("val", epoch.validation_loss)):
            if loss is not None:
                self._pending.append((f"{prefix}{side}/loss", loss, epoch.number))

    def flush_after(self, seconds: float) -> None:
        if self._pending and monotonic() > self._flushed + seconds:
            self._flush({})

    def _flush(self, tags: dict[str, str], params: dict[str, str] | None = None) -> None:
        log_batch(self._store, self.run, metrics=self._pending, params=params, tags=tags)
        self._pending, self._flushed = [], monotonic()

    def settle(self, outcome: Result | Stopped | None) -> None:
        """End the run; None means interrupted. The status comes last, so FINISHED means whole."""
        chosen = outcome.chosen if isinstance(outcome, Result) else {}
        with new_artifacts(self._store, self.run) as folder:
            config = yaml.safe_dump(
                _with(self._about.config, chosen), sort_keys=False, allow_unicode=True
            )
            (folder / "config.yaml").write_text(without_passwords(config), encoding="utf-8")
            if isinstance(outcome, Result):
                from dimsweep.tracking.trial_files import write_result

                write_result(outcome, self.run.name, folder)
                if not outcome.unstorable:
                    write_model(outcome.model, self._about.extras, self.run.id, folder / "model")
            elif outcome and outcome.traceback:
                text = without_passwords(outcome.traceback)
                (folder / "traceback.txt").write_text(text, encoding="utf-8")
        if isinstance(outcome, Result):
            for epoch in outcome.epochs:
                self.add_epoch(epoch)
            self._pending += [(name, value, 0) for name, value in outcome.metrics.items()]
            for name, scores in outcome.fold_scores.items():
                self._pending += [(f"fold/{name}", score, n) for n, score in enumerate(scores)]
        status, tags = _ending(outcome)
        self._flush(tags, {key: str(value) for key, value in chosen.items()})
        end_run(self._store, self.run, status)


def _with(config: dict[str, Any], chosen: dict[str, Any]) -> dict[str, Any]:
    """A copy of the nested `config`, with these values under their dotted keys."""
    config = deepcopy(config)
    for key, value in chosen.items():
        *groups, name = key.split(".")
        place = config
        for group in groups:
            place = place.setdefault(group, {})
        place[name] = value.item() if isinstance(value, np.generic) else value
    return config


def _ending(outcome: Result | Stopped | None) -> tuple[str, dict[str, str]]:
    if outcome is None:
        return "KILLED", {Tag.OUTCOME: "interrupted"}
    if isinstance(outcome, Stopped):
        if outcome.pruned:
            return "KILLED", {Tag.OUTCOME: "pruned"}
        return "FAILED", {Tag.OUTCOME: "failed", Tag.ERROR: outcome.message}
    failed = outcome.verdict == "failed"
    tags = {
        Tag.OUTCOME: "failed" if failed else "finished",
        Tag.ERROR: outcome.message if failed else None,
        Tag.WARNING: ", ".join(outcome.warnings),
        Tag.VERDICT: outcome.verdict,
        Tag.NOTE: outcome.message,
        Tag.TUNED: "true" if getattr(outcome, "tuned_on_labels", False) else None,
        Tag.UNSTORABLE: outcome.unstorable,
        **{f"dimsweep.{name}": text for name, text in outcome.tags.items()},
        "mlflow.loggedImages": "True",
    }
    return "FAILED" if failed else "FINISHED", {key: text for key, text in tags.items() if text}
