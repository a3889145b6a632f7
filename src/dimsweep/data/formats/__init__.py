"""Chooses the reader for a path.

A new format is a line in `READERS`, and a module with `read(path, reading)`. If it has
`stream(path, reading)` instead, its files are also sampled when large, and predicted in batches.
A module with both reads what its `stream` answers with None.
"""

import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType

from dimsweep.data.formats.faults import blaming
from dimsweep.data.formats.folders import ends_like, names_below, natural_order
from dimsweep.data.formats.stream import NumberedStream, Stream
from dimsweep.data.memory import check_fits
from dimsweep.data.reading import Content, Reading
from dimsweep.errors import InputError

PACKED = r"(\.(gz|bz2|zst))?"
IDX_NAME = r"idx\d-ubyte(\.gz)?"
IMAGE_NAME = r"\.(png|jpe?g|bmp|gif|tiff?|webp|p[bgpn]m)"
MATRIX_MARKET_NAME = r"\.mtx(\.(gz|bz2))?"
PARQUET_NAME = r"\.(parquet|parq|pq)"

# Module -> how the names of its files end. Any other file is read as delimited text.
READERS = {
    "parquet": PARQUET_NAME,
    "jsonl": rf"\.(jsonl|ndjson){PACKED}",
    "excel": r"\.(xls[xmb]?|ods)",
    "npy": r"\.npy",
    "npz": r"\.npz",
    "matlab": r"\.mat",
    "hdf5": r"\.(h5|hdf5?)",
    "h5ad": r"\.h5ad",
    "matrix_market": MATRIX_MARKET_NAME,
    "libsvm": rf"\.(libsvm|svm|svmlight){PACKED}",
    "weka": rf"\.arff{PACKED}",
    "r": r"\.(rdata|rda|rds)",
    "idx": IDX_NAME,
    "images": IMAGE_NAME,
}
# After any comments and rows of zeros: a label, and nothing but pairs of index and value.
LIBSVM_START = (
    rb"(#.*\n|[-+.\d]*[ \t]*\r?\n)*[-+.,\deE]+[ \t]+(qid:\d+[ \t]+)?"
    rb"\d+:[-+.\deE]+([ \t]+\d+:[-+.\d]|[ \t]*[#\r\n])"
)
PICKLE = (
    "is a pickle, which can run code: if you trust it, load it in Python, "
    "and save its arrays with numpy.savez or pass them to dimsweep.find"
)
ARCHIVE = "is an archive: unpack it first, and name the file or folder inside"
REFUSED = {
    rf"\.(pkl|pickle|joblib|pth?|ckpt){PACKED}": PICKLE,
    r"\.(zip|tar|tgz|tar\.\w+|7z|rar|xz)": ARCHIVE,
    r"\.(np[yz]|mat|h5|h5ad|hdf5|parquet|xlsx?|rds|rdata)\.(gz|bz2|zst)": ARCHIVE,
    rf"\.json{PACKED}": "is JSON: save it with one record on each line, and name it .jsonl",
    r"\.(feather|arrow|orc|avro|sav|dta|sas7bdat|sqlite3?|db|loom|safetensors)": (
        "is in a format that is not read: save the table as Parquet or CSV"
    ),
}


def read(path: Path, reading: Reading) -> Content:
    """The whole input, which is refused if it would not fit in memory."""
    rows = _stream(path, reading)
    with blaming(path, reading.encoding):
        if rows is None:
            content: Content = _reader(path).read(path, reading)
            return content
        count, width = rows.size()
        check_fits(path, count * width, rows.cure)
        return rows.whole()


def open_stream(path: Path, reading: Reading) -> Stream | None:
    """The input as blocks of rows, or None if it can only be read whole."""
    rows = _stream(path, reading)
    # The samples of a transposed table are spread over all its lines.
    return None if reading.transpose and not isinstance(rows, NumberedStream) else rows


def _stream(path: Path, reading: Reading) -> Stream | None:
    reader = _reader(path)
    with blaming(path, reading.encoding):
        return reader.stream(path, reading) if hasattr(reader, "stream") else None


def read_batches(path: Path, reading: Reading) -> Iterator[tuple[Content, float]]:
    """The input in its own order and in bounded memory, for the model of `reading.schema`.

    Each batch comes with the share of the input that it completes, and numbers its rows from 0.
    There is always one, and a format that cannot be streamed gives no more.
    """
    rows, batches = open_stream(path, reading), 0
    if rows is not None:
        with blaming(path, reading.encoding):
            for block, share in rows.blocks():
                batches += 1
                yield rows.content([block]), share
    if not batches:
        yield read(path, reading), 1.0


def parquet_parts(path: Path) -> list[Path]:
    """The files of a Parquet folder in the order of its rows, or none for any other path.

    A model can read each alone, with the columns that its folders name.
    """
    if not path.is_dir() or _format_of(path) != "parquet":
        return []
    # Writers keep their own records in files and folders such as _SUCCESS and _temporary.
    names = [name for name in names_below(path) if not re.search(r"(^|/)_[^/=]*(/|$)", name)]
    parts = (name for name in names if ends_like(name, PARQUET_NAME))
    return [path / name for name in sorted(parts, key=natural_order)]


def _reader(path: Path) -> ModuleType:
    if not path.exists():
        raise InputError(f"{path} does not exist: check the path")
    with blaming(path):
        name = _format_of(path)
    return import_module(f"{__name__}.{name}")


def _format_of(path: Path) -> str:
    if path.is_dir():
        return _format_of_folder(path)
    for ending, reason in REFUSED.items():
        if ends_like(path.name, ending):
            raise InputError(f"{path} {reason}")
    by_name = next((name for name, end in READERS.items() if ends_like(path.name, end)), None)
    return by_name or _format_of_content(path)


def _format_of_content(path: Path) -> str:
    """LIBSVM's files have no ending of their own, and pickles and archives often lack theirs."""
    from dimsweep.data.formats.text import open_utf8

    with open_utf8(path) as file:
        start = file.read(4096)
    if re.match(rb"\x80[\x02-\x05]", start):
        raise InputError(f"{path} {PICKLE}")
    if start.startswith(b"PK\x03\x04") or start[257:262] == b"ustar":
        raise InputError(f"{path} {ARCHIVE}")
    return "libsvm" if re.match(LIBSVM_START, start) else "delimited"


def _format_of_folder(path: Path) -> str:
    for name in ("idx", "matrix_market"):
        if any(ends_like(file.name, READERS[name]) for file in path.iterdir()):
            return name
    found = "images"
    for name in names_below(path):
        if ends_like(name, PARQUET_NAME):
            found = "parquet"
        elif ends_like(name, IMAGE_NAME) and not ends_like(path.name, PARQUET_NAME):
            return "images"  # a table among them describes them
    return found
