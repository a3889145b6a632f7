"""Generated datasets, and Fashion-MNIST, as files that both sides read."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Shape:
    rows: int
    features: int
    classes: int
    sizes: tuple[int, int, int]  # the k to sweep: first, last, step
    image: tuple[int, ...] | None = None
    suffix: str = ".npz"

    @property
    def name(self) -> str:
        return f"{self.rows:,} x {self.features:,}, {self.classes} classes"

    def generate(self) -> tuple[np.ndarray, np.ndarray]:
        """Overlapping classes in a latent space with a falling spectrum, bent and with noise."""
        rng, rank = np.random.default_rng(self.features), min(self.features, 96)
        labels = rng.permutation(np.arange(self.rows) % self.classes)
        centres = rng.normal(size=(self.classes, rank)) * (0.5 if rank > 20 else 0.9)
        mixing = rng.normal(size=(rank, self.features)) / np.arange(2, rank + 2)[:, None] ** 0.7
        features = np.empty((self.rows, self.features), np.float32)
        for start in range(0, self.rows, 5000):
            chosen = labels[start : start + 5000]
            latent = centres[chosen] + rng.normal(size=(len(chosen), rank))
            noise = rng.standard_normal((len(chosen), self.features), np.float32)
            features[start : start + 5000] = np.tanh(latent @ mixing / 2) + 0.1 * noise
        return features, labels

    def file(self, folder: Path) -> Path:
        path = folder / f"{self.rows}x{self.features}{self.suffix}"
        if not path.exists():
            features, labels = self.generate()
            if self.suffix == ".npz":
                validation, test = round(0.72 * self.rows), round(0.8 * self.rows)
                _save(
                    path,
                    features,
                    labels,
                    slice(validation),
                    slice(validation, test),
                    slice(test, None),
                )
            else:
                import pyarrow as pa
                import pyarrow.csv

                columns = {f"x{n}": column for n, column in enumerate(features.T)}
                pyarrow.csv.write_csv(pa.table(columns | {"label": labels}), path)
        return path


SHAPES = [
    Shape(150, 4, 3, (1, 4, 1)),
    Shape(400, 10_304, 40, (8, 64, 8), (112, 92)),
    Shape(20_000, 3_072, 100, (8, 64, 8), (32, 32, 3)),
    Shape(600_000, 784, 10, (8, 64, 8), (28, 28)),
    Shape(1_000_000, 20, 5, (2, 16, 2), suffix=".csv"),
]


def _save(path: Path, features: np.ndarray, labels: np.ndarray, *sides: object) -> None:
    arrays = {}
    for name, rows in zip(("train", "val", "test"), sides, strict=True):
        arrays |= {f"x_{name}": features[rows], f"y_{name}": labels[rows]}
    np.savez(path, **arrays)


def fashion_mnist(folder: Path, copies: int = 1) -> Path:
    """On dimsweep's default split. Further copies of the rows get noise, so that all differ."""
    from dimsweep.data.builtin.fashion_mnist import load_fashion_mnist
    from dimsweep.data.splits.split import split_rows

    path = folder / f"fashion{copies}.npz"
    if not path.exists():
        source, rng = load_fashion_mnist(), np.random.default_rng(0)
        (split,) = split_rows(source, validation=0.1, test=0.2, seed=0)
        pixels = source.features
        noisy = [
            pixels ^ rng.integers(8, size=pixels.shape, dtype=np.uint8) for _ in range(copies - 1)
        ]
        offsets = len(pixels) * np.arange(copies)[:, None]
        sides = [(rows + offsets).ravel() for rows in (split.train, split.validation, split.test)]
        _save(path, np.concatenate([pixels, *noisy]), np.tile(source.labels, copies), *sides)
    return path
