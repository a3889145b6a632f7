"""Each reader beside the plain way to read the same generated file.

Ours also finds the label, checks the columns and fingerprints the content.
"""

import gzip
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import rdata
import scipy.io
from PIL import Image

from dimsweep.data.files import load_file

Case = tuple[str, Callable[[], object], Callable[[], object]]


def cases(folder: Path) -> Iterator[Case]:
    """Write each file into `folder`, and yield (name, ours, plain)."""
    folder.mkdir(parents=True, exist_ok=True)
    for kind in (_tables, _arrays, _idx, _images):
        for name, path, plain in kind(folder, np.random.default_rng(0)):
            yield name, partial(load_file, path), partial(plain, path)


Files = Iterator[tuple[str, Path, Callable[[Path], object]]]


def _table(rng: np.random.Generator, rows: int, width: int) -> pd.DataFrame:
    frame = pd.DataFrame(rng.normal(size=(rows, width)).round(5)).add_prefix("x")
    return frame.assign(label=rng.integers(10, size=rows))


def _tables(folder: Path, rng: np.random.Generator) -> Files:
    tall = _table(rng, 1_000_000, 20)
    pyarrow.csv.write_csv(pa.table(tall), path := folder / "tall.csv")
    yield "CSV 1,000,000 x 20", path, pd.read_csv
    pyarrow.csv.write_csv(pa.table(_table(rng, 400, 10_304)), path := folder / "wide.csv")
    yield "CSV 400 x 10,304", path, pd.read_csv
    tall[:100_000].to_csv(path := folder / "packed.csv.gz", index=False)
    yield "gzipped CSV 100,000 x 20", path, pd.read_csv
    tall.to_parquet(path := folder / "tall.parquet")
    yield "Parquet 1,000,000 x 20", path, pd.read_parquet
    tall[:10_000].to_excel(path := folder / "sheet.xlsx", index=False)
    yield "xlsx 10,000 x 20", path, partial(pd.read_excel, engine="openpyxl")


def _arrays(folder: Path, rng: np.random.Generator) -> Files:
    X = rng.integers(256, size=(20_000, 3_072), dtype=np.uint8)
    y = rng.integers(100, size=len(X))
    np.savez(path := folder / "arrays.npz", X=X, y=y)
    yield "npz 20,000 x 3,072", path, lambda path: dict(np.load(path))
    scipy.io.savemat(path := folder / "arrays.mat", {"X": X, "y": y})
    yield "MATLAB 20,000 x 3,072", path, scipy.io.loadmat
    with h5py.File(path := folder / "arrays.h5", "w") as file:
        file.update(X=X, y=y)
    yield "HDF5 20,000 x 3,072", path, _plain_hdf5
    rdata.write_rda(path := folder / "arrays.RData", {"x": X[:2000, :600] / 2, "y": y[:2000] / 1})
    yield "RData 2,000 x 600", path, rdata.read_rda


def _plain_hdf5(path: Path) -> object:
    with h5py.File(path) as file:
        return file["X"][()], file["y"][()]


def _idx(folder: Path, rng: np.random.Generator) -> Files:
    (path := folder / "idx").mkdir(exist_ok=True)
    for name, shape in {"images-idx3": (60_000, 28, 28), "labels-idx1": (60_000,)}.items():
        header = bytes([0, 0, 8, len(shape)]) + np.array(shape, dtype=">u4").tobytes()
        values = rng.integers(10, size=shape, dtype=np.uint8).tobytes()
        (path / f"train-{name}-ubyte.gz").write_bytes(gzip.compress(header + values, 1))
    yield "IDX 60,000 x 784", path, _plain_idx


def _plain_idx(folder: Path) -> object:
    return [np.frombuffer(gzip.decompress(f.read_bytes()), np.uint8) for f in folder.iterdir()]


def _images(folder: Path, rng: np.random.Generator) -> Files:
    for count, side, ending in [(5_000, 32, "png"), (500, 256, "jpg")]:
        path = folder / ending
        for number in range(count):
            (parent := path / f"class {number % 10}").mkdir(parents=True, exist_ok=True)
            pixels = rng.integers(256, size=(side, side, 3), dtype=np.uint8)
            Image.fromarray(pixels).save(parent / f"{number}.{ending}")
        yield f"{count:,} {ending} images, {side} x {side}", path, _plain_images


def _plain_images(folder: Path) -> object:
    return np.stack([np.asarray(Image.open(file)) for file in sorted(folder.glob("*/*"))])
