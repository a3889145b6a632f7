"""Samples of 500 rows from real datasets, each with the other rows to judge by."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

SAMPLE_ROWS, MOST_JUDGING_ROWS = 500, 4000


@dataclass(frozen=True)
class Sample:
    name: str
    X: np.ndarray
    y: np.ndarray
    other_X: np.ndarray
    other_y: np.ndarray

    def saved(self, folder: Path) -> Path:
        np.savez(path := folder / "sample.npz", X=self.X, y=self.y)
        return path


def samples(files: list[str], seeds: range) -> Iterator[Sample]:
    """Of Fashion-MNIST, the digits and each file, which may be followed by `:LABEL`."""
    from dimsweep.data.builtin.digits import load_digits
    from dimsweep.data.builtin.fashion_mnist import load_fashion_mnist
    from dimsweep.data.files import load_file
    from dimsweep.inference.blocks import dense

    named = (file.partition(":") for file in files)
    sources = (load_file(path, label=label or None) for path, _, label in named)
    for source in (load_fashion_mnist(), load_digits(), *sources):
        for seed in seeds:
            order = np.random.default_rng(seed).permutation(len(source.labels))
            drawn, others = order[:SAMPLE_ROWS], order[SAMPLE_ROWS:][:MOST_JUDGING_ROWS]
            parts = [
                (dense(source.features[rows]), source.labels[rows]) for rows in (drawn, others)
            ]
            yield Sample(source.name, *parts[0], *parts[1])
