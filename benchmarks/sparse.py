"""A PCA sweep over sparse text that would take 20 GB dense, beside an expert's script."""

from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks.timing import DIMSWEEP, Workspace, print_heading, print_pair

ROWS, WORDS, LENGTH, CLASSES, TOPICS = 50_000, 100_000, 31, 10, 200
SIZES = (16, 128, 16)  # first, last, step


def documents() -> tuple[sparse.csr_array, np.ndarray]:
    """TF-IDF of short texts. Half of each one's words come from a topic that hints at its class."""
    from sklearn.feature_extraction.text import TfidfTransformer

    rng = np.random.default_rng(0)

    def zipf(count: int, flat: int, *size: int) -> np.ndarray:
        """Ranks below `count`, as likely as 1 / (rank + flat)."""
        return (flat * (1 + count / flat) ** rng.random(size)).astype(int) - flat

    topics = zipf(TOPICS, 10, ROWS)
    labels = np.where(rng.random(ROWS) < 0.9, topics % CLASSES, rng.integers(CLASSES, size=ROWS))
    words = zipf(WORDS, 20, ROWS, LENGTH)
    vocabularies = rng.integers(WORDS, size=(TOPICS, 2000))
    words[:, : LENGTH // 2] = vocabularies[topics[:, None], zipf(2000, 5, ROWS, LENGTH // 2)]
    places = np.arange(ROWS).repeat(LENGTH), words.ravel()
    counts = sparse.csr_array((np.ones(words.size, np.float32), places), shape=(ROWS, WORDS))
    return sparse.csr_array(TfidfTransformer().fit_transform(counts)), labels
