"""Sparse matrices, and the formats that are made for them."""

import gzip
import sys

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
from sklearn.datasets import dump_svmlight_file

from dimsweep.data.files import load_file
from dimsweep.data.unseen import read_unseen
from dimsweep.errors import InputError

DENSE = np.random.default_rng(0).poisson(0.6, (30, 8)).astype(float)
X = sp.csr_array(DENSE)
Y = np.arange(30) % 3
CELLS = [f"ACGT{row}-1" for row in range(30)]
GENES = [f"gene{column}" for column in range(8)]


def assert_sparse(path, **settings):
    source = load_file(path, **settings)
    assert isinstance(source.features, sp.csr_array)
    np.testing.assert_array_equal(source.features.toarray(), DENSE)
    np.testing.assert_array_equal(source.labels, Y)
    later = source.schema.to_matrix(read_unseen(path, source.schema).data)
    np.testing.assert_array_equal(later.toarray(), DENSE)
    return source


def loose(prefix, matrix):
    return {prefix + part: getattr(matrix, part) for part in ("data", "indices", "indptr", "shape")}


@pytest.fixture
def labels(tmp_path):
    np.save(tmp_path / "y.npy", Y)
    return tmp_path / "y.npy"


@pytest.fixture
def labels_by_cell(tmp_path):
    pd.DataFrame({"barcode": CELLS, "label": Y})[::-1].to_csv(tmp_path / "y.csv", index=False)
    return tmp_path / "y.csv"


@pytest.mark.parametrize("kind", [sp.csr_matrix, sp.csc_array, sp.coo_array, sp.bsr_array])
def test_scipys_npz(tmp_path, labels, kind):
    sp.save_npz(path := tmp_path / "a.npz", kind(X))
    with pytest.raises(InputError, match=r"\(30, 8\).*data\.labels_path"):
        load_file(path)
    assert_sparse(path, labels_path=labels)


@pytest.mark.parametrize(
    "arrays",
    [
        loose("attr_", X) | loose("adj_", sp.csr_array(np.ones((30, 30)))),
        loose("", X.tocsc()),
        loose("attr_matrix.", X) | {"names": np.array(CELLS)},
        {"data": X.tocoo().data, "row": X.tocoo().row, "col": X.tocoo().col, "shape": X.shape},
    ],
)
def test_loose_arrays_are_one_matrix(tmp_path, arrays):
    np.savez(tmp_path / "a.npz", labels=Y, **arrays)
    assert_sparse(tmp_path / "a.npz")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.update({name: array for name, array in arrays.items() if name != "names"}, labels=Y)
    assert_sparse(tmp_path / "a.h5")


def test_a_sparse_files_own_split(tmp_path):
    arrays = loose("x_train_", X[:24]) | loose("x_test_", X[24:])
    np.savez(tmp_path / "a.npz", y_train=Y[:24], y_test=Y[24:], **arrays)
    assert assert_sparse(tmp_path / "a.npz").own_split["test"].tolist() == list(range(24, 30))


def test_a_label_column_leaves_the_matrix_sparse(tmp_path):
    sp.save_npz(path := tmp_path / "a.npz", sp.csr_array(np.column_stack([Y, DENSE])))
    assert read_unseen(path, assert_sparse(path, label=0).schema).labels.tolist() == Y.tolist()


def test_an_index_outside_the_matrix_is_damage(tmp_path):
    np.savez(tmp_path / "a.npz", y=Y, **loose("x_", X) | {"x_indices": X.indices + 10**6})
    with pytest.raises(InputError, match="damaged"):
        load_file(tmp_path / "a.npz")


def test_a_matlab_matrix_too_large_to_be_dense(tmp_path):
    wide = sp.coo_array((np.ones(9000), (np.arange(9000), np.arange(9000))), shape=(9000, 10**6))
    scipy.io.savemat(tmp_path / "a.mat", {"X": wide, "y": np.arange(9000) % 2})
    assert load_file(tmp_path / "a.mat").features.shape == (9000, 10**6)


def test_an_r_matrix_of_the_package_matrix(tmp_path, labels):
    """rdata cannot write such an object, so it is spelled out in R's own serialization."""

    def whole(*numbers):
        return np.array(numbers, ">i4").tobytes()

    def word(text):
        return whole(0x40009, len(text)) + text.encode()

    columns = X.tocsc()
    slots = {
        "i": whole(13, X.nnz, *columns.indices),
        "p": whole(13, 9, *columns.indptr),
        "Dim": whole(13, 2, *X.shape),
        "Dimnames": whole(19, 2, 254, 254),
        "x": whole(14, X.nnz) + columns.data.astype(">f8").tobytes(),
        "factors": whole(19, 0),
        "class": whole(16, 1) + word("dgCMatrix"),
    }
    pairs = b"".join(whole(0x402, 1) + word(name) + value for name, value in slots.items())
    start = b"X\n" + whole(2, 0x40300, 0x20300, 0x10319)
    (tmp_path / "a.rds").write_bytes(gzip.compress(start + pairs + whole(254)))
    assert_sparse(tmp_path / "a.rds", labels_path=labels)


def test_matrix_market(tmp_path, labels):
    scipy.io.mmwrite(tmp_path / "a.mtx", X)
    (tmp_path / "a.mtx.gz").write_bytes(gzip.compress((tmp_path / "a.mtx").read_bytes()))
    assert_sparse(tmp_path / "a.mtx.gz", labels_path=labels)
    scipy.io.mmwrite(path := tmp_path / "turned.mtx", X.T)
    with pytest.raises(InputError, match=r"data\.transpose=true"):
        load_file(path, labels_path=labels)
    assert_sparse(path, labels_path=labels, transpose=True)


def test_a_10x_folder(tmp_path, labels_by_cell):
    scipy.io.mmwrite(tmp_path / "matrix.mtx", X.T)
    (tmp_path / "barcodes.tsv").write_text("\n".join(CELLS))
    (tmp_path / "features.tsv").write_text("".join(f"{gene}\tname\n" for gene in GENES))
    assert assert_sparse(tmp_path, labels_path=labels_by_cell).schema.columns == GENES


@pytest.mark.parametrize(("group", "genes"), [("matrix", "features/id"), ("hg19", "genes")])
def test_10x_hdf5(tmp_path, labels_by_cell, group, genes):
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        names = {"barcodes": np.array(CELLS, "S"), genes: np.array(GENES, "S")}
        file.create_group(group).update(loose("", X.T.tocsc()) | names)
    with pytest.raises(InputError, match=r"30 rows of 8 features.*data\.labels_path"):
        load_file(path)
    assert assert_sparse(path, labels_path=labels_by_cell).schema.columns == GENES


@pytest.mark.parametrize("zero_based", [True, False])
def test_libsvm_keeps_its_columns_in_later_files(tmp_path, zero_based):
    path = tmp_path / "no_ending"
    dump_svmlight_file(DENSE, Y, str(path), zero_based=zero_based, comment="note", query_id=Y // 2)
    source = assert_sparse(path, group="qid")
    np.testing.assert_array_equal(source.groups, Y // 2)
    for text, notes in (("1 3:5\n", 0), ("1 3:5 40:1\n", 1)):
        (later := tmp_path / "later.txt.gz").write_bytes(gzip.compress(text.encode()))
        unseen = read_unseen(later, source.schema)
        np.testing.assert_array_equal(unseen.data.toarray(), 5 * np.eye(8)[[2 + zero_based]])
        assert (unseen.labels.tolist(), len(unseen.notes)) == ([1], notes)


def test_a_table_with_times_is_not_libsvm(write):
    text = "".join(f"{row * 7 % 5} 12:3{row % 2} {row % 2}\n" for row in range(20))
    assert load_file(write(text, "a.txt"), label=2).labels.tolist() == [0, 1] * 10


def test_arff(write):
    header = """% a comment
        @RELATION birds
        @ATTRIBUTE 'wing span' NUMERIC
        @attribute island {'far east', Ærø}
        @attribute ring {1, 2, 3}
        @attribute class {gull, tern}
        @DATA
    """
    rows = "1.5, 'far east', 3, gull\n?, Ærø, 1, tern\n2.5, Ærø, 2, gull\n0.5, Ærø, 1, tern\n"
    source = load_file(write(header + rows, "a.arff"))
    assert source.schema.columns == ["wing span", "island", "ring"]
    assert source.schema.categories == [["far east", "Ærø"], ["1", "2", "3"]]
    np.testing.assert_array_equal(source.features[:, 0], [1.5, np.nan, 2.5, 0.5])
    assert source.classes == ["gull", "tern"]
    with pytest.raises(InputError, match=r"not read as ARFF.*line 8"):
        load_file(write(header + "1, west, 1, gull\n", "a.arff"))


def test_an_arff_file_may_hold_dates(write):
    header = '@relation r\n@attribute day date "yyyy-MM-dd"\n@attribute date real\n'
    rows = "".join(f"2020-01-1{row},{row % 3}.5,{'ab'[row % 2]}\n" for row in range(8))
    path = write(f"{header}@attribute class {{a,b}}\n@data\n{rows}", "a.arff")
    assert load_file(path, drop=["day"]).features[:3, 0].tolist() == [0.5, 1.5, 2.5]


def test_sparse_arff(write):
    header = "".join(f"@attribute {gene} numeric\n" for gene in GENES)
    rows = [
        [f"{column} {value}" for column, value in enumerate(row) if value]
        + ([f"8 {'abc'[label]}"] if label else [])
        for row, label in zip(DENSE, Y, strict=True)
    ]
    body = "".join("{" + ", ".join(row) + "}\n" for row in rows)
    text = f"@relation r\n{header}@attribute topic {{a,b,c}}\n@data\n{body}"
    assert assert_sparse(write(text, "a.arff")).classes == ["a", "b", "c"]


@pytest.mark.parametrize("kind", [sp.csr_matrix, sp.csc_matrix])
def test_h5ad(write_h5ad, kind):
    notes = {
        "kind": np.array(list("abc"))[Y],
        "donor": np.arange(30) // 5,
        "depth": DENSE.sum(1) / 7,
    }
    path = write_h5ad("a.h5ad", kind(X), notes, GENES, obsm={"X_pca": DENSE[:, :2]})
    with pytest.raises(InputError, match=r"data\.label to one of kind, donor"):
        load_file(path)
    source = assert_sparse(path, label="kind", group="donor")
    assert source.groups.max() == 5
    embedded = load_file(path, label="kind", features="X_pca")
    np.testing.assert_array_equal(embedded.features, DENSE[:, :2])
    shuffled = read_unseen(write_h5ad("b.h5ad", DENSE[:, ::-1], {}, GENES[::-1]), source.schema)
    np.testing.assert_array_equal(shuffled.data, DENSE)
    with pytest.raises(InputError, match="lacks the features gene0"):
        read_unseen(write_h5ad("c.h5ad", DENSE[:, 1:], {}, GENES[1:]), source.schema)


def test_h5ad_in_the_old_layout(tmp_path):
    with h5py.File(path := tmp_path / "a.h5ad", "w") as file:
        file["X"] = DENSE
        file["obs"] = np.array([*zip(CELLS, Y, strict=True)], [("index", "S9"), ("label", "i1")])
        file["var"] = np.array([(gene,) for gene in GENES], [("index", "S9")])
        file["uns/label_categories"] = np.array(["B", "NK", "T"], "S")
    source = load_file(path)
    np.testing.assert_array_equal(source.features, DENSE)
    assert (source.classes, source.schema.columns) == (["B", "NK", "T"], GENES)


def test_without_anndata_the_install_line_is_given(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "anndata", None)
    (tmp_path / "a.h5ad").touch()
    with pytest.raises(InputError, match="pip install anndata"):
        load_file(tmp_path / "a.h5ad")
