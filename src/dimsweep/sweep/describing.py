"""What a trial's run says of itself from its first write: its name, params and tags."""

import json
from dataclasses import asdict, replace
from pathlib import PurePath
from typing import Any

from dimsweep.config.branch import Branch, flatten
from dimsweep.estimator import Shape
from dimsweep.sweep.estimators import Built
from dimsweep.sweep.identity import Code, versions
from dimsweep.tracking.records import FORMAT_VERSION, Tag
from dimsweep.tracking.trial_log import Description
from dimsweep.trial.course import Trial

MAX_SUMMARY = 1500  # characters; the tag that holds it must stay whole to be read as JSON


def setting_name(
    branch: Branch, branches: list[Branch], config: dict[str, Any], swept: dict[str, Any]
) -> str:
    """By what was swept, as in `pca k=141`."""
    reducer = config["reducer"]
    size = {f"reducer.{k}": reducer[k] for k in ("k", "variance", "elbow") if reducer.get(k)}
    words = [branch.options["reducer"]]
    for key, value in (size | swept).items():
        short = key if key == "data.seed" else key.rpartition(".")[2]
        text = f"{value:.4g}" if isinstance(value, float) else str(value).replace(" ", "")
        words.append(short if value is True else f"{short}={text}")
    for group, option in branch.options.items():
        if group != "reducer" and any(other.options.get(group) != option for other in branches):
            words.append(option)
    return " ".join(words)


def describe(
    trial: Trial,
    config: dict[str, Any],
    options: dict[str, str],
    parts: dict[str, Built],
    shape: Shape,
    name: str,
    name_without_seeds: str,
    setting: str,
    code: Code,
) -> Description:
    partition, candidate = trial.partition, trial.candidates[0]
    automatic = [
        f"{group}.{key}"
        for group, part in parts.items()
        for key, value in part.automatic.items()
        if config[group].get(key) != value
    ]
    settled = config | {group: config[group] | part.automatic for group, part in parts.items()}
    settled["data"] = config["data"] | partition.settled
    # MLflow lets no param change, so those that the trial chooses are written once it has.
    params = {
        k: str(v) for k, v in (flatten(settled) | options).items() if k not in candidate.chosen
    }
    tunes = candidate.classifier.traits.tunes_encoder
    traits = candidate.reducer.traits
    traits = replace(traits, uses_labels=traits.uses_labels or tunes, tunes_encoder=tunes)
    tags = {
        Tag.ROLE: "trial",
        Tag.FORMAT: FORMAT_VERSION,
        Tag.KEY: trial.key,
        Tag.SETTING: setting,
        Tag.SETTING_NAME: name_without_seeds,
        Tag.TRAITS: json.dumps({k: True for k, v in asdict(traits).items() if v is True}),
        Tag.DATA: partition.source.fingerprint,
        Tag.DATASET: _dataset(trial, config["data"].get("path")),
        Tag.SPLIT: partition.fingerprint,
        Tag.CODE: code.digest,
        Tag.VERSIONS: json.dumps(versions()),
        Tag.AUTOMATIC: " ".join(automatic),
        Tag.LARGEST_K: str(min(candidate.reducer.largest_k(shape), shape.features - 1)),
    }
    if candidate.chosen:
        tags[Tag.CHOSEN] = " ".join(candidate.chosen)
    if traits.keeps_everything:
        tags[Tag.BASELINE] = "true"
    if traits.uses_labels:
        tags[Tag.TUNED] = "true"
    if not partition.folds:
        tags[Tag.REFIT], params["refit"] = "true", "True"
    return Description(name, params, tags, settled, code.extras)


def _dataset(trial: Trial, path: str | None) -> str:
    source = trial.partition.source
    ending = PurePath(path or "").suffix.lower()
    example = "new.csv" if source.schema.columns else "new.npy"
    if ending[1:].isalnum() and ending not in (".gz", ".bz2", ".zst"):
        example = f"new{ending}"
    elif path and source.schema.image_shape:
        example = "new_images/"
    about = {
        "name": source.name[:200],
        "summary": source.summary[:MAX_SUMMARY],
        "cautions": [caution[:500] for caution in source.cautions[:4]],
        "example": example,  # of a name for further input
    }
    return json.dumps(about, ensure_ascii=False)
