"""Fashion-MNIST in a few bytes a row, beside Faiss if `faiss-cpu` is installed.

Each side compresses the centred pixels, and the same logistic regression reads the rounded code.
"""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from time import perf_counter

import numpy as np

from benchmarks.shapes import fashion_mnist
from benchmarks.timing import Workspace, print_heading, print_row
from dimsweep.classifiers.logistic import Logistic
from dimsweep.reducers.linear.pca import PCA
from dimsweep.reducers.quantising import fit_quantiser

SIZES = (8, 16, 32)
WIDEST = 128  # a wider code scored lower on the validation rows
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


def candidates(train: np.ndarray, size: int) -> Iterator[tuple[str, Callable[[], Rounding]]]:
    for bits, shared in ((4, False), (max(1, 8 * size // WIDEST), True)):
        name = f"dimsweep, k={8 * size // bits} code_bits={bits} share_bits={str(shared).lower()}"
        yield name, partial(ours, train, size, bits, shared=shared)
    if not find_spec("faiss"):
        return
    scalar = [f"PCA{8 * size // bits},SQ{bits}" for bits in (8, 4)]
    for description in (*scalar, f"OPQ{size}_{8 * size},PQ{size}np"):
        yield f"Faiss, {description}", partial(theirs, train, size, description)


def run(workspace: Workspace) -> None:
    arrays = np.load(fashion_mnist(workspace.folder))
    mean = arrays["x_train"].mean(axis=0)
    train, test = ((arrays[side] - mean).astype(np.float32) for side in ("x_train", "x_test"))
    if not find_spec("faiss"):
        print("Faiss's rows need: pip install faiss-cpu\n")
    print_heading("Bytes", "Method", "Test accuracy", "Time to fit")
    for size in SIZES:
        for name, fit in candidates(train, size):
            if not workspace.wants(f"{size} bytes, {name}"):
                continue
            started = perf_counter()
            rounded = fit()
            seconds = perf_counter() - started
            classifier = Logistic().fit(rounded(train), arrays["y_train"])
            accuracy = classifier.score(rounded(test), arrays["y_test"])
            print_row(size, name, f"{accuracy:.4f}", f"{seconds:.1f} s")
