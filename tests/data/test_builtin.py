import gzip
import hashlib
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import rdata
import scipy.io
import sklearn.datasets
from hydra import compose, initialize_config_dir
from hydra.utils import instantiate

from dimsweep.config.schema import register_schemas
from dimsweep.data.builtin import fashion_mnist, yale
from dimsweep.data.builtin.digits import load_digits
from dimsweep.disk import cache_folder
from dimsweep.errors import InputError

PIXELS = np.random.default_rng(0).integers(256, size=(40, 1200), dtype=np.uint8)
LABELS = np.arange(40, dtype=np.uint8) % 10


@pytest.fixture
def published(server, cache, tmp_path, monkeypatch):
    """A small stand-in for Fashion-MNIST on a loopback server, and none on this machine."""
    folder, url = server
    files = {}
    for part, rows in {"train": slice(30), "t10k": slice(30, 40)}.items():
        images, labels = bytes(16) + PIXELS[rows, :784].tobytes(), bytes(8) + LABELS[rows].tobytes()
        for kind, content in {"images-idx3": images, "labels-idx1": labels}.items():
            (path := folder / f"{part}-{kind}-ubyte.gz").write_bytes(gzip.compress(content))
            sums = hashlib.md5(path.read_bytes()), hashlib.sha256(content)
            files[path.name] = tuple(each.hexdigest() for each in sums)
    monkeypatch.setattr(fashion_mnist, "FILES", files)
    monkeypatch.setattr(fashion_mnist, "URL", url)
    monkeypatch.setattr(fashion_mnist, "SYSTEM_FOLDER", tmp_path / "absent")
    return folder


def test_digits_are_those_of_scikit_learn():
    source, reference = load_digits(), sklearn.datasets.load_digits()
    np.testing.assert_array_equal(source.features, reference.data)
    np.testing.assert_array_equal(source.labels, reference.target)


def test_the_cache_folder(monkeypatch, cache):
    assert cache_folder() == cache
    monkeypatch.delenv("DIMSWEEP_DATA_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    assert cache_folder() == cache / "dimsweep"


def test_fashion_mnist_is_downloaded_once(published, cache):
    assert fashion_mnist.find_local() is None
    source = fashion_mnist.load_fashion_mnist()
    np.testing.assert_array_equal(source.features, PIXELS[:, :784])
    assert source.own_split["test"].tolist() == list(range(30, 40))
    assert (source.classes[0], source.labels.tolist()) == ("T-shirt/top", LABELS.tolist())
    for file in published.iterdir():
        file.unlink()
    assert fashion_mnist.find_local() == cache / "fashion_mnist"
    assert fashion_mnist.load_fashion_mnist().fingerprint == source.fingerprint
    (cache / "fashion_mnist" / "pixels.npy").write_bytes(b"")
    assert fashion_mnist.load_fashion_mnist().fingerprint == source.fingerprint


def test_a_bad_download_leaves_nothing_and_names_each_cure(published, cache):
    file = published / "train-images-idx3-ubyte.gz"
    file.write_bytes(file.read_bytes()[:100])
    with pytest.raises(InputError, match=r"wrong checksum.*dataset-fashion-mnist.*data=digits"):
        fashion_mnist.load_fashion_mnist()
    assert not [path for path in cache.rglob("*") if path.is_file()]


def test_an_installed_copy_is_used_but_never_other_data(published, monkeypatch):
    monkeypatch.setattr(fashion_mnist, "SYSTEM_FOLDER", published)
    assert fashion_mnist.find_local() == published
    (published / "t10k-images-idx3-ubyte.gz").write_bytes(gzip.compress(bytes(16 + 7840)))
    with pytest.raises(InputError, match="is not Fashion-MNIST"):
        fashion_mnist.load_fashion_mnist()


def test_the_yale_subset_is_downloaded_and_turned_upright(server, cache, monkeypatch):
    folder, url = server
    content = {"x": PIXELS[:, :600] / 2, "c": LABELS.astype("i4") + 1}
    rdata.write_rda(file := folder / "yale.RData", {"yale": content})
    monkeypatch.setattr(yale, "URL", f"{url}/yale.RData")
    with pytest.raises(InputError, match=r"wrong checksum.*data\.path"):
        yale.load_yale_b()
    monkeypatch.setattr(yale, "SHA256", hashlib.sha256(file.read_bytes()).hexdigest())
    source = yale.load_yale_b()
    upright = content["x"][7].reshape(30, 20, order="F")
    np.testing.assert_array_equal(source.features[7], upright.ravel())
    assert source.summary.endswith("10 classes; the published subset")


def test_the_full_yale_file(tmp_path):
    scipy.io.savemat(path := tmp_path / "yale.mat", {"faces": PIXELS.T, "person": LABELS})
    assert yale.load_yale_b(str(path)).schema.image_shape == [30, 40]
    scipy.io.savemat(path, {"faces": PIXELS[:, :1024], "person": LABELS})
    with pytest.raises(InputError, match="use data=file"):
        yale.load_yale_b(str(path))


def test_every_config_calls_its_loader(published, tmp_path):
    scipy.io.savemat(path := tmp_path / "a.mat", {"X": PIXELS, "y": LABELS})
    settings = {
        "digits": [],
        "fashion_mnist": [],
        "yale_b": [f"data.path={path}"],
        "file": [f"data.path={path}", "data.image_shape=[30,40]"],
    }
    register_schemas()
    with initialize_config_dir(str(Path(__file__).parents[2] / "conf"), version_base="1.3"):
        for name, overrides in settings.items():
            config = dict(compose(f"data/{name}", overrides).data)
            for key in ("validation", "test", "seed", "folds"):
                del config[key]
            assert len(instantiate(config).classes) == 10


def test_built_in_data_needs_only_numpy():
    code = (
        "import sys; from dimsweep.data.builtin import digits, fashion_mnist;"
        "from dimsweep.data.splits import split; from dimsweep.data.tables import preparation;"
        "split.split_rows(digits.load_digits(), validation=0.1, test=0.2, seed=0);"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "scipy", "sklearn", "hydra", "mlflow", "torch"} & set(loaded)
