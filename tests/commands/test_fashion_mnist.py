"""The headline sweep, on the real images."""

import subprocess
import sys

import pandas as pd
import pytest

from dimsweep.data.builtin.fashion_mnist import find_local
from harness import ROOT, require


def test_the_headline_sweep(project):
    require(find_local(), "Fashion-MNIST: run 'make data'")
    command = [sys.executable, "-m", "src.train", "-m", "reducer=pca", "reducer.k=130:145"]
    finished = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert finished.stderr == ""
    swept = {run.data.metrics["k"]: run for run in project.runs()}
    assert sorted(swept) == list(range(130, 146))
    assert min(run.data.metrics["test/f1_macro"] for run in swept.values()) >= 0.835

    project.run("train", "reducer.variance=0.9")
    alone = project.runs()[-1]
    assert 135 <= alone.data.metrics["k"] <= 139
    pair = alone, swept[alone.data.metrics["k"]]
    first, second = (
        pd.read_parquet(project.artifacts(run) / "predictions.parquet") for run in pair
    )
    assert (first.predicted == second.predicted).mean() >= 0.998
    scores = [run.data.metrics["test/f1_macro"] for run in pair]
    assert scores[0] == pytest.approx(scores[1], abs=0.001)

    project.run("train", "reducer.elbow=true")
    assert project.runs()[-1].data.metrics["k"] == 3
