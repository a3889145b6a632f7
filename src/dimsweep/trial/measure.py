"""Scores a fitted model on the held-out rows."""

import numpy as np

from dimsweep import scoring
from dimsweep.arrays import Array
from dimsweep.inference.model import Model
from dimsweep.metric_names import SCORES, class_metrics
from dimsweep.trial.prepared import Prepared
from dimsweep.trial.samples import figure_samples


def measure(
    model: Model, prepared: Prepared, codes: dict[str, Array]
) -> tuple[dict[str, float], dict[str, Array]]:
    """Metrics and details, given each held-out split's codes as the classifier reads them."""
    source = prepared.source
    names = [str(name) for name in source.classes]
    small = np.min_scalar_type(len(names))
    last = list(codes)[-1]
    metrics: dict[str, float] = {
        "k": codes[last].shape[1],
        "data/rows": len(source.labels),
        "data/features": source.schema.width,
        "data/classes": len(names),
    }
    details = {
        "classes": np.array(names),
        "image_shape": np.array(prepared.image_shape or (), dtype=int),
        **figure_samples(prepared, model.reducer, codes[last], last),
    }
    for split, positions in prepared.held_out.items():
        if not np.isfinite(codes[split]).all():
            raise ArithmeticError("the reducer gave codes that are not finite")
        labels, predicted = source.labels[positions], model.classifier.predict(codes[split])
        details[f"{split}_rows"] = source.row_numbers[positions].astype(np.int32)
        details[f"{split}_labels"] = labels.astype(small)
        details[f"{split}_predicted"] = predicted.astype(small)
        if source.groups is not None:
            details[f"{split}_groups"] = source.groups[positions].astype(np.int32)
        counts = scoring.confusion(labels, predicted, len(names))
        metrics |= {f"{split}/{score}": scoring.overall(counts, score) for score in SCORES}
        if split == "test":
            scores = zip(class_metrics(names), scoring.per_class(counts, "f1_macro"), strict=True)
            present = scoring.present(counts)
            metrics |= {name: float(f1) for i, (name, f1) in enumerate(scores) if present[i]}
    return metrics, details
