"""How a linear autoencoder came to agree with PCA."""

from collections.abc import Mapping

import numpy as np

from dimsweep.arrays import Array
from dimsweep.figures.charts import Chart, Level, Plot, Strips, Trace
from dimsweep.figures.pictures import signed_to_grey
from dimsweep.figures.style import COLOURS

PAIRS_SHOWN = 5
LIMIT = 0.01  # degrees


def equivalence(details: Mapping[str, Array], colour: str = COLOURS[0]) -> list[Chart]:
    """The angle between their subspaces as it trained, and the leading axes of both."""
    angles = np.maximum(details["equivalence_angles"], 1e-12)
    fall = Plot(
        [Trace("", details["equivalence_steps"], angles, colour)],
        "training step",
        "largest angle to PCA, degrees",
        Level("limit", LIMIT),
        y_base=10,
    )
    pca, network = (details[f"equivalence_{side}"][:PAIRS_SHOWN] for side in ("components", "axes"))
    if len(details["image_shape"]):
        pictures = {"PCA": signed_to_grey(pca), "network": signed_to_grey(network)}
        return [fall, Strips(pictures, details["image_shape"])]
    shown = slice(None, None, max(1, pca.size // 1500))
    pairs = Trace.cloud("", np.column_stack([pca.ravel(), network.ravel()])[shown], colour)
    return [fall, Plot([pairs], "loading in PCA", "loading in the network")]
