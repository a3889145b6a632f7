"""Each reducer and classifier beside scikit-learn or plain Lightning, each in its own process.

A reducer's score is its reconstruction error on held-out rows. A classifier's is its accuracy, on
PCA codes of up to 32 numbers. Both sides train networks for the same epochs on the same batches.
The linear autoencoder is solved exactly, so its peer gets the epochs that it needs to come close.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

import numpy as np

from benchmarks.shapes import SHAPES, Shape
from benchmarks.timing import Workspace, inside, print_heading, print_pair

UNPRETRAINED = "stacked_autoencoder, no pretraining"
REDUCERS = (
    *("pca", "linear_autoencoder", "autoencoder"),
    *("stacked_autoencoder", UNPRETRAINED, "conv_autoencoder"),
)
CLASSIFIERS = ("logistic", "logistic, no reduction", "svm", "knn", "softmax")
# The most training rows that a case is given. Beyond them a peer takes many minutes.
ROWS = {
    "logistic, no reduction": 50_000,
    "svm": 54_000,
    "knn": 100_000,
    "stacked_autoencoder": 100_000,
    UNPRETRAINED: 100_000,
    "conv_autoencoder": 5_000,
}
HELD_OUT = 16_000
CLOSE, LONGEST = 0.01, 32  # to PCA's error; and the most times the usual epochs that it may take
Fit = Callable[[np.ndarray, np.ndarray], Callable[[np.ndarray], np.ndarray]]


def _schedule(rows: int) -> dict[str, int]:
    return {"epochs": 20, "batch_size": 32} if rows < 1000 else {"epochs": 2, "batch_size": 256}


def ours(case: str, shape: Shape, k: int) -> Fit:
    from dimsweep.classifiers import knn, logistic, softmax, svm
    from dimsweep.reducers.autoencoders import convolutional as conv_autoencoder
    from dimsweep.reducers.autoencoders import dense as autoencoder
    from dimsweep.reducers.autoencoders import stacked as stacked_autoencoder
    from dimsweep.reducers.linear import pca

    if "autoencoder" in case or case == "softmax":
        import dimsweep.networks.groups  # noqa: F401  (imports are not timed on either side)
    if case == "svm":
        import sklearn.svm
    if case == "knn":
        import sklearn.neighbors  # noqa: F401
    network = {"k": k, "output": "linear", **_schedule(shape.rows)}
    estimator = {
        "pca": lambda: pca.PCA(k),
        "linear_autoencoder": lambda: autoencoder.Autoencoder(k=k, activation="linear"),
        "autoencoder": lambda: autoencoder.Autoencoder(**network),
        "stacked_autoencoder": lambda: stacked_autoencoder.StackedAutoencoder(
            pretrain_epochs=0 if case == UNPRETRAINED else None, **network
        ),
        "conv_autoencoder": lambda: conv_autoencoder.ConvAutoencoder(
            image_shape=shape.image, **network
        ),
        "logistic": logistic.Logistic,
        "svm": svm.SVM,
        "knn": knn.KNN,
        "softmax": lambda: softmax.Softmax(**_schedule(shape.rows)),
    }[case.partition(",")[0]]()
    return _fitting(estimator)


def _fitting(estimator: object) -> Fit:
    def fit(X: np.ndarray, y: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        estimator.fit(X, y)
        return getattr(estimator, "predict", None) or (
            lambda X: estimator.inverse_transform(estimator.transform(X))
        )

    return fit


def plain(case: str, shape: Shape, k: int, longer: int = 1) -> Fit:
    from sklearn import decomposition, linear_model, neighbors, svm

    estimators = {
        "pca": decomposition.PCA(k),
        # At its default tolerance it stops further than 1e-4 from the optimum.
        "logistic": linear_model.LogisticRegression(tol=1e-6, max_iter=5000),
        "svm": svm.SVC(C=10),
        "knn": neighbors.KNeighborsClassifier(),
    }
    if (name := case.partition(",")[0]) in estimators:
        return _fitting(estimators[name])
    from torch import nn

    from benchmarks.peers import lightning

    def fit(X: np.ndarray, y: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        width, (epochs, batch) = X.shape[1], _schedule(shape.rows).values()
        if case == "softmax":
            lightning.fit(network := nn.Linear(width, shape.classes), X, y, epochs, batch, 0.005)
            return lambda X: lightning.apply(network, X).argmax(axis=1)
        network = {
            "linear_autoencoder": lambda: lightning.dense([width, k, width], nn.Identity),
            "autoencoder": lambda: lightning.dense([width, k, width], nn.ReLU),
            "stacked_autoencoder": lambda: nn.Sequential(
                *(
                    lightning.dense(widths, nn.LeakyReLU)
                    for widths in ([width, 512, 128, k], [k, 128, 512, width])
                )
            ),
            "conv_autoencoder": lambda: lightning.convolutional(shape.image, k),
        }[name]()
        if case == "stacked_autoencoder":
            lightning.pretrain(*network, X, max(1, epochs // 10), batch, 0.003)
        lightning.fit(network, X, X, longer * epochs, batch, 0.003)
        return lambda X: lightning.apply(network, X)

    return fit


def arrays_file(shape: Shape, folder: Path) -> Path:
    from sklearn.decomposition import PCA

    path = folder / f"fit{shape.rows}x{shape.features}.npz"
    if not path.exists():
        X, y = shape.generate()
        X /= X[:20_000].std(axis=0)
        np.savez(
            path,
            X=X,
            y=y,
            codes=PCA(min(32, shape.features), random_state=0).fit(X[:20_000]).transform(X),
        )
    return path


def main(side: str, case: str, number: str, path: str) -> None:
    shape, arrays = SHAPES[int(number)], np.load(path)
    X, y = arrays["X" if case in REDUCERS or "," in case else "codes"], arrays["y"]
    held = min(HELD_OUT, len(y) // 5)
    train = slice(held, held + ROWS.get(case, len(y)))
    k, rows = min(32, shape.features // 2), X[: min(held, 1000)]

    def timed(fit: Fit) -> tuple[float, float]:
        started = perf_counter()
        apply = fit(X[train], y[train])
        if case in REDUCERS:
            return perf_counter() - started, float(np.mean((apply(rows) - rows) ** 2))
        accuracy = float(np.mean(apply(X[:held]) == y[:held]))
        return perf_counter() - started, accuracy

    seconds, score = timed({"ours": ours, "plain": plain}[side](case, shape, k))
    if (side, case) == ("plain", "linear_autoencoder"):  # only its last attempt is counted
        optimum, longer = timed(plain("pca", shape, k))[1], 1
        while score > (1 + CLOSE) * optimum and (longer := 2 * longer) <= LONGEST:
            seconds, score = timed(plain(case, shape, k, longer))
    print(json.dumps([seconds, score]))


def run(workspace: Workspace) -> None:
    print_heading("Fit", "dimsweep: time, peak, score", "Plain way", "Lead")
    for number, shape in enumerate(SHAPES):
        for case in (*REDUCERS, *CLASSIFIERS):
            if workspace.wants(name := f"{case}, {shape.name}") and (
                shape.image or "conv" not in case
            ):
                arguments, here = (
                    (case, number, arrays_file(shape, workspace.folder)),
                    workspace.folder,
                )
                print_pair(
                    name,
                    *(
                        inside(__name__, side, *arguments, folder=here)
                        for side in ("ours", "plain")
                    ),
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
