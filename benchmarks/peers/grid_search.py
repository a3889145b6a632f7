"""`GridSearchCV` on two cores over a cached pipeline, with the sizes, scalings and C of `find`."""

import sys
import tempfile

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

STRENGTHS = [0.001, 0.01, 0.1, 1, 10]


class CommonScaler(TransformerMixin, BaseEstimator):
    def fit(self, X: np.ndarray, y: None = None) -> "CommonScaler":
        self.mean_, self.spread_ = X.mean(axis=0), np.sqrt(X.var(axis=0).mean())
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return (X - self.mean_) / self.spread_


def search(X: np.ndarray, y: np.ndarray, sizes: list[int]) -> GridSearchCV:
    steps = [("scale", None), ("reduce", None), ("classify", LogisticRegression(max_iter=5000))]
    grid = {
        "scale": [StandardScaler(), CommonScaler()],
        "reduce": ["passthrough", *map(PCA, sizes)],
        "classify__C": STRENGTHS,
    }
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    with tempfile.TemporaryDirectory() as cache:
        pipeline = Pipeline(steps, memory=cache)
        return GridSearchCV(pipeline, grid, scoring="f1_macro", cv=folds, n_jobs=2).fit(X, y)


if __name__ == "__main__":
    # Under this name the workers can import the scaler, and the cache can tell it again.
    from benchmarks.peers.grid_search import search

    arrays = np.load(sys.argv[1])
    print(search(arrays["X"].astype(float), arrays["y"], [*map(int, sys.argv[2:])]).best_score_)
