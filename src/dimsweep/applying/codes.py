"""Reads back the codes that `transform` wrote."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from dimsweep.applying.model import StoredModel
from dimsweep.applying.products import PACKED_COLUMN, Batch
from dimsweep.applying.tally import Tally
from dimsweep.applying.writers import CODED_BY, FILE_COLUMN, ROW_COLUMN
from dimsweep.arrays import Array
from dimsweep.data.formats import parquet_parts
from dimsweep.data.formats.faults import blaming
from dimsweep.data.formats.npy import read_header
from dimsweep.data.formats.stream import block_rows
from dimsweep.errors import InputError
from dimsweep.inference.quantiser import as_byte_rows

SEPARATORS = {".csv": ",", ".tsv": "\t"}


def holds_codes(path: Path, model: StoredModel) -> bool:
    """Whether the input is laid out as this model's codes are, and not as its rows."""
    if not path.exists():
        return False
    with blaming(path):
        if path.suffix.lower() == ".npy" and path.is_file():
            return _is_packed_array(path, model)
        first, *names = _column_names(path) or [""]
    are_features = set(names) <= set(model.front.schema.columns or ())
    if first not in (ROW_COLUMN, FILE_COLUMN) or are_features:
        return False
    return names in ([PACKED_COLUMN], model.code_names)


def named_coder(path: Path) -> str:
    """The run that a Parquet file of codes names as their maker, if any."""
    files = parquet_files(path)
    if not files:
        return ""
    with blaming(path):
        return str((_parquet_schema(files[0]).metadata or {}).get(CODED_BY, b"").decode())


def code_batches(path: Path, model: StoredModel, first_row: int) -> Iterator[Batch]:
    """Each batch's values are (rows, k) numbers, whether or not they were packed."""
    with blaming(path):
        for keys, codes, share in _stored_codes(path, model):
            try:
                numbers = model.unpack(codes) if codes.dtype == np.uint8 else codes
                if numbers.shape[1:] != (model.k,):
                    raise ValueError(f"its codes have {model.k} numbers, not {numbers.shape[1:]}")
            except ValueError as error:
                raise InputError(f"{path} holds no codes of this model: {error}.") from None
            if keys is None:
                keys = np.arange(first_row, first_row + codes.shape[0])
            first_row += len(keys)
            yield Batch(keys, numbers, share, Tally(len(keys)))


def _is_packed_array(path: Path, model: StoredModel) -> bool:
    with path.open("rb") as file:
        header = read_header(file)
    if not model.rounds or header.dtype != np.uint8 or header.shape[1:] != (model.code_bytes,):
        return False
    try:
        model.front.schema.to_matrix(np.zeros((1, model.code_bytes), np.uint8))
    except ValueError:
        return True
    raise InputError(
        f"{path} could hold this model's packed codes or the rows that it reads: both are "
        f"{model.code_bytes} bytes wide. Add --from codes or --from rows."
    )


def parquet_files(path: Path) -> list[Path]:
    if path.is_file():
        return [path] if path.suffix.lower() == ".parquet" else []
    return parquet_parts(path)


def _parquet_schema(path: Path) -> Any:
    from pyarrow import parquet

    return parquet.read_schema(path)


def _column_names(path: Path) -> list[str]:
    if files := parquet_files(path):
        return list(_parquet_schema(files[0]).names)
    if path.is_dir() or path.suffix.lower() not in SEPARATORS:
        return []
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        if not file.read(len(FILE_COLUMN)).startswith((ROW_COLUMN, FILE_COLUMN)):
            return []
        file.seek(0)
        return next(csv.reader(file, delimiter=SEPARATORS[path.suffix.lower()]))


def _stored_codes(path: Path, model: StoredModel) -> Iterator[tuple[Array | None, Any, float]]:
    """(keys if the file has them, packed or plain codes, the share of the file that is read)."""
    suffix, step = path.suffix.lower(), block_rows(model.k)
    if files := parquet_files(path):
        from pyarrow.parquet import ParquetFile, read_metadata

        total, done = sum(read_metadata(file).num_rows for file in files), 0
        for file in files:
            with ParquetFile(file, pre_buffer=False) as opened:
                for batch in opened.iter_batches(step):
                    done += len(batch)
                    yield *_keys_and_codes(batch), done / total
    elif suffix in SEPARATORS:
        import pyarrow as pa
        from pyarrow import csv as arrow_csv

        texts = dict.fromkeys([FILE_COLUMN, PACKED_COLUMN], pa.string())
        types = dict.fromkeys(model.code_names, pa.float32()) | texts
        parsing = arrow_csv.ParseOptions(delimiter=SEPARATORS[suffix], newlines_in_values=True)
        converting = arrow_csv.ConvertOptions(column_types=types)
        with path.open("rb") as text:
            for batch in arrow_csv.open_csv(text, None, parsing, converting):
                yield *_keys_and_codes(batch), text.tell() / path.stat().st_size
    elif suffix == ".npy":
        rows = len(np.load(path, mmap_mode="r"))
        for start in range(0, rows, step):  # a map keeps every page that was touched
            codes = np.array(np.load(path, mmap_mode="r")[start : start + step])
            yield None, codes, (start + len(codes)) / rows
    elif suffix == ".npz":
        from scipy.sparse import load_npz

        yield None, load_npz(path).tocsr(), 1.0
    else:
        raise InputError(f"{path} is not a kind of file that transform writes: leave out --from.")


def _keys_and_codes(batch: Any) -> tuple[Array | None, Array]:
    keys, columns = None, batch.columns
    if batch.schema.names[0].lstrip("_") in (ROW_COLUMN, FILE_COLUMN):
        keys = columns.pop(0).to_numpy(zero_copy_only=False)
    if batch.schema.names[-len(columns) :] != [PACKED_COLUMN]:
        numbers = [column.to_numpy(zero_copy_only=False) for column in columns]
        return keys, np.array(numbers, np.float32).T
    return keys, as_byte_rows(columns[0].to_pylist())
