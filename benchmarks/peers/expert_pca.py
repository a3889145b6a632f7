"""One process, one whitened decomposition sliced for each k, and warm starts."""

import copy
import sys

import mlflow
import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.peers.common import load, log_scores


def sweep(data: dict[str, tuple[np.ndarray, np.ndarray]], sizes: range) -> None:
    X, y = data.pop("train")
    scaler, pca = StandardScaler(copy=False), PCA(sizes[-1], whiten=True)
    codes = pca.fit_transform(scaler.fit_transform(X))
    held_out = {name: (pca.transform(scaler.transform(X)), y) for name, (X, y) in data.items()}
    scaler.copy = True
    classifier = LogisticRegression(max_iter=5000, warm_start=True)
    for k in sizes:
        with mlflow.start_run():
            mlflow.log_param("k", k)
            if hasattr(classifier, "coef_"):
                classifier.coef_ = np.pad(classifier.coef_, [(0, 0), (0, sizes.step)])
            classifier.fit(codes[:, :k], y)
            log_scores(
                {name: (y, classifier.predict(Z[:, :k])) for name, (Z, y) in held_out.items()}
            )
            sliced = copy.copy(pca)
            sliced.n_components_, sliced.components_ = k, pca.components_[:k]
            sliced.explained_variance_ = pca.explained_variance_[:k]
            model = make_pipeline(scaler, sliced, classifier)
            mlflow.sklearn.log_model(model, name="model", pip_requirements=["scikit-learn"])


if __name__ == "__main__":
    first, last, step = map(int, sys.argv[2:])
    sweep(load(sys.argv[1]), range(first, last + 1, step))
