"""`transform` and `predict` on files of 0.3 and 3 GB, as whole processes."""

import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from benchmarks.timing import (
    DIMSWEEP,
    REPEATS,
    Workspace,
    middle,
    print_heading,
    print_pair,
    python,
)
from dimsweep.models import load_model

WIDTH, K, BLOCK_ROWS = 768, 32, 20_000
SIZES = {"0.3 GB": 5, "3 GB": 50}  # in blocks
LAYOUTS = {"npy": ".npy", "Parquet columns": ".parquet", "Parquet vectors": ".parquet"}


def run(workspace: Workspace) -> None:
    if shutil.disk_usage(workspace.folder).free < 5e9:
        raise SystemExit(f"This needs 5 GB of free disk in {workspace.folder}.")
    print_heading("Case", "dimsweep", "A hand-written loop", "Ratio")
    random = np.random.default_rng(0)
    labels = random.integers(10, size=BLOCK_ROWS)
    block = (0.2 * random.normal(size=(10, WIDTH)))[labels] + random.normal(
        3, 1, (BLOCK_ROWS, WIDTH)
    )
    block = block.astype(np.float32)
    for layout, suffix in LAYOUTS.items():
        sizes = [size for size in SIZES if workspace.wants(f"{layout}, {size}")]
        if not sizes:
            continue
        with workspace.project() as folder:
            _train(folder, _table(block[:2000], layout).append_column("label", [labels[:2000]]))
            for size in sizes:
                _write(folder / f"rows{suffix}", block, layout, SIZES[size])
                for command in ("transform", "predict"):
                    _compare(f"{command}: {layout}, {size}", command, suffix, folder)


def _compare(case: str, command: str, suffix: str, folder: Path) -> None:
    source = f"rows{suffix}"
    ours = (*DIMSWEEP, command, "best", source, "-o", f"ours{suffix}")
    peer = ("-m", "benchmarks.peers.streaming", command, "arrays.npz", source, f"peer{suffix}")
    cache = {"DIMSWEEP_DATA_DIR": str(folder / "cache")}
    rounds = [[python(*c, folder=folder, **cache) for c in (ours, peer)] for _ in range(REPEATS)]
    found, expected = (_read(folder / f"{side}{suffix}") for side in ("ours", "peer"))
    assert np.isclose(found, expected, atol=1e-3).mean() > 0.9999
    print_pair(case, *(middle(list(runs)) for runs in zip(*rounds, strict=True)))


def _train(folder: Path, table: pa.Table) -> None:
    """Leaves the model's arrays for the peer, with the steps that are next to each other joined."""
    parquet.write_table(table, folder / "train.parquet")
    settings = ("data=file", "data.path=train.parquet", f"reducer.k={K}", "scaling=standard")
    python(*DIMSWEEP, "train", *settings, folder=folder)
    model = load_model(next(folder.rglob("MLmodel")).parent)
    arrays = {
        "offset": model.front.scaling.decode(model.reducer.mean),
        "scale": model.front.scaling.scale,
        "components": model.reducer.components,
        "weights": model.classifier.weights,
        "intercept": model.classifier.intercept,
    }
    np.savez(folder / "arrays.npz", **{name: a.astype(np.float32) for name, a in arrays.items()})


def _table(rows: np.ndarray, layout: str) -> pa.Table:
    if layout == "Parquet vectors":
        return pa.table({"embedding": pa.FixedSizeListArray.from_arrays(rows.ravel(), WIDTH)})
    return pa.table({f"f{number}": column for number, column in enumerate(rows.T)})


def _write(path: Path, block: np.ndarray, layout: str, copies: int) -> None:
    if layout == "npy":
        np.lib.format.open_memmap(path, "w+", block.dtype, (copies * len(block), WIDTH)).reshape(
            copies, *block.shape
        )[:] = block
        return
    table = _table(block, layout)
    with parquet.ParquetWriter(path, table.schema, use_dictionary=False) as writer:
        for _ in range(copies):
            writer.write_table(table)


def _read(path: Path) -> np.ndarray:
    if path.suffix == ".npy":
        return np.load(path)
    return parquet.read_table(path).to_pandas().drop(columns="row", errors="ignore").to_numpy()
