"""Tran's three ways for PCA to fail, each on generated data and beside an autoencoder.

Every code is one number. Writes where_pca_fails.png, and logs to an experiment of that name.
"""

import matplotlib.pyplot as plt
import numpy as np

import dimsweep

ROWS = 3000
COLOURS = np.array(["#0072B2", "#E69F00", "#009E73"])
NETWORK = ("reducer=autoencoder", "reducer.hidden=[32,32]", "reducer.activation=elu")
METHODS = {
    "PCA": ("reducer=pca",),
    "autoencoder": NETWORK,
    "autoencoder, tuned on labels": (*NETWORK, "classifier=softmax", "classifier.dropout=0"),
}
rng = np.random.default_rng(0)


def curved() -> tuple[np.ndarray, np.ndarray]:
    """Three stretches of a horseshoe, whose ends fall together on any straight axis."""
    angle = rng.uniform(0, 1.5 * np.pi, ROWS)
    points = np.column_stack([np.cos(angle), 1.3 * np.sin(angle)])
    return points + rng.normal(0, 0.05, (ROWS, 2)), (angle // (np.pi / 2)).astype(int)


def not_gaussian() -> tuple[np.ndarray, np.ndarray]:
    """Two rays, with the axis of most variance running between them."""
    labels = rng.integers(2, size=ROWS)
    length = rng.uniform(0.5, 4, ROWS)
    points = np.column_stack([length, 0.25 * length * (2 * labels - 1)])
    return points + rng.normal(0, 0.04, (ROWS, 2)), labels


def noisy() -> tuple[np.ndarray, np.ndarray]:
    """Nearly all the variance is noise, and the classes differ across it."""
    labels = rng.integers(2, size=ROWS)
    return np.column_stack([rng.normal(0, 3, ROWS), rng.normal(0.2 * labels, 0.03)]), labels


CASES = {"Non-linear": curved, "Not Gaussian": not_gaussian, "Variance that is noise": noisy}
figure, grid = plt.subplots(len(CASES), 1 + len(METHODS), figsize=(11, 6.6), layout="constrained")
for (case, generate), (first, *others) in zip(CASES.items(), grid, strict=True):
    X, y = generate()
    first.scatter(*X[:600].T, c=COLOURS[y[:600]], s=5)
    first.set(title=case, xticks=[], yticks=[])
    for (method, overrides), axes in zip(METHODS.items(), others, strict=True):
        shared = ("reducer.k=1", "scaling=center", "classifier=svm", "experiment=where_pca_fails")
        table = dimsweep.run_sweep(X, y, *shared, *overrides)
        code = dimsweep.load_model(table.attrs["best_model"]).transform(X)[:, 0]
        bins = np.histogram_bin_edges(code, 40)
        for label in np.unique(y):
            axes.hist(code[y == label], bins, color=COLOURS[label], alpha=0.65)
        accuracy = table["test/accuracy"][0]
        axes.set(xticks=[], yticks=[], xlabel="code")
        axes.set_title(f"{method}: {accuracy:.0%}", fontsize=10)
        print(f"{case}, {method}: test accuracy {accuracy:.3f}")
figure.savefig("where_pca_fails.png", dpi=100)
print("Wrote where_pca_fails.png.")
