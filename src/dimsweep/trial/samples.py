"""The few rows, codes and axes that figures show, so that a report needs no data."""

import numpy as np

from dimsweep.arrays import Array
from dimsweep.inference.linear import Identity, Projection
from dimsweep.inference.step import Coder
from dimsweep.trial.prepared import Prepared

EXAMPLES = 8
POINTS = 1500
MAX_PLOTTED_FEATURES = 200


def figure_samples(
    prepared: Prepared, reducer: Coder, codes: Array, split: str
) -> dict[str, Array]:
    """`codes` are what the classifier reads, for the rows of a held-out `split`."""
    if isinstance(reducer, Identity):
        return {}
    positions = prepared.held_out[split]
    labels = prepared.source.labels[positions]
    shown = np.linspace(0, len(codes) - 1, min(POINTS, len(codes))).astype(int)
    plane = codes[shown] if isinstance(reducer, Projection) else _widest_plane(codes[shown])
    samples = {
        "plane": plane[:, :2].astype(np.float32),
        "plane_labels": labels[shown].astype(np.int32),
    }
    firsts = np.unique(labels, return_index=True)[1][:EXAMPLES]
    others = np.setdiff1d(np.arange(min(EXAMPLES, len(labels))), firsts)
    examples = positions[np.concatenate([firsts, others])[:EXAMPLES]]
    decoded = prepared.front.decode(prepared.codes(examples, reducer), reducer)
    if decoded is not None:
        originals = prepared.front.preparation.encode(prepared.source.features[examples])
        # A few glaring pixels must not leave every picture dark.
        extremes = (
            np.percentile(originals, [0.5, 99.5]) if prepared.image_shape else prepared.raw_range
        )
        width = None if prepared.image_shape else MAX_PLOTTED_FEATURES
        samples["originals"] = _as_bytes(originals, *extremes)[:, :width]
        samples["reconstructions"] = _as_bytes(decoded, *extremes)[:, :width]
    if prepared.image_shape and isinstance(reducer, Projection):
        samples["components"] = reducer.components[:EXAMPLES].astype(np.float16)
    return samples


def _widest_plane(codes: Array) -> Array:
    if codes.shape[1] <= 2:
        return codes
    centred = codes - codes.mean(axis=0)
    return np.asarray(centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T)


def _as_bytes(rows: Array, low: Array, high: Array) -> Array:
    shares = (rows - low) / np.where(high > low, high - low, 1)
    return np.asarray(np.round(255 * np.clip(shares, 0, 1)), dtype=np.uint8)
