"""Logistic regression where a search needs it most: many small fits, and sparse rows.

Times are CPU seconds on one thread. The peer is scikit-learn at its default tolerance, with enough
iterations to reach it. Agreement is on held-out rows, with that peer's predictions.
"""

from collections.abc import Iterator
from time import process_time

import numpy as np
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize, scale
from threadpoolctl import threadpool_limits

from benchmarks.timing import Workspace, print_heading, print_row
from dimsweep.arrays import Array, Matrix
from dimsweep.classifiers.logistic import Logistic
from dimsweep.estimator import Context

Case = tuple[str, Matrix, Array, list[tuple[int, float]], bool]
GRID = [(2**power, C) for power in range(9) for C in (0.001, 0.01, 0.1, 1.0, 10.0)]


def _words(rows: int, words: int, classes: int) -> tuple[Matrix, Array]:
    """Thirty words a row, by Zipf's law. One in eight is drawn from its class's own ranking."""
    random = np.random.default_rng(0)
    labels, frequency = random.integers(classes, size=rows), 1 / (np.arange(words) + 10)
    ranks = random.choice(words, (rows, 30), p=frequency / frequency.sum())
    rankings = np.array([random.permutation(words) for _ in range(classes)])
    drawn = np.where(random.random(ranks.shape) < 1 / 8, rankings[labels[:, None], ranks], ranks)
    places = (np.repeat(np.arange(rows), 30), drawn.ravel())
    return normalize(sparse.csr_array((np.ones(drawn.size), places), (rows, words))), labels


def _cases() -> Iterator[Case]:
    for rows, classes in ((500, 2), (500, 10), (500, 26), (5000, 10)):
        X, y = make_classification(
            rows, 600, n_informative=40, n_redundant=400, n_classes=classes, random_state=0
        )
        codes = PCA(256, random_state=0).fit_transform(scale(X))
        yield f"{len(GRID)} fits for scoring, {rows} rows, {classes} classes", codes, y, GRID, True
    yield "sparse, 50,000 x 100,000", *_words(62_500, 100_000, 20), [(100_000, 1.0)], False


def run(workspace: Workspace) -> None:
    print_heading("Fits", "dimsweep", "scikit-learn", "Lead", "Agreement")
    for name, X, y, grid, scoring_only in _cases():
        if not workspace.wants(name):
            continue
        cut = len(y) * 4 // 5
        train, labels, sizes = X[:cut], y[:cut], [size for size, _ in grid]
        ours, context = [Logistic(C) for _, C in grid], Context(scoring_only=scoring_only)
        with threadpool_limits(1):
            started = process_time()
            list(Logistic.fit_together(ours, sizes, train, labels, context))
            between = process_time()
            peers = [
                LogisticRegression(C=C, max_iter=5000).fit(train[:, :k], labels) for k, C in grid
            ]
            seconds, peer_seconds = between - started, process_time() - between
        same = [
            model.predict(X[cut:, :size]) == peer.predict(X[cut:, :size])
            for model, peer, size in zip(ours, peers, sizes, strict=True)
        ]
        lead = f"{peer_seconds / seconds:.1f}x"
        print_row(name, f"{seconds:.2f} s", f"{peer_seconds:.2f} s", lead, f"{np.mean(same):.1%}")
