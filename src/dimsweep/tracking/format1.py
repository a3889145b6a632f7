"""Reads the runs of dimsweep 0.1 and 0.2 as if today's had written them. The store stays as it is.

Those releases had a fixed set of estimators and no traits, so only here are they told by name.
"""

import json
import re
from pathlib import PureWindowsPath

from dimsweep.tracking.records import Run, Tag

_NETWORK = {"decodes": True, "by_epochs": True, "tunable": True}
_TRAITS = {
    "dimsweep.reducers.identity.NoReduction": {"keeps_everything": True, "decodes": True},
    "dimsweep.reducers.pca.PCA": {"nested": True, "decodes": True},
    "dimsweep.reducers.autoencoder.Autoencoder": _NETWORK,
    "dimsweep.reducers.conv_autoencoder.ConvAutoencoder": _NETWORK,
    "dimsweep.reducers.stacked_autoencoder.StackedAutoencoder": _NETWORK,
    "dimsweep.classifiers.softmax.Softmax": {"tunes_encoder": True, "by_epochs": True},
}


def upgrade(run: Run) -> None:
    """Give `run`, in memory, the tags that format 2 added. Its format tag still says 1."""
    if run.tags.get(Tag.ROLE) == "sweep":
        run.tags[Tag.RANKING] = json.dumps({"rule": "shown", **run.json_tag(Tag.RANKING)})
        return
    # A run that was killed at its start has no params, and only its name tells what it was.
    if run.params:
        is_refit = run.params.get("refit") == "True"
    else:
        is_refit = re.search(r" refit( \S+)*$", run.name) is not None
    if is_refit:
        run.tags[Tag.REFIT] = "true"
    name = re.sub(r" (data\.seed|seed|fold)=\d+", "", run.name)
    run.tags[Tag.SETTING_NAME] = re.sub(r" refit(?= |$)", "", name) if is_refit else name
    run.tags[Tag.TRAITS] = json.dumps(_traits(run))
    run.tags[Tag.DATASET] = json.dumps(_dataset(run))
    if Tag.VERDICT in run.tags and Tag.DESCRIPTION in run.tags:
        run.tags[Tag.NOTE] = run.tags[Tag.DESCRIPTION]


def _traits(run: Run) -> dict[str, bool]:
    traits: dict[str, bool] = {}
    for group in ("reducer", "classifier"):
        traits |= _TRAITS.get(run.params.get(f"{group}._target_", ""), {})
    if Tag.BASELINE in run.tags:
        traits["keeps_everything"] = True
    if Tag.TUNED in run.tags or traits.get("tunes_encoder"):
        traits["uses_labels"] = True
    if "val/reconstruction_mse" in run.metrics:
        traits["decodes"] = True
    return traits


def _dataset(run: Run) -> dict[str, object]:
    path = run.params.get("data.path", "None")
    # A Windows path knows both separators, whichever system wrote it.
    name = run.params.get("data", "data") if path == "None" else PureWindowsPath(path).name
    counts = [
        f"{run.metrics[f'data/{what}']:,.0f} {what}"
        for what in ("rows", "features", "classes")
        if f"data/{what}" in run.metrics
    ]
    summary = f"{name}: {', '.join(counts)}" if counts else name
    return {"name": name, "summary": summary, "cautions": []}
