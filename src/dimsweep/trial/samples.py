"""The few rows, codes and axes that figures show, so that a report needs no data."""

import numpy as np

from dimsweep.arrays import Array
from dimsweep.inference.blocks import dense
from dimsweep.inference.linear import Identity, LinearMap
from dimsweep.inference.step import Coder
from dimsweep.trial.codes import Treated
from dimsweep.trial.prepared import Prepared

EXAMPLES = 8
POINTS = 1500


def figure_samples(prepared: Prepared, reducer: Coder, treated: Treated) -> dict[str, Array]:
    """Of test rows, or else of validation rows, or else of the training rows."""
    if isinstance(reducer, Identity):
        return {}
    positions = [prepared.split.train, *prepared.held_out.values()][-1]
    codes = [treated.train, *treated.held_out.values()][-1]
    labels = prepared.source.labels[positions]
    shown = np.linspace(0, len(codes) - 1, min(POINTS, len(codes))).astype(int)
    is_ordered = isinstance(reducer, LinearMap)
    samples = {
        "plane": (codes[shown, :2] if is_ordered else _widest_plane(codes[shown])).astype("f4"),
        "plane_labels": labels[shown].astype(np.int32),
    }
    if not prepared.image_shape:
        return samples
    firsts = np.unique(labels, return_index=True)[1][:EXAMPLES]
    others = np.setdiff1d(np.arange(min(EXAMPLES, len(labels))), firsts)
    examples = positions[np.concatenate([firsts, others])[:EXAMPLES]]
    coded = prepared.codes(examples, reducer)
    if treated.quantiser:
        coded = treated.scaling.decode(treated.quantiser.round(treated.scaling.encode(coded)))
    decoded = prepared.front.decode(coded, reducer)
    if decoded is not None:
        originals = dense(prepared.front.preparation.encode(prepared.source.features[examples]))
        extremes = np.percentile(originals, [0.5, 99.5])  # glare must not leave the rest dark
        samples["originals"] = _as_bytes(originals, *extremes)
        samples["reconstructions"] = _as_bytes(decoded, *extremes)
    if isinstance(reducer, LinearMap):
        samples["components"] = reducer.components[:EXAMPLES].astype(np.float16)
    return samples


def _widest_plane(codes: Array) -> Array:
    if codes.shape[1] <= 2:
        return codes
    centred = codes - codes.mean(axis=0)
    return np.asarray(centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1])


def _as_bytes(rows: Array, low: Array, high: Array) -> Array:
    shares = (rows - low) / np.where(high > low, high - low, 1)
    return np.asarray(np.round(255 * np.clip(shares, 0, 1)), dtype=np.uint8)
