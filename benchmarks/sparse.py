"""A PCA sweep over sparse text that would take 20 GB dense, beside an expert's script."""

from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks.peers.expert_sparse import CSR_PARTS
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


def file(folder: Path) -> Path:
    """Both sides read their training, validation and test rows from it."""
    path = folder / "documents.npz"
    if not path.exists():
        (features, labels), arrays = documents(), {}
        validation, test = round(0.72 * ROWS), round(0.8 * ROWS)
        sides = {
            "train": slice(validation),
            "val": slice(validation, test),
            "test": slice(test, None),
        }
        for name, rows in sides.items():
            arrays |= {f"x_{name}_{part}": getattr(features[rows], part) for part in CSR_PARTS}
            arrays[f"y_{name}"] = labels[rows]
        np.savez(path, **arrays)
    return path


def run(workspace: Workspace) -> None:
    if not workspace.wants(name := f"{ROWS:,} x {WORDS:,}, eight k up to {SIZES[1]}"):
        return
    path = file(workspace.folder)
    # Like the expert, it leaves TF-IDF as it is, and standardises the code.
    settings = (f"reducer.k={':'.join(map(str, SIZES))}", "scaling=none", "code_scaling=standard")
    ours, expert = workspace.in_turns(
        (*DIMSWEEP, "train", "-m", "data=file", f"data.path={path}", *settings),
        ("-m", "benchmarks.peers.expert_sparse", path, *SIZES),
    )
    print_heading("Sweep", "dimsweep: time, peak, mean test F1", "Expert", "Lead")
    print_pair(name, ours, expert)
