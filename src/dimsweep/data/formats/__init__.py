"""Chooses the reader for a path. A new format is a module with `read`, and a line in `READERS`."""

import re
from importlib import import_module
from pathlib import Path

from dimsweep.data.memory import check_fits
from dimsweep.data.reading import Content, Reading
from dimsweep.errors import InputError

IDX_NAME = r"idx\d-ubyte(\.gz)?"
IMAGE_NAME = r"\.(png|jpe?g|bmp|gif|tiff?|webp|p[bgpn]m)"

# Module -> how the names of its files end. Any other file is read as delimited text.
READERS = {
    "parquet": r"\.(parquet|pq)",
    "excel": r"\.(xls[xmb]?|ods)",
    "npz": r"\.np[zy]",
    "matlab": r"\.(mat|h5|hdf5)",
    "r": r"\.(rdata|rda|rds)",
    "idx": IDX_NAME,
    "images": IMAGE_NAME,
}
REFUSED = {
    r"\.(pkl|pickle|joblib|pth?)(\.gz)?": "is a pickle, which can run code: save it as .npz",
    r"\.(zip|tar|tgz|tar\.\w+|7z|rar|xz)": "is an archive: unpack it first",
    r"\.(jsonl?|arff|feather|sav|dta)": "is in a format that is not read: save it as CSV",
}


def read(path: Path, reading: Reading) -> Content:
    if not path.exists():
        raise InputError(f"{path} does not exist: check the path")
    reader = import_module(f"{__name__}.{_format_of(path)}")
    try:
        if hasattr(reader, "stream"):
            rows, width = reader.stream(path, reading).size()
            check_fits(path, rows * width)
        content: Content = reader.read(path, reading)
    except (InputError, MemoryError):
        raise
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {reading.encoding} text: save it as UTF-8, "
            "or set data.encoding, such as cp1252 or utf-16"
        ) from error
    except PermissionError as error:
        raise InputError(f"{error.filename} may not be read: check its permissions") from error
    except Exception as error:  # each library has many errors of its own for a broken file
        reason = " ".join(str(error).split())[:120] or type(error).__name__
        raise InputError(
            f"{path} is cut off, damaged or wrongly named ({reason}): copy or save it again"
        ) from error
    return content


def ends_like(name: str, ending: str) -> bool:
    return re.search(f"(?:{ending})$", name, re.IGNORECASE) is not None


def _format_of(path: Path) -> str:
    if path.is_dir():
        return "idx" if any(ends_like(file.name, IDX_NAME) for file in path.iterdir()) else "images"
    for ending, reason in REFUSED.items():
        if ends_like(path.name, ending):
            raise InputError(f"{path} {reason}")
    return next((name for name, end in READERS.items() if ends_like(path.name, end)), "delimited")
