"""The metrics that can rank settings, and what to call metrics in tables and figures."""

import re
from collections.abc import Sequence

SCORES = ("f1_macro", "accuracy", "precision_macro", "recall_macro", "balanced_accuracy", "roc_auc")
RANKING_METRICS = (*(f"val/{score}" for score in SCORES), "val/reconstruction_mse")
OBJECTIVES = (*RANKING_METRICS, "k", "code_bytes", "fit_seconds")

_WORDS = {
    "f1_macro": "F1",
    "precision_macro": "precision",
    "recall_macro": "recall",
    "balanced_accuracy": "balanced accuracy",
    "roc_auc": "ROC AUC",
    "code_bytes": "bytes",
    "reconstruction_mse": "MSE",
    "fit_seconds": "seconds",
}


def is_score(metric: str) -> bool:
    """Scores run from 0 to 1 and higher is better. For every other objective, lower is."""
    return metric.partition("/")[2] in SCORES


def badness(metric: str, value: float) -> float:
    """Sorts the best first."""
    return -value if is_score(metric) else value


def on_test(metric: str) -> str:
    return metric.replace("val/", "test/", 1)


def title(metric: str) -> str:
    if metric.startswith("test/f1/"):
        return metric.removeprefix("test/f1/")
    metric = metric.replace("refit/test/", "refit/")  # a refit has no other score
    return " ".join(_WORDS.get(part, part) for part in metric.split("/"))


def class_metrics(classes: Sequence[str]) -> list[str]:
    """A distinct `test/f1/<class>` for each class, within what MLflow allows in a name."""
    names: dict[str, str] = {}
    for name in classes:
        parts = re.sub(r"[^\w ./-]", "_", name[:200]).split("/")
        safe = "/".join(part if part.strip(". ") else "_" for part in parts).strip()
        while safe.lower() in names:  # some databases ignore case
            safe += f"_{len(names)}"
        names[safe.lower()] = f"test/f1/{safe}"
    return list(names.values())
