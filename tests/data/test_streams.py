"""Batches for a model, and samples of what is too large."""

import gzip
import resource

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.sparse as sp
from PIL import Image

from dimsweep.data import memory, sampling
from dimsweep.data.files import load_file
from dimsweep.data.formats import parquet_parts, read_batches, stream, text
from dimsweep.data.reading import Reading
from dimsweep.errors import InputError

ROWS = 600
X = np.random.default_rng(0).integers(1, 250, (ROWS, 6)).astype(np.uint8)
Y = np.arange(ROWS) // 200  # sorted, so the top holds one class
WHO = np.array([f"p{row % 60}" for row in range(ROWS)])
TABLE = pd.DataFrame(X).add_prefix("f").assign(label=Y)
KINDS = ["csv", "csv.gz", "parquet", "folder", "jsonl", "npy", "fortran", "turned", "png"]
KINDS += ["h5ad", "csr", "csc"]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(stream, "BLOCK_VALUES", 2000)
    monkeypatch.setattr(text, "BLOCK_BYTES", 4000)
    monkeypatch.setattr(sampling, "SMALL_VALUES", 0)


@pytest.fixture
def saved(tmp_path, write_h5ad):
    """The same rows in each format, and the settings that read them."""

    def saved(kind, grouped=False):
        path, table = tmp_path / f"a.{kind}", TABLE.assign(who=WHO) if grouped else TABLE
        settings = {"group": "who"} if grouped else {}
        if kind.startswith("csv"):
            table.to_csv(path, index=False)
        elif kind == "parquet":
            table.to_parquet(path, row_group_size=250)
        elif kind == "folder":
            table.to_parquet(path, partition_cols=["label"])
        elif kind == "jsonl":
            table.to_json(path, orient="records", lines=True)
        elif kind in ("npy", "fortran", "turned"):
            array = {"npy": X, "fortran": np.asfortranarray(X), "turned": X.T.copy()}[kind]
            np.save(path := tmp_path / "a.npy", array)
            table.iloc[:, 6:].to_csv(tmp_path / "y.csv", index=False)
            settings |= {"labels_path": tmp_path / "y.csv", "transpose": kind == "turned"}
        elif kind == "png":
            for row, pixels in enumerate(X):
                (folder := path / str(Y[row])).mkdir(parents=True, exist_ok=True)
                Image.fromarray(pixels.reshape(2, 3)).save(folder / f"{row}_{WHO[row]}.png")
            settings = {"group_pattern": r"_(p\d+)"} if grouped else {}
        else:
            matrix = {"h5ad": np.asarray, "csr": sp.csr_matrix, "csc": sp.csc_matrix}[kind](X)
            path = write_h5ad("a.h5ad", matrix, {"label": Y, "who": WHO})
        return path, settings

    return saved


def dense(matrix):
    return matrix.toarray() if sp.issparse(matrix) else matrix


def batches(path, schema, encoding="utf-8"):
    found = list(read_batches(path, Reading.for_model(schema, encoding)))
    shares = [share for _, share in found]
    assert shares == sorted(shares) and shares[-1] == 1
    return [content.unseen(schema) for content, _ in found]


def matrix_of(parts, schema):
    return np.concatenate([dense(schema.to_matrix(part.data)) for part in parts])


@pytest.mark.parametrize("kind", KINDS)
def test_every_format_gives_its_rows_in_batches_and_the_same_sample(saved, kind):
    path, settings = saved(kind)
    source = load_file(path, sample=90, **settings)
    np.savez(whole := path.with_name("whole.npz"), X=X, y=Y)
    rows = load_file(whole, sample=90).row_numbers
    assert len(rows) == 90 and np.bincount(Y[rows]).min() > 15
    np.testing.assert_array_equal(source.row_numbers, rows)
    np.testing.assert_array_equal(dense(source.features), X[rows])
    np.testing.assert_array_equal(source.labels, Y[rows])
    assert "a random sample of 90 of 600 rows" in source.summary
    parts = batches(path, source.schema)
    assert len(parts) > 2 or kind == "csc"
    np.testing.assert_array_equal(matrix_of(parts, source.schema), X)


@pytest.mark.parametrize("kind", ["csv", "folder", "jsonl", "npy", "png", "csr"])
def test_a_sample_holds_whole_groups(saved, kind):
    path, settings = saved(kind, grouped=True)
    source = load_file(path, sample=95, **settings)
    np.savez(whole := path.with_name("whole.npz"), X=X, y=Y, who=WHO)
    rows = load_file(whole, sample=95, group="who").row_numbers
    assert np.unique(WHO[rows], return_counts=True)[1].tolist() == [10] * 9
    np.testing.assert_array_equal(source.row_numbers, rows)
    np.testing.assert_array_equal(dense(source.features), X[rows])
    with pytest.raises(InputError, match=r"no whole group.*raise data\.sample"):
        load_file(path, sample=5, **settings)


def test_a_sample_is_joined_to_its_labels_by_id(tmp_path):
    table = TABLE.assign(id=[f"s{row}" for row in range(ROWS)], who=WHO)
    table.drop(columns=["label", "who"]).to_csv(tmp_path / "x.csv", index=False)
    table[["id", "who", "label"]][::-1].to_csv(tmp_path / "y.csv", index=False)
    source = load_file(tmp_path / "x.csv", labels_path=tmp_path / "y.csv", sample=100, group="who")
    rows = source.row_numbers
    np.testing.assert_array_equal(source.labels, Y[rows])
    assert np.unique(WHO[rows], return_counts=True)[1].tolist() == [10] * 10


def test_the_default_size_does_not_follow_the_free_memory(saved, monkeypatch):
    path, _ = saved("csv")
    monkeypatch.setattr(memory, "total_bytes", lambda: 90_000)
    sources = []
    for free in (89_000, 30_000):
        monkeypatch.setattr(memory, "free_bytes", lambda free=free: free)
        sources.append(load_file(path))
    assert sources[0].fingerprint == sources[1].fingerprint
    assert "sample of 130 of 600 rows, since all would not fit" in sources[0].summary
    with pytest.raises(InputError, match=r"smaller data\.sample"):
        load_file(path, sample=500)


def test_a_wrong_label_is_refused_before_the_long_pass(write, monkeypatch):
    path = write(TABLE.to_csv(index=False, header=False))
    monkeypatch.setattr(memory, "total_bytes", lambda: 90_000)
    assert len(load_file(path, label=-1).classes) == 3
    monkeypatch.delattr(sampling, "_draw")
    with pytest.raises(InputError, match=r"too large to search.*data\.label"):
        load_file(path)
    with pytest.raises(InputError, match="not a column"):
        load_file(path, label=99)


def test_rows_keep_their_numbers_past_what_is_no_row(write):
    lines = TABLE.assign(note=['two\nlines, "quoted"', "plain"] * 300).to_csv(index=False)
    lines = lines.replace("plain\n", "plain\n\n,,,,,,,\n# a remark\n", 20)
    path = write(f"My title\n\n{lines}Total,1,1,1,1,1,,".replace("\n", "\r\n"), encoding="utf-16")
    settings = {"encoding": "utf-16", "drop": ["note"]}
    source = load_file(path, sample=200, **settings)
    np.testing.assert_array_equal(source.features, X[source.row_numbers])
    assert "of 600 rows" in source.summary
    parts = batches(path, source.schema, "utf-16")
    np.testing.assert_array_equal(matrix_of(parts, source.schema), X)


@pytest.mark.parametrize("header", [True, False])
def test_text_stays_text_in_a_batch_of_digits(write, header):
    table = TABLE.assign(f0=["x", "y"] * 100 + ["007", "7"] * 200)
    path = write(table.to_csv(index=False, header=header))
    source = load_file(path, label=-1, categorical=[0])
    assert len(source.schema.categories[0]) == 4
    np.testing.assert_array_equal(
        matrix_of(batches(path, source.schema), source.schema), source.features
    )


def test_a_field_that_later_records_leave_out_is_missing(write):
    text = "".join(
        part.to_json(orient="records", lines=True) for part in (TABLE[:50], TABLE.iloc[50:, 1:])
    )
    source = load_file(path := write(text + "\n", "a.jsonl"))
    assert np.isnan(source.features[50:, 0]).all()
    np.testing.assert_array_equal(
        matrix_of(batches(path, source.schema), source.schema), source.features
    )


def test_each_part_of_a_folder_is_read_alone_with_its_columns(tmp_path):
    table = TABLE.assign(site=["x7", "a/b"] * 300, year=2020 + Y % 2)
    table.to_parquet(folder := tmp_path / "seed=1" / "parts", partition_cols=["site", "year"])
    (folder / "_SUCCESS").touch()
    source = load_file(folder)
    assert source.schema.columns[-2:] == ["site", "year"]
    assert source.schema.categories == [["a/b", "x7"]]
    parts = [each for part in parquet_parts(folder) for each in batches(part, source.schema)]
    np.testing.assert_array_equal(matrix_of(parts, source.schema), source.features)
    assert parquet_parts(parquet_parts(folder)[0]) == []
    parquet_parts(folder)[1].write_bytes(b"PAR1")
    with pytest.raises(InputError, match=r"year=2021.*parquet is cut off"):
        load_file(folder)


def test_test_rows_in_a_folder_are_not_trained_on(tmp_path):
    for name in ("train-00000-of-00001", "test-00000-of-00001"):
        TABLE.to_parquet(tmp_path / f"{name}.parquet")
    with pytest.raises(InputError, match=r"data\.test_path"):
        load_file(tmp_path)


@pytest.mark.parametrize(
    "vectors",
    [
        pa.array(X.tolist()),
        pa.array(X.tolist(), pa.list_(pa.float32(), 6)),
        pa.array(X.reshape(-1, 2, 3).tolist(), pa.large_list(pa.list_(pa.int16()))),
        pa.FixedShapeTensorArray.from_numpy_ndarray(X.reshape(-1, 2, 3)),
    ],
)
def test_lists_and_tensors_are_the_features(tmp_path, vectors):
    table = pa.table({"vector": vectors, "label": Y, "about": [{"a": 1}] * ROWS})
    pq.write_table(table, path := tmp_path / "a.parquet", row_group_size=250)
    source = load_file(path)
    np.testing.assert_array_equal(source.features, X)
    np.testing.assert_array_equal(matrix_of(batches(path, source.schema), source.schema), X)


def test_the_size_of_a_file_that_packs_very_well(tmp_path):
    packed = gzip.compress(1000 * (b"0," * 499 + b"1\n"))
    (path := tmp_path / "a.csv.gz").write_bytes(60 * packed)
    assert text.estimated_count(path, "utf-8", b"\n\r") == 60_000


@pytest.mark.parametrize(
    ("own", "files"),
    [
        ("0::/job/step", {"job/memory.max": 2**31, "job/step/memory.max": "max"}),
        ("0::/hidden/from/inside", {"memory.max": 2**31}),
        ("5:cpu:/\n4:memory:/job", {"memory/job/memory.limit_in_bytes": 2**31}),
    ],
)
def test_control_groups_limit_the_memory(tmp_path, monkeypatch, own, files):
    for name, content in (files | {"own": own}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(memory, "GROUPS", tmp_path)
    monkeypatch.setattr(memory, "OWN_GROUPS", tmp_path / "own")
    assert memory.free_bytes() < memory.total_bytes() == 2**31


def test_ulimit_limits_the_memory(monkeypatch):
    monkeypatch.setattr(resource, "getrlimit", lambda kind: (2**30, 2**30))
    assert memory.total_bytes() == 2**29
    with pytest.raises(InputError, match="GB that is free"):
        memory.check_fits("a.npz", 2**30 / memory.BYTES_PER_VALUE)
