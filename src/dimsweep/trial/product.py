"""The stored model of a trial, and what describes it."""

from typing import Any

import numpy as np

from dimsweep.arrays import Array
from dimsweep.estimator import Classifier, Reducer
from dimsweep.inference.linear import ColumnChoice
from dimsweep.inference.model import Model
from dimsweep.inference.step import Coder
from dimsweep.trial.codes import Treated
from dimsweep.trial.fits import Product
from dimsweep.trial.foreign import storable_coder, storable_predictor
from dimsweep.trial.prepared import Prepared
from dimsweep.trial.samples import figure_samples

LISTED_LOADINGS = 1500  # in all; each number of the code lists at least its ten largest
LEADING_FEATURES = 20


def make_product(
    prepared: Prepared, reducer: Reducer, classifier: Classifier, codes: Treated
) -> Product:
    front, step = prepared.front, reducer.step_
    details = {
        "image_shape": np.array(prepared.image_shape or (), dtype=int),
        **figure_samples(prepared, step, codes),
    }
    tables = {}
    if reducer.traits.picks_features:
        assert isinstance(step, ColumnChoice)
        details["picked_features"] = np.array([*map(prepared.feature_name, step.columns)])
        details["picked_columns"] = step.columns
        front = front.narrowed(step.columns)
        coder: Coder
        coder, coder_fault = ColumnChoice(np.arange(len(step.columns))), None
    else:
        coder, coder_fault = storable_coder(reducer)
        is_tuned = classifier.traits.tunes_encoder
        if not is_tuned and (loadings := step.loadings()) is not None:
            tables["loadings.csv"] = _largest_loadings(loadings, prepared)
            details |= _leading_features(loadings, codes, prepared)
    predictor, predictor_fault = storable_predictor(classifier)
    model = Model(
        front,
        coder,
        codes.scaling,
        predictor,
        prepared.source.classes,
        tuned_encoder=classifier.encoder_ if classifier.traits.tunes_encoder else None,
        quantiser=codes.quantiser,
    )
    return Product(model, prepared.width, details, tables, coder_fault or predictor_fault)


def _largest_loadings(loadings: Array, prepared: Prepared) -> list[list[Any]]:
    """For each number of the code, the scaled features that weigh most in it."""
    count = min(max(10, LISTED_LOADINGS // len(loadings)), loadings.shape[1])
    largest = np.argpartition(-np.abs(loadings), count - 1, axis=1)[:, :count]
    weights = np.take_along_axis(loadings, largest, axis=1)
    order = np.argsort(-np.abs(weights), axis=1, kind="stable")
    largest, weights = (np.take_along_axis(each, order, axis=1) for each in (largest, weights))
    rows: list[list[Any]] = [["component", "feature", "loading"]]
    for number, pairs in enumerate(zip(largest.tolist(), weights.tolist(), strict=True)):
        rows += (
            [f"code_{number}", prepared.feature_name(column), float(f"{weight:.6g}")]
            for column, weight in zip(*pairs, strict=True)
            if weight
        )
    return rows


def _leading_features(loadings: Array, codes: Treated, prepared: Prepared) -> dict[str, Array]:
    """The features on which the code's differences between classes rest most, as shares."""
    labels = prepared.labels[:: max(1, len(prepared.labels) // 4000)]
    sample = codes.scaling.decode(codes.train[:: max(1, len(prepared.labels) // 4000)])
    assert sample is not None
    members = labels == np.unique(labels)[:, None]
    sizes = members.sum(axis=1, keepdims=True)
    variances = sample.var(axis=0, dtype=np.float64)
    gaps = (members @ sample / sizes - sample.mean(axis=0)) * np.sqrt(sizes)
    # Each number counts by how well it parts the classes, whatever its own spread.
    directions = (gaps / np.where(variances > 0, variances, np.inf)).astype(loadings.dtype)
    weights = np.linalg.norm(directions @ loadings, axis=0) * prepared.scaled_deviations
    leading = np.argsort(-weights, kind="stable")[:LEADING_FEATURES]
    return {
        "leading_features": np.array([*map(prepared.feature_name, leading)]),
        "leading_shares": (weights[leading] / (weights.sum() or 1)).astype(np.float32),
    }
