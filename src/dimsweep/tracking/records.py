"""Runs as they are read back, and the tags that give them meaning."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from dimsweep.traits import Traits

FORMAT_VERSION = "1"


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
    OUTCOME = "dimsweep.outcome"
    ERROR = "dimsweep.error"
    WARNING = "dimsweep.warning"
    VERDICT = "dimsweep.verdict"
    TUNED = "dimsweep.tuned_on_labels"
    MODEL_DROPPED = "dimsweep.model_dropped"
    UNSTORABLE = "dimsweep.unstorable"  # why its model could not be stored
    REGISTERED = "dimsweep.registered"
    PARENT = "mlflow.parentRunId"
    NOTE = "mlflow.note.content"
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
        return Tag.REFIT in self.tags or self.params.get("refit") == "True"

    @property
    def model_uri(self) -> str:
        return f"runs:/{self.id}/model"

    @cached_property
    def traits(self) -> Traits:
        return Traits(**self.json_tag(Tag.TRAITS))

    def json_tag(self, tag: str) -> dict[str, Any]:
        return dict(json.loads(self.tags.get(tag, "{}")))
