"""Puts a trial's fits together as one result."""

from collections import Counter
from typing import Any

import numpy as np

from dimsweep import scoring
from dimsweep.arrays import Array
from dimsweep.data.dataset import Source
from dimsweep.data.splits.partition import Partition
from dimsweep.inference.blocks import is_sparse
from dimsweep.metric_names import class_metrics
from dimsweep.scoring import Predictions
from dimsweep.trial.fits import Fitted
from dimsweep.trial.result import Result

VERDICTS = ("failed", "inconclusive", "passed")  # the worst first


def pooled(folds: list[Fitted]) -> Predictions:
    """Every fold's predictions for its own held-out rows, one fold after another."""
    return Predictions.joined([fold.predictions["val"] for fold in folds])


def assemble(
    key: str,
    partition: Partition,
    folds: list[Fitted],
    final: Fitted,
    rivals: dict[int, Predictions],
    score: str,
) -> Result:
    """`rivals` are the pooled predictions of all that were compared by `score`, if several were."""
    source, product = partition.source, final.product
    assert product
    names = [str(name) for name in source.classes]
    metrics: dict[str, float] = {
        "k": final.size,
        "data/rows": len(source.labels),
        "data/features": source.schema.width,
        "data/encoded_features": product.encoded_features,
        "data/classes": len(names),
    }
    if is_sparse(source.features):
        metrics["data/entries_per_row"] = source.features.size / len(source.labels)
    details = {"classes": np.array(names), **product.details}
    sides: dict[str, tuple[Array, Predictions]] = {}
    if folds:
        sizes = [len(fold.validation) for fold in partition.folds]
        sides["val"] = np.concatenate([fold.validation for fold in partition.folds]), pooled(folds)
        if all("val" in fold.errors for fold in folds):
            errors = [fold.errors["val"] for fold in folds]
            metrics["val/reconstruction_mse"] = float(np.average(errors, weights=sizes))
        if partition.is_folded:
            details["val_folds"] = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    if "test" in final.predictions:
        sides["test"] = partition.final.test, final.predictions["test"]
        metrics |= _class_scores(final.predictions["test"], names)
        if "test" in final.errors:
            metrics["test/reconstruction_mse"] = final.errors["test"]
    for side, (positions, predictions) in sides.items():
        metrics |= {f"{side}/{name}": value for name, value in predictions.scores().items()}
        details |= _side_details(side, source, positions, predictions)
    if rivals:
        details |= _rival_details(list(rivals.values()), score, details.get("val_groups"))

    # With folds the stored model had no validation rows, so the curves are the first fold's.
    curved = folds[0] if folds else final
    findings = [found for fitted in (*folds, final) for found in fitted.findings]
    for found in final.findings:
        metrics |= found.metrics
        details |= found.arrays
    if any(found.metrics.get("converged") == 0 for found in findings):
        metrics["converged"] = 0.0
    judged = [found for found in reversed(findings) if found.message]
    worst = min(judged, key=lambda found: (*VERDICTS, None).index(found.verdict), default=None)
    return Result(
        key,
        metrics,
        details,
        product.model,
        curved.epochs,
        warnings=list(dict.fromkeys(found.warning for found in findings if found.warning)),
        verdict=worst.verdict if worst else None,
        message=worst.message if worst else None,
        fold_scores=_fold_scores(folds) if partition.is_folded else {},
        tables=product.tables | _picked_features(final, folds if partition.is_folded else []),
        tags={name: text for found in findings for name, text in found.tags.items()},
        unstorable=product.unstorable,
    )


def _side_details(
    side: str, source: Source, positions: Array, predictions: Predictions
) -> dict[str, Array]:
    small = np.min_scalar_type(predictions.classes)
    details = {
        f"{side}_rows": source.row_numbers[positions].astype(np.int32),
        f"{side}_labels": predictions.labels.astype(small),
        f"{side}_predicted": predictions.predicted.astype(small),
    }
    if predictions.leanings is not None:
        kind = "probabilities" if predictions.are_probabilities else "leanings"
        details[f"{side}_{kind}"] = predictions.leanings
    if source.units is not None:
        details[f"{side}_groups"] = source.units[positions].astype(np.int32)
    return details


def _rival_details(rivals: list[Predictions], score: str, units: Array | None) -> dict[str, Array]:
    """What it takes to make the choice again on resampled rows, and so to correct for it."""
    return {
        "rival_score": np.array(score),
        "rival_values": np.array([rival.score(score) for rival in rivals]),
        "rival_influences": np.array([rival.influence(score, units) for rival in rivals], "f4"),
    }


def _class_scores(predictions: Predictions, names: list[str]) -> dict[str, float]:
    counts = predictions.counts
    scores = zip(class_metrics(names), scoring.per_class(counts, "f1_macro"), strict=True)
    present = scoring.present(counts)
    return {name: float(f1) for number, (name, f1) in enumerate(scores) if present[number]}


def _fold_scores(folds: list[Fitted]) -> dict[str, list[float]]:
    each = [fold.predictions["val"].scores() for fold in folds]
    shared = [name for name in each[0] if all(name in scores for scores in each)]
    return {name: [scores[name] for scores in each] for name in shared}


def _picked_features(final: Fitted, folds: list[Fitted]) -> dict[str, list[list[Any]]]:
    """The stored model's features in order, then those that only some fold chose."""
    if not final.picked:
        return {}
    votes = Counter(name for fold in folds or [final] for name in fold.picked)
    ranks: dict[str, int | None] = {name: rank for rank, name in enumerate(final.picked, 1)}
    ranks |= {name: None for name, _ in votes.most_common() if name not in ranks}
    rows = [[name, rank, votes[name], len(folds) or 1] for name, rank in ranks.items()]
    return {"selected_features.csv": [["feature", "rank", "chosen_in_folds", "folds"], *rows]}
