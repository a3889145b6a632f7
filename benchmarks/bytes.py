"""Fashion-MNIST in a few bytes a row, beside Faiss. It needs `pip install faiss-cpu`.

Each side compresses the centred pixels, and the same logistic regression reads the rounded code.
Where a side has a choice of settings, it takes the best on the validation rows.
"""

from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter

import numpy as np

from benchmarks.shapes import fashion_mnist
from benchmarks.timing import Workspace, print_heading, print_row
from dimsweep.classifiers.logistic import Logistic
from dimsweep.reducers.linear.pca import PCA
from dimsweep.reducers.quantising import fit_quantiser

SIZES = (8, 16, 32)
SIDES = ("train", "val", "test")
Rounding = Callable[[np.ndarray], np.ndarray]  # from pixels to the numbers that the bytes stand for


def ours(train: np.ndarray, size: int, bits: int, *, shared: bool) -> Rounding:
    pca = PCA(8 * size // bits).fit(train)
    quantiser = fit_quantiser(pca.transform(train), bits, shared=shared)

    def rounded(rows: np.ndarray) -> np.ndarray:
        packed = quantiser.pack(pca.transform(rows))
        assert packed.shape[1] == size
        return quantiser.unpack(packed)

    return rounded


def theirs(train: np.ndarray, size: int, description: str) -> Rounding:
    import faiss

    index = faiss.index_factory(train.shape[1], description)
    index.train(train)
    assert index.sa_code_size() == size
    return lambda rows: index.index.sa_decode(index.sa_encode(rows))


def candidates(train: np.ndarray, size: int) -> Iterator[tuple[str, dict[str, Callable]]]:
    for name, shared, choices in (("dimsweep", False, (4, 2)), ("dimsweep, shared", True, (2, 1))):
        yield (
            name,
            {
                f"k={8 * size // bits} x {bits} bits": partial(
                    ours, train, size, bits, shared=shared
                )
                for bits in choices
            },
        )
    scalar = [f"PCA{8 * size // bits},SQ{bits}" for bits in (8, 4)]
    product = [f"OPQ{size}_{each * size},PQ{size}np" for each in (4, 8)]
    for name, descriptions in (("Faiss, PCA + scalar", scalar), ("Faiss, OPQ + PQ", product)):
        yield name, {each: partial(theirs, train, size, each) for each in descriptions}


def run(workspace: Workspace) -> None:
    arrays = np.load(fashion_mnist(workspace.folder))
    mean = arrays["x_train"].mean(axis=0)
    rows = {side: (arrays[f"x_{side}"] - mean).astype(np.float32) for side in SIDES}
    labels = {side: arrays[f"y_{side}"] for side in SIDES}

    def measure(setting: str, fit: Callable[[], Rounding]) -> tuple[float, float, str, float]:
        started = perf_counter()
        rounded = fit()
        seconds = perf_counter() - started
        classifier = Logistic().fit(rounded(rows["train"]), labels["train"])
        val, test = (classifier.score(rounded(rows[side]), labels[side]) for side in SIDES[1:])
        return val, test, setting, seconds

    print_heading("Bytes", "Method", "Setting", "Test accuracy", "Time to fit")
    for size in SIZES:
        for name, fits in candidates(rows["train"], size):
            if workspace.wants(f"{size} bytes, {name}"):
                results = [measure(*each) for each in fits.items()]
                _, test, setting, seconds = max(results, key=lambda result: result[0])
                print_row(size, name, setting, f"{test:.4f}", f"{seconds:.1f} s")
