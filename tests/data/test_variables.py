import gzip
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import rdata
import scipy.io
import scipy.sparse

from dimsweep.data import memory
from dimsweep.data.files import load_file
from dimsweep.data.unseen import read_unseen
from dimsweep.errors import InputError

IMAGES = np.random.default_rng(0).integers(256, size=(30, 4, 3), dtype=np.uint8)
X = IMAGES.reshape(30, 12)
Y = np.arange(30) % 3
NAMES = np.array(["a", "bb", "ccc"])[Y]


def assert_read(path, **settings):
    source = load_file(path, **settings)
    np.testing.assert_array_equal(source.features, X)
    np.testing.assert_array_equal(source.labels, Y)
    unseen = read_unseen(path, source.schema)
    np.testing.assert_array_equal(source.schema.to_matrix(unseen.data), X)
    assert unseen.labels.tolist() == [source.classes[number] for number in Y]
    return source


@pytest.mark.parametrize(
    "arrays",
    [
        {"X": X.astype(float), "y": Y},
        {"arr_0": IMAGES, "arr_1": NAMES},
        {"data": X, "labels": np.eye(3)[Y], "weights": np.ones(30)},
        {"X": X, "y": Y[:, None], "about": np.array({"pickled": True})},
    ],
)
def test_npz(tmp_path, arrays):
    np.savez(tmp_path / "a.npz", **arrays)
    assert assert_read(tmp_path / "a.npz").features.dtype == np.uint8


def test_a_label_among_the_columns_of_one_array(tmp_path):
    np.save(tmp_path / "a.npy", np.column_stack([X, Y]))
    assert assert_read(tmp_path / "a.npy", label=-1).schema.label_position == 12


@pytest.mark.parametrize(
    "names",
    [
        "x_train y_train x_val y_val x_test y_test",
        "train_images train_labels valid_images valid_labels test_images test_labels",
        "X Y Xval Yval Xte Yte",
    ],
)
def test_a_files_own_split_is_kept(tmp_path, names):
    parts = [array[rows] for rows in np.split(np.arange(30), [20, 24]) for array in (X, Y)]
    np.savez(tmp_path / "a.npz", **dict(zip(names.split(), parts, strict=True)))
    own = assert_read(tmp_path / "a.npz").own_split
    assert own["validation"].tolist() == [20, 21, 22, 23]
    assert own["test"].tolist() == list(range(24, 30))


def test_several_vectors_need_a_setting(tmp_path):
    np.savez(path := tmp_path / "a.npz", faces=X, mood=Y, person=np.arange(30) // 5)
    with pytest.raises(InputError, match=r"data\.label to one of the arrays mood, person"):
        load_file(path)
    assert assert_read(path, label="mood", group="person").groups.max() == 5


@pytest.mark.parametrize(
    "variables",
    [
        {"fea": X, "gnd": Y[:, None]},
        {"X": X.T, "Y": Y[None], "k": 3},
        {"set": {"X": scipy.sparse.csc_array(X.astype(float)), "Y": NAMES.astype(object)}},
        {"X": np.moveaxis(IMAGES, 0, -1), "y": NAMES},
    ],
)
def test_matlab(tmp_path, variables):
    scipy.io.savemat(tmp_path / "a.mat", variables)
    assert len(assert_read(tmp_path / "a.mat").classes) == 3


def test_flat_matlab_images_are_turned_upright(tmp_path):
    flat = np.array([image.ravel(order="F") for image in IMAGES])
    scipy.io.savemat(tmp_path / "a.mat", {"fea": flat, "gnd": Y})
    schema = assert_read(tmp_path / "a.mat", image_shape=[4, 3]).schema
    np.testing.assert_array_equal(schema.to_matrix(IMAGES), schema.to_matrix(flat))


def test_matlab_7_3_with_a_cell_array_of_labels(tmp_path):
    def put(name, content, kind):
        file[name] = content
        file[name].attrs["MATLAB_class"] = np.bytes_(kind)
        return file[name].ref

    with h5py.File(path := tmp_path / "a.mat", "w", userblock_size=512) as file:
        put("data", X.T.astype(float), "double")
        texts = [np.array([[ord(letter)] for letter in name], dtype="u2") for name in NAMES]
        cells = [put(f"#refs#/{row}", text, "char") for row, text in enumerate(texts)]
        put("who", np.array([cells], dtype=h5py.ref_dtype), "cell")
        put("title", texts[2], "char")
    with path.open("r+b") as raw:
        raw.write(b"MATLAB 7.3 MAT-file")
    assert assert_read(path).classes == ["a", "bb", "ccc"]


def test_r(tmp_path):
    rdata.write_rda(tmp_path / "a.RData", {"set": {"x": X.astype(float), "c": Y.astype("i4")}})
    frame = pd.DataFrame(X.astype(float)).add_prefix("V").assign(Class=pd.Categorical(NAMES))
    rdata.write_rds(tmp_path / "a.rds", frame)
    assert assert_read(tmp_path / "a.RData").classes == [0, 1, 2]
    assert assert_read(tmp_path / "a.rds").classes == ["a", "bb", "ccc"]


def test_idx_folder(tmp_path):
    for part, rows in {"train": slice(24), "t10k": slice(24, 30)}.items():
        for name, array in {"images-idx3-ubyte.gz": IMAGES, "labels-idx1-ubyte": Y}.items():
            shape = np.array(array[rows].shape, dtype=">u4").tobytes()
            content = bytes([0, 0, 8, array.ndim]) + shape + array[rows].astype("u1").tobytes()
            pack = gzip.compress if name.endswith("gz") else bytes
            (tmp_path / f"{part}-{name}").write_bytes(pack(content))
    source = assert_read(tmp_path)
    assert (source.schema.image_shape, len(source.own_split["test"])) == ([4, 3], 6)


def test_nothing_is_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "sprung",)

    np.savez(tmp_path / "a.npz", X=X, y=np.array([Trap()] * 30))
    (tmp_path / "a.pkl").touch()
    for name in ("a.npz", "a.pkl"):
        with pytest.raises(InputError, match=r"pickle.* can run code"):
            load_file(tmp_path / name)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("name", ["a.npz", "a.mat"])
def test_files_that_are_too_large_cut_off_or_absent(tmp_path, monkeypatch, name):
    np.savez(tmp_path / "a.npz", X=X, y=Y)
    scipy.io.savemat(tmp_path / "a.mat", {"X": X, "y": Y})
    with monkeypatch.context() as patch:
        patch.setattr(memory, "free_bytes", lambda: 1000)
        with pytest.raises(InputError, match="about 390 values"):
            load_file(tmp_path / name)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:400])
    with pytest.raises(InputError, match="is cut off"):
        load_file(tmp_path / name)
    with pytest.raises(InputError, match="does not exist"):
        load_file(tmp_path / "elsewhere" / name)
