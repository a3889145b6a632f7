import gzip
import pickle
import struct
import zipfile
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


def dense(matrix):
    return matrix.toarray() if scipy.sparse.issparse(matrix) else matrix


def assert_read(path, **settings):
    source = load_file(path, **settings)
    np.testing.assert_array_equal(dense(source.features), X)
    np.testing.assert_array_equal(source.labels, Y)
    unseen = read_unseen(path, source.schema)
    np.testing.assert_array_equal(dense(source.schema.to_matrix(unseen.data)), X)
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


@pytest.mark.parametrize("name", ["model.p", "data_batch_1", "a.pkl.gz"])
def test_a_pickle_is_called_one_whatever_its_name(tmp_path, name):
    pack = gzip.compress if name.endswith("gz") else bytes
    (tmp_path / name).write_bytes(pack(pickle.dumps(X)))
    with pytest.raises(InputError, match=r"is a pickle.*numpy\.savez"):
        load_file(tmp_path / name)


@pytest.mark.parametrize("name", ["a.zip", "download", "a.npy.gz"])
def test_an_archive_is_called_one(tmp_path, name):
    with zipfile.ZipFile(tmp_path / name, "w") as archive:
        archive.writestr("a.csv", "1,2")
    with pytest.raises(InputError, match="is an archive: unpack"):
        load_file(tmp_path / name)


@pytest.mark.parametrize("labels", [Y, NAMES, Y[:, None], np.eye(3)[Y]])
def test_labels_in_a_second_array(tmp_path, labels):
    np.save(tmp_path / "X.npy", IMAGES)
    np.save(tmp_path / "y.npy", labels)
    source = load_file(tmp_path / "X.npy", labels_path=tmp_path / "y.npy")
    np.testing.assert_array_equal(source.features, X)
    np.testing.assert_array_equal(source.labels, Y)
    np.save(tmp_path / "y.npy", labels[1:])
    with pytest.raises(InputError, match="30 rows but 29 labels"):
        load_file(tmp_path / "X.npy", labels_path=tmp_path / "y.npy")


def test_an_array_of_ids_joins_labels_and_is_never_one(tmp_path):
    ids = np.array([f"row{row}" for row in range(30)])
    np.savez(path := tmp_path / "a.npz", X=X, ids=ids)
    with pytest.raises(InputError, match=r"names the rows.*data\.labels_path"):
        load_file(path)
    pd.DataFrame({"id": ids, "label": Y})[::-1].to_csv(tmp_path / "y.csv", index=False)
    source = load_file(path, labels_path=tmp_path / "y.csv")
    np.testing.assert_array_equal(source.labels, Y)
    assert read_unseen(path, source.schema).labels is None


def test_a_square_matrix_is_turned_when_told(tmp_path):
    np.savez(path := tmp_path / "a.npz", X=X[:12].T, y=Y[:12])
    source = load_file(path, transpose=True)
    np.testing.assert_array_equal(source.features, X[:12])
    np.testing.assert_array_equal(read_unseen(path, source.schema).data, X[:12])


def test_patterns_and_marks_for_missing_values(tmp_path):
    ids = np.array([f"{name}-s{row // 5}" for row, name in enumerate(NAMES)])
    np.savez(path := tmp_path / "a.npz", X=np.where(X < 9, -999, X.astype(int)), ids=ids)
    patterns = {"label_pattern": "^[a-z]+", "group_pattern": r"s\d"}
    source = load_file(path, group="ids", missing=[-999], **patterns)
    assert (source.classes, source.groups.max()) == (["a", "bb", "ccc"], 5)
    np.testing.assert_array_equal(source.features, np.where(X < 9, np.nan, X))
    later = source.schema.to_matrix(read_unseen(path, source.schema).data)
    np.testing.assert_array_equal(later, source.features)


@pytest.mark.parametrize("kind", ["two .mat", "one .npz", ".npy", "bands first"])
def test_each_pixel_of_a_cube_is_a_row(tmp_path, kind):
    cube, classes = (X // 64).reshape(5, 6, 12), Y.reshape(5, 6)
    settings = {"labels_path": tmp_path / "map.mat", "missing": [0]}
    scipy.io.savemat(tmp_path / "map.mat", {"scene_gt": classes})
    if kind == "two .mat":
        scipy.io.savemat(path := tmp_path / "a.mat", {"scene": cube})
    elif kind == "one .npz":
        np.savez(path := tmp_path / "a.npz", scene=cube, gt=classes, wavelengths=np.arange(12.0))
        del settings["labels_path"]
    else:
        np.save(
            path := tmp_path / "a.npy", cube if kind == ".npy" else cube.transpose(2, 0, 1).copy()
        )
    source = load_file(path, **settings)
    np.testing.assert_array_equal(source.features, X[Y > 0] // 64)
    np.testing.assert_array_equal(source.row_numbers, np.flatnonzero(Y))
    assert source.classes == [1, 2]
    np.testing.assert_array_equal(read_unseen(path, source.schema).data, X // 64)


def test_labels_beside_an_r_data_frame(tmp_path):
    frame = pd.DataFrame(X / 1).add_prefix("V").assign(sex=np.arange(30) // 15 / 1)
    rdata.write_rda(path := tmp_path / "a.rda", {"x": frame, "y": pd.Categorical(NAMES)})
    source = load_file(path)
    assert (source.classes, source.schema.columns) == (["a", "bb", "ccc"], list(frame))
    assert read_unseen(path, source.schema).labels.tolist() == NAMES.tolist()
    rdata.write_rda(path, {"x": frame, "mood": pd.Categorical(NAMES), "weight": np.ones(30)})
    with pytest.raises(InputError, match=r"data\.label to one of mood, weight, sex"):
        load_file(path)
    assert load_file(path, label="mood").schema.columns == list(frame)
    assert load_file(path, label="sex").schema.width == 12


def test_r_data_frames_with_their_own_split(tmp_path):
    frame = pd.DataFrame(X / 1).add_prefix("V")
    sides = {"x_train": frame[:24], "x_test": frame[24:].reset_index(drop=True)}
    rdata.write_rda(tmp_path / "a.rda", sides | {"y_train": Y[:24] / 1, "y_test": Y[24:] / 1})
    assert len(assert_read(tmp_path / "a.rda").own_split["test"]) == 6


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_when_named(tmp_path, birds, state):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        birds[["wing", "label"]].to_excel(book, sheet_name="current", index=False)
        birds.to_excel(book, sheet_name="old", index=False)
        book.book["old"].sheet_state = state
    assert load_file(path).schema.width == 1
    assert load_file(path, features="old").schema.width == 4


@pytest.mark.parametrize("drop", [True, False])
def test_a_parquet_index_is_a_column_once(tmp_path, birds, drop):
    birds.set_index("label", drop=drop).to_parquet(tmp_path / "a.parquet")
    source = load_file(tmp_path / "a.parquet")
    assert (source.classes, source.schema.width) == (["gull", "skua", "tern"], 4)


def test_an_empty_cell_is_one_missing_label(tmp_path):
    names = NAMES.astype(object)
    names[5] = ""
    scipy.io.savemat(tmp_path / "a.mat", {"X": X, "y": names[:, None]})
    np.testing.assert_array_equal(load_file(tmp_path / "a.mat").labels, np.delete(Y, 5))


def test_matlab_objects_are_passed_over_and_named(tmp_path):
    def element(kind, content):
        return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)

    def flags(kind):
        return element(6, struct.pack("<II", kind, 0))

    ids = flags(13) + element(5, struct.pack("<ii", 1, 1)) + element(1, b"") + element(6, bytes(4))
    names = b"".join(element(1, word) for word in (b"note", b"MCOS", b"string"))
    string = element(14, flags(17) + names + element(14, ids))
    for name, variables in {"a.mat": {"X": X, "y": Y}, "b.mat": {"X": X}}.items():
        scipy.io.savemat(tmp_path / name, variables)
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes() + 2 * string)
    assert_read(tmp_path / "a.mat")
    with pytest.raises(InputError, match="cellstr"):
        load_file(tmp_path / "b.mat")


def test_hdf5_links_that_lead_nowhere_or_in_a_circle(tmp_path):
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        file.update(X=X, y=Y, gone=h5py.SoftLink("/none"), far=h5py.ExternalLink("none.h5", "/"))
        file.create_group("about")["top"] = file
        file["kind"], file["nothing"] = np.dtype("f4"), h5py.Empty("f4")
    assert_read(path)


def test_a_record_array_is_a_table(tmp_path):
    np.save(tmp_path / "a.npy", pd.DataFrame(X).add_prefix("f").assign(y=Y).to_records(index=False))
    assert assert_read(tmp_path / "a.npy").schema.columns[0] == "f0"
