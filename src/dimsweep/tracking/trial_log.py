"""One trial's MLflow run, from its start to its outcome."""

import shutil
import sqlite3
from copy import deepcopy
from dataclasses import dataclass
from time import monotonic
from typing import Any

import numpy as np

from dimsweep.estimator import Epoch
from dimsweep.text import markdown, without_passwords
from dimsweep.tracking import descriptions, lineage
from dimsweep.tracking.artifacts import local_folder, model_folder, new_artifacts
from dimsweep.tracking.entries import (
    MAX_KEY,
    end_run,
    log_batch,
    measurements,
    storable,
    storable_tags,
)
from dimsweep.tracking.model_files import Extras, write_model, yaml_text
from dimsweep.tracking.records import FORMAT_VERSION, Run, Tag
from dimsweep.tracking.store import Store
from dimsweep.tracking.views import colour_of
from dimsweep.trial.result import Result, Stopped


@dataclass(frozen=True)
class Description:
    """What is known about a trial before it is fitted."""

    name: str
    params: dict[str, str]  # without the settings that the trial itself chooses
    tags: dict[str, str]
    config: dict[str, Any]
    extras: Extras


class TrialLog:
    """Creates the trial's run. `tags` make it a member of its sweep, and are stored as given."""

    def __init__(self, store: Store, sweep: Run, about: Description, tags: dict[str, str]) -> None:
        self._store, self._about = store, about
        own = {
            Tag.ROLE: "trial",
            Tag.FORMAT: FORMAT_VERSION,
            Tag.PARENT: sweep.id,
            Tag.COLOUR: colour_of(store, sweep.experiment_id, about.params.get("reducer", "")),
        }
        tags = storable_tags(lineage.origin_tags() | about.tags | own) | tags
        with store.writer.together():
            name = storable(about.name, MAX_KEY)
            self.run = store.writer.create_run(sweep.experiment_id, name, tags)
            log_batch(store, self.run, params=about.params)
            store.writer.log_dataset(self.run, lineage.dataset_of(self.run))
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
            log_batch(self._store, self.run, metrics=self._pending)
            self._pending, self._flushed = [], monotonic()

    def settle(self, outcome: Result | Stopped | None) -> None:
        """End the run; None means interrupted. The status comes last, so FINISHED means whole."""
        try:
            self._write_files(outcome)
            with self._store.writer.together():
                if isinstance(outcome, Result):
                    self._log_result(outcome)
                status, tags = _ending(outcome)
                log_batch(self._store, self.run, metrics=self._pending, tags=tags)
                end_run(self._store, self.run, status)
        except (OSError, sqlite3.OperationalError):
            if self._store.file:  # on a full disk, this makes the room to close the runs
                for folder in filter(None, (local_folder(self.run), model_folder(self.run))):
                    shutil.rmtree(folder, ignore_errors=True)
            raise

    def _write_files(self, outcome: Result | Stopped | None) -> None:
        chosen = outcome.chosen if isinstance(outcome, Result) else {}
        with new_artifacts(self._store, self.run) as folder:
            config = yaml_text(_with(self._about.config, chosen))
            (folder / "config.yaml").write_text(without_passwords(config), encoding="utf-8")
            if isinstance(outcome, Result):
                from dimsweep.tracking.trial_files import write_result

                write_result(outcome, self.run.name, folder)
            elif outcome and outcome.traceback:
                text = without_passwords(outcome.traceback)
                (folder / "traceback.txt").write_text(text, "utf-8", "backslashreplace")

    def _log_result(self, result: Result) -> None:
        store, run = self._store, self.run
        log_batch(store, run, params={key: str(value) for key, value in result.chosen.items()})
        for epoch in result.epochs:
            self.add_epoch(epoch)
        for name, by_fold in result.fold_scores.items():
            self._pending += [(f"fold/{name}", score, fold) for fold, score in enumerate(by_fold)]
        scores = measurements((name, value, 0) for name, value in result.metrics.items())
        if result.unstorable:
            self._pending += scores
            return
        tags = lineage.origin_tags() | {Tag.DESCRIPTION: descriptions.of_model(run, result.model)}
        model = store.writer.create_model(run, run.params, storable_tags(tags))
        log_batch(store, run, tags={Tag.MODEL: model.id})
        with new_artifacts(store, model) as folder:
            write_model(result.model, self._about.extras, run.id, model, folder)
        shown = [score for score in scores if _describes_model(score.name)]
        store.writer.finish_model(run, model, shown, lineage.dataset_of(run))
        run.metrics.update((name, value) for name, value, _ in shown)
        self._pending += [score for score in scores if not _describes_model(score.name)]


def _describes_model(metric: str) -> bool:
    """Its size and its overall scores. A column for each class would bury those."""
    split, _, score = metric.partition("/")
    return metric in ("k", "code_bytes") or (split in ("val", "test") and "/" not in score)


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
        Tag.DESCRIPTION: markdown(outcome.message or ""),
        Tag.UNSTORABLE: outcome.unstorable,
        **{f"dimsweep.{name}": text for name, text in outcome.tags.items()},
        "mlflow.loggedImages": "True",
    }
    return "FAILED" if failed else "FINISHED", {key: text for key, text in tags.items() if text}
