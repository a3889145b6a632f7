"""Who made a run, with which program, and from which data, in the forms that MLflow shows."""

import getpass
import json
import sys
from contextlib import suppress
from functools import cache

from dimsweep.tracking.entries import storable
from dimsweep.tracking.records import Run, Tag
from dimsweep.tracking.writer import DatasetInput

MAX_DATASET_NAME = 200


@cache
def origin_tags() -> dict[str, str]:
    # Under `python -m`, the package says more than the path of its `__main__.py`.
    package = getattr(sys.modules["__main__"], "__package__", None)
    tags = {"mlflow.source.name": package or sys.argv[0] or "python", "mlflow.source.type": "LOCAL"}
    with suppress(KeyError, OSError):  # a container's user may have no name
        tags[Tag.USER] = getpass.getuser()
    return tags


def dataset_of(trial: Run) -> DatasetInput:
    about, path = trial.json_tag(Tag.DATASET), trial.params.get("data.path", "None")
    name = storable(about.get("name") or trial.params.get("data", "data"), MAX_DATASET_NAME)
    source: dict[str, object]
    if path == "None":
        source_type, source = "code", {"tags": {"data": name}}
    else:
        source_type, source = "local", {"uri": path}
    profile = json.dumps({"summary": about.get("summary", name)})
    return DatasetInput(name, trial.tags[Tag.DATA][:8], source_type, json.dumps(source), profile)
