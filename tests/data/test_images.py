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


def save_each(folder, draw, ending="png", **options):
    for number in range(4):
        (folder / "ab"[number // 2]).mkdir(parents=True, exist_ok=True)
        draw(number).save(folder / "ab"[number // 2] / f"{number}.{ending}", **options)
    return folder


GREYS = np.random.default_rng(0).integers(256, size=(4, 6, 10), dtype=np.uint8)


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
@pytest.mark.parametrize("ink", [0, 255])
def test_a_drawing_shows_on_its_transparent_ground(tmp_path, mode, ink):
    def draw(number):
        return Image.fromarray(np.dstack([np.full_like(GREYS[0], ink), GREYS[number]])).convert(
            mode
        )

    expected = GREYS if ink else 255 - GREYS
    features = load_file(save_each(tmp_path, draw), grey=True).features
    np.testing.assert_array_equal(features, expected.reshape(4, -1))


def test_a_transparent_colour_of_a_palette_is_white(tmp_path):
    save_each(tmp_path, lambda n: Image.fromarray(GREYS[n] // 128).convert("P"), transparency=0)
    features = load_file(tmp_path, grey=True).features
    np.testing.assert_array_equal(features, np.where(GREYS < 128, 255, 1).reshape(4, -1))


def test_depths_share_one_scale_in_training_and_later(tmp_path):
    deep = GREYS.astype(np.uint16) * 257
    mixed = save_each(tmp_path / "mixed", lambda n: Image.fromarray((deep if n % 2 else GREYS)[n]))
    plain = save_each(tmp_path / "plain", lambda n: Image.fromarray(GREYS[n]))
    source = load_file(mixed)
    np.testing.assert_array_equal(source.features, deep.reshape(4, -1))
    np.testing.assert_array_equal(read_unseen(plain, source.schema).data, deep)
    np.testing.assert_array_equal(read_unseen(mixed, load_file(plain).schema).data, GREYS)
    Image.fromarray(GREYS[0] / np.float32(255)).save(plain / "a" / "float.tif")
    with pytest.raises(InputError, match="no fixed scale"):
        load_file(plain)


@pytest.mark.parametrize("ending", ["tif", "png", "webp"])
def test_turned_images_stand_upright(tmp_path, ending):
    exif = Image.Exif()
    exif[274] = 6
    save_each(tmp_path, lambda n: Image.fromarray(GREYS[n]), ending, exif=exif, lossless=True)
    upright = np.rot90(GREYS, -1, axes=(1, 2))
    np.testing.assert_array_equal(load_file(tmp_path, grey=True).features, upright.reshape(4, -1))


@pytest.mark.parametrize("ending", ["tif", "gif", "png"])
def test_further_pages_are_not_lost_in_silence(tmp_path, ending):
    pages = {"save_all": True, "append_images": [Image.fromarray(255 - GREYS[0])]}
    save_each(tmp_path, lambda n: Image.fromarray(GREYS[n]), ending, **pages)
    with pytest.raises(InputError, match=rf"0\.{ending} holds 2 pages"):
        load_file(tmp_path)


def test_a_preview_is_no_page(tmp_path):
    pages = {"save_all": True, "append_images": [Image.new("L", (2, 2))]}
    save_each(tmp_path, lambda n: Image.fromarray(GREYS[n]), "tif", **pages)
    np.testing.assert_array_equal(load_file(tmp_path).features, GREYS.reshape(4, -1))


def test_one_huge_image_is_named(tmp_path, monkeypatch):
    save(tmp_path, NAMES)
    Image.new("L", (40, 40)).save(tmp_path / "cat/scan.png")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    with pytest.raises(InputError, match=r"scan\.png has too many pixels"):
        load_file(tmp_path)


def test_a_flat_folder_with_classes_in_a_table_or_in_the_names(tmp_path):
    names = [f"{kind}_s{number}.png" for kind in ("cat", "dog") for number in range(3)]
    save(folder := tmp_path / "flat", names)
    with pytest.raises(InputError, match=r"data\.labels_path.*data\.label_pattern"):
        load_file(folder)
    source = load_file(folder, label_pattern="^[a-z]+", group_pattern=r"_s(\d)")
    assert (source.classes, source.labels.tolist()) == (["cat", "dog"], [0, 0, 0, 1, 1, 1])
    assert source.groups.tolist() == [0, 1, 2] * 2
    assert read_unseen(folder, source.schema).labels.tolist() == ["cat"] * 3 + ["dog"] * 3
    lines = [f"{name.removesuffix('.png')},{name[:3]}\n" for name in reversed(names)]
    (table := folder / "labels.csv").write_text("image,label\n" + "".join(lines))
    assert load_file(folder, labels_path=table).labels.tolist() == [0, 0, 0, 1, 1, 1]
