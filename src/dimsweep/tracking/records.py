"""Runs as they are read back, and the tags that give them meaning."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from dimsweep.errors import StoreError
from dimsweep.traits import Traits

FORMAT_VERSION = "2"


class Tag:
    ROLE = "dimsweep.role"  # "sweep" or "trial"
    FORMAT = "dimsweep.format"
    KEY = "dimsweep.key"  # the identity of a trial or a sweep
    SETTING = "dimsweep.setting"  # shared by trials that differ only in seed and split
    SETTING_NAME = "dimsweep.setting_name"  # the run's name without its seeds
    REFIT = "dimsweep.refit"  # on a winner's fit on training and validation rows
    TRAITS = "dimsweep.traits"  # of the reducer and the classifier together, as JSON
    DATASET = "dimsweep.dataset"  # its name, the line on what was read, and cautions, as JSON
    DATA = "dimsweep.data"
    SPLIT = "dimsweep.split"
    CODE = "dimsweep.code"
    BASELINE = "dimsweep.baseline"  # on runs without a reducer
    VERSIONS = "dimsweep.versions"
    AUTOMATIC = "dimsweep.automatic"  # the params that dimsweep chose
    CHOSEN = "dimsweep.chosen"  # the params that the trial chose on its held-out rows
    LARGEST_K = "dimsweep.largest_k"  # the widest code that could be smaller than the input
    OUTCOME = "dimsweep.outcome"
    ERROR = "dimsweep.error"
    WARNING = "dimsweep.warning"
    VERDICT = "dimsweep.verdict"
    TUNED = "dimsweep.tuned_on_labels"
    MODEL_DROPPED = "dimsweep.model_dropped"
    UNSTORABLE = "dimsweep.unstorable"  # why its model could not be stored
    REGISTERED = "dimsweep.registered"
    PARENT = "mlflow.parentRunId"
    NOTE = "dimsweep.note"  # what a trial's check found, in words
    MODEL = "dimsweep.model"  # the id of its logged model
    DESCRIPTION = "mlflow.note.content"  # Markdown that the UI shows, and lets users edit
    USER = "mlflow.user"
    COLOUR = "mlflow.runColor"
    # On a sweep.
    COMMAND = "dimsweep.command"
    RANKING = "dimsweep.ranking"
    PUBLISHED = "dimsweep.published"  # with a number after it
    OWNER = "dimsweep.owner"
    HEARTBEAT = "dimsweep.heartbeat"
    OPENED = "dimsweep.opened"
    SECONDS = "dimsweep.seconds"
    CONCLUDED = "dimsweep.concluded"  # what its report was built from

    @staticmethod
    def member_of(sweep_id: str) -> str:
        """A sweep's members carry this tag, whichever sweep fitted them."""
        return f"dimsweep.sweep.{sweep_id}"

    @staticmethod
    def answer_of(sweep_id: str) -> str:
        """On the runs that this sweep's answer names, such as "★ best"."""
        return f"dimsweep.answer.{sweep_id[:8]}"

    @staticmethod
    def rank_in(sweep_id: str) -> str:
        """A member's place in the UI's table of this sweep."""
        return f"dimsweep.rank.{sweep_id[:8]}"

    @staticmethod
    def drawn_in(sweep_id: str) -> str:
        """A member's place in the list beside the UI's charts of this sweep."""
        return f"dimsweep.drawn.{sweep_id[:8]}"


@dataclass(frozen=True)
class Experiment:
    id: str
    artifact_uri: str
    tags: dict[str, str]


@dataclass(eq=False)
class Run:
    id: str
    name: str
    status: str
    start_time: int
    experiment_id: str
    artifact_uri: str
    params: dict[str, str] = field(default_factory=dict)
    metrics: dict[str, float] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)

    @property
    def outcome(self) -> str:
        """finished, failed, pruned, interrupted or running."""
        if self.status == "KILLED":  # MLflow has no status for pruned
            return "pruned" if self.tags.get(Tag.OUTCOME) == "pruned" else "interrupted"
        return self.status.lower()

    @property
    def finished(self) -> bool:
        return self.status == "FINISHED"

    @property
    def has_model(self) -> bool:
        return self.why_no_model is None

    @property
    def why_no_model(self) -> str | None:
        """Words to follow "has no model:", or None if it has one."""
        if not self.finished:
            return f"it is {self.outcome}"
        if Tag.MODEL_DROPPED in self.tags:
            return "keep_models dropped it"
        return self.tags.get(Tag.UNSTORABLE)

    @property
    def is_refit(self) -> bool:
        return Tag.REFIT in self.tags

    @property
    def model_uri(self) -> str:
        return f"runs:/{self.id}/model"

    @cached_property
    def traits(self) -> Traits:
        return Traits(**self.json_tag(Tag.TRAITS))

    @property
    def is_from_newer_release(self) -> bool:
        return self.tags.get(Tag.FORMAT, FORMAT_VERSION) not in ("1", FORMAT_VERSION)

    def check_format(self) -> None:
        """Raise if this release might misread the run."""
        if self.is_from_newer_release:
            raise StoreError(
                f"Run {self.id} was made by a newer dimsweep, in format {self.tags[Tag.FORMAT]}. "
                "Upgrade dimsweep, or work in another experiment."
            )

    def json_tag(self, tag: str) -> dict[str, Any]:
        return dict(json.loads(self.tags.get(tag, "{}")))
