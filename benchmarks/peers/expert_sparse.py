"""One process, one float32 TruncatedSVD sliced for each k, and warm starts."""

import copy
import sys

import mlflow
import numpy as np
from scipy.sparse import csr_array
from sklearn.decomposition import TruncatedSVD
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.peers.common import log_scores

CSR_PARTS = ("data", "indices", "indptr", "shape")


def load(path: str, name: str) -> tuple[csr_array, np.ndarray]:
    arrays = np.load(path)
    *parts, shape = (arrays[f"x_{name}_{part}"] for part in CSR_PARTS)
    return csr_array(tuple(parts), shape=shape), arrays[f"y_{name}"]


def sweep(path: str, sizes: range) -> None:
    X, y = load(path, "train")
    svd = TruncatedSVD(sizes[-1], random_state=0)
    codes = svd.fit_transform(X)
    held_out = {name: load(path, name) for name in ("val", "test")}
    held_out = {name: (svd.transform(X), y) for name, (X, y) in held_out.items()}
    head = make_pipeline(StandardScaler(), LogisticRegression(max_iter=5000, warm_start=True))
    for k in sizes:
        with mlflow.start_run():
            mlflow.log_param("k", k)
            if k > sizes.start:
                head[-1].coef_ = np.pad(head[-1].coef_, [(0, 0), (0, sizes.step)])
            head.fit(codes[:, :k], y)
            log_scores({name: (y, head.predict(Z[:, :k])) for name, (Z, y) in held_out.items()})
            sliced = copy.copy(svd)
            sliced.n_components, sliced.components_ = k, svd.components_[:k]
            model = make_pipeline(sliced, head)
            mlflow.sklearn.log_model(model, name="model", pip_requirements=["scikit-learn"])


if __name__ == "__main__":
    first, last, step = map(int, sys.argv[2:])
    sweep(sys.argv[1], range(first, last + 1, step))
