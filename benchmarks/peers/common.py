"""Loading and logging, as every peer does them."""

import matplotlib

matplotlib.use("agg")

import matplotlib.pyplot as plt
import mlflow
import numpy as np
from sklearn.metrics import ConfusionMatrixDisplay, accuracy_score, f1_score
from sklearn.model_selection import train_test_split


def load(path: str) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Each split's float32 features and labels."""
    if path.endswith(".npz"):
        arrays = np.load(path)
        return {
            name: (arrays[f"x_{name}"].astype(np.float32, copy=False), arrays[f"y_{name}"])
            for name in ("train", "val", "test")
        }
    import pandas as pd

    table = pd.read_csv(path)
    y = table.pop("label").to_numpy()
    X = table.to_numpy(np.float32)
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)
    X, X_val, y, y_val = train_test_split(X, y, test_size=0.1, stratify=y, random_state=0)
    return {"train": (X, y), "val": (X_val, y_val), "test": (X_test, y_test)}


def log_scores(outcomes: dict[str, tuple[np.ndarray, np.ndarray]]) -> None:
    """From the labels and predictions of "val" and "test"."""
    metrics = {}
    for name, pair in outcomes.items():
        metrics[f"{name}/f1_macro"] = f1_score(*pair, average="macro")
        metrics[f"{name}/accuracy"] = accuracy_score(*pair)
    mlflow.log_metrics(metrics)
    few = len(np.unique(outcomes["test"][0])) <= 20
    display = ConfusionMatrixDisplay.from_predictions(
        *outcomes["test"], normalize="true", include_values=few
    )
    mlflow.log_figure(display.figure_, "confusion_matrix.png")
    plt.close(display.figure_)
