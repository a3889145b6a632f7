"""Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017): 70,000 images of clothing."""

import gzip
import hashlib
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np

from dimsweep.arrays import Array
from dimsweep.data.builtin.cache import download
from dimsweep.data.dataset import Source
from dimsweep.data.samples import TEST, TRAIN, Samples, array_schema
from dimsweep.data.source import build_source
from dimsweep.disk import cache_folder, written_atomically
from dimsweep.errors import InputError

URL = "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion"
SYSTEM_FOLDER = Path("/usr/share/datasets/fashion-mnist")
# The MD5 of the published file, and the SHA-256 of its unpacked bytes. Debian packs the same
# bytes differently, so only the second holds for every copy.
FILES = {
    "train-images-idx3-ubyte.gz": (
        "8d4fb7e6c68d591d4c3dfef9ec88bf0d",
        "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
    ),
    "train-labels-idx1-ubyte.gz": (
        "25c81989df183df01b3e8a0aad5dffbe",
        "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
    ),
    "t10k-images-idx3-ubyte.gz": (
        "bef4ecab320f06d8554ea6380940ec79",
        "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
    ),
    "t10k-labels-idx1-ubyte.gz": (
        "bb300cfdad3c16e7a12a480ee83cd310",
        "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
    ),
}
CLASSES = [
    *("T-shirt/top", "Trouser", "Pullover", "Dress", "Coat"),
    *("Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"),
]
PARTS = ("train", "t10k")


def find_local() -> Path | None:
    """The folder that holds the four files, if this machine has them. Never downloads."""
    folders = (_own_folder(), SYSTEM_FOLDER)
    return next((folder for folder in folders if not _absent(folder)), None)


def load_fashion_mnist(path: str | None = None) -> Source:
    folder = Path(path).expanduser() if path else find_local() or _downloaded()
    if absent := _absent(folder):
        raise InputError(f"{folder} lacks {absent[0]}: data.path must hold the four .gz files")
    labels = [_unpack(folder / f"{part}-labels-idx1-ubyte.gz", header=8) for part in PARTS]
    sides = np.repeat([TRAIN, TEST], [len(part) for part in labels])
    pixels = _pixels(folder)
    samples = Samples(pixels, np.concatenate(labels), array_schema(pixels, [28, 28]), sides=sides)
    return build_source("fashion_mnist", samples, CLASSES)


def _own_folder() -> Path:
    return cache_folder() / "fashion_mnist"


def _absent(folder: Path) -> list[str]:
    return [name for name in FILES if not (folder / name).is_file()]


def _downloaded() -> Path:
    folder = _own_folder()
    try:
        for name in _absent(folder):
            download(f"{URL}/{name}", folder / name, "md5", FILES[name][0])
    except OSError as error:
        raise InputError(
            f"Fashion-MNIST is not on this machine, and the download failed ({error}): "
            "install the package dataset-fashion-mnist with apt, "
            f"or put the four .gz files from {URL} in {folder}, or use data=digits"
        ) from error
    return folder


def _pixels(folder: Path) -> Array:
    """Unpacking takes twenty times as long as reading, so the checked result is kept."""
    unpacked = _own_folder() / "pixels.npy"
    with suppress(OSError, ValueError, EOFError):
        return np.asarray(np.load(unpacked))
    parts = [_unpack(folder / f"{part}-images-idx3-ubyte.gz", header=16) for part in PARTS]
    pixels = np.concatenate(parts).reshape(-1, 28 * 28)
    with suppress(OSError), written_atomically(unpacked) as file:  # the cache may be read-only
        np.save(file, pixels)
    return pixels


def _unpack(path: Path, header: int) -> Array:
    with suppress(OSError, EOFError, zlib.error):
        content = gzip.decompress(path.read_bytes())
        if hashlib.sha256(content).hexdigest() == FILES[path.name][1]:
            return np.frombuffer(content, dtype=np.uint8, offset=header)
    raise InputError(f"{path} is damaged or is not Fashion-MNIST: delete or replace it")
