"""Runs `find` on 500 rows, and judges its `smallest` model on rows that it never saw."""

import contextlib
import io
import os
import warnings
from dataclasses import replace

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.preprocessing import StandardScaler

from benchmarks.peers.grid_search import STRENGTHS, CommonScaler
from benchmarks.samples import Sample, samples
from benchmarks.timing import Workspace, print_heading, print_row, stored_runs

HINDSIGHT_SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256)


def hindsight(sample: Sample) -> tuple[float, int]:
    """The best accuracy of any PCA + logistic pipeline on the other rows, and its k."""
    found = []
    sizes = [k for k in HINDSIGHT_SIZES if k <= sample.X.shape[1]]
    for scaler in (StandardScaler(), CommonScaler()):
        pca = PCA(sizes[-1], svd_solver="full")
        codes = pca.fit_transform(scaler.fit_transform(sample.X.astype(float)))
        others = pca.transform(scaler.transform(sample.other_X.astype(float)))
        for k in sizes:
            classifier = LogisticRegression(max_iter=5000, warm_start=True)
            for C in STRENGTHS:
                classifier.set_params(C=C).fit(codes[:, :k], sample.y)
                found.append((classifier.score(others[:, :k], sample.other_y), -k))
    accuracy, k = max(found)
    return accuracy, -k


def find(workspace: Workspace, sample: Sample, *overrides: str) -> tuple[dict, np.ndarray | None]:
    """The sweep's metrics, and what `smallest` makes of the other rows if there is one."""
    import dimsweep
    from dimsweep.cli.main import main

    with workspace.project() as folder, contextlib.chdir(folder):
        with contextlib.redirect_stdout(io.StringIO()):
            assert main(["find", str(sample.saved(folder)), *overrides]) == 0
        (sweep,) = [run for run in stored_runs(folder) if "best/k" in run.metrics]
        if "smallest/k" not in sweep.metrics:
            return sweep.metrics, None
        return sweep.metrics, dimsweep.load_model("smallest").predict(sample.other_X)


def run(workspace: Workspace) -> None:
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    warnings.simplefilter("ignore")
    if workspace.wants("real labels"):
        with_real_labels(workspace)
    if workspace.wants("shuffled labels"):
        with_shuffled_labels(workspace)


def with_real_labels(workspace: Workspace) -> None:
    print_heading("Sample", "k", "Hindsight's k", "Accuracy lost", "Expected F1", "True F1")
    losses, ratios, covered, errors = [], [], [], []
    for sample in samples(workspace.files, range(3)):
        if len(sample.other_y) < 500:
            continue
        numbers, predicted = find(workspace, sample, "reducer=none,pca", "code_bits=32")
        accuracy, k = hindsight(sample)
        if predicted is None:
            print_row(sample.name, "none", k, "", "", "")
            continue
        truth = f1_score(sample.other_y, predicted, average="macro")
        expected, low, high = (numbers[f"smallest/expected{end}"] for end in ("", "_low", "_high"))
        losses.append(accuracy - np.mean(predicted == sample.other_y))
        ratios.append(numbers["smallest/k"] / k)
        covered.append(low <= truth <= high + 1e-9)
        errors.append(expected - truth)
        span = f"{expected:.3f} ({low:.3f} to {high:.3f})"
        print_row(
            sample.name, int(numbers["smallest/k"]), k, f"{losses[-1]:.4f}", span, f"{truth:.3f}"
        )
    print(
        f"\nMean loss {np.mean(losses):.4f}, at {np.exp(np.mean(np.log(ratios))):.2f} times "
        f"hindsight's k. {sum(covered)} of {len(covered)} intervals cover the true F1, and the "
        f"expected F1 is off by {np.mean(errors):+.4f} on average.\n"
    )


def with_shuffled_labels(workspace: Workspace) -> None:
    """With every reducer, since each one is another chance to be lucky."""
    print_heading("Shuffled labels", "Runs", "That recommend a code")
    outcomes: dict[str, list[bool]] = {}
    for number, sample in enumerate(samples(workspace.files, range(4))):
        shuffled = replace(sample, y=np.random.default_rng(number).permutation(sample.y))
        outcomes.setdefault(sample.name, []).append("smallest/k" in find(workspace, shuffled)[0])
    for name, fooled in outcomes.items():
        print_row(name, len(fooled), sum(fooled))
