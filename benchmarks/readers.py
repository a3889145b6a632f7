"""Each reader beside the plain way to read the same generated file.

Ours also finds the label, checks the columns and fingerprints the content.
"""

import gzip
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import anndata
import arff
import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import rdata
import scipy.io
import scipy.sparse
from PIL import Image
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from dimsweep.data.files import load_file
from dimsweep.data.formats import read_batches
from dimsweep.data.reading import Reading

Case = tuple[str, Callable[[], object], Callable[[], object]]


def cases(folder: Path) -> Iterator[Case]:
    """Write each file into `folder`, and yield (name, ours, plain)."""
    folder.mkdir(parents=True, exist_ok=True)
    for kind in (_tables, _vectors, _arrays, _idx, _images):
        for name, path, plain in kind(folder, np.random.default_rng(0)):
            yield name, partial(load_file, path), partial(plain, path)
    yield from _sparse(folder, np.random.default_rng(0))
    yield from _streams(folder)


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
    tall.to_parquet(
        path := folder / "parts", partition_cols=["label"], existing_data_behavior="delete_matching"
    )
    yield "Parquet folder 1,000,000 x 20", path, pd.read_parquet
    tall[:100_000].to_json(path := folder / "tall.jsonl", orient="records", lines=True)
    yield "JSON Lines 100,000 x 20", path, partial(pd.read_json, lines=True)
    attributes = [(name, "NUMERIC") for name in tall.columns[:-1]]
    attributes.append(("label", [str(number) for number in range(10)]))
    rows = tall[:20_000].astype({"label": str}).to_numpy().tolist()
    text = arff.dumps({"relation": "tall", "attributes": attributes, "data": rows})
    (path := folder / "tall.arff").write_text(text)
    yield "ARFF 20,000 x 20", path, scipy.io.arff.loadarff


def _vectors(folder: Path, rng: np.random.Generator) -> Files:
    vectors = list(rng.random((50_000, 384), dtype=np.float32))
    frame = pd.DataFrame({"vector": vectors, "label": rng.integers(10, size=len(vectors))})
    frame.to_parquet(path := folder / "vectors.parquet")
    yield "Parquet lists 50,000 x 384", path, lambda path: np.stack(pd.read_parquet(path).vector)


def _sparse(folder: Path, rng: np.random.Generator) -> Iterator[Case]:
    X = scipy.sparse.random_array((50_000, 100_000), density=3e-4, format="csr", rng=rng)
    y = rng.integers(10, size=X.shape[0])
    np.save(labels := folder / "sparse_labels.npy", y)

    def case(name: str, path: Path, plain: Callable[[str], object], **settings: Path) -> Case:
        ours = partial(load_file, path, **settings)
        return f"{name} 50,000 x 100,000", ours, partial(plain, str(path))

    scipy.sparse.save_npz(path := folder / "sparse.npz", X)
    yield case("sparse npz", path, scipy.sparse.load_npz, labels_path=labels)
    scipy.io.mmwrite(path := folder / "sparse.mtx", X)
    yield case(
        "Matrix Market", path, lambda path: scipy.io.mmread(path).tocsr(), labels_path=labels
    )
    dump_svmlight_file(X, y, str(path := folder / "sparse.svm"))
    yield case("LIBSVM", path, load_svmlight_file)
    with pd.option_context("future.infer_string", False):  # anndata does not write such strings
        anndata.AnnData(X, {"label": y}).write_h5ad(path := folder / "sparse.h5ad")
    yield case("h5ad", path, anndata.read_h5ad)
    with h5py.File(path := folder / "sparse.h5", "w") as file:
        group = file.create_group("matrix")
        group.update(data=X.data, indices=X.indices, indptr=X.indptr, shape=X.shape[::-1])
        group["barcodes"] = np.array([f"cell{row}" for row in range(len(y))], dtype="S")
    yield case("10x HDF5", path, _plain_10x, labels_path=labels)


def _plain_10x(path: str) -> object:
    with h5py.File(path) as file:
        parts = {name: array[()] for name, array in file["matrix"].items()}
    arrays = (parts["data"], parts["indices"], parts["indptr"])
    return scipy.sparse.csc_array(arrays, shape=parts["shape"]).T


def _streams(folder: Path) -> Iterator[Case]:
    """A pass in batches for a model, beside a loop over Arrow's batches."""
    schema = load_file(folder / "tall.parquet", sample=1_000).schema

    def ours(path: Path) -> None:
        for content, _ in read_batches(path, Reading.for_model(schema, "utf-8")):
            schema.to_matrix(content.unseen(schema).data)

    def plain(batches: Callable[[], Iterable[pa.RecordBatch]]) -> None:
        for batch in batches():
            batch.to_pandas()[schema.columns].to_numpy()

    parquet, csv = folder / "tall.parquet", folder / "tall.csv"
    for name, path, batches in (
        ("Parquet", parquet, pyarrow.parquet.ParquetFile(parquet).iter_batches),
        ("CSV", csv, partial(pyarrow.csv.open_csv, csv)),
    ):
        yield f"batches of {name} 1,000,000 x 20", partial(ours, path), partial(plain, batches)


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
