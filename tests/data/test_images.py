import numpy as np
import pytest
from PIL import Image

from dimsweep.data import memory
from dimsweep.data.files import load_file
from dimsweep.data.unseen import read_unseen
from dimsweep.errors import InputError

NAMES = [f"{kind}/p{number % 2}_{number}.png" for kind in ("cat", "猫") for number in (2, 10, 11)]


def save(folder, names, shape=(6, 4), dtype=np.uint8):
    images = np.random.default_rng(0).integers(np.iinfo(dtype).max, size=(len(names), *shape))
    for name, image in zip(names, images, strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image.astype(dtype)).save(folder / name)
    return images


@pytest.mark.parametrize(
    ("shape", "dtype"), [((6, 4), np.uint8), ((6, 4, 3), np.uint8), ((6, 4), np.uint16)]
)
def test_a_folder_per_class(tmp_path, shape, dtype):
    images = save(tmp_path, NAMES, shape, dtype)
    for litter in ("README", "cat/._p0_2.png", "cat/Thumbs.db"):
        (tmp_path / litter).write_text("no image")
    source = load_file(tmp_path, group=r"p(\d)_")
    np.testing.assert_array_equal(source.features, images.reshape(6, -1))
    assert (source.classes, source.labels.tolist()) == (["cat", "猫"], [0, 0, 0, 1, 1, 1])
    assert source.schema.image_shape == list(shape)
    assert source.groups.tolist() == [0, 0, 1] * 2


def test_train_and_test_folders(tmp_path):
    images = save(tmp_path, [f"Train/{name}" for name in NAMES] + ["test/cat/1.png", "test/2.png"])
    source = load_file(tmp_path)
    np.testing.assert_array_equal(source.features[source.own_split["test"]], [images[6].ravel()])
    assert "left out 1 row without a label" in source.summary


def test_mixed_sizes_need_resize_and_mixed_colours_do_not(tmp_path):
    save(tmp_path, NAMES)
    Image.new("RGB", (9, 9), (200, 0, 0)).save(tmp_path / "cat/a.png")
    with pytest.raises(InputError, match=r"6 x 4, but cat/a.png is 9 x 9.*data.resize"):
        load_file(tmp_path)
    colour = load_file(tmp_path, resize=[3, 2])
    assert colour.schema.image_shape == [3, 2, 3]
    assert colour.features[0].tolist() == [200, 0, 0] * 6
    assert load_file(tmp_path, resize=[3, 2], grey=True).features[0].tolist() == [60] * 6


def test_new_images_are_read_as_the_training_images_were(tmp_path):
    save(tmp_path / "old", NAMES)
    schema = load_file(tmp_path / "old", resize=[3, 2]).schema
    (new := tmp_path / "new").mkdir()
    for name in ("10.png", "9.bmp"):
        Image.new("RGB", (9, 7), (200, 0, 0)).save(new / name)
    unseen = read_unseen(new, schema)
    assert (unseen.names.tolist(), unseen.labels) == (["9.bmp", "10.png"], None)
    assert schema.to_matrix(unseen.data).tolist() == [[60] * 6] * 2
    assert read_unseen(new / "10.png", schema).names.tolist() == ["10.png"]
    assert read_unseen(tmp_path / "old", schema).labels.tolist() == ["cat"] * 3 + ["猫"] * 3


def test_refusals(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="holds no images"):
        load_file(tmp_path)
    save(tmp_path, NAMES)
    with pytest.raises(InputError, match="each class in a folder"):
        load_file(tmp_path / "cat")
    (tmp_path / NAMES[-1]).write_bytes(b"\x89PNG")
    with pytest.raises(InputError, match=r"p1_11\.png is cut off"):
        load_file(tmp_path)
    monkeypatch.setattr(memory, "free_bytes", lambda: 1000)
    with pytest.raises(InputError, match=r"144 values.*data.resize"):
        load_file(tmp_path)
