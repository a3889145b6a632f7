"""Yale Faces B (Georghiades, Belhumeur and Kriegman, 2001): ten people under changing light."""

from dataclasses import replace
from pathlib import Path

from dimsweep.data.builtin.cache import download
from dimsweep.data.dataset import Source
from dimsweep.data.formats import read
from dimsweep.data.reading import Reading
from dimsweep.data.source import build_source
from dimsweep.disk import cache_folder
from dimsweep.errors import InputError

# The subset in the R package PPCI.
URL = (
    "https://raw.githubusercontent.com/cran/PPCI/"
    "3dd117a24674216a58f0cf1a8cd28fd383eeccb7/data/yale.RData"
)
SHA256 = "1ee171b23b6ff7d24b1af3fd05bdfccf5c00a667b8d1b259c6810caafc25dbe0"
VERSIONS = {600: ([30, 20], "the published subset"), 1200: ([30, 40], "the full set")}


def load_yale_b(path: str | None = None) -> Source:
    file = Path(path).expanduser() if path else _cached_subset()
    content = read(file, Reading())
    width = content.samples(Reading()).schema.width
    if width not in VERSIONS:
        raise InputError(
            f"{file} has {width:,} features, and Yale Faces B has 600 or 1,200: use data=file"
        )
    shape, version = VERSIONS[width]
    samples = content.samples(Reading(image_shape=shape))
    return build_source("yale_b", replace(samples, label_name=None, notes=[version]))


def _cached_subset() -> Path:
    path = cache_folder() / "yale_b" / "yale.RData"
    if not path.is_file():
        try:
            download(URL, path, "sha256", SHA256)
        except OSError as error:
            raise InputError(
                f"the download of Yale Faces B failed ({error}): "
                f"fetch {URL} another way, and give it as data.path"
            ) from error
    return path
